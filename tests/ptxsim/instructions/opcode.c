/* Finds an opcode, and runs a computation for some lanes while tracking undefined bits. */
#include "opcode.h"

#include <string.h>

static const opcode *find_in(const opcode *table, const char *name) {
    for (; table->name; table++)
        if (table->name[0] == name[0] && strcmp(table->name, name) == 0) return table;
    return NULL;
}

const opcode *opcode_find(const char *name, const instruction *in) {
    static const opcode *const any_type[] = {move_opcodes, memory_opcodes, control_opcodes,
                                             collective_opcodes, copy_opcodes};
    const opcode *found = NULL;
    if (in->type.kind == KIND_FLOAT && in->type.bits >= 32)
        found = find_in(floating_opcodes, name);
    else if (in->type.kind && in->type.kind < KIND_FLOAT && !(in->flags & FLAG_SATURATE))
        found = find_in(integer_opcodes, name);
    for (size_t i = 0; !found && i < sizeof any_type / sizeof *any_type; i++)
        found = find_in(any_type[i], name);
    return found;
}

static uint64_t moved_bits(const instruction *in, const uint64_t *values, const uint64_t *bad) {
    bool merges = in->opcode->spread == SPREAD_AS_MERGED;
    if (bad[2] || bad[3] || (!merges && bad[1])) return UINT64_MAX;
    lane_operands shadows = {&bad[0], merges ? &bad[1] : &values[1], &values[2], &values[3], 0, 1};
    uint64_t moved;
    in->opcode->compute(in, &shadows, &moved);
    return moved;
}

static uint64_t undefined_result(const warp *w, const instruction *in, uint32_t lane) {
    uint64_t values[4] = {0}, bad[4] = {0}, any = 0;
    for (int i = 0; i < in->source_count && i < 4; i++) {
        values[i] = warp_source(w, in->sources[i])[lane];
        any |= bad[i] = warp_undefined(w, in->sources[i], lane);
    }
    if (!any) return 0;
    if (in->opcode->spread == SPREAD_AS_MOVED &&
        (in->type.kind >= KIND_FLOAT || in->source_type.kind >= KIND_FLOAT))
        return UINT64_MAX; /* A conversion of a float moves no bit as it is. */
    switch (in->opcode->spread) {
    case SPREAD_EVERYWHERE: return UINT64_MAX;
    case SPREAD_UPWARD: return any | -any;
    case SPREAD_IN_PLACE: return any;
    case SPREAD_AND: return any & (values[0] | bad[0]) & (values[1] | bad[1]);
    case SPREAD_OR: return any & (~values[0] | bad[0]) & (~values[1] | bad[1]);
    default: return moved_bits(in, values, bad);
    }
}

static lane_set lanes_with_undefined_sources(const warp *w, const instruction *in) {
    lane_set lanes = 0;
    for (int i = 0; i < in->source_count; i++)
        if (!in->sources[i].constant) lanes |= w->undefined_lanes[in->sources[i].index];
    return lanes;
}

static void compute(warp *w, const instruction *in, lane_set lanes) {
    /* An operand that the instruction lacks is register 0, which is there to be ignored. */
    lane_operands operands = {warp_source(w, in->sources[0]),
                              warp_source(w, in->sources[1]),
                              warp_source(w, in->sources[2]),
                              warp_source(w, in->sources[3]),
                              lowest_lane(lanes),
                              32 - (uint32_t)__builtin_clz(lanes)};
    row results;
    if (in->rounding) float_set_rounding(in->rounding);
    in->opcode->compute(in, &operands, results);
    if (in->rounding) float_set_rounding(ROUND_NEAREST);

    operand result = in->results[0];
    if (w->any_undefined) {
        lane_set suspect = lanes & lanes_with_undefined_sources(w, in);
        FOR_LANES(lane, suspect)
            warp_set(w, result, lane, results[lane], undefined_result(w, in, lane));
        lanes &= ~suspect;
        w->undefined_lanes[result.index] &= ~lanes;
    }
    if (lanes == UINT32_MAX)
        memcpy(w->values[result.index], results, sizeof results);
    else
        FOR_LANES(lane, lanes) w->values[result.index][lane] = results[lane];
}

void opcode_execute(warp *w, const instruction *in, lane_set lanes) {
    if (!in->opcode->compute) {
        in->opcode->execute(w, in, lanes);
        return;
    }
    if (in->result_count != 1)
        warp_fail(w, 0, CUDA_ERROR_NOT_SUPPORTED, "meets a second result, which is not modelled");
    compute(w, in, lanes);
}
