/* Fills a table of function pointers from a loaded library. */
#ifndef AKSCAN_CUDA_SYMBOLS_H
#define AKSCAN_CUDA_SYMBOLS_H

#include <dlfcn.h>
#include <string.h>

typedef struct {
    const char *name; /* NULL ends a list. */
    void *pointer;    /* The function pointer to fill. */
} cuda_symbol;

/* Returns the first name that the library lacks, or NULL. */
static inline const char *cuda_symbols_resolve(void *library, const cuda_symbol *symbols) {
    for (; symbols->name; symbols++) {
        void *address = dlsym(library, symbols->name);
        if (!address) return symbols->name;
        memcpy(symbols->pointer, &address, sizeof address);
    }
    return NULL;
}

#endif
