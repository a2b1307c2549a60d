// Follows a recipe: each step calls a Python function, NumPy or the library.
#include "recipe.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <map>

Size::Size(nb::handle written) {
    for (nb::handle term : written)
        terms.push_back({nb::cast<int64_t>(term[1]), nb::cast<std::vector<uint32_t>>(term[0])});
    if (terms.size() != 1) return;
    if (terms[0].coefficient == 1 && terms[0].measures.size() == 1) {
        measure = int32_t(terms[0].measures[0]);
    } else if (terms[0].measures.empty()) {
        constant = terms[0].coefficient;
        terms.clear();
    }
}

int64_t Size::sum_of_terms(const Slots &slots) const {
    int64_t sum = 0;
    for (const Term &term : terms) {
        int64_t product = term.coefficient;
        for (uint32_t number : term.measures)
            if (__builtin_mul_overflow(product, read(slots, number), &product))
                throw nb::value_error("the size of an array overflows 64 bits");
        sum += product;
    }
    return sum;
}

Expression::Expression(nb::handle written) {
    static const std::map<std::string_view, Form> forms = {
        {"constant", CONSTANT}, {"given", GIVEN}, {"value", VALUE},
        {"size", SIZE},         {"tuple", TUPLE},
    };
    nb::object content = written[1];
    switch (form = forms.at(nb::cast<std::string_view>(written[0]))) {
    case CONSTANT: constant = content; break;
    case SIZE: size = Size(content); break;
    case TUPLE:
        for (nb::handle each : content) items.emplace_back(each);
        break;
    default: slot = nb::cast<size_t>(content);
    }
}

nb::object Expression::of(const Slots &slots) const {
    switch (form) {
    case CONSTANT: return constant;
    case GIVEN: return nb::borrow(slots[slot].given);
    case VALUE: return slots[slot].value;
    case SIZE: return owned(PyLong_FromLongLong(size.of(slots)));
    default: break;
    }
    nb::object tuple = owned(PyTuple_New(Py_ssize_t(items.size())));
    for (size_t k = 0; k < items.size(); k++)
        PyTuple_SetItem(tuple.ptr(), Py_ssize_t(k), items[k].of(slots).release().ptr());
    return tuple;
}

namespace {

class Apply : public Step {
    static constexpr size_t most_arguments = 12;
    struct Values {
        PyObject *each[most_arguments];
        size_t count = 0;

        void add(nb::object value) {
            each[count++] = value.release().ptr();
        }
        ~Values() {
            while (count) Py_DECREF(each[--count]);
        }
    };

    nb::object function;
    std::vector<Expression> arguments;
    bool gives_array;

  public:
    explicit Apply(nb::handle written)
        : function(written.attr("function")),
          gives_array(nb::cast<bool>(written.attr("gives_array"))) {
        for (nb::handle each : written.attr("arguments")) arguments.emplace_back(each);
        if (arguments.size() > most_arguments)
            throw nb::type_error("a step has too many arguments");
    }

    void take(Slots &slots) const override {
        Values values;
        for (const Expression &argument : arguments) values.add(argument.of(slots));
        nb::object result = call_python(function, values.each, values.count);
        Slot &slot = slots.back();
        if (gives_array) {
            slot.hold_array(std::move(result));
            return;
        }
        if (PyLong_CheckExact(result.ptr())) slot.measures[0] = nb::cast<int64_t>(result);
        slot.value = std::move(result);
    }
};

// What most calls ask of NumPy, which through Python would cost more than the library does.
class NumPyStep : public Step {
    enum Action { EMPTY, EMPTY_LIKE, SHORTEN, SCALAR, NUMBER } action;
    size_t slot;
    nb::object dtype;
    std::vector<Size> shape;

    nb::object result_for(const Slots &slots) const {
        npy_intp extents[NPY_MAXDIMS];
        int rank = int(shape.size());
        for (int axis = 0; axis < rank; axis++) extents[axis] = shape[axis].of(slots);
        const nb::object &value = slots[slot].value;
        // NumPy takes over a reference to each of these.
        auto type = [this] { return reinterpret_cast<PyArray_Descr *>(dtype.inc_ref().ptr()); };
        PyArray_Dims length = {extents, 1};
        switch (action) {
        case EMPTY_LIKE:
            return owned(PyArray_NewLikeArray(as_numpy(value), NPY_KEEPORDER, type(), false));
        case SHORTEN: return owned(PyArray_Resize(as_numpy(value), &length, false, NPY_CORDER));
        case SCALAR: return owned(PyArray_Return(as_numpy(value.inc_ref())));
        default: break;
        }
        nb::object array = owned(PyArray_NewFromDescr(&PyArray_Type, type(), rank, extents, nullptr,
                                                      nullptr, 0, nullptr));
        if (action == NUMBER &&
            PyArray_SETITEM(as_numpy(array), PyArray_BYTES(as_numpy(array)), value.ptr()))
            throw nb::python_error();
        return array;
    }

