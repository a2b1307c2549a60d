/* Hands out device addresses: the high bits number the allocation, so finding one is an index. */
#include "heap.h"

#include "finding.h"
#include "machine.h"

#include <stdlib.h>
#include <string.h>

enum { SLOT_SHIFT = 36, FIRST_SLOT = 1 << 12, SLOT_COUNT = 1 << 16 };

/* Mid-slot, so that an access before the start is still traced to its allocation. */
static const uint64_t start_in_slot = (UINT64_C(1) << (SLOT_SHIFT - 1)) + 256;

static allocation *slots[SLOT_COUNT];
static size_t next_slot, used;

static size_t history_count(const allocation *memory) {
    return memory->size / 4 + 1;
}

allocation *heap_allocate(size_t size, void *owner) {
    if (size > DEVICE_MEMORY_BYTES - used) return NULL;
    /* Slots are taken in turn, so that a freed address stays wrong for long. */
    for (size_t tries = 0; slots[next_slot]; next_slot = (next_slot + 1) % SLOT_COUNT)
        if (++tries == SLOT_COUNT) return NULL;
    allocation *memory = slots[next_slot] = zeroed(1, sizeof *memory);
    memory->address = ((uint64_t)(FIRST_SLOT + next_slot) << SLOT_SHIFT) + start_in_slot;
    memory->size = size;
    memory->bytes = memset(zeroed(size, 1), RUBBISH, size);
    memory->histories = zeroed(history_count(memory), sizeof(history));
    memory->owner = owner;
    next_slot = (next_slot + 1) % SLOT_COUNT;
    used += size;
    return memory;
}

void heap_free(allocation *memory) {
    slots[(memory->address >> SLOT_SHIFT) - FIRST_SLOT] = NULL;
    used -= memory->size;
    free(memory->bytes);
    free(memory->histories);
    free(memory);
}

size_t heap_used(void) {
    return used;
}

allocation *heap_find(uint64_t address) {
    uint64_t slot = (address >> SLOT_SHIFT) - FIRST_SLOT;
    return slot < SLOT_COUNT ? slots[slot] : NULL;
}

uint8_t *heap_bytes(uint64_t address, size_t size) {
    const allocation *memory = heap_find(address);
    if (!memory || size > memory->size || address - memory->address > memory->size - size)
        return NULL;
    return memory->bytes + (address - memory->address);
}

void heap_clear_histories(void) {
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        if (slots[slot])
            memset(slots[slot]->histories, 0, history_count(slots[slot]) * sizeof(history));
}
