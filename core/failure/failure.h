/* Why the latest call of this thread into a backend, the generator, the database or a reader of
 * documents failed. This is apart from ak_error(), which a failure that the core overcomes must
 * leave as it is. */
#ifndef AKSCAN_FAILURE_H
#define AKSCAN_FAILURE_H

enum { FAILURE_BYTES = 4096 };

const char *failure_text(void);

/* Sets that text, which the arguments may quote, and returns `status`. */
unsigned failure_set(unsigned status, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

/* The same, for functions that return false. */
#define failure_describe(...) failure_set(0, __VA_ARGS__)

#endif