  public:
    explicit NumPyStep(nb::handle written)
        : slot(nb::cast<size_t>(written.attr("slot"))), dtype(written.attr("dtype")) {
        static const std::map<std::string_view, Action> actions = {
            {"empty", EMPTY},   {"empty_like", EMPTY_LIKE}, {"shorten", SHORTEN},
            {"scalar", SCALAR}, {"number", NUMBER},
        };
        action = actions.at(nb::cast<std::string_view>(written.attr("action")));
        for (nb::handle extent : written.attr("shape")) shape.emplace_back(extent);
    }

    void take(Slots &slots) const override {
        if (action == SHORTEN || action == SCALAR)
            slots.back().value = result_for(slots);
        else
            slots.back().hold_array(result_for(slots));
    }
};

struct Plan {
    ak_plan *handle = nullptr;

    Plan() = default;
    Plan(const Plan &) = delete;
    ~Plan() {
        ak_plan_destroy(handle);
    }
};

// All that one call of the library is given.
struct Arguments {
    static constexpr size_t most_listed = 8;
    ak_options options;
    ak_array dst, src, extra[2 * most_listed], extra_out[most_listed];
    ak_array columns[most_listed], columns_out[most_listed];
};

// One of its arrays, in the memory of a slot.
class Role {
    size_t field, slot;
    nb::object device;
    ak_device *handle;
    ak_type type;
    Size offset;
    std::vector<Size> shape, strides;

  public:
    Role(size_t place, nb::handle written)
        : field(place), slot(nb::cast<size_t>(written[0])), device(written[1]),
          handle(nb::cast<Device &>(device).handle), type(nb::cast<ak_type>(written[2])),
          offset(written[5]) {
        for (nb::handle extent : written[3]) shape.emplace_back(extent);
        for (nb::handle stride : written[4]) strides.emplace_back(stride);
        if (shape.size() > AK_MAX_RANK || strides.size() != shape.size())
            throw nb::value_error("an array of structs has too many axes to be copied");
    }

    void fill(Arguments &arguments, const Slots &slots) const {
        auto &view = *reinterpret_cast<ak_array *>(reinterpret_cast<char *>(&arguments) + field);
        view.device = handle, view.type = type, view.rank = int32_t(shape.size());
        view.data = slots[slot].data, view.offset = slots[slot].offset + offset.of(slots);
        view.reserved = 0;
        for (size_t axis = 0; axis < shape.size(); axis++) {
            view.shape[axis] = shape[axis].of(slots);
            view.strides[axis] = strides[axis].of(slots);
        }
    }
};

// clang-format off
#define OWN(name) {#name, offsetof(Arguments, name)}
#define OPTION(name) {#name, offsetof(Arguments, options.name)}
const std::map<std::string_view, size_t> fields = {
    OWN(dst), OWN(src), OWN(extra), OWN(extra_out), OWN(columns), OWN(columns_out),
    OPTION(init), OPTION(neutral), OPTION(heads), OPTION(keys), OPTION(offsets), OPTION(carry_in),
    OPTION(carry_out), OPTION(workspace), OPTION(indices), OPTION(keys_out), OPTION(groups),
};
// clang-format on

const char *text_of(nb::handle text) {
    if (text.is_none()) return nullptr;
    const char *bytes = PyUnicode_AsUTF8AndSize(text.ptr(), nullptr);
    if (!bytes) throw nb::python_error();
    return bytes;
}

// Makes a plan, runs one, or calls an operation. Its value is the plan, or else the count of the
// results of an operation that has one.
class Launch : public Step {
    int32_t operation;
    ak_op op;
    ak_options fixed = ak_defaults();
    std::vector<Role> roles;
    Expression algorithm, map, store, plan;
    Size queue, group_count;
    nb::object on_refusal;
    bool only_plans, counts, has_dst = false, has_options;

    // The library's quickest way is for calls without options.
    ak_status perform(const ak_array *dst, const ak_array *src, ak_options &options,
                      const ak_array &count) const {
        const ak_options *given = has_options ? &options : nullptr;
        switch (operation) {
        case AK_SCAN: return ak_scan(dst, src, op, given);
        case AK_REDUCE: return ak_reduce(dst, src, op, given);
        case AK_FINDALL: return ak_findall(dst, &count, src, given);
        case AK_LOOP: return ak_loop(dst, src, op, given);
        case AK_REDUCE_BY_KEY: return ak_reduce_by_key(dst, &count, src, op, given);
        case AK_SORT: return ak_sort(dst, src, op, given);
        default:
            const ak_array *factors = options.extra++;
            options.extra_count--;
            return ak_recurrence(dst, factors, src, given);
        }
    }

