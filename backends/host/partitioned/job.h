/* One call, as the parts of `partitioned` share it.
 *
 * Neighbouring slices that advance together form a strip: one slice where SIMD runs along it, many
 * in a sweep, where SIMD runs across them. A strip is cut into tiles, which threads take and which
 * fix the grouping of operands, and a tile into blocks, which fit the staging buffers. */
#ifndef AKSCAN_HOST_JOB_H
#define AKSCAN_HOST_JOB_H

#include "host/strides.h"
#include "plan.h"

enum {
    /* A sweep is cut into tiles only if its rows are at most so wide, or for a reduction fit a
     * block, and then into tiles of at least so many rows. Together they bound the scratch. */
    HOST_TILED_ROW_BYTES = 3072,
    HOST_MIN_TILE_ROWS = 128,
    HOST_MAX_SHARED_STRIPS = 256 /* With more, each goes to one thread. */
};

/* A grid_view in scan order. A vector of its own has its entries as the positions of slice 0. */
typedef struct {
    const host_format *format;
    int64_t origin;
    int64_t strides[GRID_MAX_RANK];
    bool is_flat; /* The axes of a slice merge into one, though in another view they may not. */
} host_view;

/* Positions [position, position + rows) of slices [slice, slice + width). */
struct host_block {
    int64_t slice, width, position, rows;
};

/* A row of running values. A row of their other halves follows it if they are pairs, and a row for
 * each of their bases: see host_span. */
struct host_running {
    void *values;
    bool present;    /* Something has been combined. */
    bool restarts;   /* A head was met, so nothing earlier counts. */
    bool is_partial; /* It is a tile's product of factors. */
    bool is_lost;    /* And they left their range, so it has only the right sign. */
    int bases;
    int64_t count; /* Of the matches or the heads so far, where those are counted. */
};

/* Room for one block, or a row of running values; where there are tiles, for their other halves. */
typedef struct {
    _Alignas(HOST_MAX_ELEMENT_BYTES) char bytes[HOST_BLOCK_BYTES];
} host_buffer;

/* Room for a row of running values with all its bases. */
typedef struct {
    host_buffer rows[3];
} host_rows;

typedef enum {
    FORM_STAGED, /* Vectors run along each slice, a block at a time. */
    FORM_DIRECT, /* The same with nothing to stage, so that a block is a whole tile. */
    FORM_SWEEP,  /* Vectors run across neighbouring slices. */
    FORM_PACKED  /* Vectors run along one slice that is made of all. */
} host_form;

struct host_job {
    _Alignas(HOST_MAX_ELEMENT_BYTES) char init_value[HOST_MAX_ELEMENT_BYTES];
    char neutral_value[HOST_MAX_ELEMENT_BYTES];
    _Alignas(16) char factor[16];
    const void *init, *neutral, *identity; /* Or NULL. */
    host_callback callback;
    host_span span; /* What all of its spans have in common. */

    const host_plan *plan;
    host_sink sink; /* The plan's, in which a strategy may put steps of its own. */
    const grid *call;
    host_view views[ROLE_COUNT];

    host_form form;
    const host_vector_kernels *vector; /* The plan's, if they have this form; or NULL. */
    bool streaming;
    bool rebases; /* Sums are rebased between blocks, since there are no tiles. */
    /* A tile is scanned from nothing, and what precedes it is combined with each result. So its
     * total gives the next tile the very bits with which this one ends. */
    bool nests;
    int threads;
    int64_t run; /* Slices along the last outer axis; no strip crosses its end. */
    int64_t strip_width, strips_per_run, strips;
    int64_t tile_rows, tiles; /* In each strip. */
    int64_t block_rows;

    grid packed_call;
    _Alignas(uint64_t) uint8_t heads[HOST_BLOCK_BYTES]; /* Those that all strips have alike. */
};

/* ---- job.c ---- */

/* Opens a job, and has the strategy cut and run it; with NULL, along or across. */
void job_run(const host_strategy *strategy, const host_plan *plan, const grid *call, int threads,
             void *workspace, void *context);

/* Makes the job's views those of this call. */
void job_view(host_job *job, const grid *call);

void job_flip(host_job *job, grid_role role, int axis);

/* Of src and dst, those in which a slice's neighbour lies nearer than its own next element. */
int job_count_column_major(const host_job *job);

/* A recurrence's factor, if all its elements have the same one; else NULL. */
const void *job_only_factor(const host_job *job);

/* Cuts it into strips of so many slices, and those into tiles of at most so many rows. */
void job_cut_tiles(host_job *job, int64_t strip_width, int64_t tile_rows);

static inline host_block job_first_row(const host_block *tile) {
    return (host_block){.slice = tile->slice, .width = tile->width, .rows = 1};
}

host_block job_tile(const host_job *job, int64_t strip, int64_t tile);

static inline int64_t job_count_flags(const uint8_t *flags, int64_t rows) {
    uint16_t count = 0; /* Enough for a block, and narrow sums fill vectors. */
    for (int64_t row = 0; row < rows; row++) count = (uint16_t)(count + flags[row]);
    return count;
}

/* Whether a vector kernel takes the block a column at a time, and so only as it is. */
static inline bool job_goes_down_columns(const host_job *job, const host_block *block) {
    return job->form == FORM_SWEEP &&
           !host_sweeps_by_rows((size_t)block->width, (size_t)job->plan->group_length);
}

