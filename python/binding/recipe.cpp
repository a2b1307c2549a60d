// Follows a recipe, as _recipe.py writes it: each step calls Python, NumPy or the library.
#include "slot.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <map>

namespace {

// A whole number: a sum of products of the slots' measures.
class Size {
    // Each has the measures to multiply, numbered through all slots, and a coefficient.
    std::vector<std::pair<std::vector<uint32_t>, int64_t>> terms;
    // Nearly every size is just one of these two, which are quicker to reach.
    int64_t constant = 0;
    int32_t measure = -1;

    static int64_t read(const Slots &slots, uint32_t number) {
        const Slot &slot = slots[number / (2 * AK_MAX_RANK)];
        return (number / AK_MAX_RANK % 2 ? slot.strides : slot.shape)[number % AK_MAX_RANK];
    }

    int64_t sum_of_terms(const Slots &slots) const {
        int64_t sum = 0;
        for (const auto &[measures, coefficient] : terms) {
            int64_t product = coefficient;
            for (uint32_t number : measures)
                if (__builtin_mul_overflow(product, read(slots, number), &product))
                    throw nb::value_error("the size of an array overflows 64 bits");
            sum += product;
        }
        return sum;
    }

  public:
    explicit Size(nb::handle written) {
        if (nb::hasattr(written, "terms"))
            terms = nb::cast<decltype(terms)>(written.attr("terms"));
        else
            constant = nb::cast<int64_t>(written);
        if (terms.size() == 1 && terms[0].first.size() == 1 && terms[0].second == 1)
            measure = int32_t(terms[0].first[0]);
    }

    int64_t of(const Slots &slots) const {
        return measure >= 0 ? read(slots, measure) : terms.empty() ? constant : sum_of_terms(slots);
    }
};

// Gives a Python object: a constant, or one that is found in or made from the slots.
using Expression = std::function<nb::object(const Slots &)>;

// Fills its own slot, from those before it.
using Step = std::function<void(Slot &, const Slots &)>;

Expression expression(nb::handle written) {
    nb::object classes = nb::module_::import_("akscan._recipe");
    if (written.type().is(classes.attr("Size")))
        return [size = Size(written)](const Slots &slots) { return nb::cast(size.of(slots)); };
    if (written.type().is(classes.attr("Slot"))) {
        auto number = nb::cast<size_t>(written.attr("number"));
        if (nb::cast<bool>(written.attr("is_given")))
            return [number](const Slots &slots) { return slots[number].given; };
        return [number](const Slots &slots) { return slots[number].value; };
    }
    if (!PyTuple_CheckExact(written.ptr()))
        return [constant = nb::borrow(written)](const Slots &) { return constant; };
    std::vector<Expression> items;
    for (nb::handle each : written) items.push_back(expression(each));
    return [items](const Slots &slots) {
        nb::object tuple = owned(PyTuple_New(Py_ssize_t(items.size())));
        for (size_t k = 0; k < items.size(); k++)
            PyTuple_SetItem(tuple.ptr(), Py_ssize_t(k), items[k](slots).release().ptr());
        return tuple;
    };
}

Step python_step(nb::handle written) {
    nb::object function = written.attr("function");
    Expression arguments = expression(written.attr("arguments"));
    bool gives_array = nb::cast<bool>(written.attr("gives_array"));
    return [=](Slot &own, const Slots &slots) {
        nb::object given = arguments(slots);
        nb::object result = owned(
            may_ask_for_gil([&] { return PyObject_Call(function.ptr(), given.ptr(), nullptr); }));
        if (gives_array) return own.hold_array(std::move(result));
        if (PyLong_CheckExact(result.ptr())) own.shape[0] = nb::cast<int64_t>(result);
        own.value = std::move(result);
    };
}

// What most calls ask of NumPy, which through Python would cost more than the library does.
Step numpy_step(nb::handle written) {
    auto action = nb::cast<std::string_view>(written.attr("action"));
    auto source = nb::cast<size_t>(written.attr("slot"));
    nb::object dtype = written.attr("dtype");
    std::vector<Size> shape;
    for (nb::handle extent : written.attr("shape")) shape.emplace_back(extent);
    // NumPy takes over a reference to the dtype, and to an array that becomes a scalar.
    auto type = [dtype] { return reinterpret_cast<PyArray_Descr *>(dtype.inc_ref().ptr()); };
    if (action == "scalar")
        return [=](Slot &own, const Slots &slots) {
            own.value = owned(PyArray_Return(as_numpy(slots[source].value.inc_ref())));
        };
    if (action == "shorten")
        return [=](Slot &, const Slots &slots) {
            npy_intp length = shape[0].of(slots);
            PyArray_Dims extents = {&length, 1};
            owned(PyArray_Resize(as_numpy(slots[source].value), &extents, false, NPY_CORDER));
        };
    if (action == "empty_like")
        return [=](Slot &own, const Slots &slots) {
            PyArrayObject *model = as_numpy(slots[source].value);
            own.hold_array(owned(PyArray_NewLikeArray(model, NPY_KEEPORDER, type(), false)));
        };
    return [=, is_number = action == "number"](Slot &own, const Slots &slots) {
        npy_intp extents[NPY_MAXDIMS];
        for (size_t axis = 0; axis < shape.size(); axis++) extents[axis] = shape[axis].of(slots);
        own.hold_array(owned(PyArray_SimpleNewFromDescr(int(shape.size()), extents, type())));
        if (is_number && PyArray_SETITEM(as_numpy(own.value), static_cast<char *>(own.data),
                                         slots[source].value.ptr()))
            throw nb::python_error();
    };
}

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
    Role(size_t place, nb::handle view)
        : field(place), slot(nb::cast<size_t>(view.attr("slot").attr("number"))),
          device(view.attr("device")), handle(nb::cast<Device &>(device).handle),
          type(nb::cast<ak_type>(view.attr("type").attr("id"))), offset(view.attr("offset")) {
        for (nb::handle extent : view.attr("shape")) shape.emplace_back(extent);
        for (nb::handle stride : view.attr("strides")) strides.emplace_back(stride);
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
    return text.is_none() ? nullptr : nb::cast<const char *>(text);
}

// Makes a plan, runs one, or calls an operation. Its value is the plan, or else the count of the
// results of an operation that has one.
class Launch {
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
          op(nb::cast<ak_op>(written.attr("op"))), algorithm(expression(written.attr("algorithm"))),
          map(expression(written.attr("map"))), store(expression(written.attr("store"))),
          plan(expression(written.attr("plan"))), queue(written.attr("queue")),
          group_count(written.attr("group_count")), on_refusal(written.attr("on_refusal")),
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

