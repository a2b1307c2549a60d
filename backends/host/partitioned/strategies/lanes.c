/* For many short slices or segments that lie one after another. Each lane of a vector takes a
 * stretch of whole ones and goes through it as a plain loop would, so their lengths do not matter,
 * and an element costs one operation. Squares of elements are transposed on their way in and out.
 *
 * The slices of a middle axis take turns within a stretch, each with a running value of its own.
 * Such a set of slices, or a segment, is a piece here; positions count the whole array's elements.
 */
#include "../strategy.h"
#include "host/pool.h"

#include <string.h>

enum {
    /* A long stretch spreads the cost of its cold start, but threads need several sets of them. */
    SHORTEST_STRETCH_BYTES = 8 << 10,
    LONGEST_STRETCH_BYTES = 64 << 10,
    WANTED_STRIPS = 64,
    STRETCH_SEGMENTS = 8,
    LONGEST_MEAN_SEGMENT = 2048,
    MOST_WIDTH = 32, /* As in templates/host_strategies.lua. */
    STEPS = HOST_LANE_STEPS
};

typedef struct {
    int64_t at, end;
    int64_t marked, stored, last; /* Pieces: the next to get a head or a result, and the end. */
    int64_t held;                 /* Bytes of results that wait for the rest of their cache line. */
} lane;

/* A thread's lanes. */
typedef struct {
    _Alignas(HOST_LINE_BYTES) char results[HOST_LANES_RESULT_BYTES];
    char carries[MOST_WIDTH * HOST_LANES_VECTOR_BYTES], bases[MOST_WIDTH * HOST_LANES_VECTOR_BYTES];
    char padded[2][STEPS * HOST_LANES_VECTOR_BYTES]; /* The ends of the stretches. */
    uint64_t heads[STEPS];                           /* A byte for each lane. */
    lane lanes[HOST_MOST_LANES];
    host_lanes call;
    const host_job *job;
} walk;

static bool has_offsets(const host_job *job) {
    return job->plan->segmented;
}

static int64_t width_of(const host_job *job) {
    return job->call->outer_rank > 1 ? job->run : 1;
}

static int64_t piece_length(const host_job *job) {
    return job->call->length * width_of(job);
}

/* A copy, which no store can be feared to change. */
typedef struct {
    const char *first;
    int64_t stride;
    bool is_wide;
} offset_list;

static offset_list offsets_of(const host_job *job) {
    const host_view *view = &job->views[ROLE_OFFSETS];
    return (offset_list){(const char *)(intptr_t)view->origin, view->strides[0],
                         view->format->size == sizeof(int64_t)};
}

static int64_t offset_at(offset_list offsets, int64_t entry) {
    const void *at = offsets.first + entry * offsets.stride;
    return offsets.is_wide ? *(const int64_t *)at : *(const int32_t *)at;
}

static char *element_at(const host_job *job, grid_role role, int64_t position) {
    return (char *)(intptr_t)(job->views[role].origin + position * (int64_t)job->plan->size);
}

/* ---- Stretches ---- */

/* In positions if there are offsets, and else in pieces. */
static int64_t stretch_of(const host_job *job) {
    const grid *call = job->call;
    int64_t lanes = job->plan->loops->count, size = (int64_t)job->plan->size;
    int64_t share = call->slices * call->length / (WANTED_STRIPS * lanes);
    int64_t usual =
        host_min(host_max(share, SHORTEST_STRETCH_BYTES / size), LONGEST_STRETCH_BYTES / size);
    if (has_offsets(job))
        return host_min(host_max(usual, STRETCH_SEGMENTS * call->length / call->offset_count),
                        host_divide_up(call->length, lanes));
    /* An odd number keeps the lanes out of each other's sets in the cache. */
    return host_min(host_divide_up(usual, piece_length(job)) | 1,
                    host_divide_up(call->slices / width_of(job), lanes));
}

static void place_lane(const host_job *job, int64_t number, lane *own) {
    const grid *call = job->call;
    int64_t from = number * job->tile_rows, to = from + job->tile_rows;
    if (!has_offsets(job)) {
        int64_t pieces = call->slices / width_of(job);
        *own = (lane){.stored = host_min(from, pieces), .last = host_min(to, pieces)};
        own->at = own->stored * piece_length(job);
        own->end = own->last * piece_length(job);
        return;
    }
    int64_t count = call->offset_count;
    int64_t first = from < call->length ? segments_first_offset(job, from) : count;
    int64_t last = to < call->length ? segments_first_offset(job, to) : count;
    *own = (lane){.marked = first, .stored = first, .last = last};
    own->at = !number ? 0 : first < count ? offset_at(offsets_of(job), first) : call->length;
    own->end = last < count ? offset_at(offsets_of(job), last) : call->length;
}

