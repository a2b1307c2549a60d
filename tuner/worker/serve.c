/* Answers the tuner's requests. */
#include "cli/console.h"
#include "measure.h"
#include "process.h"
#include "verify/float_rules.h"
#include "verify/oracle.h"
#include "workload.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_PLANS = 64, LONGEST_ALGORITHM = 1000, LARGEST_REHEARSAL = 1 << 28 };

/* Far from the seconds after which a display's watchdog ends a kernel. */
enum { LONGEST_SERIAL_CLASS = 18 };

typedef struct {
    char algorithm[LONGEST_ALGORITHM + 1];
    ak_plan *plan;
    double last_seconds;
    long last_use;
} held_plan;

typedef struct {
    json_t *request; /* That of the problem in hand, whose text `parsed` points into. */
    ak_device *device;
    ak_device *kept; /* The latest but the host, which stays open with its compiled kernels. */
    char kept_id[32];
    owned_call parsed;
    test_case *whole;
    test_case *ragged; /* A choice serves other lengths too, so it must handle a partial tile. */
    measure_copier copier, reader;
    held_plan plans[MOST_PLANS];
    long uses;
} worker_state;

json_t *serve_refusal(ak_status status) {
    const char *kind =
        status == AK_ERR_UNSUPPORTED || status == AK_ERR_ARGUMENT ? "refused" : "error";
    json_t *reply = process_reply(status == AK_ERR_COMPILE ? "compile" : kind, ak_error());
    json_object_set_new(reply, "is_unsupported", json_boolean(status == AK_ERR_UNSUPPORTED));
    return reply;
}

/* Like the functions below, this returns NULL for success. */
static json_t *reply_to(test_case_verdict verdict) {
    static const char *const statuses[] = {[TEST_CASE_WRONG] = "wrong",
                                           [TEST_CASE_STRAY_WRITE] = "overrun",
                                           [TEST_CASE_FAILED] = "error"};
    return verdict ? process_reply(statuses[verdict], failure_text()) : NULL;
}

json_t *serve_verdict(const ak_plan *plan, test_case_verdict verdict) {
    json_t *reply = verdict ? reply_to(verdict) : process_reply("ok", "");
    if (!plan) return reply;
    json_object_set_new(reply, "algorithm", tunedb_text(ak_plan_get(plan, "algorithm")));
    json_object_set_new(reply, "origin", json_string(ak_plan_get(plan, "origin")));
    return reply;
}

static json_t *judge(test_case *subject, const ak_plan *plan) {
    return subject ? reply_to(test_case_verify(subject, plan)) : NULL;
}

/* A breach of the rules is no sign of a damaged worker. */
static json_t *judge_float_rules(test_case *subject, const ak_plan *plan, unsigned rules) {
    test_case_verdict verdict = float_rules_verify(subject, plan, rules);
    json_t *reply = reply_to(verdict);
    if (verdict == TEST_CASE_WRONG) json_object_set_new(reply, "is_harmless", json_true());
    return reply;
}

static json_t *make_case(const worker_state *worker, const owned_call *call, test_case **made) {
    *made =
        test_case_create(&call->call, json_integer_value(json_object_get(worker->request, "seed")));
    return *made ? NULL : reply_to(TEST_CASE_FAILED);
}

static json_t *judge_both(worker_state *worker, const ak_plan *plan) {
    json_t *reply = judge(worker->ragged, plan);
    return reply ? reply : judge(worker->whole, plan);
}

static void unload(worker_state *worker) {
    ak_sync(worker->device);
    for (held_plan *held = worker->plans; held < worker->plans + MOST_PLANS; held++) {
        ak_plan_destroy(held->plan);
        *held = (held_plan){0};
    }
    test_case_destroy(worker->whole);
    test_case_destroy(worker->ragged);
    worker->whole = worker->ragged = NULL;
    measure_copier_release(&worker->copier);
    measure_copier_release(&worker->reader);
}

