/* An import is all or nothing, and whatever it takes survives another export and import. */
#include "fuzz.h"
#include "handle.h"

/* What an empty database holds after the import, whether that succeeds or not. */
static json_t *import(json_t *document, bool *imported) {
    tunedb *database = tunedb_open("", TUNEDB_READ);
    fuzz_require(database != NULL, failure_text());
    *imported = tunedb_import(database, document);
    json_t *contents = tunedb_export(database, true);
    fuzz_require(contents != NULL, failure_text());
    tunedb_close(database);
    return contents;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    json_t *document = document_parse(&tunedb_export_format, "the input", (const char *)data, size);
    if (!document) return 0;
    bool imported;
    json_t *first = import(document, &imported);
    if (imported) {
        fuzz_accept(size);
        json_t *second = import(first, &imported);
        fuzz_require(imported && json_equal(first, second), "an export imports as itself");
        json_decref(second);
    } else {
        fuzz_require(json_array_size(json_object_get(first, "devices")) == 0,
                     "a refused import leaves nothing");
    }
    json_decref(first);
    json_decref(document);
    return 0;
}
