/* The search's rig for a real device. It has a worker verify and time points, and writes each
 * outcome to the database at once. */
#ifndef AKTUNE_CLIENT_H
#define AKTUNE_CLIENT_H

#include "search/search.h"
#include "task.h"

typedef struct {
    tuning_session *session;
    tuning_task *task;
    const call_arguments *call;
    const call_arguments
        *compiled_call; /* The same on cc, for the variants that the host borrows. */
    const search_state *search;
    json_t *candidates; /* By the text of their points: as candidate_describe, or null. */
    json_t *verified;   /* Has a key for each algorithm that has been verified. */
    json_t *tried;      /* Has a key for the source hash of each point that was tried. */
    bool has_reference; /* The worker that has the task's arrays knows their right results. */
    bool abandoned;     /* The problem itself cannot be set up. */
    bool told_of_mistake;
} client_state;

search_rig client_rig(client_state *client);

/* NULL for an illegal point. The client keeps the result. */
json_t *client_candidate(client_state *client, int point);

/* Rules out the points that differ from this one only in settings that have no effect. */
void client_mark_tried(client_state *client, int point);

#endif
