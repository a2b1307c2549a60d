/* For tests of the pool, which lasts as long as its process. */
#ifndef AKSCAN_TESTS_WORKERS_H
#define AKSCAN_TESTS_WORKERS_H

#include <dirent.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

/* Counts the library's threads; with a `state`, only those that /proc shows in it. */
static inline int count_workers(const char *state) {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) return -1;
    char wanted[32];
    snprintf(wanted, sizeof wanted, "(akscan) %s", state);
    int count = 0;
    for (struct dirent *task; (task = readdir(tasks));) {
        char text[320];
        snprintf(text, sizeof text, "/proc/self/task/%s/stat", task->d_name);
        FILE *file = task->d_name[0] == '.' ? NULL : fopen(text, "r");
        if (!file) continue;
        count += fgets(text, sizeof text, file) && strstr(text, wanted);
        fclose(file);
    }
    closedir(tasks);
    return count;
}

/* Gives each test a process of its own, and counts those that fail. */
static inline int run_each_alone(const struct CMUnitTest *tests, size_t count) {
    int failures = 0;
    for (size_t index = 0; index < count; index++) {
        const struct CMUnitTest one[] = {tests[index]};
        pid_t child = fork();
        if (!child) exit(cmocka_run_group_tests_name(one->name, one, NULL, NULL));
        int status = -1;
        failures += waitpid(child, &status, 0) != child || status != 0;
    }
    return failures;
}

#endif
