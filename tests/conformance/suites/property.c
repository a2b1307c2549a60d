/* Random calls against the oracle. A seed fixes a kind of call, and so its kernels; each kind then
 * runs at several sizes. */
#include <inttypes.h>
#include <stdio.h>

#include "draw.h"
#include "suites.h"

/* A plan for vectors must serve shorter ones, so it is made for longer ones. */
static ak_status plan_generously(drawing *d, ak_plan **plan) {
    call c = d->call;
    if (c.src->rank != 1 || c.operation == AK_REDUCE || c.options.column_count)
        return call_plan(&c, plan);
    ak_options *o = &c.options;
    ak_array dst = c.dst ? *c.dst : (ak_array){0}, src = *c.src,
             extra[] = {d->extra[0], d->extra[1]};
    ak_array *arrays[] = {&dst,     &src,        &extra[0],    &extra[1],     &o->heads,
                          &o->keys, &o->offsets, &o->carry_in, &o->carry_out, &o->indices};
    int64_t more = dice_between(&d->sizes, 0, rig_size(20000, 700));
    for (size_t k = 0; k < COUNT(arrays); k++)
        if (arrays[k]->rank == 1) arrays[k]->shape[0] += more;
    c.src = &src;
    if (c.dst) c.dst = &dst;
    if (o->extra) o->extra = extra;
    return call_plan(&c, plan);
}

/* Returns false if the drawn settings were refused, as they may be. */
static bool try_call(drawing *d) {
    call *c = &d->call;
    ak_plan *plan = NULL;
    ak_status status = d->route == ROUTE_DIRECT ? call_run(c) : plan_generously(d, &plan);
    if (plan) {
        if (c->operation == AK_SCAN || c->operation == AK_REDUCE)
            assert_int_equal(ak_plan_acctype(plan), oracle_running_type(c));
        if (d->route == ROUTE_PLAN_AND_WORKSPACE)
            c->options.workspace = workspace_for(plan, (int)dice_between(&d->sizes, 0, 17));
        status = ak_plan_run(plan, c->dst, c->src, &c->options);
        ak_plan_destroy(plan);
    }
    if (status == AK_ERR_UNSUPPORTED && c->options.algorithm) {
        verify_refusal(status, AK_ERR_UNSUPPORTED, "", __FILE__, __LINE__);
        return false;
    }
    verify_outcome(c, status);
    return true;
}

TEST(random_calls_agree_with_the_oracle) {
    int64_t agreed = 0, refused = 0;
    for (uint64_t seed = rig.seed; seed < rig.seed + (uint64_t)rig.calls; seed++) {
        (void)snprintf(rig.replay, sizeof rig.replay,
                       "Replay: conformance %s property --seed %" PRIu64 " --calls 1%s%s\n",
                       rig.name, seed, rig.small ? " --small" : "",
                       rig.no_source ? " --no-source" : "");
        if (rig.verbose) (void)fputs(rig.replay, stderr);
        for (int round = 0; round < DRAW_ROUNDS; round++) {
            drawing d;
            draw_call(&d, seed, round);
            ++*(try_call(&d) ? &agreed : &refused);
            assert_ok(arrays_release(NULL));
        }
    }
    rig.replay[0] = '\0';
    printf("%" PRId64 " calls agreed; the settings of %" PRId64 " were refused\n", agreed, refused);
    assert_true(agreed > refused || rig.calls < 8);
}

static const struct CMUnitTest tests[] = {
    LISTED(random_calls_agree_with_the_oracle),
};

const suite property_suite = {"property", UNDER_AUTO, tests, COUNT(tests)};
