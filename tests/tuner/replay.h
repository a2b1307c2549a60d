/* A rig that replays recorded times, with the noise of a shared machine and a clock of its own. */
#ifndef TESTS_REPLAY_H
#define TESTS_REPLAY_H

#include "search/confirm.h"
#include "search/search.h"

/* A recording is {"variants": as workbench_variants, "seconds": {algorithm: time}}. An algorithm
 * that it lacks is illegal, and one whose time is null fails. */
typedef struct {
    double noise, drift; /* Of each sample; and slowly, of all alike. */
    unsigned short random[3];
    int fail_at_sample;

    /* From `burst_start`, and again every `burst_period` unless that is 0, other work doubles the
     * time of every point but `unhurt`. The rig may notice, and the copy may feel it. */
    double burst_start, burst_seconds, burst_period;
    int unhurt;
    bool notices_bursts, bursts_slow_the_copy;

    json_t *recording;
    search_space space;
    search_state search;
    confirmation trial;
    double clock;
    bool was_in_burst;
    int samples, reports, outcomes[VISIT_CUT_SHORT + 1];
} replay;

void replay_begin(replay *run, json_t *recording, const char *incumbent);
void replay_finish(replay *run);

/* The point's time, or NULL. */
json_t *replay_recorded(replay *run, int point);

/* Explores and runs a final; returns the nominee. */
const char *replay_nominate(replay *run, double budget);

/* Makes visits two seconds apart. Returns the confirmed challenger, or NULL if the default stays.
 */
const challenger *replay_confirm(replay *run);

/* One variant, "v", whose default is n=1, with these times for n = 1, 2, 3. */
json_t *replay_three_points(const char *times);

#endif
