/* Turns an address into bytes, or into a finding. */
#include "machine.h"

#include <inttypes.h>

static const char *const space_names[] = {[SPACE_GLOBAL] = "global",
                                          [SPACE_SHARED] = "shared",
                                          [SPACE_LOCAL] = "local",
                                          [SPACE_PARAM] = "parameter"};

static uint64_t offset_within(const warp *w, uint32_t lane, const place *at, uint64_t base,
                              uint64_t extent) {
    uint64_t offset = at->address - base;
    if (offset > extent || at->size > extent - offset)
        warp_fail(w, lane, CUDA_ERROR_ILLEGAL_ADDRESS,
                  "is out of bounds: %u bytes at offset %" PRId64 " of %" PRIu64 " in %s memory",
                  at->size, (int64_t)offset, extent, space_names[at->space]);
    return offset;
}

static void find_bytes(const warp *w, uint32_t lane, place *at) {
    const block *b = w->block;
    uint64_t offset;
    switch (at->space) {
    case SPACE_SHARED:
        offset = offset_within(w, lane, at, SHARED_BASE, b->launch->shared_bytes);
        at->bytes = b->shared + offset;
        at->undefined = b->shared_undefined + offset;
        at->histories = b->shared_histories + offset / 4;
        break;
    case SPACE_LOCAL:
        offset = offset_within(w, lane, at, 0, w->module->local_bytes) +
                 (uint64_t)(w->first_thread + lane) * w->module->local_bytes;
        at->bytes = b->local + offset;
        at->undefined = b->local_undefined + offset;
        break;
    case SPACE_PARAM:
        offset = offset_within(w, lane, at, 0, b->launch->kernel->argument_bytes);
        at->bytes = b->launch->arguments + offset;
        break;
    default:
        at->memory = heap_find(at->address);
        if (!at->memory)
            warp_fail(w, lane, CUDA_ERROR_ILLEGAL_ADDRESS,
                      "is out of bounds: no allocation holds 0x%" PRIx64, at->address);
        offset = offset_within(w, lane, at, at->memory->address, at->memory->size);
        at->bytes = at->memory->bytes + offset;
        at->histories = at->memory->histories + offset / 4;
    }
}

place place_at(const warp *w, uint32_t lane, space where, uint64_t address, uint32_t size,
               uint32_t alignment) {
    if (where == SPACE_GENERIC) {
        uint64_t window = address >> 44;
        where = window > SPACE_GLOBAL && window <= SPACE_PARAM ? (space)window : SPACE_GLOBAL;
        address -= space_window(where);
    }
    place at = {.space = where, .address = address, .size = size};
    if (address & (alignment - 1))
        warp_fail(w, lane, CUDA_ERROR_MISALIGNED_ADDRESS,
                  "is misaligned: %s address 0x%" PRIx64 " is no multiple of %u",
                  space_names[where], address, alignment);
    find_bytes(w, lane, &at);
    return at;
}

place place_of(const warp *w, uint32_t lane, space where, operand address, uint32_t size,
               uint32_t alignment) {
    uint64_t sum = warp_use(w, address, lane) + (uint64_t)address.offset;
    return place_at(w, lane, where, low_bits(sum, address.bits), size, alignment);
}
