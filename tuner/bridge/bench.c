/* Times algorithms beside a copy of the same bytes, interleaved. Failures are test_case_error(). */
#include "bridge.h"
#include "measure.h"

enum { FEWEST_ROUNDS = 5, MOST_ROUNDS = 201 };

typedef struct {
    ak_plan *plan;
    double last;
    json_t *samples;
} contestant;

typedef struct {
    test_case *subject;
    contestant entries[MOST_ALGORITHMS];
    int entry_count;
    json_t *results, *copies;
} contest;

/* A wrong result is never timed. */
static bool enter(contest *race, const char *algorithm) {
    contestant *entry = &race->entries[race->entry_count];
    if (!test_case_succeeds(test_case_plan(race->subject, algorithm, &entry->plan))) return false;
    race->entry_count++;
    entry->samples = json_array();
    algorithm = ak_plan_get(entry->plan, "algorithm");
    json_array_append_new(race->results,
                          json_pack("{ss ss so}", "algorithm", algorithm, "origin",
                                    ak_plan_get(entry->plan, "origin"), "samples", entry->samples));
    return test_case_verify(race->subject, entry->plan) == TEST_CASE_RIGHT ||
           test_case_fail("%s: %s", algorithm, test_case_error());
}

/* Round 0 is not kept: it prepares the copy, and warms everything. */
static bool time_round(contest *race, measure_copier *copier, int round) {
    const call_arguments *call = test_case_call(race->subject);
    double seconds;
    if (!test_case_succeeds(measure_copy(copier, &seconds))) return false;
    if (round) json_array_append_new(race->copies, json_real(seconds));
    for (int k = 0; k < race->entry_count; k++) {
        /* Each takes its turn at following the copy, and so at finding the caches cold. */
        contestant *entry = &race->entries[(k + round) % race->entry_count];
        if (call->dst == call->src && !test_case_reset(race->subject)) return false;
        if (!test_case_succeeds(measure_plan(race->subject, entry->plan, &entry->last, &seconds)))
            return false;
        if (round) json_array_append_new(entry->samples, json_real(seconds));
    }
    return true;
}

static json_t *time_all(contest *race, ak_device *device, double budget) {
    json_int_t bytes = test_case_bytes_moved(race->subject);
    measure_copier copier = {.device = device, .bytes = bytes};
    bool ok = time_round(race, &copier, 0);
    double end = measure_now() + budget;
    for (int round = 1;
         ok && round <= MOST_ROUNDS && (round <= FEWEST_ROUNDS || measure_now() < end); round++)
        ok = time_round(race, &copier, round);
    measure_copier_release(&copier);
    if (!ok) return NULL;
    return json_pack("{sI sO sO}", "bytes", bytes, "copies", race->copies, "entries",
                     race->results);
}

int bridge_bench(lua_State *lua) {
    const owned_call *problem = bridge_call(lua, lua_touserdata(lua, 2));
    json_auto_t *algorithms = bridge_argument(lua, 3), *results = json_array(),
                *copies = json_array();
    contest race = {test_case_create(&problem->call, (uint64_t)lua_tointeger(lua, 4)),
                    .results = results, .copies = copies};
    bool ok = race.subject;
    for (size_t k = 0; ok && (k == 0 || k < json_array_size(algorithms)); k++)
        ok = enter(&race, json_string_value(json_array_get(algorithms, k)));
    json_t *timed = ok ? time_all(&race, problem->src.device, lua_tonumber(lua, 5)) : NULL;
    for (int k = 0; k < race.entry_count; k++) ak_plan_destroy(race.entries[k].plan);
    test_case_destroy(race.subject);
    return bridge_return(lua, timed, test_case_error());
}