/* ---- stage.c: between views and dense blocks ---- */

char *stage_address(const host_job *job, grid_role role, const host_block *block);

/* The memory that a block lies in, if little else does; otherwise none. */
host_reach stage_reach(const host_job *job, grid_role role, const host_block *block);

/* The block's first element, and by which access, if kernels can take it where it lies; else NULL.
 */
void *stage_direct(const host_job *job, grid_role role, const host_block *block,
                   host_access *access);

/* Gives the block's own memory, or fills `buffer`. */
const void *stage_load(const host_job *job, grid_role role, const host_block *block, void *buffer);

/* It does nothing for a role that is not given. */
void stage_store(const host_job *job, grid_role role, const host_block *block, const void *staged);

/* Whether so many bytes of results should go past the caches. */
bool stage_streams(const host_job *job, const void *to, int64_t bytes);

/* Stores results past the caches however few they are, since those before them went that way. */
void stage_stream(const host_job *job, const host_block *block, const void *staged);

/* Stores entries of a vector of its own, as far as the call has room for them. */
void stage_store_entries(const host_job *job, grid_role role, int64_t first, int64_t count,
                         const void *entries);

/* Copies the elements at `count` positions of the one slice, as they are, to such entries from
 * `first` on. */
void stage_pick(const host_job *job, grid_role to, int64_t first, grid_role from,
                const int64_t *positions, int64_t count);

/* The same from a dense buffer, into another. */
void stage_gather(void *to, const void *from, size_t size, const int64_t *positions, int64_t count);

/* ---- segments.c ---- */

/* Marks where segments begin, with a 0 or 1 for each element; NULL if none does. The slices of a
 * packed job count as segments. */
const uint8_t *segments_heads(const host_job *job, const host_block *block, uint8_t *buffer);

/* Gives the offsets from the `first` on, where they lie or in `buffer`. */
const int64_t *segments_offsets(const host_job *job, int64_t first, int64_t count, int64_t *buffer);

/* About where the offsets that fall in a tile lie; nowhere if there are none, or far apart. */
host_reach segments_reach(const host_job *job, const host_block *tile);

/* The number of the first offset that is at least so large. */
int64_t segments_first_offset(const host_job *job, int64_t least);

/* ---- running.c: rows of `width` running values ---- */

/* Repeats one value along a row. */
void running_fill(const host_job *job, int64_t width, host_running *running, const void *value);

/* Fills spare lanes with terms, or factors, that raise no floating-point exception. */
void running_pad(const host_job *job, grid_role role, void *from, size_t bytes);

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

/* Rebases sums, which have a base from then on. */
void running_rebase(const host_job *job, int64_t width, host_running *running);

/* The rows that host_span has by these names; NULL if there are none. */
void *running_base(const host_job *job, const host_running *running);
void *running_far(const host_job *job, const host_running *running);

/* Gives `to`, which may be `from`, the same values with no base. */
void running_round(const host_job *job, int64_t width, host_running *to, const host_running *from);

/* ---- block.c: the steps of a sink, for results that are running values ---- */

host_step block_scan, block_fold;
void block_scan_and_fold(const host_job *job, const host_block *scanned, host_running *running,
                         const host_block *folded, host_running *total,
                         const host_prefetch *prefetch);

/* As stage_load, and src is scaled and rid of NaNs too. */
host_source block_stage(const host_job *job, grid_role role, const host_block *block, void *buffer);

void block_rebase_if_due(const host_job *job, const host_block *block, host_running *running);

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

/* ---- tile.c ---- */

/* What precedes a strip's first element. */
void tile_begin_strip(const host_job *job, const host_block *tile, host_running *running);

/* What to prefetch during a block, given the one that this thread reads next, or NULL. */
host_prefetch tile_prefetch_after(const host_job *job, const host_block *block,
                                  const host_block *upcoming);

/* A sink's three steps for tiles, except that `total` begins empty. Scanning a strip's last tile
 * ends the strip. `upcoming` is the tile that this thread will read next, or NULL if that is
 * unknown or the one that follows. */
void tile_scan(const host_job *job, const host_block *tile, host_running *running);
void tile_fold(const host_job *job, const host_block *tile, host_running *total);
void tile_scan_and_fold(const host_job *job, const host_block *scanned, host_running *running,
                        const host_block *folded, host_running *total, const host_block *upcoming);

/* Takes a reduction past a tile: by its total if that serves, and otherwise as a scan would. */
void tile_join(const host_job *job, const host_block *tile, host_running *running,
               const host_running *total);

/* Whether a tile with this total has nothing to store. */
bool tile_is_idle(const host_job *job, const host_block *tile, const host_running *total);

/* Whether the answer of an any or all is known. */
bool tile_is_decided(const host_job *job, const host_running *running);

/* Does a whole strip on this thread, grouping as any number of threads would. */
void tile_walk_strip(const host_job *job, int64_t strip);

/* ---- schedule.c ---- */

void schedule_run(const host_job *job, void *workspace);

/* ---- single_pass.c and callback_scan.c: several threads on one strip ---- */

void single_pass_scan(const host_job *job, void *scratch);
void single_pass_reduce(const host_job *job, void *scratch);
void callback_scan(const host_job *job, void *scratch);

#endif
