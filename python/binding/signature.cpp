// Finds the signature of a call, and follows its recipe. _replay.py says what a signature holds.
#include "slot.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <utility>

namespace {

struct Parameter {
    nb::str name;
    bool is_option, is_list, is_optional, is_out;
};

// Those of one function, with the Python functions that know what the binding does not.
struct Parameters {
    std::vector<Parameter> each;
    nb::dict readers;
    nb::object read, key_of_option, learn;
    uint32_t number; // Tells the functions apart.

    // A kind is an annotation in _arguments.py.
    Parameters(const std::vector<std::pair<nb::str, std::string>> &names_and_kinds,
               nb::dict by_type, nb::object any, nb::object option_key, nb::object learner)
        : readers(std::move(by_type)), read(std::move(any)), key_of_option(std::move(option_key)),
          learn(std::move(learner)) {
        static uint32_t count;
        number = count++;
        for (const auto &[name, kind] : names_and_kinds)
            each.push_back({name, kind.find("Operand") == kind.npos, kind == "Sequence[Operand]",
                            kind == "Operand | None", name.equal(nb::str("out"))});
    }
};

// A letter for each of Python's own types of number; 0 for all else, and for very large integers.
char letter_of_number(PyObject *value) {
    int overflow = 0;
    if (PyLong_CheckExact(value) && (PyLong_AsLongLongAndOverflow(value, &overflow), !overflow))
        return 'I';
    if (PyFloat_CheckExact(value)) return 'F';
    if (PyBool_Check(value)) return 'B';
    return PyComplex_CheckExact(value) ? 'C' : '\0';
}

class Signature {
    const Parameters &parameters;
    nb::handle arguments;

    // Enough for all but the longest lists, so that a call allocates nothing here.
    char memory[4096];
    std::pmr::monotonic_buffer_resource arena{memory, sizeof memory};

    const Slot *out = nullptr;
    PyObject *last_reader = nullptr;

    // The key is the pattern as bytes; or a tuple, if there are objects that it cannot spell.
    std::pmr::string pattern{&arena};
    std::pmr::vector<nb::object> objects{&arena};
    bool has_key = true;

    void spell(uint64_t number) {
        for (; number > 127; number >>= 7) pattern += char(number | 128);
        pattern += char(number);
    }

    void note_object(char letter, nb::object key) {
        pattern += letter;
        has_key &= !key.is_none();
        objects.push_back(std::move(key));
    }

    void note_option(PyObject *value) {
        Py_ssize_t length;
        if (value == Py_None || PyBool_Check(value)) {
            pattern += value == Py_None ? 'n' : value == Py_True ? 't' : 'f';
        } else if (PyUnicode_CheckExact(value)) {
            const char *text = PyUnicode_AsUTF8AndSize(value, &length);
            if (!text) throw nb::python_error();
            pattern += 's', spell(uint64_t(length));
            if (length) pattern.append(text, size_t(length));
        } else if (letter_of_number(value) == 'I') {
            pattern += 'i', spell(uint64_t(PyLong_AsLongLong(value)) + AK_MAX_RANK);
        } else if (PyType_Check(value)) {
            note_object('c', nb::borrow(value));
        } else {
            note_object('k', call_python(parameters.key_of_option, {value}));
        }
    }

    void note_kind(const nb::object &kind) {
        const auto *dtype = reinterpret_cast<PyArray_Descr *>(kind.ptr());
        if (PyArray_DescrCheck(kind.ptr()) && PyTypeNum_ISNUMBER(dtype->type_num) &&
            PyArray_ISNBO(dtype->byteorder) && !PyDataType_HASFIELDS(dtype))
            pattern += 'd', pattern += char(dtype->type_num);
        else
            note_object('D', kind);
    }

    template <class Name> void note_operand(size_t parameter, PyObject *given, Name name) {
        Slot &slot = slots.emplace_back(given, parameter);
        nb::object array = nb::borrow(given);
        if (!PyArray_CheckExact(given)) {
            if (char letter = letter_of_number(given)) {
                pattern += letter;
                slot.value = std::move(array);
                slot.kind = nb::none();
                return;
            }
            nb::handle type = array.type();
            note_object('v', nb::borrow(type));
            PyObject *reader = PyDict_GetItem(parameters.readers.ptr(), type.ptr());
            PyObject *is_first = std::exchange(last_reader, reader) == reader ? Py_False : Py_True;
            array = reader ? call_python(reader, {given, name().ptr(), is_first})
                           : call_python(parameters.read, {given, name().ptr()});
        }
        slot.hold_array(std::move(array));
        note_kind(slot.kind);
    }

