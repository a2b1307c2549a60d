/* Whatever time of our processors was neither idle nor ours went to another process, to interrupts,
 * or to another virtual machine (steal). */
#include "measure.h"
#include "session.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const double TOLERATED_SHARE = 0.25; /* Cloud machines often lose a fifth to steal. */

/* Idle time is told in ticks of 10 ms, so a verdict takes in this much of the time before it too.
 */
static const double MEMORY_SECONDS = 0.1, HALF_A_TICK = 0.005;

/* NAN if the system does not tell. */
static double idle_seconds(int *processors) {
    enum { IDLE_COLUMN = 3, IOWAIT_COLUMN = 4 };
    cpu_set_t allowed;
    FILE *file = sched_getaffinity(0, sizeof allowed, &allowed) ? NULL : fopen("/proc/stat", "re");
    if (!file) return NAN;
    double ticks = 0;
    *processors = 0;
    for (char line[256], *rest; fgets(line, sizeof line, file) && !strncmp(line, "cpu", 3);) {
        if (line[3] == ' ' || !CPU_ISSET(strtoul(line + 3, &rest, 10), &allowed)) continue;
        ++*processors;
        for (int column = 0; column <= IOWAIT_COLUMN; column++) {
            double value = (double)strtoull(rest, &rest, 10);
            if (column >= IDLE_COLUMN) ticks += value;
        }
    }
    fclose(file);
    return ticks > 0 ? ticks / (double)sysconf(_SC_CLK_TCK) : NAN;
}

static double processor_seconds(pid_t process) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(process, &clock) || clock_gettime(clock, &used)) return NAN;
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static double accounted_seconds(busy_meter *meter) {
    return idle_seconds(&meter->processors) + processor_seconds(0) +
           processor_seconds(meter->worker);
}

void busy_start(busy_meter *meter, pid_t worker) {
    if (meter->worker == worker) return;
    meter->worker = worker;
    meter->accounted_at_start = accounted_seconds(meter);
    meter->started = measure_now();
}

void busy_stop(busy_meter *meter) {
    if (!meter->worker) return;
    double accounted = accounted_seconds(meter) - meter->accounted_at_start;
    double capacity = meter->processors * (measure_now() - meter->started);
    meter->worker = 0;
    if (isnan(accounted)) return;
    meter->capacity += capacity;
    meter->foreign += capacity - accounted;
}

bool busy_judge(busy_meter *meter) {
    busy_stop(meter);
    bool is_busy =
        meter->foreign > TOLERATED_SHARE * meter->capacity + HALF_A_TICK * meter->processors;
    double kept = fmin(1, MEMORY_SECONDS * meter->processors / meter->capacity);
    meter->capacity *= kept;
    meter->foreign *= kept;
    return is_busy;
}
