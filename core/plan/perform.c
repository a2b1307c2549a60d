/* Checks a call, finds its plan and runs it. */
#include "perform.h"

#include "call/describe.h"
#include "call/options.h"
#include "fast_path.h"
#include "recent.h"
#include "run.h"

/* The plan is filed under `key`, or if that is NULL under its own. */
static ak_status check_and_run(const operation *kind, const call_arguments *arguments,
                               const XXH128_hash_t *key) {
    call subject;
    plan *found;
    ak_status status = call_describe(&subject, kind, arguments);
    if (!status) status = call_check_memory(&subject);
    if (status) return status;
    XXH128_hash_t filed = key ? *key : plan_key(&subject);
    if ((status = plan_obtain(&subject, filed, arguments, &found))) return status;
    recent_note(&subject, arguments, found, filed);
    status = run_plan(found, &subject);
    cache_release(&found->item);
    return status;
}

ak_status perform(const operation *kind, const ak_array *dst, const ak_array *src, ak_op op,
                  const ak_options *options) {
    ak_options wide;
    bool is_wide = !options || options->size == sizeof wide;
    ak_status status = is_wide ? AK_OK : options_widen(options, &wide);
    const call_arguments arguments = {kind->id, dst, src, op, is_wide ? options : &wide};
    if (status || recent_try(&arguments, &status)) return status;
    return check_and_run(kind, &arguments, NULL);
}

ak_status perform_on_fast_path(const operation *kind, const ak_array *dst, const ak_array *src,
                               ak_op op) {
    const call_arguments arguments = {kind->id, dst, src, op, NULL};
    XXH128_hash_t key;
    fast_path_outcome outcome = fast_path_try(&arguments, &key);
    if (outcome == FAST_PATH_DONE) return AK_OK;
    ak_status status;
    if (outcome == FAST_PATH_UNFIT && recent_try(&arguments, &status)) return status;
    return check_and_run(kind, &arguments, outcome == FAST_PATH_COLD ? &key : NULL);
}
