/* Device memory. Its addresses mean nothing to the host, and each allocation lies far from every
 * other, so that no stray access lands in a neighbour. */
#ifndef PTXSIM_HEAP_H
#define PTXSIM_HEAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct history history;

typedef struct {
    uint64_t address;
    size_t size;
    uint8_t *bytes;
    history *histories; /* One for every four bytes. */
    int delayed_stores; /* That have yet to arrive here. */
    void *owner;        /* The driver's record of it. */
} allocation;

/* Aligned to 256 bytes and no more, and full of rubbish. NULL if the device is full. */
allocation *heap_allocate(size_t size, void *owner);
void heap_free(allocation *memory);
size_t heap_used(void);

/* The allocation that an address lies in or near, or NULL. */
allocation *heap_find(uint64_t address);

/* The bytes at an address, or NULL unless one allocation holds them all. */
uint8_t *heap_bytes(uint64_t address, size_t size);

/* Forgets who has accessed what. */
void heap_clear_histories(void);

#endif
