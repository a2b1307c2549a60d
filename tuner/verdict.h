/* What is stored of a problem: its choices in the order in which Auto takes them. */
#ifndef AKTUNE_VERDICT_H
#define AKTUNE_VERDICT_H

#include "worker/client.h"

typedef enum {
    VERDICT_UNSETTLED, /* The default, for now. It never displaces a choice that Auto takes. */
    VERDICT_NEW,       /* The user is told. */
    VERDICT_REVISED
} verdict_kind;

void verdict_store(task_work *work, verdict_kind kind);

/* Enters the measurements of the history that still hold. Returns whether its verdict has taken all
 * of them into account. */
bool verdict_recall(task_work *work);

/* These take a "tuning" of the export format. */

/* The first of its choices, or NULL. */
json_t *verdict_winner(const json_t *tuning);

/* Whether its winner was measured with today's templates. */
bool verdict_has_todays_kernels(const json_t *tuning);

/* Whether that holds, and it is settled. */
bool verdict_is_current(const json_t *tuning);

bool verdict_keeps_default(const json_t *tuning);

/* The first of the choices that is of this variant, or NULL. */
json_t *verdict_find(const json_t *choices, const char *variant);

#endif
