/* Asks the templates about one candidate. */
#include "candidate.h"

#include "cli/console.h"

ak_status candidate_generate(const call_arguments *call, const char *algorithm,
                             json_t **generated) {
    ak_options options = *call->options;
    options.algorithm = algorithm;
    call_arguments named = *call;
    named.options = &options;
    return workbench_generate(&named, NULL, generated);
}

candidate_origin candidate_origin_of(const call_arguments *call, const char *algorithm) {
    json_t *variants = NULL;
    workbench_variants(call, &variants);
    json_auto_t *variant = script_call("search.space", "find_named", "[o?s]", variants, algorithm);
    return (candidate_origin){!*member_text(variant, "hash"),
                              !variant || member_flag(variant, "reproducible")};
}
