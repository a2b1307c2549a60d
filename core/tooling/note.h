/* A call as a workload file holds it; docs/database.md gives the format. */
#ifndef AKSCAN_NOTE_H
#define AKSCAN_NOTE_H

#include "workbench.h"

/* The call must have passed its checks. NULL if memory runs out, or its text is not UTF-8. */
json_t *note_describe(const workbench_call *call);

#endif