/* The other lanes would idle beside a very long segment, and no other thread could help with it. */
static bool applies(const host_job *job) {
    const grid *call = job->call;
    if (!has_offsets(job) || !call->length) return call->length;
    if (call->length > LONGEST_MEAN_SEGMENT * call->offset_count) return false;
    int64_t reach = STRETCH_SEGMENTS * LONGEST_MEAN_SEGMENT;
    for (int64_t position = 0; position + reach < call->length; position += reach) {
        int64_t entry = segments_first_offset(job, position);
        if (entry == call->offset_count || offset_at(offsets_of(job), entry) > position + reach)
            return false;
    }
    return true;
}

/* ---- Heads ---- */

/* Pieces of one length have their heads in a pattern. A long one's quiet middle is left out. */
static int64_t period_of(const host_job *job) {
    return host_min(piece_length(job), STEPS + width_of(job));
}

static void draw_pattern(host_job *job) {
    int64_t period = period_of(job), width = width_of(job);
    int64_t steps = host_min(job->tile_rows * piece_length(job) + HOST_LINE_BYTES, STEPS);
    for (int64_t step = 0, phase = 0; step < period + steps; step++) {
        memset(job->heads + step * HOST_MOST_LANES, phase < width, HOST_MOST_LANES);
        if (++phase == period) phase = 0;
    }
}

static const uint64_t *pattern_at(const host_job *job, int64_t step) {
    int64_t length = piece_length(job), width = width_of(job), phase = step % length;
    return (const uint64_t *)job->heads +
           (phase < width ? phase : host_max(period_of(job) - (length - phase), width));
}

static const uint64_t *mark_offsets(walk *self, int64_t step) {
    const host_job *job = self->job;
    offset_list offsets = offsets_of(job);
    int64_t steps = (int64_t)self->call.steps;
    memset(self->heads, 0, (size_t)steps * sizeof *self->heads);
    if (!step) *self->heads = 0x0101010101010101;
    for (int number = 0; number < job->plan->loops->count; number++) {
        lane own = self->lanes[number];
        uint8_t *heads = (uint8_t *)self->heads + number;
        for (int64_t row; own.marked < own.last; own.marked++) {
            if ((row = offset_at(offsets, own.marked) - own.at) >= steps) break;
            __builtin_prefetch(offsets.first + (own.marked + 64) * offsets.stride);
            heads[row * (int64_t)sizeof *self->heads] = 1;
        }
        self->lanes[number].marked = own.marked;
    }
    return self->heads;
}

/* ---- Elements and results ---- */

/* What lies past a stretch's end may be another thread's to write, or nobody's. */
static const char *find_elements(walk *self, grid_role role, int number) {
    const lane *own = &self->lanes[number];
    size_t size = self->job->plan->size, steps = self->call.steps;
    size_t left = (size_t)host_max(own->end - own->at, 0);
    if (left >= steps) return element_at(self->job, role, own->at);
    char *padded = self->padded[role == ROLE_EXTRA] + (size_t)number * STEPS * size;
    if (left) memcpy(padded, element_at(self->job, role, own->at), left * size);
    running_pad(self->job, role, padded + left * size, (steps - left) * size);
    return padded;
}

static void store_each(walk *self, int number) {
    const host_job *job = self->job;
    lane *own = &self->lanes[number];
    int64_t size = (int64_t)job->plan->size, left = own->end - own->at;
    if (left <= 0) return;
    char *results = self->results + HOST_LINE_BYTES + number * (HOST_LINE_BYTES + STEPS * size);
    char *to = element_at(job, ROLE_DST, own->at);
    int64_t bytes = host_min(left, STEPS) * size;
    if (!job->streaming) {
        memcpy(to, results, (size_t)bytes);
        return;
    }
    int64_t held = left > STEPS ? (intptr_t)(to + bytes) % HOST_LINE_BYTES : 0;
    job->plan->isa->moves->stream(to - own->held, results - own->held,
                                  (size_t)(own->held + bytes - held));
    if (held) memcpy(results - HOST_LINE_BYTES, results + bytes - HOST_LINE_BYTES, HOST_LINE_BYTES);
    own->held = held;
}

INLINE void store_totals(walk *self, int64_t step, size_t size) {
    const host_job *job = self->job;
    const host_view *dst = &job->views[ROLE_DST];
    int lanes = job->plan->loops->count;
    int64_t length = piece_length(job), width = width_of(job), pitch = lanes * (int64_t)size;
    int64_t steps = (int64_t)self->call.steps, pieces = (step + steps + width - 1) / length;
    int64_t down = dst->strides[0], across = width > 1 ? dst->strides[1] : 0;
    for (int number = 0; number < lanes; number++) {
        lane own = self->lanes[number];
        int64_t end = host_min(pieces, own.last - own.stored);
        for (int64_t column = 0; column < width; column++) {
            int64_t piece = step / length, row = (piece + 1) * length - width + column - step;
            if (row < 0) piece++, row += length;
            char *to =
                (char *)(intptr_t)(dst->origin + (own.stored + piece) * down + column * across);
            for (; piece < end && row < steps; piece++, row += length, to += down)
                memcpy(to, self->results + row * pitch + number * (int64_t)size, size);
        }
    }
}