    void operator()(Slot &result, const Slots &slots) const {
        Arguments arguments;
        ak_options &options = arguments.options;
        const ak_array *dst = has_dst ? &arguments.dst : nullptr, *src = &arguments.src;
        nb::object planned = plan(slots);
        const Plan *earlier = planned.is_none() ? nullptr : nb::inst_ptr<Plan>(planned);
        std::unique_ptr<Plan> made = only_plans ? std::make_unique<Plan>() : nullptr;
        if (has_options || earlier || made) {
            options = fixed;
            // The recipe and the slots keep these texts alive.
            options.algorithm = text_of(algorithm(slots));
            options.map = text_of(map(slots));
            options.store = text_of(store(slots));
            options.queue = reinterpret_cast<void *>(queue.of(slots));
            options.group_count = group_count.of(slots);
            if (options.extra_count) options.extra = arguments.extra;
            if (options.extra_out_count) options.extra_out = arguments.extra_out;
            if (options.column_count)
                options.columns = arguments.columns, options.columns_out = arguments.columns_out;
        }
        for (const Role &role : roles) role.fill(arguments, slots);
        ak_array count;
        if (counts) count = ak_scalar(AK_I64, &result.shape[0]);
        if (counts && (earlier || made)) options.carry_out = count;

        ak_status status = without_gil([&] {
            if (made) return ak_plan_create(operation, dst, src, op, &options, &made->handle);
            if (earlier) return ak_plan_run(earlier->handle, dst, src, &options);
            return perform(dst, src, options, count);
        });
        if (status == AK_ERR_ARGUMENT && !on_refusal.is_none())
            call_python(on_refusal, {nb::bytes(ak_error()).ptr()});
        check(status);
        if (made) result.value = nb::cast(std::move(made));
    }
};

struct Recipe {
    std::vector<Step> steps;
    Expression result;

    Recipe(const nb::list &written, nb::handle outcome) : result(expression(outcome)) {
        for (nb::handle step : written)
            steps.push_back(nb::hasattr(step, "function") ? python_step(step)
                            : nb::hasattr(step, "action") ? numpy_step(step)
                                                          : Launch(step));
    }
};

} // namespace

nb::object follow(nb::handle recipe, Slots &slots) {
    const auto &[steps, result] = *nb::inst_ptr<Recipe>(recipe);
    for (const Step &step : steps) step(slots.emplace_back(), slots);
    return result(slots);
}

void bind_recipes(nb::module_ &module) {
    nb::class_<Recipe>(module, "Recipe").def(nb::init<const nb::list &, nb::handle>());
    nb::class_<Plan>(module, "Plan")
        .def_prop_ro("workspace_bytes", [](Plan &self) { return ak_plan_workspace(self.handle); })
        .def("get", [](Plan &self, const char *key) { return ak_plan_get(self.handle, key); });
}
