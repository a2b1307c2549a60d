/* Auto's ladder: one query, put to the user's database and then to the shipped data. */
#include "handle.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

extern const char *const tunedb_shipped[];

/* Held while a lookup is inside SQLite, whose own locks a child of fork must not inherit. */
static pthread_mutex_t in_sqlite = PTHREAD_MUTEX_INITIALIZER;
static bool sqlite_is_stuck;
static tunedb *shipped; /* Loaded at first need, and kept. */

/* The user's database stays open for as long as its file is unchanged. */
static tunedb *latest;
static struct stat latest_file;

static void close_latest(void) {
    tunedb_close(latest);
    latest = NULL;
}

static void enter_sqlite(void) {
    pthread_mutex_lock(&in_sqlite);
}

static void leave_sqlite(void) {
    pthread_mutex_unlock(&in_sqlite);
}

/* The program may use SQLite too. A lock that one of its threads held at the fork stays held. */
static void begin_child(void) {
    latest = NULL; /* A child must not use its parent's connection, even to close it. */
    for (int kind = SQLITE_MUTEX_STATIC_MAIN; kind <= SQLITE_MUTEX_STATIC_VFS1; kind++) {
        sqlite3_mutex *mutex = sqlite3_mutex_alloc(kind);
        if (sqlite3_mutex_try(mutex) == SQLITE_OK)
            sqlite3_mutex_leave(mutex);
        else
            sqlite_is_stuck = true;
    }
    leave_sqlite();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(enter_sqlite, leave_sqlite, begin_child);
}

static json_t *query(tunedb *database, const tunedb_device *device, const tunedb_problem *problem,
                     bool is_shipped) {
    json_auto_t *values = tunedb_device_to_json(device), *key = tunedb_problem_to_json(problem);
    if (!json_object_update(values, key) &&
        !json_object_set_new(values, "shipped", json_boolean(is_shipped)))
        return statement_query(database, "lookup.sql", (statement_scope){0}, values);
    failure_describe("out of memory");
    return NULL;
}

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

json_t *tunedb_lookup(const char *path, const tunedb_device *device,
                      const tunedb_problem *problem) {
    if (sqlite_is_stuck) {
        failure_describe("another thread was using SQLite when this process was forked");
        return NULL;
    }
    struct stat file = {0};
    if (!*path || (stat(path, &file) && errno == ENOENT)) return json_array();
    enter_sqlite();
    if (!is_unchanged(&file, &latest_file)) close_latest();
    if (!latest) latest = connection_glance(path);
    latest_file = file;
    json_t *rows = latest ? query(latest, device, problem, false) : NULL;
    if (!rows) close_latest();
    leave_sqlite();
    return rows;
}

static tunedb *load_shipped(void) {
    tunedb *database = tunedb_open("", TUNEDB_READ);
    for (const char *const *file = tunedb_shipped; database && *file; file += 2) {
        json_auto_t *export =
            document_parse(&tunedb_export_format, file[0], file[1], strlen(file[1]));
        if (export && tunedb_import(database, export)) continue;
        tunedb_close(database);
        database = NULL;
    }
    return database;
}

json_t *tunedb_lookup_shipped(const tunedb_device *device, const tunedb_problem *problem) {
    if (!tunedb_shipped[0] || sqlite_is_stuck) return NULL;
    enter_sqlite();
    if (!shipped) shipped = load_shipped();
    json_t *rows = shipped ? query(shipped, device, problem, true) : NULL;
    leave_sqlite();
    return rows;
}