static void close_device(worker_state *worker) {
    ak_device_close(worker->kept);
    worker->kept = worker->device = NULL;
    worker->kept_id[0] = '\0';
}

/* Makes the ragged test case, if the call has one, but not yet the whole. */
static json_t *take_up(worker_state *worker, json_t *request) {
    unload(worker);
    const char *id = member_text(request, "device");
    bool is_host = !strcmp(id, "host");
    if (!is_host && strcmp(id, worker->kept_id) != 0) {
        close_device(worker);
        if (ak_device_open(id, &worker->kept)) return process_reply("error", ak_error());
        snprintf(worker->kept_id, sizeof worker->kept_id, "%s", id);
    }
    worker->device = is_host ? NULL : worker->kept;
    json_decref(worker->request);
    worker->request = json_incref(request);

    if (!workload_parse_draft(json_object_get(request, "call"), worker->device, &worker->parsed))
        return process_reply("error", failure_text());
    int64_t bytes = owned_call_bytes(&worker->parsed, 0);
    json_t *way = json_object_get(request, "way");
    worker->copier = (measure_copier){worker->device, bytes, .way = (int)json_integer_value(way),
                                      .knows_way = way};
    worker->reader = (measure_copier){worker->device, bytes, .only_reads = true};
    if (member_flag(request, "as_given")) return NULL;
    owned_call shorter;
    owned_call_copy(&shorter, &worker->parsed.call);
    return workload_shorten(&shorter) ? make_case(worker, &shorter, &worker->ragged) : NULL;
}

/* With a plan of its own. */
static json_t *judge_as(test_case *subject, const call_arguments *call, const char *algorithm,
                        unsigned rules) {
    ak_plan *plan = NULL;
    ak_status status = subject ? workbench_plan(call, algorithm, &plan) : AK_OK;
    json_t *reply = status ? serve_refusal(status) : judge(subject, plan);
    if (!reply && rules) reply = judge_float_rules(subject, plan, rules);
    ak_plan_destroy(plan);
    return reply;
}

/* Source text has no oracle in C, so its first result is taken for the right one. It comes from an
 * algorithm that takes each slice of a scan strictly in order, or else from what the library runs
 * untuned, which its own tests hold to an oracle. */
static json_t *set_expectation(worker_state *worker) {
    owned_call trusted;
    owned_call_copy(&trusted, &worker->parsed.call);
    bool has_serial =
        worker->device && trusted.call.operation == AK_SCAN && !trusted.options.groups.type;
    const char *for_ragged = has_serial ? "slice_scan strategy=thread" : NULL;
    bool is_too_long = for_ragged && worker->parsed.key.length_class > LONGEST_SERIAL_CLASS &&
                       workbench_is_gpu(worker->device);
    json_auto_t *variants = NULL;
    ak_status status = for_ragged ? AK_OK : workbench_variants(&trusted.call, &variants);
    if (status) return serve_refusal(status);
    if (for_ragged && !trusted.options.axis_mask)
        trusted.options.axis_mask = AK_AXIS(trusted.src.rank ? trusted.src.rank : 1) - 1;
    FOR_EACH_ITEM(variant, variants) {
        if (member_flag(variant, "fallback")) for_ragged = member_text(variant, "default");
    }
    const char *for_whole = is_too_long ? "slice_scan strategy=block" : for_ragged;
    json_t *reply = judge_as(worker->ragged, &trusted.call, for_ragged, 0);
    return reply ? reply : judge_as(worker->whole, &trusted.call, for_whole, 0);
}

static json_t *load(worker_state *worker, json_t *request) {
    json_t *reply = take_up(worker, request);
    return reply ? reply : make_case(worker, &worker->parsed, &worker->whole);
}

static json_t *solve(worker_state *worker) {
    if (!oracle_knows(&worker->parsed.call)) return set_expectation(worker);
    test_case_solve(worker->whole);
    return NULL;
}

