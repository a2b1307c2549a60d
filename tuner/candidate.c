/* Asks the templates about one candidate. */
#include "candidate.h"

#include "member.h"
#include "search/space.h"

#include <stdio.h>

json_t *candidate_describe(const call_arguments *call, const char *algorithm,
                           const char *variant_hash, ak_status *status) {
    ak_options options = *call->options;
    options.algorithm = algorithm;
    call_arguments named = *call;
    named.options = &options;
    json_t *generated = NULL;
    *status = workbench_generate(&named, NULL, &generated);
    if (*status) return NULL;
    json_t *candidate = json_pack("{sO so sO sO}", "algorithm",
                                  json_object_get(generated, "algorithm"), "source_hash",
                                  json_sprintf("%s%s%s", member_text(generated, "recipe_hash"),
                                               *variant_hash ? "-" : "", variant_hash),
                                  "reproducible", json_object_get(generated, "reproducible"),
                                  "kernel", json_object_get(generated, "source_hash"));
    json_decref(generated);
    if (!candidate) *status = AK_ERR_MEMORY;
    return candidate;
}

static json_t *describe_point(const call_arguments *call, const search_space *space, int point) {
    char text[SPACE_TEXT_SIZE];
    return candidate_describe(call, space_describe(space, point, text), "", &(ak_status){AK_OK});
}

/* The two ends of the axis stand for all of its values. */
static bool has_effect(const call_arguments *call, const search_space *space, int point,
                       const space_axis *axis, const char *hash) {
    bool differs = false;
    for (int end = 0; !differs && end < 2; end++) {
        int other =
            space_move(space_variant_of(space, point), axis, point, end * (axis->count - 1));
        if (other == point) continue;
        json_t *candidate = describe_point(call, space, other);
        differs = strcmp(member_text(candidate, "source_hash"), hash) != 0;
        json_decref(candidate);
    }
    return differs;
}

json_t *candidate_abridge(const call_arguments *call, const char *algorithm) {
    json_t *variants = NULL, *abridged = NULL;
    search_space space = {0};
    bool has_space =
        !workbench_variants(call, &variants) && !space_init(&space, variants, algorithm);
    int point = has_space ? space_find(&space, algorithm) : NO_POINT;
    json_t *whole = point == NO_POINT ? NULL : describe_point(call, &space, point);
    if (whole) {
        const space_variant *variant = space_variant_of(&space, point);
        char text[SPACE_TEXT_SIZE];
        snprintf(text, sizeof text, "%s", variant->name);
        for (int k = 0; k < variant->axis_count; k++)
            if (has_effect(call, &space, point, &variant->axes[k],
                           member_text(whole, "source_hash")))
                space_append(variant, &variant->axes[k], point, text);
        abridged = json_string(text);
    }
    json_decref(whole);
    json_decref(variants);
    space_release(&space);
    return abridged;
}
