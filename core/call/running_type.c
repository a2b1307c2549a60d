/* Joins types, and checks what is converted to and from the result. */
#include "call.h"
#include "error.h"

#include <string.h>

/* The least type that holds every member so far. */
typedef struct {
    ak_type type;
    size_t widest_signed, widest_unsigned;
} join;

ak_type running_type_form(ak_type type) {
    return type == AK_F16 || type == AK_BF16 ? AK_F32 : type == AK_INDEX ? AK_I64 : type;
}

static ak_type join_pair(ak_type a, ak_type b) {
    const type_definition *x = definition_of_type(a), *y = definition_of_type(b);
    if ((a == AK_F64 && b == AK_C64) || (a == AK_C64 && b == AK_F64)) return AK_C128;
    if (x->kind != y->kind) return x->kind > y->kind ? a : b;
    if (x->size != y->size) return x->size > y->size ? a : b;
    return x->kind == KIND_FLOAT ? AK_F32 : x->is_unsigned ? a : b;
}

static ak_status join_member(join *all, const checked_array *member) {
    const type_definition *type = member->type;
    ak_type id = member->view->type == AK_INDEX ? AK_I64 : member->view->type;
    size_t *widest = type->is_unsigned ? &all->widest_unsigned : &all->widest_signed;
    if (type->kind == KIND_INTEGER && type->size > *widest) *widest = type->size;
    if (all->type == AK_NONE || all->type == id) {
        all->type = id;
        return AK_OK;
    }
    const type_definition *so_far = definition_of_type(all->type);
    if (type->kind == KIND_CUSTOM && so_far->kind == KIND_CUSTOM)
        return error_set(AK_ERR_ARGUMENT,
                         "%s is %s, but the running type is %s; convert with a map or a store",
                         member->name, type->name, so_far->name);
    all->type = join_pair(all->type, id);
    return AK_OK;
}

static ak_status join_roles(const call *self, role_set roles, ak_type *result) {
    join all = {AK_NONE, 0, 0};
    FOR_EACH_ROLE(role, roles & self->given) {
        ak_status status = join_member(&all, &self->arrays[role]);
        if (status) return status;
    }
    if (all.type == AK_NONE)
        return error_set(AK_ERR_ARGUMENT, "nothing tells the running type; set acctype");
    *result = all.type;

    bool compares = self->problem.op == AK_MIN || self->problem.op == AK_MAX;
    if (!compares || !all.widest_signed || all.widest_signed > all.widest_unsigned ||
        definition_of_type(all.type)->kind != KIND_INTEGER)
        return AK_OK;
    if (all.widest_unsigned == 8)
        return error_set(AK_ERR_ARGUMENT,
                         "no type holds both u64 and signed values for min or max; set acctype");
    *result = all.widest_unsigned == 1 ? AK_I16 : all.widest_unsigned == 2 ? AK_I32 : AK_I64;
    return AK_OK;
}

/* The arrays whose elements become a T. */
static role_set inputs_of(const call *self) {
    role_set src = self->options->map ? 0 : ROLE_BIT(ROLE_SRC);
    return (src | ROLE_BIT(ROLE_INIT) | ROLE_BIT(ROLE_SCALE)) & self->given;
}

ak_status running_type_check_acctype(ak_type type) {
    if (definition_of_type(type) && type != AK_INDEX) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "acctype=%d is not a type that values can have", type);
}

static ak_status check_input(const checked_array *input, const type_definition *acc) {
    const type_definition *type = input->type;
    if (type == acc || (type->kind <= acc->kind && acc->kind != KIND_CUSTOM)) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "%s is %s, which the running type %s cannot hold; %s",
                     input->name, type->name, acc->name,
                     acc->kind == KIND_CUSTOM ? "a custom type is made only by a map"
                                              : "choose another acctype");
}

static ak_status check_output(const checked_array *dst, const type_definition *acc) {
    const type_definition *type = dst->type;
    if (type == acc || (type->kind != KIND_CUSTOM && acc->kind != KIND_CUSTOM &&
                        (acc->kind != KIND_COMPLEX || type->kind == KIND_COMPLEX)))
        return AK_OK;
    return error_set(AK_ERR_ARGUMENT,
                     "dst is %s, which the running type %s does not convert to; give a store",
                     type->name, acc->name);
}

ak_status running_type_check_same(const call *self, role_set roles, ak_type id) {
    const type_definition *type = definition_of_type(id);
    FOR_EACH_ROLE(role, roles & self->given) {
        const checked_array *array = &self->arrays[role];
        if (array->type != type)
            return error_set(AK_ERR_ARGUMENT, "%s is %s; it must be %s", array->name,
                             array->type->name, type->name);
    }
    return AK_OK;
}

