/* A bounded folder of binaries that any number of processes may share. */
#ifndef AKSCAN_DISK_CACHE_H
#define AKSCAN_DISK_CACHE_H

#include <stddef.h>
#include <xxhash.h>

enum { DISK_CACHE_MAX_BYTES = 256 << 20 };

/* From malloc; NULL if there is no such entry, or it is damaged. */
void *disk_cache_read(const char *folder, XXH128_hash_t key, size_t *size);

/* Makes the folder if need be, and drops the entries used longest ago. May do nothing. */
void disk_cache_write(const char *folder, XXH128_hash_t key, const void *bytes, size_t size);

#endif
