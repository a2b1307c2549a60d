/* Asks the templates about one candidate. */
#include "candidate.h"

#include "search/space.h"

json_t *candidate_describe(const call_arguments *call, const char *algorithm,
                           const char *variant_hash, ak_status *status) {
    ak_options options = *call->options;
    options.algorithm = algorithm;
    call_arguments named = *call;
    named.options = &options;
    json_auto_t *generated = NULL;
    *status = workbench_generate(&named, NULL, &generated);
    if (*status) return NULL;
    return json_pack("{sO so sO sO}", "algorithm", json_object_get(generated, "algorithm"),
                     "source_hash",
                     json_sprintf("%s%s%s", member_text(generated, "recipe_hash"),
                                  *variant_hash ? "-" : "", variant_hash),
                     "reproducible", json_object_get(generated, "reproducible"), "kernel",
                     json_object_get(generated, "source_hash"));
}

json_t *candidate_find_variant(const json_t *variants, const char *algorithm) {
    for (size_t k = 0; k < json_array_size(variants); k++)
        if (space_is_named(algorithm, member_text(json_array_get(variants, k), "name")))
            return json_array_get(variants, k);
    return NULL;
}

candidate_origin candidate_origin_of(const call_arguments *call, const char *algorithm) {
    json_auto_t *variants = NULL;
    workbench_variants(call, &variants);
    json_t *variant = candidate_find_variant(variants, algorithm);
    return (candidate_origin){!*member_text(variant, "hash"),
                              !variant || member_flag(variant, "reproducible")};
}
