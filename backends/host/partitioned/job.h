/* One call, as the parts of `partitioned` share it.
 *
 * Neighbouring slices that advance together form a strip: one slice where SIMD runs along it, many
 * in a sweep, where SIMD runs across them. A strip is cut into tiles, which threads take and which
 * fix the grouping of operands, and a tile into blocks, which fit the staging buffers. */
#ifndef AKSCAN_HOST_JOB_H
#define AKSCAN_HOST_JOB_H

#include "plan.h"

enum {
    /* A sweep is cut into tiles only if its rows are at most so wide, and then into tiles of at
     * least so many rows. Together they bound the scratch. */
    HOST_TILED_ROW_BYTES = 3072,
    HOST_MIN_TILE_ROWS = 512,
    HOST_MAX_SHARED_STRIPS = 256 /* With more, each goes to one thread. */
};

/* A grid_view in scan order. */
typedef struct {
    const host_format *format;
    int64_t origin;
    int64_t strides[GRID_MAX_RANK];
    bool is_flat; /* The axes of a slice merge into one, though in another view they may not. */
} host_view;

/* Positions [position, position + rows) of slices [slice, slice + width). */
typedef struct {
    int64_t slice, width, position, rows;
} host_block;

/* A row of running values. A row of their other halves follows it if they are pairs, and a row for
 * each of their bases: see host_span. */
typedef struct {
    void *values;
    bool present;    /* Something has been combined. */
    bool restarts;   /* A head was met, so nothing earlier counts. */
    bool is_partial; /* It is a tile's product of factors. */
    bool is_lost;    /* And they left their range, so it has only the right sign. */
    int bases;
    int64_t count; /* Of the matches or the heads so far, where those are counted. */
} host_running;

/* Room for one block, or a row of running values; where there are tiles, for their other halves. */
typedef struct {
    _Alignas(HOST_MAX_ELEMENT_BYTES) char bytes[HOST_BLOCK_BYTES];
} host_buffer;

/* Room for a row of running values with all its bases. */
typedef struct {
    host_buffer halves[2];
} host_rows;

typedef enum {
    FORM_STAGED, /* Vectors run along each slice, a block at a time. */
    FORM_DIRECT, /* The same with nothing to stage, so that a block is a whole tile. */
    FORM_SWEEP,  /* Vectors run across neighbouring slices. */
    /* Short dense slices are taken as one long slice in which each begins a segment. Every strip is
     * one block of whole slices, so that all have the same heads. */
    FORM_PACKED
} host_form;

typedef struct {
    _Alignas(HOST_MAX_ELEMENT_BYTES) char init_value[HOST_MAX_ELEMENT_BYTES];
    char neutral_value[HOST_MAX_ELEMENT_BYTES];
    _Alignas(16) char factor[16];
    const void *init, *neutral, *identity; /* Or NULL. */
    int64_t init_position;
    host_callback callback;
    host_span span; /* What all of its spans have in common. */

    const host_plan *plan;
    const grid *call;
    host_view views[ROLE_COUNT];

    host_form form;
    const host_vector_kernels *vector; /* The plan's, if they have this form; or NULL. */
    bool streaming;
    bool settles; /* Sums are settled between blocks, since there are no tiles. */
    /* A tile is scanned from nothing, and what precedes it is combined with each result. So its
     * total gives the next tile the very bits with which this one ends. */
    bool nests;
    int threads;
    int64_t run; /* Slices along the last outer axis; no strip crosses its end. */
    int64_t strip_width, strips_per_run, strips;
    int64_t tile_rows, tiles; /* In each strip. */
    int64_t block_rows;

    grid packed_call;
    uint8_t packed_heads[HOST_BLOCK_BYTES];
} host_job;

/* ---- job.c ---- */

/* How many of the threads that a call may use are worth waking for it. */
int job_threads(const host_plan *plan, const grid *call, int threads);

void job_prepare(host_job *job, const host_plan *plan, const grid *call, int threads,
                 void *context);

host_block job_tile(const host_job *job, int64_t strip, int64_t tile);

/* Whether a vector kernel takes the block a column at a time, and so only as it is. */
static inline bool job_goes_down_columns(const host_job *job, const host_block *block) {
    return job->form == FORM_SWEEP &&
           !host_sweeps_by_rows((size_t)block->width, (size_t)job->plan->group_length);
}

/* ---- stage.c: between views and dense blocks ---- */

/* The memory that a block lies in, if little else does; otherwise none. */
host_reach stage_reach(const host_job *job, grid_role role, const host_block *block);

/* The block's first element, and by which access, if kernels can take it where it lies; else NULL.
 */
void *stage_direct(const host_job *job, grid_role role, const host_block *block,
                   host_access *access);

/* Gives the block's own memory, or fills `buffer`. */
const void *stage_load(const host_job *job, grid_role role, const host_block *block, void *buffer);

void stage_store(const host_job *job, grid_role role, const host_block *block, const void *staged);

/* Whether so many bytes of results should go past the caches. */
bool stage_streams(const host_job *job, const void *to, int64_t bytes);

/* Stores results past the caches however few they are, since those before them went that way. */
void stage_stream(const host_job *job, const host_block *block, const void *staged);

/* The same for `count` entries of a vector of its own, such as the offsets. */
void stage_load_entries(const host_job *job, grid_role role, int64_t first, int64_t count,
                        int64_t *buffer);
