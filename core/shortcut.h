/* A short way to the plan for the commonest call: a scan of dense host vectors of one built-in
 * type, with no options. In full, its checks take as long as scanning a thousand elements. */
#ifndef AKSCAN_SHORTCUT_H
#define AKSCAN_SHORTCUT_H

#include "plan.h"

/* Where the plan of a call of that kind is filed; `host` is NULL for any other call. */
typedef struct {
    ak_device *host;
    XXH128_hash_t key;
} shortcut;

/* Runs the call if it is of that kind, plainly right, and like one that was remembered. */
bool shortcut_take(shortcut *way, const workbench_call *arguments);

/* Files the plan of a call that shortcut_take did not run. */
void shortcut_remember(const shortcut *way, plan *found);

#endif
