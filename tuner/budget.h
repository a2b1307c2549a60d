/* Shares a session's time among the tasks of a schedule. */
#ifndef AKTUNE_BUDGET_H
#define AKTUNE_BUDGET_H

#include "schedule.h"

/* Tunes until all tasks are finished or the session is over. */
void budget_spend(tuning_schedule *schedule, tuning_session *session);

#endif
