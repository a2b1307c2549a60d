/* Runs a host call without describing it, if its thread has just made one that was laid out alike.
 */
#ifndef AKSCAN_RECENT_H
#define AKSCAN_RECENT_H

#include "plan.h"

/* False, with nothing done, if the call must go the general way. */
bool recent_try(const call_arguments *arguments, ak_status *status);

/* Takes note of a call that has passed its checks, if it is of a kind that can be repeated. */
void recent_note(const call *subject, const call_arguments *arguments, const plan *found,
                 XXH128_hash_t key);

#endif
