/* A hash table with a list in order of use. Items are released outside its lock, as that may call
 * a driver. */
#include "cache.h"

#include <pthread.h>

/* One for all caches, so that a fork can wait for it: a child must not inherit a lock from a thread
 * that it does not have. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void enter(void) {
    pthread_mutex_lock(&lock);
}

static void leave(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(enter, leave, leave);
}

void cache_open(cache *self, int capacity) {
    self->capacity = capacity;
    TAILQ_INIT(&self->oldest_first);
}

void cache_release(cache_item *item) {
    if (item && atomic_fetch_sub(&item->holders, 1) == 1) item->destroy(item);
}

cache_item *cache_find(cache *self, XXH128_hash_t key) {
    enter();
    cache_item *item = LIST_FIRST(&self->buckets[key.low64 % CACHE_BUCKETS]);
    while (item && (item->key.low64 != key.low64 || item->key.high64 != key.high64))
        item = LIST_NEXT(item, in_bucket);
    if (item) {
        TAILQ_REMOVE(&self->oldest_first, item, by_use);
        TAILQ_INSERT_TAIL(&self->oldest_first, item, by_use);
        atomic_fetch_add(&item->holders, 1);
    }
    leave();
    return item;
}

static void shrink(cache *self, int count) {
    for (;;) {
        enter();
        cache_item *oldest = self->count > count ? TAILQ_FIRST(&self->oldest_first) : NULL;
        if (oldest) {
            TAILQ_REMOVE(&self->oldest_first, oldest, by_use);
            LIST_REMOVE(oldest, in_bucket);
            self->count--;
        }
        leave();
        if (!oldest) return;
        cache_release(oldest);
    }
}

void cache_insert(cache *self, XXH128_hash_t key, cache_item *item) {
    item->key = key;
    atomic_fetch_add(&item->holders, 1);
    enter();
    LIST_INSERT_HEAD(&self->buckets[key.low64 % CACHE_BUCKETS], item, in_bucket);
    TAILQ_INSERT_TAIL(&self->oldest_first, item, by_use);
    self->count++;
    leave();
    shrink(self, self->capacity);
}

void cache_clear(cache *self) {
    shrink(self, 0);
}
