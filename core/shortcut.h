/* A short way to the plan for the commonest call: a scan of dense host vectors of one built-in
 * type, with no options. In full, its checks take as long as scanning a thousand elements. */
#ifndef AKSCAN_SHORTCUT_H
#define AKSCAN_SHORTCUT_H

#include "plan.h"

/* Whether a call is of that kind, and then the key under which its plan is to be filed. */
typedef struct {
    bool applies;
    XXH128_hash_t key;
} shortcut;

/* Runs the call if it is of that kind, plainly right, and has a plan already. */
bool shortcut_take(shortcut *way, const workbench_call *arguments);

#endif
