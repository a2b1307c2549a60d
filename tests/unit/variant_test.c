/* Outside variants: what they may reach, and how their mistakes are reported. No device is needed.
 */
#include "workbench.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[] = "/tmp/akscan variänts XXXXXX", path[64];

/* A variant whose `build` has the given body on its second line. */
#define BUILDING(body)                                                                             \
    "return { contract = 1, operation = 'scan', reproducible = true, build = function(k, "         \
    "problem, config, device)\n" body "\nend }"
#define LAUNCHING(text)                                                                            \
    BUILDING("k.launch { name = 'a', groups = 1, threads = 1, body = " text " }")

static int make_folder(void **state) {
    (void)state;
    if (!mkdtemp(folder)) return -1;
    snprintf(path, sizeof path, "%s/mine.lua", folder);
    return ak_device_set(NULL, "variants", folder);
}

static int remove_folder(void **state) {
    (void)state;
    return unlink(path) | rmdir(folder);
}

static ak_status generate_bytes(const char *lua, size_t size, const char *algorithm,
                                json_t **result) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fwrite(lua, 1, size, file);
    fclose(file);
    ak_array numbers = ak_vector(NULL, AK_I32, NULL, 1000);
    call_arguments call = {AK_SCAN, &numbers, &numbers, AK_ADD, AK_WITH(.algorithm = algorithm)};
    return workbench_generate(&call, "opencl", result);
}

static ak_status generate(const char *lua, const char *algorithm, json_t **result) {
    return generate_bytes(lua, strlen(lua), algorithm, result);
}

static void expect_failure(const char *lua, const char *algorithm, ak_status status,
                           const char *first, const char *second) {
    json_t *result = NULL;
    assert_int_equal(generate(lua, algorithm, &result), status);
    if (!strstr(ak_error(), first) || !strstr(ak_error(), second))
        fail_msg("\"%s\" lacks \"%s\" or \"%s\"", ak_error(), first, second);
}

static void expect_mistake(const char *lua, const char *place, const char *cause) {
    expect_failure(lua, "mine", AK_ERR_COMPILE, place, cause);
}

static void expect_source(const char *lua, const char *algorithm, const char *text) {
    json_t *result = NULL;
    if (generate(lua, algorithm, &result)) fail_msg("%s", ak_error());
    assert_non_null(strstr(json_string_value(json_object_get(result, "source")), text));
    json_decref(result);
}

static void a_mistake_gets_its_file_and_line(void **state) {
    (void)state;
    expect_mistake("\n\nreturn {{", "mine.lua:3:", "near <eof>");
    expect_mistake(BUILDING("local x = nothing.here"), "mine.lua:2:", "nothing");
    expect_mistake(LAUNCHING("'${missing}'"), "mine.lua:2:", "nothing fills ${missing}");
    expect_mistake(BUILDING("k.launch { name = 'a' }"), "mine.lua:2:", "a launch needs");
    expect_mistake(BUILDING("k.scratch('u33', 1)"), "mine.lua:2:", "built-in type");
    expect_mistake("return 7", "mine.lua", "must return a table");
    expect_mistake("return { contract = 2 }", "mine.lua", "contract = 1");
}

static void a_field_that_the_contract_lacks_is_a_mistake(void **state) {
    (void)state;
    expect_mistake(LAUNCHING("'', arguments = {}"), "mine.lua:2:", "arguments is not a field");
    expect_mistake(LAUNCHING("'', shared = { sums = problem.length }"),
                   "mine.lua:2:", "shared.sums");
    expect_mistake(BUILDING("end, params = { width = { default = 1, tries = { 2 } } }, reject = "
                            "function()"),
                   "mine.lua", "tries is not a field of params.width");
}

static void a_size_cannot_be_used_as_a_number(void **state) {
    (void)state;
    expect_mistake(BUILDING("if problem.length > 5 then end"), "mine.lua:2:", "length_bound");
    expect_mistake(BUILDING("local x = problem.length / 2"), "mine.lua:2:", "k.cdiv");
    expect_mistake(BUILDING("local x = 'n' .. problem.length"), "mine.lua:2:", "args");
    expect_mistake(BUILDING("local x = problem.length * 1.5"), "mine.lua:2:", "whole number");
}

static void a_template_that_loops_is_stopped(void **state) {
    (void)state;
    expect_mistake("\nwhile true do end", "mine.lua:2:", "does not finish");
    expect_mistake(BUILDING("local function f() return 1 + f() end f()"),
                   "mine.lua:2:", "overflow");
}

static void a_template_that_eats_memory_is_stopped(void **state) {
    (void)state;
    expect_mistake(BUILDING("local s = 'x' while true do s = s .. s end"), "mine.lua", "128 MiB");
}

