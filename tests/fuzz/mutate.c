/* Stands in for libFuzzer with any compiler: fuzz_NAME ROUNDS SEED_FILE... runs the target on each
 * file and on the same mutations of it every time. */
#include "fuzz.h"
#include "verify/oracle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 1 << 16 };

typedef struct {
    uint8_t bytes[CAPACITY];
    size_t size;
} input;

static size_t below(size_t bound) {
    static uint64_t state;
    return bound ? test_data_random(&state) % bound : 0;
}

static void splice(input *in, size_t at, size_t removed, const void *text, size_t added) {
    if (removed > in->size - at) removed = in->size - at;
    if (in->size + added > CAPACITY) return;
    memmove(in->bytes + at + added, in->bytes + at + removed, in->size - at - removed);
    memcpy(in->bytes + at, text, added);
    in->size += added - removed;
}

static void mutate(input *in, const input *seed) {
    static const char *const tokens[] = {"0",          "1",     "-",   "9223372036854775807",
                                         "4294967296", "1e999", "nan", "^",
                                         "x",          ",",     "=",   " ",
                                         "\"",         "null",  "%s",  "\xff"};
    size_t at = below(in->size + 1), from = below(seed->size);
    const char *token = tokens[below(sizeof tokens / sizeof *tokens)];
    uint8_t byte = (uint8_t)below(256);
    switch (below(4)) {
    case 0: splice(in, at, 1, &byte, 1); break;
    case 1: splice(in, at, below(9), "", 0); break;
    case 2: splice(in, at, below(3), token, strlen(token)); break;
    default: splice(in, at, 0, seed->bytes + from, below(seed->size - from) % 32);
    }
}

int main(int argc, char **argv) {
    static input seed, mutant;
    fuzz_require(argc > 2, "there are rounds and seeds");
    long rounds = strtol(argv[1], NULL, 10) / (argc - 2);
    /* The parsers' messages go; sanitizers write to the descriptor, which stays. */
    stderr = fopen("/dev/null", "w");
    for (int k = 2; k < argc; k++) {
        FILE *file = fopen(argv[k], "rb");
        fuzz_require(file && stderr, "the seed can be read");
        seed.size = fread(seed.bytes, 1, CAPACITY, file);
        fclose(file);
        for (long round = 0; round < rounds; round++) {
            mutant.size = 0;
            splice(&mutant, 0, 0, seed.bytes, seed.size);
            for (size_t left = round ? 1 + below(3) : 0; left; left--) mutate(&mutant, &seed);
            LLVMFuzzerTestOneInput(mutant.bytes, mutant.size);
        }
    }
    printf("%ld of %ld inputs were accepted\n", fuzz_accepted, rounds * (argc - 2));
    return fuzz_accepted <= argc - 2;
}
