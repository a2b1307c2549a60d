/* Counts the work of kernels. A request is one warp's access, as a GPU takes it. */
#include "machine.h"
#include "ptxsim.h"

enum { SECTOR_BYTES = 32, BANKS = 32, BANK_BYTES = 4 };

static ptxsim_counts counts;

ptxsim_counts ptxsim_take_counts(void) {
    ptxsim_counts taken = counts;
    counts = (ptxsim_counts){0};
    return taken;
}

void count_launch(const launch *job) {
    counts.launches++;
    if (job->blocks > counts.most_blocks) counts.most_blocks = job->blocks;
}

void count_instructions(uint32_t count) {
    counts.instructions += (long)count * WARP_SIZE;
}

/* Whether an earlier lane of the request lies in the same unit of memory. */
static bool repeats(const request *all, uint32_t first, uint32_t index, uint32_t unit) {
    for (uint32_t other = index; other-- > first;)
        if (all->addresses[other] / unit == all->addresses[index] / unit) return true;
    return false;
}

/* Lanes go in groups that move at most one word for each bank, and a bank gives one word a turn. */
static long bank_turns(const request *all) {
    uint32_t unit = all->size > BANK_BYTES ? all->size : BANK_BYTES;
    uint32_t group = BANKS * BANK_BYTES / unit;
    long turns = 0;
    for (uint32_t first = 0; first < all->count; first += group) {
        int words[BANKS] = {0}, most = 0;
        for (uint32_t index = first; index < first + group && index < all->count; index++) {
            int *bank = &words[all->addresses[index] / unit % group];
            if (!repeats(all, first, index, unit) && ++*bank > most) most = *bank;
        }
        turns += most;
    }
    return turns;
}

void count_request(const request *all) {
    if (all->space == SPACE_LOCAL) counts.local_bytes += (long)all->count * all->size;
    if (all->space == SPACE_SHARED) counts.bank_turns += bank_turns(all);
    if (all->space != SPACE_GLOBAL) return;
    counts.accesses += all->count;
    counts.bytes += (long)all->count * all->size;
    for (uint32_t index = 0; index < all->count; index++)
        counts.sectors += !repeats(all, 0, index, SECTOR_BYTES);
}

void count_bulk_copy(const place *global) {
    uint64_t first = global->address, last = first + global->size - 1;
    counts.accesses += global->size / 16;
    counts.bytes += global->size;
    counts.sectors += global->size ? (long)(last / SECTOR_BYTES - first / SECTOR_BYTES) + 1 : 0;
    counts.bank_turns += global->size / (BANKS * BANK_BYTES);
}
