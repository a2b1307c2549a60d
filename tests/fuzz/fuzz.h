/* What a fuzz target is, and what it can use. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* libFuzzer's entry point. Returns 0, or aborts. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Counts an input of `size` bytes that the parser took: a run with few has tested little. */
void fuzz_accept(size_t size);

/* The input as a string, or as the path of a file. Each lasts until the next call. */
const char *fuzz_text(const uint8_t *data, size_t size);
const char *fuzz_file(const uint8_t *data, size_t size);

/* Aborts unless it holds. */
void fuzz_require(bool holds, const char *promise);

#endif