static ak_status check_operator(const call *self, const type_definition *acc) {
    ak_op op = self->problem.op;
    if (self->op->form == OP_CALLBACK && definition_of_type(self->op->type) != acc)
        return error_set(AK_ERR_ARGUMENT, "acctype is %s, but op is a function over %s", acc->name,
                         definition_of_type(self->op->type)->name);
    if (call_has(self, ROLE_SCALE) && acc->kind == KIND_CUSTOM)
        return error_set(AK_ERR_ARGUMENT, "scale cannot multiply a %s; do it in a map", acc->name);
    if (call_has(self, ROLE_INDICES) && op != AK_MIN && op != AK_MAX)
        return error_set(AK_ERR_ARGUMENT, "indices go with AK_MIN and AK_MAX only, not op=%s",
                         self->op->name);
    if (self->op->form != OP_BUILT_IN && self->problem.flags & AK_SKIP_NAN)
        return error_set(AK_ERR_ARGUMENT, "AK_SKIP_NAN goes with built-in operators only");
    if (self->op->form != OP_BUILT_IN) return AK_OK;

    type_kind least = op == AK_LOGADDEXP ? KIND_FLOAT : KIND_BOOL, most = KIND_FLOAT;
    if (op == AK_ADD || op == AK_MUL || op == AK_LAST) most = KIND_COMPLEX;
    if (op == AK_AND || op == AK_OR || op == AK_XOR) most = KIND_INTEGER;
    if (acc->kind >= least && acc->kind <= most) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "op=%s is not defined for the running type %s; %s",
                     self->op->name, acc->name,
                     acc->kind == KIND_CUSTOM ? "give one from ak_op_define"
                     : most == KIND_INTEGER   ? "it takes integers and bool"
                     : least == KIND_FLOAT    ? "it takes floats"
                                              : "complex values take add, mul and last");
}

ak_status running_type_check_testable(const call *self) {
    FOR_EACH_ROLE(role, inputs_of(self)) {
        const checked_array *input = &self->arrays[role];
        if (input->type->kind == KIND_CUSTOM)
            return error_set(AK_ERR_ARGUMENT,
                             "%s is %s, which is never zero or nonzero; give a map", input->name,
                             input->type->name);
    }
    return AK_OK;
}

static ak_status check_op_id(const call *self) {
    if (self->op && self->op->form <= OP_CALLBACK) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "op=%d is %s; give one such as AK_ADD, or from ak_op_define",
                     self->problem.op,
                     !self->op                   ? "not an operator"
                     : self->op->form == OP_STEP ? "a step for ak_loop"
                                                 : "an order");
}

ak_status running_type_choose(const call *self, ak_type *type) {
    const ak_options *options = self->options;
    ak_status status = check_op_id(self);
    if (status) return status;
    if (options->acctype) return running_type_check_acctype(*type = options->acctype);
    if (call_has_callback(self)) {
        *type = self->op->type;
        return AK_OK;
    }
    bool dst_is_made = call_has(self, ROLE_DST) && options->store &&
                       self->arrays[ROLE_DST].type->kind == KIND_CUSTOM;
    return join_roles(self, inputs_of(self) | (dst_is_made ? 0 : ROLE_BIT(ROLE_DST)), type);
}

/* The arrays that hold running values. Beside vectors, carry_out is a count. */
static role_set kept_as_t(const call *self) {
    role_set total = self->vectors & self->outputs ? 0 : ROLE_BIT(ROLE_CARRY_OUT);
    return ROLE_BIT(ROLE_CARRY_IN) | ROLE_BIT(ROLE_NEUTRAL) | total;
}

static bool infers_type_for_map(const call *self) {
    return self->options->map && !self->options->acctype &&
           self->operation->options & TAKES_ACCTYPE;
}

/* Elsewhere, to narrow each value comes to the same as to narrow each result, but for rounding. The
 * caller's own operator is written for its T, and on bool only a sum means anything else. */
static bool narrowing_would_show(const call *self, const type_definition *acc) {
    ak_op op = self->problem.op;
    if (acc->kind > KIND_FLOAT || definition_is_text(self->op)) return false;
    if (self->problem.operation == AK_SORT) return true;
    if (acc->kind == KIND_BOOL) return op == AK_ADD && self->options->store;
    return self->op->form == OP_BUILT_IN && (self->options->store || op == AK_MIN || op == AK_MAX);
}

static bool map_reads_wider_than(const call *self, const type_definition *acc) {
    FOR_EACH_ROLE(role, self->given & (ROLE_BIT(ROLE_SRC) | ROLES_EXTRA)) {
        const type_definition *type = self->arrays[role].type;
        bool is_wider = acc->kind == KIND_BOOL ? type != acc : type->size > acc->size;
        bool is_alike = acc->kind < KIND_FLOAT || type->kind == KIND_FLOAT;
        if (is_wider && is_alike) return true;
    }
    return false;
}

static bool must_widen_for_map(const call *self, const type_definition *acc) {
    FOR_EACH_ROLE(role, kept_as_t(self) & self->given) {
        if (self->arrays[role].type == acc) return false;
    }
    return acc->size < 8 && narrowing_would_show(self, acc) && map_reads_wider_than(self, acc);
}

