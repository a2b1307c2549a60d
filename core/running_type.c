/* The rules for T, the one type that running values have, and for what may become a T or be made
 * of one. docs/contract.md states them. */
#include "call.h"
#include "error.h"

/* The least type that holds every member so far. */
typedef struct {
    ak_type type;
    size_t widest_signed, widest_unsigned;
} join;

static ak_type running_form(ak_type type) {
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

static ak_status check_acctype(ak_type type) {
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

static ak_status check_same(const call *self, role_set roles, const type_definition *type) {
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
    if (self->op->form != OP_BUILT_IN) return AK_OK;

    type_kind least = op == AK_LOGADDEXP ? KIND_FLOAT : KIND_BOOL, most = KIND_FLOAT;
    if (op == AK_ADD || op == AK_MUL) most = KIND_COMPLEX;
    if (op == AK_AND || op == AK_OR || op == AK_XOR) most = KIND_INTEGER;
    if (acc->kind >= least && acc->kind <= most) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "op=%s is not defined for the running type %s; %s",
                     self->op->name, acc->name,
                     acc->kind == KIND_CUSTOM ? "give one from ak_op_define"
                     : most == KIND_INTEGER   ? "it takes integers and bool"
                     : least == KIND_FLOAT    ? "it takes floats"
                                              : "complex values take add and mul");
}

/* Whether any or all elements are nonzero: they are tested, whatever their kind. */
static bool tests_elements(const call *self) {
    const call_problem *problem = &self->problem;
    ak_type acctype = self->options->acctype;
    return problem->operation == AK_REDUCE && problem->types[ROLE_DST] == AK_BOOL &&
           (problem->op == AK_OR || problem->op == AK_AND) && (!acctype || acctype == AK_BOOL);
}

static ak_status check_testable(const call *self) {
    FOR_EACH_ROLE(role, inputs_of(self)) {
        const checked_array *input = &self->arrays[role];
        if (input->type->kind == KIND_CUSTOM)
            return error_set(AK_ERR_ARGUMENT,
                             "%s is %s, which is never zero or nonzero; give a map", input->name,
                             input->type->name);
    }
    return AK_OK;
}

static ak_status choose_type(const call *self, ak_type *type) {
    const ak_options *options = self->options;
    if (options->acctype) return check_acctype(*type = options->acctype);
    if (self->op->form == OP_CALLBACK) {
        *type = self->op->type;
        return AK_OK;
    }
    bool dst_is_made = options->store && self->arrays[ROLE_DST].type->kind == KIND_CUSTOM;
    return join_roles(self, inputs_of(self) | (dst_is_made ? 0 : ROLE_BIT(ROLE_DST)), type);
}

static ak_status settle_combination(call *self) {
    bool tests = tests_elements(self);
    ak_type type = AK_BOOL;
    ak_status status = tests ? check_testable(self) : choose_type(self, &type);
    if (status) return status;
    self->problem.acc = running_form(type);
    const type_definition *acc = definition_of_type(self->problem.acc);
    self->problem.exact = self->op->traits & AK_OP_EXACT ||
                          (self->op->form == OP_BUILT_IN && acc->kind <= KIND_INTEGER);

    status = check_operator(self, acc);
    FOR_EACH_ROLE(role, tests ? 0 : inputs_of(self)) {
        if (!status) status = check_input(&self->arrays[role], acc);
    }
    if (!status && !self->options->store) status = check_output(&self->arrays[ROLE_DST], acc);
    return status ? status : check_same(self, ROLES_CARRIES | ROLE_BIT(ROLE_NEUTRAL), acc);
}

static ak_status settle_loop(call *self) {
    if (call_has(self, ROLE_INIT) == call_has(self, ROLE_CARRY_IN))
        return error_set(AK_ERR_ARGUMENT, "ak_loop takes its carry from carry_in or from init; "
                                          "give exactly one");
    if (!call_has(self, ROLE_DST) && !call_has(self, ROLE_CARRY_OUT))
        return error_set(AK_ERR_ARGUMENT, "ak_loop has no result; give dst or carry_out");
    const checked_array *start =
        &self->arrays[call_has(self, ROLE_INIT) ? ROLE_INIT : ROLE_CARRY_IN];
    self->problem.acc = running_form(start->view->type);
    self->problem.exact = true;
    return check_same(self, ROLE_BIT(ROLE_CARRY_OUT),
                      start->view->type == AK_INDEX ? definition_of_type(AK_I64) : start->type);
}

static ak_status settle_findall(call *self) {
    if (self->problem.op != AK_NONE)
        return error_set(AK_ERR_ARGUMENT, "op=%d has no use in AK_FINDALL; give AK_NONE",
                         self->problem.op);
    self->problem.acc = AK_I64;
    self->problem.exact = true;
    ak_status status = check_testable(self);
    return status ? status : check_same(self, ROLE_BIT(ROLE_CARRY_OUT), definition_of_type(AK_I64));
}

static ak_status check_op_id(ak_op id, bool is_loop) {
    const op_definition *op = definition_of_op(id);
    if (op && (op->form == OP_STEP) == is_loop) return AK_OK;
    if (is_loop) return error_set(AK_ERR_ARGUMENT, "step=%d is not from ak_step_define", id);
    return error_set(AK_ERR_ARGUMENT, "op=%d is %s; give one such as AK_ADD, or from ak_op_define",
                     id, op ? "a step for ak_loop" : "not an operator");
}

ak_status running_type_settle(call *self) {
    int32_t operation = self->problem.operation;
    self->op = definition_of_op(self->problem.op);
    if (operation == AK_FINDALL) return settle_findall(self);
    ak_status status = check_op_id(self->problem.op, operation == AK_LOOP);
    if (status) return status;
    return operation == AK_LOOP ? settle_loop(self) : settle_combination(self);
}

ak_status running_type_of_new_array(const call *self, ak_type *type) {
    const ak_options *options = self->options;
    ak_op op = self->problem.op;
    ak_status status = check_op_id(op, false);
    if (status) return status;
    if (options->acctype) return check_acctype(*type = options->acctype);
    if (options->map || options->store)
        return error_set(AK_ERR_ARGUMENT, "ak_scan_new with a map or a store needs acctype");
    if (definition_of_op(op)->form == OP_CALLBACK) {
        *type = definition_of_op(op)->type;
        return AK_OK;
    }
    if ((status = join_roles(self, inputs_of(self), type))) return status;
    const type_definition *joined = definition_of_type(*type);
    if ((op == AK_ADD || op == AK_MUL) && joined->kind <= KIND_INTEGER)
        *type = joined->kind == KIND_INTEGER && joined->is_unsigned ? AK_U64 : AK_I64;
    return AK_OK;
}
