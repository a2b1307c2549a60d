/* The suites, and what each of them includes. */
#ifndef SUITES_H
#define SUITES_H

#include "bodies.h"
#include "customs.h"
#include "samples.h"
#include "verify.h"

typedef struct {
    const char *name;
    enum { UNDER_AUTO, UNDER_EACH_IF_THOROUGH, UNDER_EACH_ALGORITHM, ON_REQUEST } runs;
    const struct CMUnitTest *tests;
    size_t count;
} suite;

#define TEST(name) static void name(void **state __attribute__((unused)))
#define LISTED(name) cmocka_unit_test_teardown(name, arrays_release)

extern const suite algorithms_suite, cases_suite, values_suite, rounding_suite, floats_suite,
    vectors_suite, refusals_suite, plans_suite, operations_suite, groups_suite, grouped_suite,
    sort_suite, texts_suite, functions_suite, bands_suite, fused_suite, property_suite, huge_suite;

#endif