static void nothing_beyond_the_contract_is_in_reach(void **state) {
    (void)state;
    expect_mistake("io.open('x')", "mine.lua:1:", "'io'");
    expect_mistake("require 'types'", "mine.lua:1:", "'require'");
    expect_mistake("pcall(error)", "mine.lua:1:", "'pcall'");
    expect_mistake("math.random()", "mine.lua:1:", "'random'");
    expect_mistake(BUILDING("k.define('x')"), "mine.lua:2:", "'define'");
    expect_mistake(BUILDING("local x = problem.view.src"), "mine.lua:2:", "'view'");
    expect_mistake(LAUNCHING("'ak_element(io, 0);'"), "mine.lua:2:", "ak_element is not");
    expect_mistake(LAUNCHING("'io->src;'"), "mine.lua:2:", "io->src is not");
}

static void a_file_from_windows_reads_the_same(void **state) {
    (void)state;
    expect_source("\xEF\xBB\xBF-- Notepad\r\n" LAUNCHING("[[\r\n  int a;\r\n  int b;\r\n]]") "\r\n",
                  "mine", "    int a;\n    int b;\n");
}

static void stray_white_space_changes_nothing(void **state) {
    (void)state;
    expect_source(LAUNCHING("[[\r  int a;\r]]"), "mine", "#line 3 \"mine.lua\"");
    expect_mistake(LAUNCHING("[[\n\t@if  on \n  ${kept}\n  @end \n]], with = { on = true }"),
                   "mine.lua", "${kept}");
    expect_source(LAUNCHING("[[\n\t@if  on \n  ${dropped}\n  @else\t\n  int b;\n  @end \n]], with "
                            "= { on = false }"),
                  "mine", "int b;");
}

/* A NUL would end the kernel's text early. */
static void a_file_that_is_not_text_is_refused(void **state) {
    (void)state;
    expect_mistake("\x1b[32m" LAUNCHING("''"), "mine.lua:1:", "UTF-8");
    json_t *result = NULL;
    static const char with_nul[] = LAUNCHING("[[int a;\0 int b;]]");
    assert_int_equal(generate_bytes(with_nul, sizeof with_nul - 1, "mine", &result),
                     AK_ERR_COMPILE);
    assert_non_null(strstr(ak_error(), "NUL"));
}

static const char *const with_settings =
    "return { contract = 1, operation = 'scan', reproducible = true,\n"
    "  params = { width = { default = 256 / 2, maximum = 500 }, size = { default = 1 },\n"
    "             way = { choices = { 'up', 'down' }, default = 'up' } },\n"
    "  reject = function(_, config) return config.width == 13 and 'unlucky' end,\n"
    "  build = function(k, _, config)\n"
    "    local order = {} for key in pairs(config) do order[#order + 1] = key end\n"
    "    k.launch { name = 'a', groups = 1, threads = 1, body = '// ${way} ${width} ${order}',\n"
    "      with = { order = table.concat(order, '<') } }\n"
    "  end }";

static void settings_reach_the_text(void **state) {
    (void)state;
    expect_source(with_settings, "mine", "// up 128 size<way<width");
    expect_source(with_settings, " MINE\tWay = DOWN,width=7\n", "// down 7 size<way<width");
}

static void a_bad_setting_is_refused_with_what_would_do(void **state) {
    (void)state;
    const char *lua = with_settings;
    expect_failure(lua, "mine width=501", AK_ERR_ARGUMENT, "width=501", "0 to 500");
    expect_failure(lua, "mine width=1e2", AK_ERR_ARGUMENT, "width=1e2", "whole number");
    expect_failure(lua, "mine way=left", AK_ERR_ARGUMENT, "way=left", "up, down");
    expect_failure(lua, "mine depth=1", AK_ERR_ARGUMENT, "depth", "size, way, width");
    expect_failure(lua, "mine width=1 width=2", AK_ERR_ARGUMENT, "width", "twice");
    expect_failure(lua, "mine width", AK_ERR_ARGUMENT, "width", "key=value");
    expect_failure(lua, "mine width=13", AK_ERR_UNSUPPORTED, "mine", "unlucky");
    expect_failure(lua, "yours", AK_ERR_ARGUMENT, "yours", "slice_scan, mine");
    expect_failure(lua, "ScanPrefixes block_size=400", AK_ERR_ARGUMENT, "400", "256 or 512");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mistake_gets_its_file_and_line),
        cmocka_unit_test(a_field_that_the_contract_lacks_is_a_mistake),
        cmocka_unit_test(a_size_cannot_be_used_as_a_number),
        cmocka_unit_test(a_template_that_loops_is_stopped),
        cmocka_unit_test(a_template_that_eats_memory_is_stopped),
        cmocka_unit_test(nothing_beyond_the_contract_is_in_reach),
        cmocka_unit_test(a_file_from_windows_reads_the_same),
        cmocka_unit_test(stray_white_space_changes_nothing),
        cmocka_unit_test(a_file_that_is_not_text_is_refused),
        cmocka_unit_test(settings_reach_the_text),
        cmocka_unit_test(a_bad_setting_is_refused_with_what_would_do),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
