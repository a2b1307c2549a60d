/* A bounded folder of binaries that any number of processes may share. */
#ifndef AKSCAN_DISK_CACHE_H
#define AKSCAN_DISK_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <xxhash.h>

enum { DISK_CACHE_MAX_BYTES = 256 << 20 };

/* Whether a user other than this one and root can write in the folder. */
bool disk_cache_is_shared(const char *folder);

/* From malloc; NULL if there is no such entry, or it is damaged, or it `must_be_ours` and another
 * user could have written it. */
void *disk_cache_read(const char *folder, XXH128_hash_t key, bool must_be_ours, size_t *size);

/* Makes the folder if need be, and drops the entries used longest ago. May do nothing. */
void disk_cache_write(const char *folder, XXH128_hash_t key, const void *bytes, size_t size);

#endif
