/* Auto's ladder, merging, and databases that cannot be used. */
#include "tunedb.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The linker takes this in place of the library's shipped data. */
#define SHIPPED(name, algorithm)                                                                   \
    "{\"format\": \"akscan-tuning\", \"version\": 1, \"devices\": [{\"backend\": \"cuda\","        \
    "\"name\": \"" name "\", \"compute_units\": 8, \"driver\": \"0\", \"architecture\": \"sm_1\"," \
    "\"runs\": [{\"started\": \"2020-01-01T00:00:00Z\", \"version\": \"0.1.0\"}], \"problems\": [" \
    "{\"operation\": \"scan\", \"layout\": \"whole\", \"src\": \"i32\", \"acc\": \"i32\","         \
    "\"dst\": \"i32\", \"op\": \"add\", \"features\": \"\", \"width\": 4, \"length_class\": 20,"   \
    "\"slices_class\": 0, \"tuning\": {\"run\": \"2020-01-01T00:00:00Z\", \"label\": \"\","        \
    "\"call\": {}, \"bytes\": 8, \"default_algorithm\": \"\", \"choices\": [{\"algorithm\": "      \
    "\"" algorithm "\", \"variant_hash\": \"\", \"source_hash\": \"\", \"reproducible\": true,"    \
    "\"seconds\": 1}]}}]}]}"
const char *const tunedb_shipped[] = {"a.json", SHIPPED("Sibling", "sibling"), "b.json",
                                      SHIPPED("Card", "card"), NULL};

static const tunedb_device card = {"cuda", "Card", "sm_1", "2.0", 8};
static const tunedb_device stranger = {"opencl", "Robert'); DROP TABLE runs;--", "", "1", 2};
static const tunedb_problem sum = {"scan", "i32", "i32", "i32", "add", "whole", "", 4, 20, 0, ""};
static const char *const path = "a b \xC3\xA9/tuning.db";

static int enter_new_folder(void **state) {
    char *folder = *state = strdup(P_tmpdir "/akscan-tunedb-XXXXXX");
    return !folder || !mkdtemp(folder) || chdir(folder) || mkdir("a b \xC3\xA9", 0777);
}

static int remove_folder(void **state) {
    remove(path);
    int failed = rmdir("a b \xC3\xA9") || chdir("/") || rmdir(*state);
    free(*state);
    return failed;
}

static json_t *choice(const char *algorithm) {
    return json_pack("{ss ss ss sb sf}", "algorithm", algorithm, "variant_hash", "", "source_hash",
                     "", "reproducible", true, "seconds", 1e-3);
}

static bool try_to_tune(const tunedb_device *device, tunedb_problem problem, const char *winner,
                        const char *second) {
    tunedb *database = tunedb_open(path, TUNEDB_WRITE);
    tunedb_run run = {0};
    bool ok = database && tunedb_begin_run(database, device, "0.1.0", &run);
    json_auto_t *row = tunedb_problem_to_json(&problem);
    json_object_set_new(row, "tuning",
                        json_pack("{ss ss s{} si ss s[oo*]}", "run", run.started, "label", "",
                                  "call", "bytes", 8, "default_algorithm", "", "choices",
                                  choice(winner), choice(second)));
    ok = ok && tunedb_add_problem(database, &run, row);
    tunedb_close(database);
    return ok;
}

static void tune(const tunedb_device *device, tunedb_problem problem, const char *winner) {
    if (!try_to_tune(device, problem, winner, NULL)) fail_msg("%s", failure_text());
}

static char offered[1024];

/* Each as its step of the ladder, from 0 for this driver to 3 for the shipped architecture. */
static void note_offers(json_t *rows) {
    FOR_EACH_ITEM(row, rows) {
        size_t used = strlen(offered);
        int step = 2 * (int)member_number(row, "shipped") + !(int)member_number(row, "exact");
        snprintf(offered + used, sizeof offered - used, "%d:%s ", step,
                 member_text(row, "algorithm"));
    }
}

static bool look_up(const tunedb_device *device) {
    json_auto_t *own = tunedb_lookup(path, device, &sum);
    json_auto_t *shipped = tunedb_lookup_shipped(device, &sum);
    offered[0] = '\0';
    note_offers(own);
    note_offers(shipped);
    return own;
}