  public:
    explicit Launch(nb::handle written)
        : operation(nb::cast<int32_t>(written.attr("operation"))),
          op(nb::cast<ak_op>(written.attr("op"))), algorithm(written.attr("algorithm")),
          map(written.attr("map")), store(written.attr("store")), plan(written.attr("plan")),
          queue(written.attr("queue")), group_count(written.attr("group_count")),
          on_refusal(written.attr("on_refusal")),
          only_plans(nb::cast<bool>(written.attr("only_plans"))),
          counts(operation == AK_FINDALL || operation == AK_REDUCE_BY_KEY),
          has_options(nb::cast<bool>(written.attr("has_options"))) {
        fixed.flags = nb::cast<uint32_t>(written.attr("flags"));
        fixed.axis_mask = nb::cast<uint32_t>(written.attr("axis_mask"));
        fixed.acctype = nb::cast<ak_type>(written.attr("acctype"));
        for (nb::handle role : written.attr("roles")) {
            auto name = nb::cast<std::string_view>(role[0]);
            auto index = nb::cast<size_t>(role[1]);
            if (index >= (name == "extra" ? 2 : 1) * Arguments::most_listed)
                throw nb::value_error("extra has too many arrays and numbers; at most 16 will do");
            roles.emplace_back(fields.at(name) + index * sizeof(ak_array), role[2]);
            has_dst |= name == "dst";
            fixed.extra_count += name == "extra";
            fixed.extra_out_count += name == "extra_out";
            fixed.column_count += name == "columns";
        }
    }

    void take(Slots &slots) const override {
        Slot &result = slots.back();
        Arguments arguments;
        ak_options &options = arguments.options;
        const ak_array *dst = has_dst ? &arguments.dst : nullptr, *src = &arguments.src;
        nb::object planned = plan.of(slots);
        const Plan *earlier = planned.is_none() ? nullptr : nb::inst_ptr<Plan>(planned);
        std::unique_ptr<Plan> made = only_plans ? std::make_unique<Plan>() : nullptr;
        if (has_options || earlier || made) {
            options = fixed;
            // The recipe and the slots keep these texts alive.
            options.algorithm = text_of(algorithm.of(slots));
            options.map = text_of(map.of(slots));
            options.store = text_of(store.of(slots));
            options.queue = reinterpret_cast<void *>(queue.of(slots));
            options.group_count = group_count.of(slots);
            if (options.extra_count) options.extra = arguments.extra;
            if (options.extra_out_count) options.extra_out = arguments.extra_out;
            if (options.column_count)
                options.columns = arguments.columns, options.columns_out = arguments.columns_out;
        }
        for (const Role &role : roles) role.fill(arguments, slots);
        ak_array count;
        if (counts) count = ak_scalar(AK_I64, &result.measures[0]);
        if (counts && (earlier || made)) options.carry_out = count;

        ak_status status;
        {
            ReleasedGil released;
            status = made      ? ak_plan_create(operation, dst, src, op, &options, &made->handle)
                     : earlier ? ak_plan_run(earlier->handle, dst, src, &options)
                               : perform(dst, src, options, count);
        }
        if (status == AK_ERR_ARGUMENT && !on_refusal.is_none())
            call_python(on_refusal, {nb::bytes(ak_error()).ptr()});
        check(status);
        if (made) result.value = nb::cast(std::move(made));
    }
};

} // namespace

Recipe::Recipe(const nb::list &written_steps, nb::handle written_result) : result(written_result) {
    for (nb::handle written : written_steps) {
        if (nb::hasattr(written, "function"))
            steps.push_back(std::make_unique<Apply>(written));
        else if (nb::hasattr(written, "action"))
            steps.push_back(std::make_unique<NumPyStep>(written));
        else
            steps.push_back(std::make_unique<Launch>(written));
    }
}

nb::object Recipe::follow(Slots &slots) const {
    for (const auto &step : steps) {
        slots.emplace_back(nullptr);
        step->take(slots);
    }
    return result.of(slots);
}

void bind_recipes(nb::module_ &module) {
    nb::class_<Recipe>(module, "Recipe").def(nb::init<const nb::list &, nb::handle>());
    nb::class_<Plan>(module, "Plan")
        .def_prop_ro("workspace_bytes", [](Plan &self) { return ak_plan_workspace(self.handle); })
        .def("get", [](Plan &self, const char *key) { return ak_plan_get(self.handle, key); });
}
