/* A hash table with a list in order of use. Items are released outside its lock, as that may call
 * a driver. */
#include "cache.h"

void cache_open(cache *self, int capacity) {
    pthread_mutex_init(&self->lock, NULL);
    self->capacity = capacity;
    TAILQ_INIT(&self->oldest_first);
}

void cache_close(cache *self) {
    cache_clear(self);
    pthread_mutex_destroy(&self->lock);
}

void cache_release(cache_item *item) {
    if (item && atomic_fetch_sub(&item->holders, 1) == 1) item->destroy(item);
}

cache_item *cache_find(cache *self, XXH128_hash_t key) {
    pthread_mutex_lock(&self->lock);
    cache_item *item = LIST_FIRST(&self->buckets[key.low64 % CACHE_BUCKETS]);
    while (item && (item->key.low64 != key.low64 || item->key.high64 != key.high64))
        item = LIST_NEXT(item, in_bucket);
    if (item) {
        TAILQ_REMOVE(&self->oldest_first, item, by_use);
        TAILQ_INSERT_TAIL(&self->oldest_first, item, by_use);
        atomic_fetch_add(&item->holders, 1);
    }
    pthread_mutex_unlock(&self->lock);
    return item;
}

static void shrink(cache *self, int count) {
    for (;;) {
        pthread_mutex_lock(&self->lock);
        cache_item *oldest = self->count > count ? TAILQ_FIRST(&self->oldest_first) : NULL;
        if (oldest) {
            TAILQ_REMOVE(&self->oldest_first, oldest, by_use);
            LIST_REMOVE(oldest, in_bucket);
            self->count--;
        }
        pthread_mutex_unlock(&self->lock);
        if (!oldest) return;
        cache_release(oldest);
    }
}

void cache_insert(cache *self, XXH128_hash_t key, cache_item *item) {
    item->key = key;
    atomic_fetch_add(&item->holders, 1);
    pthread_mutex_lock(&self->lock);
    LIST_INSERT_HEAD(&self->buckets[key.low64 % CACHE_BUCKETS], item, in_bucket);
    TAILQ_INSERT_TAIL(&self->oldest_first, item, by_use);
    self->count++;
    pthread_mutex_unlock(&self->lock);
    shrink(self, self->capacity);
}

void cache_clear(cache *self) {
    shrink(self, 0);
}
