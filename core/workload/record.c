/* Counts calls in memory, and adds the counts to the file now and then. */
#include "record.h"

#include "error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

struct record_entry {
    LIST_ENTRY(record_entry) link;
    json_t *note;
    atomic_llong unsaved;
    char path[];
};

/* Guards the list and the notes. A child would inherit the file's lock with its descriptor, so a
 * fork waits for this too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, record_entry) entries;
static atomic_llong second_of_saving;

static void enter(void) {
    pthread_mutex_lock(&lock);
}

static void leave(void) {
    pthread_mutex_unlock(&lock);
}

/* The calls so far are the parent's to save. */
static void begin_child(void) {
    record_entry *entry;
    LIST_FOREACH(entry, &entries, link) entry->unsaved = 0;
    leave();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(enter, leave, begin_child);
}

/* Saves the entry, and with it all others of its file that have new counts. */
static void save(const record_entry *wanted) {
    json_t *notes = json_array();
    record_entry *entry;
    LIST_FOREACH(entry, &entries, link) {
        if (entry != wanted && (!entry->unsaved || strcmp(entry->path, wanted->path) != 0))
            continue;
        json_integer_set(json_object_get(entry->note, "count"),
                         atomic_exchange(&entry->unsaved, 0));
        json_array_append(notes, entry->note);
    }
    workload_file_add(wanted->path, notes);
    json_decref(notes);
}

__attribute__((destructor)) static void save_all(void) {
    record_entry *entry;
    enter();
    LIST_FOREACH(entry, &entries, link) {
        if (entry->unsaved) save(entry);
    }
    leave();
}

ak_status record_check(const char *path) {
    enter();
    const char *cause = workload_file_add(path, NULL);
    leave();
    return cause ? error_set(AK_ERR_FILE, "calls cannot be recorded in %s: %s", path, cause)
                 : AK_OK;
}

record_entry *record_open(const char *path, json_t *note, tunedb_device runner) {
    size_t size = strlen(path) + 1;
    record_entry *entry = calloc(1, sizeof *entry + size);
    if (!entry || json_object_update_new(note, json_pack("{ss so si}", "device", runner.backend,
                                                         "device_name", tunedb_text(runner.name),
                                                         "count", 0))) {
        json_decref(note);
        free(entry);
        return NULL;
    }
    entry->note = note;
    memcpy(entry->path, path, size);
    enter();
    LIST_INSERT_HEAD(&entries, entry, link);
    save(entry);
    leave();
    return entry;
}

void record_count(record_entry *entry) {
    entry->unsaved++;
    long long now = time(NULL);
    if (second_of_saving != now && atomic_exchange(&second_of_saving, now) != now) save_all();
}

void record_close(record_entry *entry) {
    if (!entry) return;
    enter();
    if (entry->unsaved) save(entry);
    LIST_REMOVE(entry, link);
    leave();
    json_decref(entry->note);
    free(entry);
}
