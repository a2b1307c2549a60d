/* Reads the simulator's settings from the environment. A wrong one ends the process. */
#include "settings.h"

#include "ptxsim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void refuse(const char *name, const char *wanted) {
    fprintf(stderr, "ptxsim finding: %s=%s is not %s\n", name, getenv(name), wanted);
    _exit(PTXSIM_EXIT_FINDING);
}

static uint64_t number(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    if (!text || !*text) return otherwise;
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    if (*end) refuse(name, "a number");
    return value;
}

static schedule chosen_schedule(void) {
    static const char *const names[] = {"in_order", "reversed", "random", "starving"};
    const char *text = getenv("PTXSIM_SCHEDULER");
    if (!text || !*text) return SCHEDULE_RANDOM;
    for (schedule each = SCHEDULE_IN_ORDER; each <= SCHEDULE_STARVING; each++)
        if (strcmp(text, names[each]) == 0) return each;
    refuse("PTXSIM_SCHEDULER", "in_order, reversed, random or starving");
}

settings settings_read(void) {
    settings chosen = {
        .architecture = (int)number("PTXSIM_ARCH", 90),
        .devices = (int)number("PTXSIM_DEVICES", 1),
        .units = 3,
        .threads_per_unit = 2048,
        .schedule = chosen_schedule(),
        .seed = number("PTXSIM_SEED", 1),
        .patience = number("PTXSIM_PATIENCE", UINT64_C(1) << 28),
    };
    switch (chosen.architecture) {
    case 75:
        chosen.threads_per_unit = 1024;
        chosen.shared_per_unit = chosen.shared_per_block = 64 << 10;
        return chosen;
    case 80: chosen.shared_per_unit = 164 << 10; break;
    case 90:
    case 100: chosen.shared_per_unit = 228 << 10; break;
    default: refuse("PTXSIM_ARCH", "75, 80, 90 or 100");
    }
    chosen.shared_per_block = chosen.shared_per_unit - 1024; /* The system keeps the rest. */
    return chosen;
}
