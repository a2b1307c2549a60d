/* Fills a table of function pointers from a loaded library. */
#ifndef AKSCAN_BACKENDS_SYMBOLS_H
#define AKSCAN_BACKENDS_SYMBOLS_H

#include <dlfcn.h>
#include <string.h>

typedef struct {
    const char *name; /* NULL ends a list. */
    void *pointer;    /* The function pointer to fill. */
} backend_symbol;

/* Returns the first name that the library lacks, or NULL. */
static inline const char *backend_symbols_resolve(void *library, const backend_symbol *symbols) {
    for (; symbols->name; symbols++) {
        void *address = dlsym(library, symbols->name);
        if (!address) return symbols->name;
        memcpy(symbols->pointer, &address, sizeof address);
    }
    return NULL;
}

#endif
