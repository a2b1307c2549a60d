/* Lets a search go on from what earlier runs measured. */
#ifndef AKTUNE_RECALL_H
#define AKTUNE_RECALL_H

#include "worker/client.h"

/* Enters the measurements of `history`, from tunedb_history, that still hold. Returns whether its
 * verdict has taken all of them into account. */
bool recall_history(client_state *client, search_state *search, json_t *history);

#endif
