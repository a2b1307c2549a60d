/* The CPU time that the process's control groups allow it, as a container's limit sets it. */
#ifndef AKSCAN_HOST_QUOTA_H
#define AKSCAN_HOST_QUOTA_H

/* In processors, rounded up; INT_MAX if there is no limit. It is read once. */
int quota_processors(void);

#endif
