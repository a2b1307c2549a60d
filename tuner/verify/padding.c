/* Lays out a custom type as a C compiler would. The result counts only if its size and alignment
 * are those that the type was defined with. */
#include "definitions.h"
#include "oracle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TYPEDEFS = 16 };

typedef struct {
    const char *text;
    size_t length;
} token;

typedef struct {
    token name;
    size_t size, alignment;
    bool used[DEFINITION_MAX_SIZE];
} layout;

typedef struct {
    token next;
    layout typedefs[MOST_TYPEDEFS];
    int typedef_count;
} reader;

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

/* Returns the token that was next. At the end, tokens are empty. */
static token advance(reader *from) {
    token passed = from->next;
    const char *at = passed.text + passed.length;
    for (;;) {
        at += strspn(at, " \t\r\n");
        const char *closer = !strncmp(at, "//", 2) ? "\n" : !strncmp(at, "/*", 2) ? "*/" : NULL;
        if (!closer) break;
        const char *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : strchr(at, '\0');
    }
    size_t length = 0;
    while (is_word_character(at[length])) length++;
    from->next = (token){at, length || !*at ? length : 1};
    return passed;
}

static bool equals(token word, const char *text, size_t length) {
    return word.length == length && !strncmp(word.text, text, length);
}

static bool accept(reader *from, const char *text) {
    return equals(from->next, text, strlen(text)) && advance(from).length;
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
        if (!equals(from->next, from->typedefs[k].name.text, from->typedefs[k].name.length))
            continue;
        *type = from->typedefs[k];
        return advance(from).length;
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
    if (!is_word_character(*advance(from).text)) return false;
    while (accept(from, "[")) {
        size_t extent = strtoul(advance(from).text, NULL, 0);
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
    if (is_word_character(*from->next.text)) advance(from); /* A tag. */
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
    reader from = {.next = {definition->source, 0}};
    advance(&from);
    while (from.typedef_count < MOST_TYPEDEFS && accept(&from, "typedef")) {
        if (!(accept(&from, "struct") ? read_struct(&from, found) : read_named_type(&from, found)))
            return false;
        found->name = advance(&from);
        if (!accept(&from, ";")) return false;
        if (equals(found->name, definition->name, strlen(definition->name)))
            return found->size == definition->size && found->alignment == definition->alignment;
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
