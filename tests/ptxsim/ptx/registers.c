/* Renumbers registers. PTX names thousands, but most live for a few instructions of one straight
 * stretch of code, and those take turns in a few rows. */
#include "finding.h"
#include "instructions/opcode.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    bool seen, brief, renamed;
    uint32_t stretch, last_use, new_index;
} lifetime;

typedef struct {
    lifetime *lifetimes;
    uint32_t *spare; /* Rows that brief registers have given up. */
    uint32_t spare_count, row_count;
} renaming;

/* Lists an instruction's register operands, results last; returns how many it reads. */
static int list_registers(instruction *in, operand **list, int *count) {
    *count = 0;
    if (in->guarded && !in->guard.constant) list[(*count)++] = &in->guard;
    for (int i = 0; i < in->source_count; i++)
        if (!in->sources[i].constant) list[(*count)++] = &in->sources[i];
    int read = *count;
    for (int i = 0; i < in->result_count; i++) list[(*count)++] = &in->results[i];
    return read;
}

static void measure_lifetimes(ptx_module *module, lifetime *lifetimes) {
    for (size_t at = 0; at < module->code_count; at++)
        if (strncmp(module->code[at].opcode->name, "bra", 3) == 0)
            module->code[module->code[at].target].is_target = true;

    uint32_t stretch = 0;
    for (uint32_t at = 0; at < module->code_count; at++) {
        instruction *in = &module->code[at];
        operand *list[1 + MAX_SOURCES + MAX_RESULTS];
        int count, read = list_registers(in, list, &count);
        stretch += in->is_target;
        for (int i = 0; i < count; i++) {
            lifetime *life = &lifetimes[list[i]->index];
            if (!life->seen)
                *life = (lifetime){true, i >= read && !in->guarded, .stretch = stretch};
            life->brief &= life->stretch == stretch;
            life->last_use = at;
        }
        stretch += strncmp(in->opcode->name, "call", 4) == 0;
    }
}

static void rename_operands(renaming *state, instruction *in, uint32_t at) {
    operand *list[1 + MAX_SOURCES + MAX_RESULTS];
    lifetime *lives[1 + MAX_SOURCES + MAX_RESULTS];
    int count;
    list_registers(in, list, &count);
    for (int i = 0; i < count; i++) {
        lifetime *life = lives[i] = &state->lifetimes[list[i]->index];
        if (!life->renamed)
            life->new_index = life->brief && state->spare_count ? state->spare[--state->spare_count]
                                                                : state->row_count++;
        life->renamed = true;
        list[i]->index = life->new_index;
    }
    for (int i = 0; i < count; i++) {
        if (!lives[i]->brief || lives[i]->last_use != at) continue;
        state->spare[state->spare_count++] = lives[i]->new_index;
        lives[i]->brief = false;
    }
}

void ptx_compact_registers(ptx_module *module) {
    renaming state = {.lifetimes = zeroed(module->register_count, sizeof(lifetime)),
                      .spare = zeroed(module->register_count, sizeof(uint32_t)),
                      .row_count = REGISTER_FIRST_FREE};
    measure_lifetimes(module, state.lifetimes);
    for (uint32_t index = 0; index < REGISTER_FIRST_FREE; index++)
        state.lifetimes[index] = (lifetime){.renamed = true, .new_index = index};
    for (size_t i = 0; i < module->function_count; i++)
        module->functions[i].return_register = state.row_count++;
    for (uint32_t at = 0; at < module->code_count; at++)
        rename_operands(&state, &module->code[at], at);
    module->register_count = state.row_count;
    free(state.lifetimes);
    free(state.spare);
}