    void note_list(size_t parameter, nb::handle list) {
        const nb::str &name = parameters.each[parameter].name;
        if (!PyTuple_Check(list.ptr()) && !PyList_Check(list.ptr()))
            throw nb::type_error(nb::str("{} must be a tuple of arrays and numbers: x1, x2, ...")
                                     .format(name)
                                     .c_str());
        nb::object items = owned(PySequence_Tuple(list.ptr())); // A list may change meanwhile.
        for (Py_ssize_t k = 0, count = PyTuple_Size(items.ptr()); k < count; k++)
            note_operand(parameter, item(items, k),
                         [&] { return owned(PyUnicode_FromFormat("%U[%zd]", name.ptr(), k)); });
        pattern += ']';
    }

    // The first measure that has this extent, which stands for all that do.
    size_t first_measure(int64_t extent) const {
        for (size_t k = 1;; k++)
            for (int axis = 0; axis < slots[k].rank; axis++)
                if (slots[k].shape[axis] == extent) return 2 * AK_MAX_RANK * k + axis;
    }

    Slot::Meeting meeting(const Slot &slot) const {
        return out && out != &slot ? out->meets(slot) : Slot::APART;
    }

    void note_layout(const Slot &slot) {
        pattern +=
            char(slot.rank | slot.is_aligned() << 4 | slot.is_writable << 5 | meeting(slot) << 6);
        for (int axis = 0; axis < slot.rank; axis++) {
            int64_t extent = slot.shape[axis];
            spell(extent <= 1 ? size_t(extent) : first_measure(extent));
        }
    }

  public:
    Slots slots{&arena}; // The first has the tuple of all arguments.

    Signature(const Parameters &of, nb::handle given) : parameters(of), arguments(given) {
        slots.reserve(12), pattern.reserve(128);
        spell(parameters.number);
        slots.emplace_back(arguments);
        size_t out_slot = 0;
        for (size_t k = 0; k < parameters.each.size(); k++) {
            const Parameter &parameter = parameters.each[k];
            PyObject *value = item(arguments, k);
            if (parameter.is_option || (parameter.is_optional && value == Py_None)) {
                note_option(value);
            } else if (parameter.is_list) {
                note_list(k, value);
            } else {
                if (parameter.is_out) out_slot = slots.size();
                note_operand(k, value, [&] { return parameter.name; });
            }
        }
        if (out_slot) out = &slots[out_slot];
        for (size_t k = 1; k < slots.size(); k++) note_layout(slots[k]);
    }

    // None if an option cannot be part of one.
    nb::object key() {
        if (!has_key) return nb::none();
        nb::object bytes =
            owned(PyBytes_FromStringAndSize(pattern.data(), Py_ssize_t(pattern.size())));
        if (objects.empty()) return bytes;
        objects.push_back(std::move(bytes));
        nb::object tuple = owned(PyTuple_New(Py_ssize_t(objects.size())));
        for (size_t k = 0; k < objects.size(); k++)
            PyTuple_SetItem(tuple.ptr(), Py_ssize_t(k), objects[k].release().ptr());
        return tuple;
    }

    // For each parameter its option, or a list of tuples: one for each operand.
    nb::list described() const {
        nb::list all;
        for (size_t k = 0; k < parameters.each.size(); k++)
            all.append(parameters.each[k].is_option ? nb::borrow(item(arguments, k)) : nb::list());
        for (size_t k = 1; k < slots.size(); k++) {
            const Slot &slot = slots[k];
            nb::list shape;
            for (int axis = 0; axis < slot.rank; axis++)
                shape.append(std::pair(slot.shape[axis], first_measure(slot.shape[axis])));
            nb::borrow<nb::list>(all[slot.parameter])
                .append(nb::make_tuple(k, slot.given.type(), slot.kind, shape, slot.is_aligned(),
                                       slot.is_writable, int(meeting(slot))));
        }
        return all;
    }
};

nb::object replay(const Parameters &parameters, const nb::dict &recipes, const nb::tuple &given) {
    Signature signature(parameters, given);
    nb::object key = signature.key();
    nb::object recipe = nb::borrow(PyDict_GetItemWithError(recipes.ptr(), key.ptr()));
    if (!recipe.is_valid()) {
        if (PyErr_Occurred()) throw nb::python_error();
        recipe =
            call_python(parameters.learn, {recipes.ptr(), key.ptr(), signature.described().ptr(),
                                           nb::int_(signature.slots.size()).ptr()});
    }
    return follow(recipe, signature.slots);
}

} // namespace

void bind_signatures(nb::module_ &module) {
    nb::class_<Parameters>(module, "Parameters")
        .def(nb::init<const std::vector<std::pair<nb::str, std::string>> &, nb::dict, nb::object,
                      nb::object, nb::object>());
    module.def("replay", replay);
}
