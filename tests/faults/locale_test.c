/* locale_test DEVICE: a program's locale changes neither the kernels nor their results. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counting.h"

static const char *device_name;

/* Scans with variants/fraction.lua, on a device with nothing cached; returns the kernel text. */
static char *scan_under(const char *locale, const char *one_and_a_half) {
    assert_non_null(setlocale(LC_ALL, locale));
    ak_device *device;
    counting c;
    ak_plan *plan;
    assert_ok(ak_device_open(device_name, &device));
    assert_ok(counting_open(&c, device, 5000));
    assert_ok(ak_plan_create(
        AK_SCAN, &c.counts, &c.ones, AK_ADD,
        AK_WITH(.acctype = AK_F32, .map = "x * 1.5f - 0.5f", .algorithm = "fraction"), &plan));
    assert_ok(ak_plan_run(plan, &c.counts, &c.ones, NULL));
    assert_true(counting_is_right(&c, 1));
    char *source = strdup(ak_plan_get(plan, "source"));
    ak_plan_destroy(plan);
    counting_close(&c);
    ak_device_close(device);

    char printed[8];
    (void)snprintf(printed, sizeof printed, "%.1f", 1.5);
    assert_string_equal(printed, one_and_a_half); /* The locale was in force, and still is. */
    return source;
}

static void a_decimal_comma_changes_nothing(void **state) {
    (void)state;
    char *german = scan_under("de_DE", "1,5"), *plain = scan_under("C", "1.5");
    assert_string_equal(german, plain);
    free(german);
    free(plain);
}

int main(int argc, char **argv) {
    device_name = argc > 1 ? argv[1] : "host";
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_decimal_comma_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
