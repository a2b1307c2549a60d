/* A bounded cache of shared objects, found by a hash too long to collide. */
#ifndef AKSCAN_CACHE_H
#define AKSCAN_CACHE_H

#include <stdatomic.h>
#include <sys/queue.h>
#include <xxhash.h>

/* The first member of an object that lives until its last holder releases it. */
typedef struct cache_item {
    atomic_int holders;
    void (*destroy)(struct cache_item *item);

    XXH128_hash_t key; /* This and the links are the cache's. */
    LIST_ENTRY(cache_item) in_bucket;
    TAILQ_ENTRY(cache_item) by_use;
} cache_item;

enum { CACHE_BUCKETS = 4096 };

/* When it is full, the item that was used longest ago makes room. */
typedef struct {
    int count, capacity;
    TAILQ_HEAD(, cache_item) oldest_first;
    LIST_HEAD(, cache_item) buckets[CACHE_BUCKETS];
} cache;

/* `self` is zeroed memory. */
void cache_open(cache *self, int capacity);

void cache_release(cache_item *item); /* Accepts NULL. */

/* The caller holds the result, if there is one. */
cache_item *cache_find(cache *self, XXH128_hash_t key);

/* The cache becomes one more holder of an item that is in none. */
void cache_insert(cache *self, XXH128_hash_t key, cache_item *item);

void cache_clear(cache *self);

#endif
