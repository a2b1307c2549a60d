/* Reads one instruction and resolves its operands. */
#include "finding.h"
#include "instructions/opcode.h"
#include "reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static operand constant(reader *r, uint64_t value) {
    ptx_module *module = r->module;
    size_t index = 0;
    while (index < module->constant_count && module->constants[index][0] != value) index++;
    if (index == module->constant_count) {
        uint64_t *lanes = APPEND(module->constants, module->constant_count);
        for (int lane = 0; lane < WARP_SIZE; lane++) lanes[lane] = value;
    }
    return (operand){.index = (uint32_t)index, .constant = true, .bits = 64};
}

/* Finds a name, innermost first; `number` gets its position in a range of registers. */
static const symbol *find_symbol(const reader *r, token name, uint32_t *number) {
    token stem = name;
    while (stem.length > 0 && isdigit((unsigned char)stem.text[stem.length - 1])) stem.length--;
    uint32_t suffix = (uint32_t)strtoul(name.text + stem.length, NULL, 10);
    for (size_t i = r->symbol_count; i-- > 0;) {
        const symbol *each = &r->symbols[i];
        *number = each->range ? suffix : 0;
        if (each->range ? suffix < each->range && token_equals(each->name, stem)
                        : token_equals(each->name, name))
            return each;
    }
    reader_fail(r, "unknown name", name);
}

static bool special_register(token name, operand *found) {
    static const char *const names[REGISTER_FIRST_FREE] = {
        [REGISTER_SINK] = "_",         [REGISTER_THREAD] = "%tid.x",
        [REGISTER_LANE] = "%laneid",   [REGISTER_THREADS] = "%ntid.x",
        [REGISTER_BLOCK] = "%ctaid.x", [REGISTER_BLOCKS] = "%nctaid.x"};
    for (uint32_t index = 0; index < REGISTER_FIRST_FREE; index++) {
        if (!token_is(name, names[index])) continue;
        *found = (operand){.index = index, .bits = 32};
        return true;
    }
    return false;
}

static operand read_value(reader *r, instruction *in) {
    if (reader_at_number(r)) return constant(r, reader_number(r));
    if (reader_accept(r, "WARP_SZ")) return constant(r, WARP_SIZE);
    bool negated = reader_accept(r, "!");
    token name = reader_take(r);
    operand value;
    if (special_register(name, &value)) return value;

    uint32_t number;
    const symbol *found = find_symbol(r, name, &number);
    if (found->is_register)
        return (operand){
            .index = (uint32_t)found->place + number, .negated = negated, .bits = found->type.bits};
    if (in->space == SPACE_PARAM) in->space = found->space; /* A call's parameters are local. */
    return constant(r, found->place);
}

static void add_operand(reader *r, instruction *in, bool is_result, operand value) {
    if (is_result ? in->result_count == MAX_RESULTS : in->source_count == MAX_SOURCES)
        reader_fail(r, "too many operands before", r->next);
    if (value.negated && !in->opcode->takes_negation)
        reader_fail(r, "a negated operand is not modelled before", r->next);
    if (is_result)
        in->results[in->result_count++] = value;
    else
        in->sources[in->source_count++] = value;
}

/* A value, an address, a vector or a pair; the members of the last two are simply listed. */
static void read_operand(reader *r, instruction *in, bool is_result) {
    if (reader_accept(r, "[")) {
        operand address = read_value(r, in);
        if (reader_accept(r, "+")) address.offset = (int64_t)reader_number(r);
        add_operand(r, in, false, address);
        reader_expect(r, "]");
        return;
    }
    bool is_vector = reader_accept(r, "{");
    do add_operand(r, in, is_result, read_value(r, in));
    while (reader_accept(r, is_vector ? "," : "|"));
    if (is_vector) reader_expect(r, "}");
}

instruction *statement_add(reader *r, const char *mnemonic, const char *text) {
    instruction *in = &APPEND(r->module->code, r->module->code_count);
    *in = (instruction){.text = text};
    mnemonic_decode((token){mnemonic, (int)strlen(mnemonic)}, in);
    return in;
}

static void copy_parameter(reader *r, const char *text, uint64_t to, uint64_t from, uint32_t size) {
    operand sources[] = {constant(r, to), constant(r, from), constant(r, size)};
    instruction *in = statement_add(r, "copy_parameter", text);
    memcpy(in->sources, sources, sizeof sources);
    in->source_count = 3;
}

static uint64_t read_parameter(reader *r) {
    uint32_t number;
    return find_symbol(r, reader_take(r), &number)->place;
}

/* call (result), function, (arguments): the parameters are copied in before, and out after. */
static void read_call(reader *r, const char *text) {
    uint64_t result = 0;
    if (reader_accept(r, "(")) {
        result = read_parameter(r);
        reader_expect(r, ")");
        reader_expect(r, ",");
    }
    token name = reader_take(r);
    size_t index = 0;
    while (index < r->module->function_count && !token_is(name, r->module->functions[index].name))
        index++;
    if (index == r->module->function_count || index == r->function)
        reader_fail(r, "an indirect or recursive call is not modelled:", name);
    const ptx_function *callee = &r->module->functions[index];

    if (reader_accept(r, ",")) {
        reader_expect(r, "(");
        for (size_t i = callee->returns; i < callee->parameter_count; i++) {
            copy_parameter(r, text, callee->parameters[i].offset, read_parameter(r),
                           callee->parameters[i].size);
            reader_accept(r, ",");
        }
        reader_expect(r, ")");
    }
    instruction *call = statement_add(r, "call", text);
    call->target = (uint32_t)index;
    if (callee->returns)
        copy_parameter(r, text, result, callee->parameters[0].offset, callee->parameters[0].size);
}

void statement_read(reader *r, token first) {
    instruction in = {.text = first.text};
    token mnemonic = first;
    if (token_is(first, "@")) {
        in.guarded = true;
        in.guard = read_value(r, &in);
        mnemonic = reader_take(r);
    }
    if (!mnemonic_decode(mnemonic, &in)) reader_fail(r, "not modelled:", mnemonic);

    const ptx_function *function = &r->module->functions[r->function];
    if (strncmp(in.opcode->name, "call", 4) == 0) {
        if (in.guarded) reader_fail(r, "not modelled with a guard:", mnemonic);
        read_call(r, in.text);
        reader_expect(r, ";");
        return;
    }
    if (strncmp(in.opcode->name, "bra", 3) == 0) {
        APPEND(r->jumps, r->jump_count) = (label){reader_take(r), (uint32_t)r->module->code_count};
    } else if (strcmp(in.opcode->name, "ret") == 0) {
        in.target = (uint32_t)r->function;
    } else if (!token_is(r->next, ";")) {
        read_operand(r, &in, !in.opcode->no_result);
        while (reader_accept(r, ",")) read_operand(r, &in, false);
    }
    if (strcmp(in.opcode->name, "mov") == 0 && in.source_count + in.result_count > 2)
        in.opcode = opcode_find("mov.vector", &in);
    if (in.space == SPACE_PARAM && !function->is_kernel) in.space = SPACE_LOCAL;
    reader_expect(r, ";");
    APPEND(r->module->code, r->module->code_count) = in;
}
