/* The padding that the tuner finds in the source text of a type. */
#include "verify/oracle.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <string.h>

/* `expected` has a character for each byte: '.' for padding. */
static void expect(const char *source, size_t alignment, const char *expected) {
    ak_type type;
    char element[64] = "";
    size_t size = strlen(expected);
    assert_int_equal(ak_type_define("item", source, size, alignment, &type), AK_OK);
    memset(element, 'x', size);
    padding_clear(type, (unsigned char *)element);
    for (size_t at = 0; at < size; at++) element[at] = element[at] ? 'x' : '.';
    assert_string_equal(element, expected);
}

static void gaps_and_tails_are_found(void **state) {
    (void)state;
    expect("typedef struct { int flag; double sum; } item;", 8, "xxxx....xxxxxxxx");
    expect("typedef struct tag { unsigned long long a; unsigned char b, c[2][2]; } item;", 8,
           "xxxxxxxxxxxxx...");
    expect("// A pair.\r\ntypedef short int half_word; /* char c; */\n"
           "typedef struct { half_word a; char b; } pair;\n"
           "typedef struct { int8_t first; pair rest[2]; float x; } item; int f(void);",
           4, "x.xxx.xxx...xxxx");
}

static void what_is_not_understood_keeps_every_byte(void **state) {
    (void)state;
    expect("typedef struct { char a; int b : 3; } item;", 4, "xxxx");
    expect("#define N 1\ntypedef struct { char a[N]; int b; } item;", 4, "xxxxxxxx");
    expect("typedef struct { char a; int b; } item;", 4, "xxxxxxxxxxxx");
    expect("typedef struct { char a[99999999999][99999999999]; } item;", 1, "xx");
    expect("typedef struct { char a; /* item", 1, "xx");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_and_tails_are_found),
        cmocka_unit_test(what_is_not_understood_keeps_every_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