static void the_ladder_goes_from_this_driver_to_the_architecture(void **state) {
    (void)state;
    tunedb_device older = card, smaller = card;
    older.driver = "1.0";
    smaller.compute_units = 4;
    tune(&older, sum, "older");
    tune(&smaller, sum, "smaller");
    assert_true(try_to_tune(&card, sum, "winner", "second"));
    assert_true(look_up(&card));
    assert_string_equal(offered, "0:winner 0:second 1:older 2:card 3:sibling ");
}

static void a_step_prefers_types_then_width_then_features_then_size(void **state) {
    (void)state;
    const struct {
        tunedb_problem problem;
        const char *name;
    } rows[] = {
        {{"scan", "i64", "i64", "i64", "add", "whole", "", 8, 20, 0, ""}, "wide"},
        {{"scan", "f32", "f32", "f32", "add", "whole", "", 4, 20, 0, ""}, "float"},
        {{"scan", "i32", "i32", "i32", "add", "whole", "heads", 4, 20, 0, ""}, "heads"},
        {{"scan", "i32", "i32", "i32", "add", "whole", "", 4, 26, 0, ""}, "far"},
        {{"scan", "i32", "i32", "i32", "add", "whole", "", 4, 16, 0, ""}, "near"},
        {{"scan", "i32", "i32", "i32", "add", "rows", "", 4, 20, 0, ""}, "rows"},
        {{"reduce", "i32", "i32", "i32", "add", "whole", "", 4, 20, 0, ""}, "reduce"},
    };
    for (size_t k = 0; k < sizeof rows / sizeof *rows; k++)
        tune(&stranger, rows[k].problem, rows[k].name);
    assert_true(look_up(&stranger));
    assert_string_equal(offered, "0:near 0:far 0:heads 0:float 0:wide ");
}

static void a_missing_file_is_no_fault_and_is_not_made(void **state) {
    (void)state;
    assert_true(look_up(&card));
    assert_string_equal(offered, "2:card 3:sibling ");
    tunedb *database = tunedb_open(path, TUNEDB_READ);
    assert_non_null(database);
    tunedb_close(database);
    assert_int_not_equal(access(path, F_OK), 0);
}

static off_t file_size(void) {
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    return file.st_size;
}

static void expect_refusal(const char *cause) {
    off_t size = file_size();
    assert_false(look_up(&card));
    if (!strstr(failure_text(), cause)) fail_msg("%s", failure_text());
    assert_string_equal(offered, "2:card 3:sibling ");
    assert_null(tunedb_open(path, TUNEDB_WRITE));
    if (!strstr(failure_text(), cause)) fail_msg("%s", failure_text());
    assert_int_equal(file_size(), size);
}

static sqlite3 *execute(const char *sql) {
    sqlite3 *sqlite;
    assert_int_equal(sqlite3_open(path, &sqlite), SQLITE_OK);
    assert_int_equal(sqlite3_exec(sqlite, sql, NULL, NULL, NULL), SQLITE_OK);
    return sqlite;
}

static void a_file_cut_off_anywhere_is_refused(void **state) {
    (void)state;
    tune(&card, sum, "winner");
    const off_t lengths[] = {file_size() - 1, file_size() - 4096, 5000, 512};
    for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++) {
        assert_int_equal(truncate(path, lengths[k]), 0);
        expect_refusal("cut off");
    }
    assert_int_equal(truncate(path, 1), 0);
    expect_refusal("not a database");
}

static void newer_and_foreign_databases_are_refused(void **state) {
    (void)state;
    tune(&card, sum, "winner");
    sqlite3_close(execute("PRAGMA user_version = 1000"));
    expect_refusal("newer akscan");
    remove(path);
    sqlite3_close(execute("CREATE TABLE recipes (name)"));
    expect_refusal("another program's");
}

static void a_pipe_is_refused_and_not_waited_for(void **state) {
    (void)state;
    assert_int_equal(mkfifo(path, 0666), 0);
    expect_refusal("not a file");
}

static void a_lookup_gives_up_on_a_locked_database(void **state) {
    (void)state;
    tune(&card, sum, "winner");
    sqlite3 *holder = execute("BEGIN EXCLUSIVE");
    assert_false(look_up(&card));
    assert_non_null(strstr(failure_text(), "locked"));
    sqlite3_close(holder);
    assert_true(look_up(&card));
}

