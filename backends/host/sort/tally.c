/* Sorts by counting, where there are few distinct keys. A small hash table numbers them as they
 * come, and gives up as soon as there are too many. */
#include "job.h"

#include <string.h>

enum { MOST_KEYS = 256, SLOT_BITS = 12, FEWEST_ELEMENTS = 256, ELEMENTS_A_KEY = 16 };

/* An empty slot holds 0, which is also the first key's number. So that key's slot is never taken.
 */
typedef struct {
    int key_count, most_keys;
    uint64_t keys[MOST_KEYS];
    int64_t counts[MOST_KEYS];
    uint8_t slots[1 << SLOT_BITS];
} tally;

static size_t slot_of(uint64_t key) {
    return key * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS);
}

/* Gives -1 if the key is new, and one too many. */
static int find_or_add(tally *self, uint64_t key) {
    size_t slot = slot_of(key), first = slot_of(self->keys[0]);
    for (; self->slots[slot] || slot == first; slot = (slot + 1) % sizeof self->slots)
        if (self->keys[self->slots[slot]] == key) return self->slots[slot];
    if (self->key_count == self->most_keys) return -1;
    self->keys[self->key_count] = key;
    self->counts[self->key_count] = 0;
    return self->slots[slot] = (uint8_t)self->key_count++;
}

/* A key lies in the first bytes of its word, in any byte order. */
INLINE uint64_t key_at(size_t size, const char *keys, int64_t index) {
    uint64_t key = 0;
    memcpy(&key, keys + (size_t)index * size, size < sizeof key ? size : sizeof key);
    return key;
}

INLINE bool count_keys(size_t size, tally *self, const char *keys, int64_t count, uint8_t *notes) {
    self->keys[0] = key_at(size, keys, 0);
    self->counts[0] = 0;
    for (int64_t index = 0; index < count; index++) {
        uint64_t key = key_at(size, keys, index);
        int number = self->slots[slot_of(key)];
        if (__builtin_expect(self->keys[number] != key, 0) && (number = find_or_add(self, key)) < 0)
            return false;
        self->counts[number]++;
        if (notes) notes[index] = (uint8_t)number;
    }
    return true;
}

INLINE void fill(size_t size, sort_line to, uint64_t key) {
    size = size < sizeof key ? size : sizeof key;
    char *first = sort_on_line(to, 0);
    if (to.stride == (int64_t)size)
        for (int64_t index = 0; index < to.count; index++)
            memcpy(first + (size_t)index * size, &key, size);
    else
        for (int64_t index = 0; index < to.count; index++)
            memcpy(sort_on_line(to, index), &key, size);
}

INLINE void deal(size_t size, char **next, int64_t stride, const char *from, const uint8_t *notes,
                 size_t count) {
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++) {
        char *to = next[notes[index]];
        next[notes[index]] = to + stride;
        if (from)
            memcpy(to, from + index * size, size);
        else
            sort_put_number(size, to, 0, index);
        __builtin_prefetch(to + HOST_LINE_BYTES, 1);
    }
}

/* Gives each key the place of its first element. False if keys that differ might tie. */
static bool place_keys(const tally *self, const sort_job *job, const sort_bench *bench,
                       int64_t *starts) {
    size_t count = (size_t)self->key_count, size = job->key.size;
    uint64_t packed[MOST_KEYS];
    for (size_t at = 0; at < count; at++) memcpy((char *)packed + at * size, &self->keys[at], size);
    sort_range range = job->kernels->measure(&job->key, packed, count);
    if (range.is_lossy) return false;
    uint32_t mask = sort_order(job, bench, packed, count, range);
    int64_t start = 0;
    for (size_t at = 0; at < count; at++) {
        starts[bench->words[at] & mask] = start;
        start += self->counts[bench->words[at] & mask];
    }
    return true;
}

static void write_column(const tally *self, const int64_t *starts, sort_line line, size_t size,
                         const void *from, const uint8_t *notes) {
    char *next[MOST_KEYS];
    for (int number = 0; number < self->key_count; number++)
        next[number] = sort_on_line(line, starts[number]);
    if (from)
        FOR_SIZE(deal, size, next, line.stride, from, notes, (size_t)line.count);
    else
        FOR_SIZE(deal, size, next, line.stride, NULL, notes, (size_t)line.count);
}

bool sort_by_tally(const sort_job *job, const sort_bench *bench, const void *const *columns,
                   sort_span span, uint8_t *notes) {
    if (span.count < FEWEST_ELEMENTS) return false;
    sort_line lines[SORT_MAX_COLUMNS];
    for (int at = !job->stores_keys; at < job->column_count; at++) {
        lines[at] = sort_first_line(job->call, &job->columns[at].output, span);
        if (lines[at].count < span.count) return false;
    }

    tally self;
    self.key_count = 1;
    self.most_keys =
        (int)host_min(host_min(MOST_KEYS, job->bucket_length), span.count / ELEMENTS_A_KEY);
    memset(self.slots, 0, sizeof self.slots);
    size_t size = job->key.size;
    int64_t starts[MOST_KEYS];
    bool are_few = job->column_count == 1
                       ? FOR_SIZE(count_keys, size, &self, columns[0], span.count, NULL)
                       : FOR_SIZE(count_keys, size, &self, columns[0], span.count, notes);
    if (!are_few || !place_keys(&self, job, bench, starts)) return false;

    for (int number = 0; job->stores_keys && number < self.key_count; number++) {
        sort_line run = {(intptr_t)sort_on_line(lines[0], starts[number]), lines[0].stride,
                         self.counts[number]};
        FOR_SIZE(fill, size, run, self.keys[number]);
    }
    for (int at = 1; at < job->column_count; at++)
        write_column(&self, starts, lines[at], job->columns[at].size, columns[at], notes);
    return true;
}
