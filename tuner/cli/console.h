/* How aktune speaks: results on standard output, messages on standard error, and exit statuses. */
#ifndef AKTUNE_CONSOLE_H
#define AKTUNE_CONSOLE_H

#include "akscan.h"

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

/* Prints "aktune: " and a line on standard error, and returns `result`: for a failure that other
 * work outlasts, and for one in a function that returns bool. */
int console_say(int result, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define console_fail(...) console_say(EXIT_FAILED, __VA_ARGS__)
#define console_refuse(...) console_say(false, __VA_ARGS__)

/* A mistake on the command line ends aktune at once, as does a failure that leaves nothing to do.
 * Workers die with it, and no file is half written meanwhile. */
_Noreturn void console_quit(int status);
#define console_misuse(...) console_quit(console_say(EXIT_USAGE, __VA_ARGS__))
#define console_give_up(...) console_quit(console_fail(__VA_ARGS__))

/* Gives up if `memory` is NULL. Jansson's allocations pass through here too, so in aktune it fails
 * only on text that is not UTF-8 and on numbers that are not finite. */
void *console_allocated(void *memory);

/* Floats round; bool and integers refuse a fraction or an overflow; complex numbers are written
 * as 1+2j. False after a message that blames `option`. */
bool number_read(const char *option, const char *text, ak_type type, void *to);

/* Calls a function of one of aktune's Lua modules, such as "report.page", with the items of the
 * array that json_pack makes of the rest. Returns its result, or NULL for none. An error in it
 * ends aktune. */
json_t *script_call(const char *module, const char *function, const char *format, ...);

#endif
