/* Lays out a custom type as a C compiler would. The result counts only if its size and alignment
 * are those that the type was defined with. */
#include "definitions.h"
#include "oracle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TYPEDEFS = 16 };

typedef struct {
    const char *name; /* A token of the source. */
    size_t size, alignment;
    bool used[DEFINITION_MAX_SIZE];
} layout;

typedef struct {
    const char *next;
    layout typedefs[MOST_TYPEDEFS];
    int typedef_count;
} reader;

/* A token is a word or one other character. At the end, tokens are empty. */
static size_t token_length(const char *token) {
    size_t length = 0;
    while (isalnum((unsigned char)token[length]) || token[length] == '_') length++;
    return length || !*token ? length : 1;
}

static const char *skip_blanks(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n");
        const char *closer = !strncmp(at, "//", 2) ? "\n" : !strncmp(at, "/*", 2) ? "*/" : NULL;
        if (!closer) return at;
        const char *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : strchr(at, '\0');
    }
}

/* Returns the token that was next. */
static const char *advance(reader *from) {
    const char *passed = from->next;
    from->next = skip_blanks(passed + token_length(passed));
    return passed;
}

static bool accept(reader *from, const char *token) {
    size_t length = token_length(token);
    return token_length(from->next) == length && !strncmp(from->next, token, length) &&
           advance(from);
}

/* 0 if none is next. */
static size_t read_scalar_size(reader *from) {
    static const struct {
        const char *name;
        size_t size;
    } scalars[] = {{"unsigned", 4}, {"signed", 4},  {"char", 1},     {"short", 2},
                   {"long", 8},     {"long", 8},    {"bool", 1},     {"float", 4},
                   {"double", 8},   {"int8_t", 1},  {"uint8_t", 1},  {"int16_t", 2},
                   {"uint16_t", 2}, {"int32_t", 4}, {"uint32_t", 4}, {"int64_t", 8},
                   {"uint64_t", 8}};
    size_t size = 0;
    for (size_t k = 0; k < sizeof scalars / sizeof *scalars; k++)
        if (accept(from, scalars[k].name)) size = scalars[k].size;
    return accept(from, "int") && !size ? 4 : size;
}

static bool read_named_type(reader *from, layout *type) {
    for (int k = 0; k < from->typedef_count; k++) {
        *type = from->typedefs[k];
        if (accept(from, type->name)) return true;
    }
    *type = (layout){0};
    type->size = type->alignment = read_scalar_size(from);
    memset(type->used, true, type->size);
    return type->size;
}

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

/* A name and its extents. */
static bool read_field(reader *from, const layout *type, layout *whole) {
    size_t count = 1;
    advance(from);
    while (accept(from, "[")) {
        size_t extent = strtoul(advance(from), NULL, 0);
        count *= extent;
        if (!extent || extent > DEFINITION_MAX_SIZE || count > DEFINITION_MAX_SIZE ||
            !accept(from, "]"))
            return false;
    }
    whole->size = round_up(whole->size, type->alignment);
    if (whole->size + count * type->size > DEFINITION_MAX_SIZE) return false;
    for (; count; count--, whole->size += type->size)
        memcpy(whole->used + whole->size, type->used, type->size);
    if (type->alignment > whole->alignment) whole->alignment = type->alignment;
    return true;
}

static bool read_struct(reader *from, layout *whole) {
    *whole = (layout){.alignment = 1};
    if (*from->next != '{') advance(from); /* A tag. */
    if (!accept(from, "{")) return false;
    while (!accept(from, "}")) {
        layout type;
        if (!read_named_type(from, &type)) return false;
        do {
            if (!read_field(from, &type, whole)) return false;
        } while (accept(from, ","));
        if (!accept(from, ";")) return false;
    }
    whole->size = round_up(whole->size, whole->alignment);
    return true;
}

static bool find_layout(const type_definition *definition, layout *found) {
    reader from = {.next = skip_blanks(definition->source)};
    while (from.typedef_count < MOST_TYPEDEFS && accept(&from, "typedef")) {
        if (!(accept(&from, "struct") ? read_struct(&from, found) : read_named_type(&from, found)))
            return false;
        if (accept(&from, definition->name))
            return accept(&from, ";") && found->size == definition->size &&
                   found->alignment == definition->alignment;
        found->name = advance(&from);
        if (!accept(&from, ";")) return false;
        from.typedefs[from.typedef_count++] = *found;
    }
    return false;
}

void padding_clear(ak_type type, unsigned char *element) {
    static _Thread_local ak_type last_type;
    static _Thread_local layout last;
    const type_definition *definition = definition_of_type(type);
    if (!definition->source) return;
    if (type != last_type && !find_layout(definition, &last)) last.size = 0;
    last_type = type;
    for (size_t at = 0; at < last.size; at++)
        if (!last.used[at]) element[at] = 0;
}
