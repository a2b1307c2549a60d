/* A setting with no effect on the problem at hand ends up with whatever value was lucky, and may do
 * harm on the next problem. So each has to earn its place, against the same point without it. */
#include "simplify.h"

#include "paired_timing.h"

#include <string.h>

static const double COMPARISON_SECONDS = 0.1;
enum { MOST_ATTEMPTS = 3 };

/* Where nothing can be measured, the setting is kept. */
static bool is_as_fast(search_state *search, int plainer, int point) {
    const search_rig *rig = &search->rig;
    const char *run = rig->run_of(rig->context, plainer);
    if (!run || search->points[plainer].state == POINT_FAILED) return false;
    if (!strcmp(run, rig->run_of(rig->context, point))) {
        search_enter(search, plainer, search->points[point].score);
        return true;
    }
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        paired_timing timing = {0};
        timing_add(&timing, plainer);
        timing_add(&timing, point);
        if (!timing_compare(&timing, search, COMPARISON_SECONDS)) return false;
        if (search_was_busy(search)) continue;
        timing_gain gain = timing_gain_of(&timing, &timing.lanes[1]);
        search_enter(search, plainer, search->points[point].score * gain.median);
        rig->report(rig->context, plainer, true, search->points[plainer].score,
                    timing.lanes[0].count);
        return gain.median < SEARCH_TIE || (gain.low < 1 && gain.median < 1.04);
    }
    return false;
}

int simplify(search_state *search, int point) {
    const space_variant *variant = space_variant_of(search->space, point);
    for (int k = 0; variant->default_point != NO_POINT && k < variant->axis_count; k++) {
        const space_axis *axis = &variant->axes[k];
        int usual = space_position(variant, axis, variant->default_point);
        int plainer = space_move(variant, axis, point, usual);
        if (plainer != point && search_is_timed(search, point) &&
            is_as_fast(search, plainer, point))
            point = plainer;
    }
    return search_is_timed(search, point) ? point : search_best(search, NULL);
}