INLINE void store_segments(walk *self, size_t size) {
    const host_job *job = self->job;
    offset_list offsets = offsets_of(job);
    const char *nothing = job->init ? job->init : job->neutral;
    int lanes = job->plan->loops->count;
    int64_t steps = (int64_t)self->call.steps, pitch = lanes * (int64_t)size;
    int64_t origin = job->views[ROLE_DST].origin, stride = job->views[ROLE_DST].strides[0];
    for (int number = 0; number < lanes; number++) {
        lane own = self->lanes[number];
        const char *results = self->results + number * (int64_t)size;
        int64_t last = host_min(own.last, job->call->offset_count - 1);
        int64_t from = own.stored < last ? offset_at(offsets, own.stored) : 0;
        for (int64_t to; own.stored < last; own.stored++, from = to) {
            if ((to = offset_at(offsets, own.stored + 1)) > own.at + steps) break;
            memcpy((char *)(intptr_t)(origin + own.stored * stride),
                   to > from ? results + (to - 1 - own.at) * pitch : nothing, size);
        }
        self->lanes[number].stored = own.stored;
    }
}

static void store(walk *self, int64_t step) {
    const host_plan *plan = self->job->plan;
    bool is_word = plan->size == sizeof(uint32_t);
    if (plan->sink->stores_each)
        for (int number = 0; number < plan->loops->count; number++) store_each(self, number);
    else if (has_offsets(self->job))
        is_word ? store_segments(self, sizeof(uint32_t)) : store_segments(self, sizeof(uint64_t));
    else
        is_word ? store_totals(self, step, sizeof(uint32_t))
                : store_totals(self, step, sizeof(uint64_t));
}

/* ---- The walk ---- */

static void walk_strip(walk *self, int64_t strip) {
    const host_job *job = self->job;
    const host_plan *plan = job->plan;
    int lanes = plan->loops->count;
    int64_t longest = 1;
    for (int number = 0; number < lanes; number++) {
        place_lane(job, strip * lanes + number, &self->lanes[number]);
        longest = host_max(longest, self->lanes[number].end - self->lanes[number].at);
    }
    self->call.column = 0;
    for (int64_t step = 0; step < longest; step += STEPS) {
        int64_t line = HOST_LINE_BYTES / (int64_t)plan->size;
        self->call.steps = (size_t)host_min(host_divide_up(longest - step, line) * line, STEPS);
        self->call.heads = has_offsets(job) ? mark_offsets(self, step) : pattern_at(job, step);
        for (int number = 0; number < lanes; number++) {
            self->call.src[number] = find_elements(self, ROLE_SRC, number);
            if (plan->pairing && !self->call.factor)
                self->call.beside[number] = find_elements(self, ROLE_EXTRA, number);
        }
        plan->loops->stretches(&self->call);
        store(self, step);
        for (int number = 0; number < lanes; number++) self->lanes[number].at += STEPS;
        if (job->rebases)
            plan->rebase(self->bases, self->carries, self->call.width * (size_t)lanes * plan->size);
    }
}

static void walk_strips(void *context, int64_t first, int64_t end) {
    const host_job *job = context;
    const host_plan *plan = job->plan;
    walk self;
    self.job = job;
    self.call = (host_lanes){
        .results = self.results,
        .width = (size_t)width_of(job),
        .carries = self.carries,
        .bases = job->rebases ? self.bases : NULL,
        .identity = job->identity,
        .init = job->init,
        .factor = job_only_factor(job),
        .exclusive = plan->exclusive,
        .stores_each = plan->sink->stores_each,
    };
    memset(self.carries, 0, self.call.width * HOST_LANES_VECTOR_BYTES);
    memset(self.bases, 0, self.call.width * HOST_LANES_VECTOR_BYTES);
    for (int64_t strip = first; strip < end; strip++) walk_strip(&self, strip);
}

static void cut(host_job *job) {
    const grid *call = job->call;
    job->tile_rows = stretch_of(job);
    job->strips = host_divide_up(has_offsets(job) ? call->length : call->slices / width_of(job),
                                 job->tile_rows * job->plan->loops->count);
    job->rebases = job->plan->rebase && call->length > HOST_TILE_STEPS;
    if (!has_offsets(job)) draw_pattern(job);
}

static void run(const host_job *job, void *workspace) {
    (void)workspace;
    pool_share((int)host_min(job->threads, job->strips), job->strips, 1, walk_strips, (void *)job);
}

const host_strategy strategy_lanes = {"lanes", applies, cut, run};
