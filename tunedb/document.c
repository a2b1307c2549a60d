/* Reads the files of JSON that people carry about: exports and workloads. */
#include "handle.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const tunedb_format tunedb_export_format = {"akscan-tuning", 2, (size_t)64 << 20};
const tunedb_format tunedb_workload_format = {"akscan-workload", 2, (size_t)16 << 20};

json_t *tunedb_text(const char *text) {
    json_t *string = json_string(text ? text : "");
    char *plain = string || !text ? NULL : strdup(text);
    if (!plain) return string;
    for (char *byte = plain; *byte; byte++)
        if (*byte & 0x80) *byte = '?';
    string = json_string(plain);
    free(plain);
    return string;
}

bool tunedb_unpack(json_t *value, const char *format, ...) {
    json_error_t error;
    va_list arguments;
    va_start(arguments, format);
    int failed = json_vunpack_ex(value, &error, JSON_STRICT, format, arguments);
    va_end(arguments);
    if (!failed) return true;
    const char *keys = strstr(error.text, ": ");
    if (keys && json_error_code(&error) == json_error_item_not_found)
        return failure_describe("the key \"%s\" is missing", keys + 2);
    if (keys && json_error_code(&error) == json_error_end_of_input_expected)
        return failure_describe("the key \"%.*s\" is unknown", (int)strcspn(keys + 2, ","),
                                keys + 2);
    return failure_describe("%s", error.text);
}

json_t *tunedb_document_new(const tunedb_format *format) {
    return json_pack("{ss si}", "format", format->name, "version", format->version);
}

static bool check_heading(const tunedb_format *format, const char *name, json_t *document) {
    const char *found = json_string_value(json_object_get(document, "format"));
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (!found) return failure_describe("%s lacks \"format\": \"%s\"", name, format->name);
    if (strcmp(found, format->name) != 0)
        return failure_describe("%s has the format \"%s\", where \"%s\" is needed", name, found,
                                format->name);
    if (version < 1)
        return failure_describe("%s needs a \"version\": 1 or more, with no quotes or point", name);
    if (version > format->version)
        return failure_describe("%s has version %lld, from a newer akscan; this one reads up to %d",
                                name, version, format->version);
    return true;
}

json_t *document_parse(const tunedb_format *format, const char *name, const char *text,
                       size_t length) {
    size_t mark = length >= 3 && !memcmp(text, "\xEF\xBB\xBF", 3) ? 3 : 0;
    json_error_t error;
    json_t *document = json_loadb(text + mark, length - mark, JSON_REJECT_DUPLICATES, &error);
    static const char database[] = "SQLite format 3";
    if (length >= sizeof database && !memcmp(text, database, sizeof database))
        failure_describe("%s is a database, not JSON; aktune export --db FILE writes one as JSON",
                         name);
    else if (!document && json_error_code(&error) == json_error_null_character)
        failure_describe("%s has a NUL character (\\u0000) in a string, in line %d", name,
                         error.line);
    else if (!document)
        failure_describe("%s is not JSON in UTF-8: line %d: %s", name, error.line, error.text);
    else if (check_heading(format, name, document))
        return document;
    json_decref(document);
    return NULL;
}

json_t *tunedb_document_read(const tunedb_format *format, const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        failure_describe("%s: %s", path, strerror(errno));
        return NULL;
    }
    /* A pipe does not tell its length, and pages that stay untouched cost nothing. */
    char *text = malloc(format->most_bytes + 1);
    size_t length = text ? fread(text, 1, format->most_bytes + 1, file) : 0;
    json_t *document = NULL;
    if (!text)
        failure_describe("out of memory");
    else if (ferror(file))
        failure_describe("%s: %s", path, strerror(errno));
    else if (length > format->most_bytes)
        failure_describe("%s is larger than the limit of %zu MiB", path, format->most_bytes >> 20);
    else
        document = document_parse(format, path, text, length);
    free(text);
    fclose(file);
    return document;
}