/* An OpenCL driver may put off most of its compiling until a kernel's first launch. */
static json_t *compile(worker_state *worker, json_t *request) {
    bool same =
        member_is(worker->request, "device", member_text(request, "device")) &&
        json_equal(json_object_get(worker->request, "call"), json_object_get(request, "call"));
    json_t *reply = same ? NULL : take_up(worker, request);
    if (reply) return reply;
    ak_plan *plan = NULL;
    if (workbench_plan(&worker->parsed.call, member_text(request, "algorithm"), &plan)) return NULL;
    if (!strcmp(ak_device_get(worker->device, "backend"), "opencl")) {
        if (!worker->ragged && !worker->whole && worker->copier.bytes <= LARGEST_REHEARSAL)
            reply = make_case(worker, &worker->parsed, &worker->whole);
        if (!reply) reply = judge_both(worker, plan);
    }
    ak_plan_destroy(plan);
    return reply;
}

/* In place of the plan that has gone unused the longest, if it is not held already. */
static ak_status hold(worker_state *worker, const char *algorithm, held_plan **found) {
    held_plan *slot = worker->plans;
    for (held_plan *held = worker->plans; held < worker->plans + MOST_PLANS; held++) {
        if (held->plan && !strcmp(held->algorithm, algorithm)) {
            held->last_use = ++worker->uses;
            *found = held;
            return AK_OK;
        }
        if (held->last_use < slot->last_use) slot = held;
    }
    ak_plan_destroy(slot->plan);
    *slot = (held_plan){.last_use = ++worker->uses};
    snprintf(slot->algorithm, sizeof slot->algorithm, "%s", algorithm);
    *found = slot;
    return workbench_plan(&worker->parsed.call, *algorithm ? algorithm : NULL, &slot->plan);
}

/* A stand-in costs a compilation. The built-in sums and products are spared that, since a map or a
 * conversion does not change how they group their operands. */
static json_t *verify_float_rules(worker_state *worker, const held_plan *held, bool is_built_in) {
    test_case *subject = worker->ragged ? worker->ragged : worker->whole;
    const call_arguments *call = test_case_call(subject);
    if (!float_rules_govern(call)) return NULL;
    unsigned rules = float_rules_on(worker->device);
    if (float_rules_can_probe(call)) return judge_float_rules(subject, held->plan, rules);
    if (call->operation != AK_RECURRENCE && is_built_in) return NULL;
    owned_call plain;
    float_rules_stand_in(&plain, call);
    json_t *reply = make_case(worker, &plain, &subject);
    if (!reply) reply = judge_as(subject, test_case_call(subject), held->algorithm, rules);
    test_case_destroy(subject);
    return reply;
}

/* What the C compiler refuses for host arrays goes to OpenCL if it is named, but not under Auto. */
static json_t *verify(worker_state *worker, const held_plan *held, bool is_built_in) {
    if (!worker->device && !strcmp(workbench_runner(held->plan), "opencl"))
        return process_reply("refused", "the C compiler cannot compile it; see aktune doctor");
    json_t *reply = judge_both(worker, held->plan);
    return reply ? reply : verify_float_rules(worker, held, is_built_in);
}

/* Where the data decides how many "bytes" a call moves, the copy learns that here. */
static json_t *try_plan(worker_state *worker, const ak_plan *plan, json_t *request) {
    json_t *draft = json_object_get(request, "case"), *seed = json_object_get(request, "seed");
    unsigned rules = (unsigned)member_number(request, "rules");
    owned_call made;
    if (draft && !workload_parse_draft(draft, worker->device, &made))
        return reply_to(TEST_CASE_FAILED);
    test_case *subject =
        draft ? test_case_create(&made.call, json_integer_value(seed)) : worker->whole;
    if (!subject) return reply_to(TEST_CASE_FAILED);
    json_t *reply = serve_verdict(plan, rules ? float_rules_verify(subject, plan, rules)
                                              : test_case_verify(subject, plan));
    worker->copier.bytes = test_case_bytes_moved(subject);
    json_object_set_new(reply, "bytes", json_integer(worker->copier.bytes));
    if (draft) test_case_destroy(subject);
    return reply;
}

