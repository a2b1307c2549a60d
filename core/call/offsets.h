/* The values of a call's offsets. */
#ifndef AKSCAN_OFFSETS_H
#define AKSCAN_OFFSETS_H

#include "call.h"

/* Once the call's memory has passed: refuses offsets that fall or leave the slice. Those in a
 * device's memory are let through, since reading them would mean waiting for it. */
ak_status offsets_check(const call *self);

#endif