void running_type_set(call *self, ak_type type) {
    self->problem.acc = running_type_form(type);
    if (!infers_type_for_map(self)) return;
    const type_definition *acc = definition_of_type(self->problem.acc);
    bool is_test = acc->kind == KIND_BOOL && !narrowing_would_show(self, acc);
    if (acc->kind <= KIND_INTEGER && !is_test) self->problem.flags |= AK_INTEGER_MAP;
    if (must_widen_for_map(self, acc))
        self->problem.acc = acc->kind == KIND_FLOAT ? AK_F64 : AK_I64;
}

static ak_status check_conversions(const call *self, role_set converted) {
    const type_definition *acc = definition_of_type(self->problem.acc);
    ak_status status = AK_OK;
    FOR_EACH_ROLE(role, converted & self->given) {
        if (!status) status = check_input(&self->arrays[role], acc);
    }
    if (!status && call_has(self, ROLE_DST) && !self->options->store)
        status = check_output(&self->arrays[ROLE_DST], acc);
    return status ? status : running_type_check_same(self, kept_as_t(self), self->problem.acc);
}

static ak_status decide_as(call *self, ak_type type, role_set converted) {
    running_type_set(self, type);
    const type_definition *acc = definition_of_type(self->problem.acc);
    self->problem.exact = self->op->traits & AK_OP_EXACT ||
                          (self->op->form == OP_BUILT_IN && acc->kind <= KIND_INTEGER);
    ak_status status = check_operator(self, acc);
    return status ? status : check_conversions(self, converted);
}

ak_status running_type_decide(call *self) {
    ak_type type = AK_NONE;
    ak_status status = call_check_dst(self);
    if (!status) status = running_type_choose(self, &type);
    return status ? status : decide_as(self, type, inputs_of(self));
}

ak_status running_type_decide_as_float(call *self, role_set inputs) {
    ak_type type = self->options->acctype;
    ak_status status = type ? running_type_check_acctype(type)
                            : join_roles(self, inputs | ROLE_BIT(ROLE_DST), &type);
    if (status) return status;
    const type_definition *acc = definition_of_type(self->problem.acc = running_type_form(type));
    if (acc->kind == KIND_FLOAT || acc->kind == KIND_COMPLEX)
        return check_conversions(self, inputs);
    return error_set(AK_ERR_ARGUMENT, "ak_%s runs in real or complex floats, not %s; set acctype",
                     self->operation->name, acc->name);
}

ak_status running_type_decide_as_test(call *self) {
    ak_status status = running_type_check_testable(self);
    return status ? status : decide_as(self, AK_BOOL, 0);
}

ak_status running_type_check_start(const call *self) {
    const grid *shape = &self->frame.grid;
    if (call_has(self, ROLE_INDICES)) return call_check_positions(self, ROLE_INDICES, true);
    if (self->op->form == OP_BUILT_IN || call_has(self, ROLE_INIT) || call_has(self, ROLE_NEUTRAL))
        return AK_OK;
    if (call_has(self, ROLE_CARRY_IN) && !(self->given & ROLES_SEGMENTS)) return AK_OK;
    if (self->options->flags & AK_EXCLUSIVE)
        return error_set(AK_ERR_ARGUMENT,
                         "an exclusive scan with a custom operator needs init or neutral");
    if (self->per_segment)
        return error_set(
            AK_ERR_ARGUMENT,
            "a segment or group may be empty, so a custom operator needs init or neutral");
    if (self->vectors & self->outputs) return AK_OK;
    if (shape->length || !shape->slices || !self->per_slice || call_has(self, ROLE_CARRY_IN))
        return AK_OK;
    return error_set(AK_ERR_ARGUMENT,
                     "an empty slice with a custom operator needs carry_in, init or neutral");
}

/* templates/kit/bodies.lua makes the compiler trip over these names. */
ak_status running_type_explain_compile_error(const call *self) {
    const char *acc = definition_of_type(self->problem.acc)->name;
    if (strstr(ak_error(), "ak_map_gives_floats"))
        return error_set(AK_ERR_ARGUMENT,
                         "map gives floats, which the running type %s would truncate; set acctype "
                         "to a float type, or to %s if that is meant",
                         acc, acc);
    if (strstr(ak_error(), "ak_store_gives_floats"))
        return error_set(AK_ERR_ARGUMENT,
                         "store gives floats, which dst's type %s would truncate; give a float dst",
                         self->arrays[ROLE_DST].type->name);
    if (!infers_type_for_map(self)) return AK_ERR_COMPILE;
    return error_set(AK_ERR_COMPILE,
                     "%.3800s\nacctype is not set, so the running type T is %s; if the "
                     "map gives another type, set acctype to it",
                     ak_error(), acc);
}
