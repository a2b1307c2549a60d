/* The search for the fastest point of a space. It reaches a device only through a rig, so that it
 * runs as well on recorded measurements. */
#ifndef AKTUNE_SEARCH_H
#define AKTUNE_SEARCH_H

#include "space.h"

#include <stdint.h>

/* Two times whose ratio is below this are a tie. */
#define SEARCH_TIE 1.02

/* The yardsticks, in place of a point: a copy and a read of as many bytes as the problem moves. */
enum { COPY_POINT = -2, READ_POINT = -3 };

static inline bool search_is_yardstick(int point) {
    return point == COPY_POINT || point == READ_POINT;
}

/* Their seconds; 0 where unknown. */
typedef struct {
    double copy, read;
} yardstick_times;

typedef enum {
    SAMPLE_TAKEN,
    SAMPLE_FAILED, /* The point is of no use; the rig has noted why. */
    SAMPLE_STOPPED /* Nothing more can be measured, through no fault of the point. */
} sample_outcome;

typedef struct {
    void *context;
    double (*now)(void *context);

    /* A point may cease to be, when another that makes the very same run has been tried. */
    bool (*is_legal)(void *context, int point);

    /* Text that is equal for points that make the very same run. NULL for an illegal point. */
    const char *(*run_of)(void *context, int point);

    /* The first of these is sampled next, and the rest may follow. */
    void (*foresee)(void *context, const int *points, int count);

    /* The time of one call. A point is verified before its first sample. */
    sample_outcome (*sample)(void *context, int point, double *seconds);

    /* Whether other work took the processors during the samples since this was last asked. */
    bool (*was_busy)(void *context);

    /* A point has its score; 0 if the clock gave nonsense. A final reports its leader first. */
    void (*report)(void *context, int point, bool final, double seconds, int samples);
} search_rig;

typedef enum { POINT_OPEN, POINT_ILLEGAL, POINT_FAILED, POINT_TIMED } point_state;

/* A score is a time in seconds, set from a ratio to the pacemaker's, so that it does not follow the
 * machine's changing load. */
typedef struct {
    point_state state;
    double score;
} point_standing;

typedef struct {
    const search_space *space;
    search_rig rig;
    point_standing *points;
    int *tried; /* The points that were timed or failed, in order. */
    int tried_count;
    int incumbent; /* What Auto takes now, or NO_POINT. */
    int pacemaker; /* The opponent in duels: a point that is about as fast as the best. */
    uint64_t seed;
    bool times_read; /* For the owner to set: a read is timed wherever a copy is. */

    /* Results. */
    int nominees[2];            /* The best point, and the best reproducible one; or NO_POINT. */
    yardstick_times yardsticks; /* From the look, or the latest final. */
    bool had_final;             /* The latest final was run to its end, on a quiet machine. */
    bool was_disturbed;         /* Samples were discarded. */
    bool stopped;               /* The rig stopped. */
    bool settled;               /* More time would not be used. */
} search_state;

bool search_init(search_state *search, const search_space *space, search_rig rig, int incumbent,
                 uint64_t seed);
void search_release(search_state *search);

/* Enters what is known of a point; `score` is 0 for a failure. */
void search_enter(search_state *search, int point, double score);

/* The timed point with the lowest score, of one variant or, with NULL, of all; or NO_POINT. */
int search_best(const search_state *search, const space_variant *variant);

/* The same among those whose score is above `floor`. */
int search_best_above(const search_state *search, const space_variant *variant, double floor);

static inline bool search_is_timed(const search_state *search, int point) {
    return point >= 0 && search->points[point].state == POINT_TIMED;
}

static inline double search_now(const search_state *search) {
    return search->rig.now(search->rig.context);
}

/* Whether the samples since this was last asked have to be discarded. */
bool search_was_busy(search_state *search);

/* Whether the point is neither tried nor illegal. */
bool search_is_open(search_state *search, int point);

/* ---- The steps of a search ---------------------------------------------- */

/* Puts all scores on the scale of a final in which the leader took this long. */
void search_rescale(search_state *search, int leader, double seconds);

/* Measures the incumbent and the default, and sets the yardsticks beside the one that Auto would
 * run, which it returns; NO_POINT if neither works. */
int search_look(search_state *search);

/* Measures the incumbent and the default, then promising points until the rig's clock says
 * `until` or none is left. An exhaustive search finds every point promising. */
void search_explore(search_state *search, double until, bool exhaustive);

enum { SUGGEST_MOST_POINTS = 24 };

/* Gives legal points that may beat the leader, best first, and returns how many. */
int suggest_points(search_state *search, int points[SUGGEST_MOST_POINTS]);

/* Times the finalists and the yardsticks in turns, and sets the nominees. */
void search_decide(search_state *search, double until);

#endif
