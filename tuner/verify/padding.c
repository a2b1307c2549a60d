/* Zeroes the padding that padding.lua finds in a custom type. */
#include "cli/console.h"
#include "definitions.h"
#include "oracle.h"

void padding_clear(ak_type type, unsigned char *element) {
    static ak_type last_type;
    static json_t *layout;
    const type_definition *definition = definition_of_type(type);
    if (!definition->source) return;
    if (type != last_type) {
        json_decref(layout);
        layout = script_call("verify.padding", "find", "[osii]", tunedb_text(definition->source),
                             definition->name, (int)definition->size, (int)definition->alignment);
        last_type = type;
    }
    for (const char *byte = json_string_value(layout); *byte; byte++, element++)
        if (*byte == '.') *element = 0;
}