void stage_store_entries(const host_job *job, grid_role role, int64_t first, int64_t count,
                         const void *entries);

/* Copies the elements at `count` positions of the one slice, as they are, to entries from `first`
 * on. */
void stage_pick(const host_job *job, grid_role to, int64_t first, grid_role from,
                const int64_t *positions, int64_t count);

/* The same from a dense buffer, into another. */
void stage_gather(void *to, const void *from, size_t size, const int64_t *positions, int64_t count);

/* ---- segments.c ---- */

/* Marks where segments begin, with a 0 or 1 for each element; NULL if none does. The slices of a
 * packed job count as segments. */
const uint8_t *segments_heads(const host_job *job, const host_block *block, uint8_t *buffer);

/* About where the offsets that fall in a tile lie; nowhere if there are none, or they have gaps. */
host_reach segments_reach(const host_job *job, const host_block *tile);

/* The number of the first offset that is at least so large. */
int64_t segments_first_offset(const host_job *job, int64_t least);

/* ---- running.c: rows of `width` running values ---- */

/* Repeats one value along a row. */
void running_fill(const host_job *job, int64_t width, host_running *running, const void *value);

/* Makes pairs of its numbers, which come from no element. */
void running_pair(const host_job *job, int64_t width, host_running *running, int64_t position);

/* Gives `to`, which may be `from`, the values from which a tile is scanned after `from`. */
void running_enter_tile(const host_job *job, int64_t width, host_running *to,
                        const host_running *from);

/* At the end of a nested tile, does as running_join would with its total. */
void running_leave_tile(const host_job *job, int64_t width, host_running *running);

/* Whether joining would give what a loop would. Otherwise only the tile's own elements can tell. */
bool running_can_join(const host_job *job, const host_running *running, const host_running *total);

/* Combines `running` with the total of what follows it, which has no base. */
void running_join(const host_job *job, int64_t width, host_running *running,
                  const host_running *total);

/* Settles sums, which have a base from then on. */
void running_settle(const host_job *job, int64_t width, host_running *running);

/* The rows that host_span has by these names; NULL if there are none. */
void *running_base(const host_job *job, const host_running *running);
void *running_far(const host_job *job, const host_running *running);

/* Gives `to`, which may be `from`, the same values with no base. */
void running_round(const host_job *job, int64_t width, host_running *to, const host_running *from);

/* ---- block.c, findall.c and ends.c: one block ---- */

/* A scan goes on from `running` and stores its results; a fold only adds to `total`. The two
 * blocks of `scan_and_fold` may be the same one. */
typedef struct {
    void (*scan)(const host_job *job, const host_block *block, host_running *running,
                 const host_prefetch *prefetch);
    void (*fold)(const host_job *job, const host_block *block, host_running *total,
                 const host_prefetch *prefetch);
    void (*scan_and_fold)(const host_job *job, const host_block *scanned, host_running *running,
                          const host_block *folded, host_running *total,
                          const host_prefetch *prefetch);
} block_steps;

extern const block_steps block_combining, findall_counting, runs_ending, segments_ending;

/* A block on its way through a kernel. */
typedef struct {
    host_buffer elements, beside;
} block_inputs;

typedef struct {
    block_inputs inputs;
    host_buffer heads, results;
} block_room;

/* Scans into room->results, with any positions in room->inputs.beside, and gives the heads. If a
 * single slice has none, only its last result is there. */
const uint8_t *block_scan_aside(const host_job *job, const host_block *block, host_running *running,
                                const host_prefetch *prefetch, block_room *room);

/* Whether a tile with this total lies within one run or segment, and so has nothing to store. */
bool ends_lacking(const host_job *job, const host_block *tile, const host_running *total);

/* What is left to store after a strip's last block. */
void runs_end_strip(const host_job *job, host_running *running);
void segments_end_strip(const host_job *job, const host_block *tile);

/* ---- tile.c ---- */

/* What precedes a strip's first element, and what becomes of the values after its last. */
void tile_begin_strip(const host_job *job, const host_block *tile, host_running *running);
void tile_end_strip(const host_job *job, const host_block *tile, host_running *running);

/* The same three steps for tiles, except that `total` begins empty. Scanning a strip's last tile
 * ends the strip. `upcoming` is the tile that this thread will read next, or NULL if that is
 * unknown or the one that follows. */
void tile_scan(const host_job *job, const host_block *tile, host_running *running);
void tile_fold(const host_job *job, const host_block *tile, host_running *total);
void tile_scan_and_fold(const host_job *job, const host_block *scanned, host_running *running,
                        const host_block *folded, host_running *total, const host_block *upcoming);

/* Takes a reduction past a tile: by its total if that serves, and otherwise as a scan would. */
void tile_join(const host_job *job, const host_block *tile, host_running *running,
               const host_running *total);

/* Whether the answer of an any or all is known. */
bool tile_is_decided(const host_job *job, const host_running *running);

/* Does a whole strip on this thread, grouping as any number of threads would. */
void tile_walk_strip(const host_job *job, int64_t strip);

/* ---- transpose.c ---- */

/* If the two are dense along different axes, copies src to dst and says so. */
bool transpose_source(const host_plan *plan, const grid *call, int threads);

/* ---- single_pass.c and callback_scan.c: several threads on one strip ---- */

void single_pass_scan(const host_job *job, void *scratch);
void single_pass_reduce(const host_job *job, void *scratch);
void callback_scan(const host_job *job, void *scratch);

#endif
