/* A driver's threads and locks do not survive fork, so a child must not enter one that its parent
 * had started. Every path from the core to a driver asks here first. */
#ifndef AKSCAN_FORK_H
#define AKSCAN_FORK_H

#include "akscan.h"
#include "backend.h"

bool fork_has_lost(const backend *driver);

/* The same as a refusal, with the remedy. */
ak_status fork_check(const backend *driver);

/* Starts the driver and counts its devices; a lost one has none. */
int fork_start_driver(const backend *driver);

#endif
