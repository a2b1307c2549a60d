// akscan._core: the constants, errors and definitions of the C API.
#define LOADS_NUMPY
#include "binding.hpp"

namespace {

PyObject *compile_error;

PyObject *exception_for(ak_status status) {
    switch (status) {
    case AK_ERR_ARGUMENT: return PyExc_ValueError;
    case AK_ERR_UNSUPPORTED: return PyExc_NotImplementedError;
    case AK_ERR_COMPILE: return compile_error;
    case AK_ERR_MEMORY: return PyExc_MemoryError;
    case AK_ERR_FILE: return PyExc_OSError;
    default: return PyExc_RuntimeError;
    }
}

// Binds a function that gives its new id through its last argument.
template <class... Arguments, class Define> auto returning_id(Define define) {
    return [define](Arguments... arguments) {
        int32_t id = AK_NONE;
        check(define(arguments..., &id));
        return id;
    };
}

// clang-format off
#define CONSTANT(name) {#name, AK_##name}
constexpr std::pair<const char *, int> constants[] = {
    CONSTANT(VERSION), CONSTANT(NONE), CONSTANT(MAX_RANK),
    CONSTANT(BOOL), CONSTANT(I8), CONSTANT(I16), CONSTANT(I32), CONSTANT(I64),
    CONSTANT(U8), CONSTANT(U16), CONSTANT(U32), CONSTANT(U64),
    CONSTANT(F16), CONSTANT(BF16), CONSTANT(F32), CONSTANT(F64), CONSTANT(C64), CONSTANT(C128),
    CONSTANT(ADD), CONSTANT(MUL), CONSTANT(MIN), CONSTANT(MAX), CONSTANT(AND), CONSTANT(OR),
    CONSTANT(XOR), CONSTANT(LOGADDEXP), CONSTANT(LAST), CONSTANT(ASCENDING), CONSTANT(DESCENDING),
    CONSTANT(OP_COMMUTATIVE), CONSTANT(OP_EXACT),
    CONSTANT(EXCLUSIVE), CONSTANT(REVERSE), CONSTANT(SKIP_NAN), CONSTANT(UNSTABLE),
    CONSTANT(INTEGER_MAP), CONSTANT(INTEGER_STORE),
    CONSTANT(SCAN), CONSTANT(REDUCE), CONSTANT(FINDALL), CONSTANT(LOOP), CONSTANT(RECURRENCE),
    CONSTANT(REDUCE_BY_KEY), CONSTANT(SORT),
};
// clang-format on

} // namespace

void check(ak_status status) {
    if (status == AK_OK) return;
    PyErr_Format(exception_for(status), "%s", ak_error());
    throw nb::python_error();
}

NB_MODULE(_core, module) {
    if (PyArray_ImportNumPyAPI()) throw nb::python_error();
    // Other frameworks may hold our results past the end of the interpreter.
    nb::set_leak_warnings(false);
    const char *doc = "Source text did not compile. The message holds the compiler's log.";
    compile_error =
        PyErr_NewExceptionWithDoc("akscan._core.CompileError", doc, PyExc_RuntimeError, nullptr);
    module.attr("CompileError") = owned(compile_error).release();

    using Text = const char *;
    module.def("define_type", returning_id<Text, Text, size_t, size_t>(ak_type_define));
    module.def("define_op", returning_id<Text, Text, uint32_t>(ak_op_define));
    module.def("define_step", returning_id<Text, Text>(ak_step_define));
    module.def("define_order", returning_id<Text, Text>(ak_order_define));
    for (auto [name, value] : constants) module.attr(name) = value;

    bind_devices(module);
    bind_recipes(module);
    bind_signatures(module);
}
