/* A bounded cache of shared objects, found by a hash too long to collide. */
#ifndef AKSCAN_CACHE_H
#define AKSCAN_CACHE_H

#include <pthread.h>
#include <stdatomic.h>
#include <xxhash.h>

/* The first member of an object that lives until its last holder releases it. */
typedef struct cache_item {
    atomic_int holders;
    void (*destroy)(struct cache_item *item);
} cache_item;

enum { CACHE_SETS = 32, CACHE_WAYS = 8 };

typedef struct {
    XXH128_hash_t key;
    cache_item *item;
} cache_slot;

/* A key belongs to one set, which is kept with its most recently used slot first. */
typedef struct {
    pthread_mutex_t lock;
    cache_slot sets[CACHE_SETS][CACHE_WAYS];
} cache;

void cache_release(cache_item *item); /* Accepts NULL. */

/* The caller holds the result, if there is one. */
cache_item *cache_find(cache *self, XXH128_hash_t key);

/* The cache becomes one more holder. */
void cache_insert(cache *self, XXH128_hash_t key, cache_item *item);

void cache_clear(cache *self);

#endif
