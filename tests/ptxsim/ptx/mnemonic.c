/* Takes a mnemonic apart. Types, spaces, rounding, ordering and hints become fields; the words that
 * remain must name an opcode exactly, so a modifier that is not modelled cannot slip through. */
#include "instructions/opcode.h"
#include "reader.h"

#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

ptx_type mnemonic_type(token word) {
    static const struct {
        const char *name;
        ptx_type type;
    } types[] = {
        {"pred", {KIND_BITS, 1}},     {"b8", {KIND_BITS, 8}},       {"b16", {KIND_BITS, 16}},
        {"b32", {KIND_BITS, 32}},     {"b64", {KIND_BITS, 64}},     {"u8", {KIND_UNSIGNED, 8}},
        {"u16", {KIND_UNSIGNED, 16}}, {"u32", {KIND_UNSIGNED, 32}}, {"u64", {KIND_UNSIGNED, 64}},
        {"s8", {KIND_SIGNED, 8}},     {"s16", {KIND_SIGNED, 16}},   {"s32", {KIND_SIGNED, 32}},
        {"s64", {KIND_SIGNED, 64}},   {"f16", {KIND_FLOAT, 16}},    {"f32", {KIND_FLOAT, 32}},
        {"f64", {KIND_FLOAT, 64}},    {"bf16", {KIND_BFLOAT, 16}},
    };
    for (size_t i = 0; i < COUNT(types); i++)
        if (token_is(word, types[i].name)) return types[i].type;
    return (ptx_type){KIND_NONE, 0};
}

static const struct {
    const char *name;
    space space;
    rounding rounding;
    uint8_t flags, vector;
} modifiers[] = {
    {"global", .space = SPACE_GLOBAL},
    {"const", .space = SPACE_GLOBAL},
    {"shared", .space = SPACE_SHARED},
    {"shared::cta", .space = SPACE_SHARED},
    {"shared::cluster", .space = SPACE_SHARED}, /* A cluster is one block. */
    {"local", .space = SPACE_LOCAL},
    {"param", .space = SPACE_PARAM},
    {"v2", .vector = 2},
    {"v4", .vector = 4},
    {"v8", .vector = 8},
    {"rn", .rounding = ROUND_NEAREST},
    {"rz", .rounding = ROUND_ZERO},
    {"rm", .rounding = ROUND_DOWN},
    {"rp", .rounding = ROUND_UP},
    {"rni", .rounding = ROUND_NEAREST, .flags = FLAG_INTEGRAL},
    {"rzi", .rounding = ROUND_ZERO, .flags = FLAG_INTEGRAL},
    {"rmi", .rounding = ROUND_DOWN, .flags = FLAG_INTEGRAL},
    {"rpi", .rounding = ROUND_UP, .flags = FLAG_INTEGRAL},
    {"ftz", .flags = FLAG_FLUSH},
    {"sat", .flags = FLAG_SATURATE},
    {"volatile", .flags = FLAG_STRONG},
    {"relaxed", .flags = FLAG_STRONG},
    {"acquire", .flags = FLAG_STRONG | FLAG_ACQUIRE},
    {"release", .flags = FLAG_STRONG | FLAG_RELEASE},
    {"acq_rel", .flags = FLAG_STRONG | FLAG_ACQUIRE | FLAG_RELEASE},
    {"sc", .flags = FLAG_STRONG | FLAG_ACQUIRE | FLAG_RELEASE},
    {"cta", .flags = FLAG_BLOCK_SCOPE},
    {"nc", .flags = FLAG_READ_ONLY},
};

/* Cache hints and wide scopes change no result, and an approximation may be exact. */
static bool is_immaterial(token word) {
    static const char *const words[] = {"gpu", "gl", "sys", "weak", "ca",     "cg",     "cs",
                                        "lu",  "wb", "wt",  "full", "approx", "aligned"};
    for (size_t i = 0; i < COUNT(words); i++)
        if (token_is(word, words[i])) return true;
    return strncmp(word.text, "L1", 2) == 0 || strncmp(word.text, "L2", 2) == 0;
}

static bool absorb(token word, instruction *decoded) {
    ptx_type type = mnemonic_type(word);
    if (type.kind) {
        decoded->source_type = type;
        if (!decoded->type.kind) decoded->type = type;
        return true;
    }
    for (size_t i = 0; i < COUNT(modifiers); i++) {
        if (!token_is(word, modifiers[i].name)) continue;
        if (modifiers[i].space) decoded->source_space = modifiers[i].space;
        if (!decoded->space) decoded->space = modifiers[i].space;
        if (modifiers[i].vector) decoded->vector = modifiers[i].vector;
        decoded->rounding |= modifiers[i].rounding;
        decoded->flags |= modifiers[i].flags;
        return true;
    }
    return is_immaterial(word);
}

bool mnemonic_decode(token mnemonic, instruction *decoded) {
    char name[128] = "";
    size_t used = 0;
    if (mnemonic.length >= (int)sizeof name) return false;
    decoded->vector = 1;
    for (const char *start = mnemonic.text, *end = start + mnemonic.length; start < end;) {
        const char *dot = memchr(start, '.', (size_t)(end - start));
        token word = {start, (int)((dot ? dot : end) - start)};
        if (used == 0 || !absorb(word, decoded)) {
            if (used) name[used++] = '.';
            memcpy(name + used, word.text, (size_t)word.length);
            used += (size_t)word.length;
        }
        start += word.length + 1;
    }
    decoded->opcode = opcode_find(name, decoded);
    return decoded->opcode != NULL;
}