/* Of the plan, or else of the yardstick. */
static json_t *take_sample(worker_state *worker, held_plan *held, measure_copier *yardstick) {
    double seconds = 0;
    ak_status status = held ? measure_plan(worker->whole, held->plan, &held->last_seconds, &seconds)
                            : measure_copy(yardstick, &seconds);
    if (status) return serve_refusal(status);
    json_t *way = worker->copier.knows_way ? json_integer(worker->copier.way) : NULL;
    return json_pack("{ss so* so*}", "status", "ok", "seconds", json_real(seconds), "way", way);
}

static json_t *answer_with_plan(worker_state *worker, const char *what, json_t *request) {
    held_plan *held;
    ak_status status = hold(worker, member_text(request, "algorithm"), &held);
    if (status) return serve_refusal(status);
    if (!strcmp(what, "plan")) return serve_verdict(held->plan, TEST_CASE_RIGHT);
    if (!strcmp(what, "try")) return try_plan(worker, held->plan, request);
    if (!strcmp(what, "past_32_bits")) return check_past_32_bits(worker->device, held->plan);
    if (!worker->whole) return process_reply("error", "no problem is loaded");
    if (!strcmp(what, "verify")) return verify(worker, held, member_flag(request, "is_built_in"));
    if (member_flag(request, "resets") && !test_case_reset(worker->whole))
        return reply_to(TEST_CASE_FAILED);
    return take_sample(worker, held, NULL);
}

static json_t *answer(worker_state *worker, json_t *request) {
    const char *what = member_text(request, "do"), *algorithm = member_text(request, "algorithm");
    if (!strcmp(what, "take_up")) return take_up(worker, request);
    if (!strcmp(what, "load")) return load(worker, request);
    if (!strcmp(what, "compile")) return compile(worker, request);
    if (!strcmp(what, "examine")) return script_call("check.algebra", "serve", "[O]", request);
    if (!strcmp(what, "solve")) return solve(worker);
    if (!strcmp(what, "copy")) return take_sample(worker, NULL, &worker->copier);
    if (!strcmp(what, "read")) return take_sample(worker, NULL, &worker->reader);
    if (!strcmp(what, "stream")) return check_cuda_stream(worker->device, algorithm, false);
    if (!strcmp(what, "graph")) return check_cuda_stream(worker->device, algorithm, true);
    if (strcmp(what, "unload") != 0) return answer_with_plan(worker, what, request);
    unload(worker);
    close_device(worker);
    return NULL;
}

json_t *serve_request(json_t *request) {
    static worker_state worker;
    json_t *reply = answer(&worker, request);
    return reply ? reply : json_pack("{ss}", "status", "ok");
}

/* The tuner made the socket. If it died before the request for a signal, it is not the parent. */
static bool tie_to_tuner(void) {
    struct ucred tuner;
    socklen_t size = sizeof tuner;
    return !getsockopt(PROCESS_SOCKET, SOL_SOCKET, SO_PEERCRED, &tuner, &size) &&
           !prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == tuner.pid;
}

int serve_tuner(void) {
    if (!tie_to_tuner()) console_misuse("only aktune itself starts a worker");
    prctl(PR_SET_NAME, "aktune-worker");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* Crashes are expected, and cores are huge. */

    /* Arrays come and go with every visit, and fresh pages can cost more than the timing itself. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);

    for (json_t *request; (request = process_receive(PROCESS_SOCKET)); json_decref(request)) {
        json_auto_t *reply = serve_request(request);
        process_send(PROCESS_SOCKET, reply);
    }
    return EXIT_DONE;
}
