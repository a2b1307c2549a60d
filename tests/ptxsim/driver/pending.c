/* Work is done when it is submitted, but a program may not count on that. So each module's last
 * launch in each stream is taken to be running until somebody waits for it. */
#include "finding.h"
#include "objects.h"
#include "ptxsim.h"

static struct {
    const void *module;
    moment when;
} * launches;
static size_t count;
static _Atomic long waits;

long ptxsim_waits(void) {
    return waits;
}

void pending_add(const void *module, moment when) {
    size_t at = 0;
    while (at < count && (launches[at].module != module || launches[at].when.stream != when.stream))
        at++;
    if (at == count) APPEND(launches, count).module = module;
    launches[at].when = when;
}

static bool precedes(moment a, moment b) {
    return a.stream == b.stream && a.launch <= b.launch;
}

void pending_finish(moment up_to) {
    waits++;
    for (size_t at = count; at-- > 0;)
        if (precedes(launches[at].when, up_to)) launches[at] = launches[--count];
}

void pending_finish_all(void) {
    waits++;
    count = 0;
}

bool pending_in_stream(moment up_to) {
    for (size_t at = 0; at < count; at++)
        if (precedes(launches[at].when, up_to)) return true;
    return false;
}

bool pending_in_module(const void *module) {
    for (size_t at = 0; at < count; at++)
        if (launches[at].module == module) return true;
    return false;
}
