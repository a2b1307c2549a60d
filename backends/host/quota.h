/* What the process is allowed: CPU time by its control groups, and memory by ulimit. */
#ifndef AKSCAN_HOST_QUOTA_H
#define AKSCAN_HOST_QUOTA_H

/* In processors, rounded up; INT_MAX if there is no limit. It is read once. */
int quota_processors(void);

/* How much more it may map, under `ulimit -v` and `-d`; infinite if there is no limit. */
double quota_spare_bytes(void);

#endif
