/* A line on standard error that shows how far tuning has got. It is drawn on a terminal only. */
#ifndef AKTUNE_PROGRESS_H
#define AKTUNE_PROGRESS_H

#include <stdbool.h>

/* Zero it; the owner keeps the first three up to date. */
typedef struct {
    double fraction; /* Of the work, for when there is no budget to go by. */
    char subject[448], best[1100];
    bool drawn;
    double drawn_at;
} progress_bar;

/* Cheap, since it draws a few times a second at most. `budget` may be INFINITY. */
void progress_draw(progress_bar *bar, double elapsed, double budget);
void progress_clear(progress_bar *bar);

/* Prints a line that stays, on a terminal or not. */
void progress_say(progress_bar *bar, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
