/* All that aktune knows of an operation, beyond what the library tells. Each is defined by one file
 * in this folder. */
#ifndef AKTUNE_OPERATION_H
#define AKTUNE_OPERATION_H

#include "verify/float_rules.h"
#include "verify/oracle.h"

enum { AFFINE = -1 };
enum {
    IN_PLACE = 1 << 0,
    UNALIGNED = 1 << 1,
    STRIDED = 1 << 2,
    WITH_INIT = 1 << 3,
    WITH_SCALE = 1 << 4,
    WITH_CARRIES = 1 << 5,
    WITH_HEADS = 1 << 6,
    WITH_KEYS = 1 << 7,
    WITH_OFFSETS = 1 << 8,
    WITH_WORKSPACE = 1 << 9,
    SMALL_TILES = 1 << 10, /* So small that there are tiles of tiles. */
    SHORT = 1 << 11,
    WITH_FLOAT_KEYS = 1 << 12,
    WITH_INDICES = 1 << 13,
    WITH_COLUMNS = 1 << 14,
    WITH_SCALAR_FACTOR = 1 << 15,
    WITH_GROUPS = 1 << 16
};

typedef enum { USUAL_HEADLINE, USUAL_COMMON, USUAL_RARE } usual_rank;

/* A call that aktune tunes when nothing is asked for, or one for aktune check. */
typedef struct {
    usual_rank rank;
    ak_type type;
    ak_op op;         /* Or AFFINE. */
    int64_t shape[3]; /* Up to the first zero; but a zero in front is any length. */
    int axis;
    ak_type dst_type; /* It is src's by default. */
    uint32_t flags, features;
    double seconds;   /* The least that its search gets of a two-minute budget. */
    const char *name; /* Of a case. */
    float_rule rule;  /* If it has one, a case is tested for that alone. */
} usual_problem, check_case;

/* What no call can be faster than: a copy or a read of the bytes that it moves. */
typedef enum { LIMIT_COPY, LIMIT_READ, LIMIT_NONE } limit_kind;

typedef struct {
    int32_t id;
    enum { TAKES_OPERATOR, TAKES_STEP, TAKES_ORDER, TAKES_NO_OPERATOR } takes;

    /* Completes a call that has its src and options. `type` is dst's, or AK_NONE for the usual. */
    void (*add_outputs)(owned_call *call, ak_type type);

    /* Writes the outputs of a call that the oracle knows: in host memory, and never in place. */
    void (*solve)(const call_arguments *call);
    bool is_bitwise; /* It only moves elements, so even the sign of a zero or a NaN must match. */

    limit_kind limit;
    bool is_data_dependent; /* Its speed on its own results says nothing of that on new data. */

    /* On a device, an algorithm that takes each slice strictly in order; or NULL. */
    const char *serial_algorithm;
    const char *serial_on_gpus; /* With a block for each, for slices that one thread would take
                                   minutes over. */

    const check_case *cases;    /* Up to one with no name. */
    const usual_problem *usual; /* In order of importance, up to one with no type; or NULL. */
} tuner_operation;

/* What a command line or a label means when it names none. */
enum { DEFAULT_OPERATION = AK_SCAN };

/* By its public number, from 1. NULL past the last. */
const tuner_operation *tuner_operation_find(int32_t id);

/* Gives a call that has its src and axes the heads, keys or offsets that `features` name. Or
 * groups, of which there are `typical_length`. */
void tuner_operation_add_segments(owned_call *call, uint32_t features, int64_t typical_length);

/* The call of a row, with about `length` elements if the row leaves that open. */
void tuner_operation_describe(const tuner_operation *operation, const check_case *row,
                              ak_device *device, int64_t length, owned_call *made);

#endif
