/* Opens a database, makes sure that it is ours and whole, and brings its format up to date.
 * It keeps SQLite's rollback journal, because WAL cannot be read in a read-only folder. */
#include "handle.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x616B7363, FORMAT = 2, SMALLEST_PAGE = 512 };
enum { GLANCE_WAIT_MS = 200, TOOL_WAIT_MS = 5000 };

static bool execute(tunedb *database, const char *sql) {
    return sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL) == SQLITE_OK ||
           tunedb_fail_in_sqlite(database);
}

/* A writer takes its lock at once: one that begins as a reader cannot wait for it. */
bool connection_begin(tunedb *database, tunedb_access access) {
    return execute(database, access == TUNEDB_WRITE ? "BEGIN IMMEDIATE" : "BEGIN");
}

bool connection_end(tunedb *database, bool ok) {
    if (ok && execute(database, "COMMIT")) return true;
    sqlite3_exec(database->sqlite, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

void tunedb_close(tunedb *database) {
    if (!database) return;
    sqlite3_finalize(database->statement);
    sqlite3_close(database->sqlite);
    free(database);
}

/* Even readers ask to write: only so can SQLite undo the work of a writer that was killed. */
static tunedb *connect_to(const char *name, int flags, int wait_ms) {
    size_t size = strlen(name) + 1;
    tunedb *database = calloc(1, sizeof *database + size);
    /* With a folder in front, no name is taken for a URI or for ":memory:". */
    char *path = sqlite3_mprintf("%s%s", name[0] == '/' ? "" : "./", name);
    bool ok = database && path;
    if (ok) {
        memcpy(database->name, name, size);
        ok = sqlite3_open_v2(path, &database->sqlite, SQLITE_OPEN_READWRITE | flags, NULL) ==
                 SQLITE_OK &&
             sqlite3_busy_timeout(database->sqlite, wait_ms) == SQLITE_OK;
        ok = ok ? execute(database, "PRAGMA foreign_keys = ON") : tunedb_fail_in_sqlite(database);
    } else {
        failure_describe("out of memory");
    }
    sqlite3_free(path);
    if (ok) return database;
    tunedb_close(database);
    return NULL;
}

/* SQLite would wait for ever on a pipe, and would overwrite a file of one byte. */
static bool check_file(const char *path) {
    struct stat file;
    if (stat(path, &file))
        return errno == ENOENT || failure_describe("%s: %s", path, strerror(errno));
    if (!S_ISREG(file.st_mode)) return failure_describe("%s is not a file", path);
    if (file.st_size > 0 && file.st_size < SMALLEST_PAGE)
        return failure_describe("%s is not a database", path);
    return true;
}

/* Call this in a transaction. An empty database has format 0. */
static bool read_format(tunedb *database, int *format) {
    json_auto_t *rows = statement_query(database, "identify.sql", (statement_scope){0}, NULL);
    if (!rows) return false;
    json_t *row = json_array_get(rows, 0);
    json_int_t application = json_integer_value(json_object_get(row, "application_id"));
    json_int_t bytes = json_integer_value(json_object_get(row, "bytes"));
    json_int_t objects = json_integer_value(json_object_get(row, "objects"));
    *format = (int)json_integer_value(json_object_get(row, "user_version"));

    struct stat file;
    if (!application && !objects && !*format) return true;
    if (application != APPLICATION_ID || *format < 1)
        return failure_describe("%s is another program's database", database->name);
    if (*format > FORMAT)
        return failure_describe(
            "%s has format %d, from a newer akscan; this one reads up to format %d", database->name,
            *format, FORMAT);
    /* SQLite itself notices only whole pages that are missing. */
    if (!stat(database->name, &file) && file.st_size < bytes)
        return failure_describe("%s is damaged or cut off", database->name);
    return true;
}

static bool migrate(tunedb *database, int format) {
    while (format++ < FORMAT) {
        char file[32], stamp[48];
        snprintf(file, sizeof file, "schema/%d.sql", format);
        snprintf(stamp, sizeof stamp, "PRAGMA user_version = %d", format);
        if (!execute(database, statement_text(file)) || !execute(database, stamp)) return false;
    }
    return true;
}

static bool check_pages(tunedb *database) {
    json_auto_t *rows = statement_query(database, "check_pages.sql", (statement_scope){0}, NULL);
    return rows && (member_is(json_array_get(rows, 0), "quick_check", "ok") ||
                    failure_describe("%s is damaged or cut off", database->name));
}

static bool make_folders(const char *path) {
    char *folder = strdup(path);
    bool ok = folder || failure_describe("out of memory");
    for (char *slash = folder; ok && slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(folder, 0777) && errno != EEXIST)
            ok = failure_describe("cannot make the folder %s: %s", folder, strerror(errno));
    }
    free(folder);
    return ok;
}

static bool copy_pages(tunedb *copy, tunedb *old) {
    sqlite3_backup *backup = sqlite3_backup_init(copy->sqlite, "main", old->sqlite, "main");
    bool is_whole = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
    return (!sqlite3_backup_finish(backup) && is_whole) || tunedb_fail_in_sqlite(copy);
}

/* A reader leaves an older file as it is, and brings a copy in memory up to date. Of format 0 there
 * is nothing to copy. */
static tunedb *migrate_copy(const char *name, tunedb *old, int format) {
    tunedb *copy = connect_to(name, SQLITE_OPEN_MEMORY, 0);
    if (copy && (!format || copy_pages(copy, old)) && migrate(copy, format)) return copy;
    tunedb_close(copy);
    return NULL;
}

tunedb *connection_glance(const char *path) {
    tunedb *database = check_file(path) ? connect_to(path, 0, GLANCE_WAIT_MS) : NULL;
    int format = 0;
    if (database && connection_begin(database, TUNEDB_READ) &&
        connection_end(database, read_format(database, &format)) &&
        (format || failure_describe("%s is empty", path)))
        return database;
    tunedb_close(database);
    return NULL;
}

tunedb *tunedb_open(const char *path, tunedb_access mode) {
    bool writing = mode == TUNEDB_WRITE;
    if (writing && !*path) {
        failure_describe("no database is named: set AK_TUNEDB or HOME, or give --db FILE");
        return NULL;
    }
    if (!check_file(path) || (writing && !make_folders(path))) return NULL;
    if (!writing && access(path, F_OK)) return migrate_copy(path, NULL, 0);

    tunedb *database = connect_to(path, writing ? SQLITE_OPEN_CREATE : 0, TOOL_WAIT_MS);
    int format = 0;
    tunedb *copy = NULL;
    bool ok = database && connection_begin(database, mode);
    if (ok) {
        ok = read_format(database, &format) && check_pages(database) &&
             (!writing || migrate(database, format));
        if (ok && !writing && format < FORMAT) copy = migrate_copy(path, database, format);
        ok = connection_end(database, ok);
    }
    if (ok && (writing || format == FORMAT)) return database;
    tunedb_close(database);
    return copy;
}
