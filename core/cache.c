/* A set-associative cache. Items are released outside its lock, as that may call a driver. */
#include "cache.h"

#include <string.h>

void cache_release(cache_item *item) {
    if (item && atomic_fetch_sub(&item->holders, 1) == 1) item->destroy(item);
}

static void move_to_front(cache_slot *set, int way, cache_slot slot) {
    for (; way > 0; way--) set[way] = set[way - 1];
    set[0] = slot;
    atomic_fetch_add(&slot.item->holders, 1);
}

cache_item *cache_find(cache *self, XXH128_hash_t key) {
    cache_slot *set = self->sets[key.low64 % CACHE_SETS];
    cache_item *found = NULL;
    pthread_mutex_lock(&self->lock);
    for (int way = 0; !found && way < CACHE_WAYS && set[way].item; way++) {
        if (set[way].key.low64 != key.low64 || set[way].key.high64 != key.high64) continue;
        found = set[way].item;
        move_to_front(set, way, set[way]);
    }
    pthread_mutex_unlock(&self->lock);
    return found;
}

void cache_insert(cache *self, XXH128_hash_t key, cache_item *item) {
    cache_slot *set = self->sets[key.low64 % CACHE_SETS];
    pthread_mutex_lock(&self->lock);
    cache_item *evicted = set[CACHE_WAYS - 1].item;
    move_to_front(set, CACHE_WAYS - 1, (cache_slot){key, item});
    pthread_mutex_unlock(&self->lock);
    cache_release(evicted);
}

void cache_clear(cache *self) {
    for (int set = 0; set < CACHE_SETS; set++) {
        cache_slot slots[CACHE_WAYS];
        pthread_mutex_lock(&self->lock);
        memcpy(slots, self->sets[set], sizeof slots);
        memset(self->sets[set], 0, sizeof slots);
        pthread_mutex_unlock(&self->lock);
        for (int way = 0; way < CACHE_WAYS; way++) cache_release(slots[way].item);
    }
}
