/* A PTX module, decoded once into instructions that need no further look-up.
 *
 * PTX without recursion needs no stack: every register, local variable and call parameter of the
 * module has a fixed place of its own in each thread. */
#ifndef PTXSIM_PTX_H
#define PTXSIM_PTX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WARP_SIZE = 32, MAX_RESULTS = 8, MAX_SOURCES = 10 };

/* Shared addresses begin here, as they do on hardware, so that a null one is caught. */
enum { SHARED_BASE = 1024 };

/* One value for each lane. Bits above a value's width mean nothing: whoever reads it drops them. */
typedef uint64_t row[WARP_SIZE];

typedef enum { KIND_NONE, KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT, KIND_BFLOAT } kind;

typedef struct {
    uint8_t kind;
    uint8_t bits; /* 1 for a predicate. */
} ptx_type;

typedef enum { SPACE_GENERIC, SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_PARAM } space;

typedef enum { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP } rounding;

enum {
    FLAG_FLUSH = 1 << 0,    /* .ftz */
    FLAG_SATURATE = 1 << 1, /* .sat */
    FLAG_INTEGRAL = 1 << 2, /* .rni and its kin */
    FLAG_STRONG = 1 << 3,   /* Volatile, relaxed or more: other threads may watch. */
    FLAG_ACQUIRE = 1 << 4,
    FLAG_RELEASE = 1 << 5,
    FLAG_BLOCK_SCOPE = 1 << 6,
    FLAG_READ_ONLY = 1 << 7 /* .nc */
};

/* The first registers of every module. */
enum {
    REGISTER_SINK,
    REGISTER_THREAD,
    REGISTER_LANE,
    REGISTER_THREADS,
    REGISTER_BLOCK,
    REGISTER_BLOCKS,
    REGISTER_FIRST_FREE
};

typedef struct {
    uint32_t index; /* Of a register, or of a row among the module's constants. */
    bool constant, negated;
    uint8_t bits;   /* As declared. */
    int64_t offset; /* In an address. */
} operand;

typedef struct opcode opcode;

typedef struct instruction {
    const opcode *opcode;
    ptx_type type, source_type;
    uint8_t space, source_space; /* The second is that of a copy's source. */
    uint8_t rounding, flags;
    uint8_t vector; /* Elements that a load or store moves. */
    uint8_t result_count, source_count;
    bool guarded, is_target;
    uint32_t target; /* Of a branch or call. */
    const char *text;
    operand guard, results[MAX_RESULTS], sources[MAX_SOURCES];
} instruction;

typedef struct {
    uint32_t offset, size;
} parameter;

typedef struct {
    char *name;
    bool is_kernel, is_defined, returns;
    uint32_t entry, return_register;
    /* A kernel's lie in its argument block, a function's in local memory, its result first. */
    parameter *parameters;
    size_t parameter_count;
    uint32_t argument_bytes;
    int max_threads;
} ptx_function;

typedef struct {
    char *text;
    int architecture;
    instruction *code;
    row *constants;
    ptx_function *functions;
    uint64_t *variables; /* The device addresses of its global and constant variables. */
    size_t code_count, constant_count, function_count, variable_count;
    uint32_t register_count, local_bytes;
} ptx_module;

/* NULL after a finding. */
ptx_module *ptx_parse(const char *text);
void ptx_free(ptx_module *module);

/* Lets short-lived registers share rows, so that a warp's stay in the processor's cache. */
void ptx_compact_registers(ptx_module *module);

#endif