static void a_killed_writer_is_undone_by_the_next_reader(void **state) {
    (void)state;
    tune(&stranger, sum, "winner");
    pid_t child = fork();
    if (!child) {
        sqlite3_db_cacheflush(execute("BEGIN; UPDATE choices SET algorithm = 'torn'"));
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_true(look_up(&stranger));
    assert_string_equal(offered, "0:winner ");
}

static json_t *export_all(void) {
    tunedb *database = tunedb_open(path, TUNEDB_READ);
    assert_non_null(database);
    json_t *export = tunedb_export(database, true);
    assert_non_null(export);
    tunedb_close(database);
    return export;
}

static void import(json_t *export) {
    tunedb *database = tunedb_open(path, TUNEDB_WRITE);
    if (!database || !tunedb_import(database, export)) fail_msg("%s", failure_text());
    tunedb_close(database);
}

static void the_later_tuning_stays_whichever_is_imported_first(void **state) {
    (void)state;
    tune(&stranger, sum, "earlier");
    json_t *earlier = export_all();
    tune(&stranger, sum, "later");
    json_t *later = export_all();
    json_t *const orders[][2] = {{earlier, later}, {later, earlier}, {later, later}};
    for (size_t k = 0; k < sizeof orders / sizeof *orders; k++) {
        remove(path);
        import(orders[k][0]);
        import(orders[k][1]);
        json_t *merged = export_all();
        assert_true(json_equal(merged, later));
        json_decref(merged);
    }
    json_decref(earlier);
    json_decref(later);
}

static void a_tuner_replaces_even_a_tuning_from_the_future(void **state) {
    (void)state;
    tune(&stranger, sum, "future");
    sqlite3_close(execute("UPDATE runs SET started = '9000-01-01T00:00:00.000000Z'"));
    tune(&stranger, sum, "present");
    assert_true(look_up(&stranger));
    assert_string_equal(offered, "0:present ");
}

static void a_time_of_zero_cannot_be_stored(void **state) {
    (void)state;
    tunedb *database = tunedb_open(path, TUNEDB_WRITE);
    tunedb_run run;
    assert_true(database && tunedb_begin_run(database, &card, "0.1.0", &run));
    json_t *row =
        json_pack("{ss ss ss ss si ss sf si}", "run", run.started, "stage", "search", "algorithm",
                  "a", "source_hash", "", "bytes", 8, "status", "ok", "seconds", 0.0, "samples", 1);
    json_auto_t *problem = tunedb_problem_to_json(&sum);
    json_object_set_new(problem, "measurements", json_pack("[O]", row));
    assert_false(tunedb_add_problem(database, &run, problem));
    assert_non_null(strstr(failure_text(), "seconds"));
    json_object_set_new(row, "seconds", json_real(2e-3));
    assert_true(tunedb_add_problem(database, &run, problem));
    json_decref(row);
    tunedb_close(database);
}

/* A reader may find the file not there yet, empty or locked, but never half a tuning. */
static bool read_often(void) {
    for (int round = 0; round < 30; round++) {
        bool ok = look_up(&stranger);
        if (!ok && !strstr(failure_text(), "empty") && !strstr(failure_text(), "locked"))
            return false;
        for (const char *rest = offered; *rest; rest += strlen("0:a 0:b "))
            if (strncmp(rest, "0:a 0:b ", strlen("0:a 0:b ")) != 0) return false;
        nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
    }
    return true;
}

static bool write_often(int writer) {
    tunedb_problem problem = sum;
    for (int round = 0; round < 4; round++) {
        problem.length_class = 4 * writer + round;
        if (!try_to_tune(&stranger, problem, "a", "b")) return false;
    }
    return true;
}

static void eight_writers_and_eight_readers_share_a_new_file(void **state) {
    (void)state;
    for (int k = 0; k < 16; k++)
        if (!fork()) _exit(k % 2 ? !read_often() : !write_often(k / 2));
    for (int k = 0, status; k < 16; k++) {
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
    assert_true(look_up(&stranger));
    assert_int_equal(strlen(offered), 32 * strlen("0:a 0:b "));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_new_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_ladder_goes_from_this_driver_to_the_architecture),
        TEST(a_step_prefers_types_then_width_then_features_then_size),
        TEST(a_missing_file_is_no_fault_and_is_not_made),
        TEST(a_file_cut_off_anywhere_is_refused),
        TEST(newer_and_foreign_databases_are_refused),
        TEST(a_pipe_is_refused_and_not_waited_for),
        TEST(a_lookup_gives_up_on_a_locked_database),
        TEST(a_killed_writer_is_undone_by_the_next_reader),
        TEST(the_later_tuning_stays_whichever_is_imported_first),
        TEST(a_tuner_replaces_even_a_tuning_from_the_future),
        TEST(a_time_of_zero_cannot_be_stored),
        TEST(eight_writers_and_eight_readers_share_a_new_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
