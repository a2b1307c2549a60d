/* What a call would run, found without compiling. */
#ifndef AKTUNE_CANDIDATE_H
#define AKTUNE_CANDIDATE_H

#include "workbench.h"

/* Describes this algorithm or, with NULL, Auto's choice; NULL, with ak_error(), if it is illegal.
 *   "algorithm", "reproducible"
 *   "source_hash"  what a measurement holds for: the kernels, their launches and `variant_hash`
 *   "kernel"       equal for candidates that need only one compilation between them */
json_t *candidate_describe(const call_arguments *call, const char *algorithm,
                           const char *variant_hash, ak_status *status);

typedef struct {
    bool is_built_in, is_reproducible;
} candidate_origin;

/* Of the variant that `algorithm` names. */
candidate_origin candidate_origin_of(const call_arguments *call, const char *algorithm);

/* That variant, among those from workbench_variants; or NULL. */
json_t *candidate_find_variant(const json_t *variants, const char *algorithm);

#endif
