/* What a call would run, found without compiling. */
#ifndef AKTUNE_CANDIDATE_H
#define AKTUNE_CANDIDATE_H

#include "workbench.h"

/* As workbench_generate, with this algorithm or, for NULL, Auto's choice. */
ak_status candidate_generate(const call_arguments *call, const char *algorithm, json_t **generated);

typedef struct {
    bool is_built_in, is_reproducible;
} candidate_origin;

/* Of the variant that `algorithm` names. */
candidate_origin candidate_origin_of(const call_arguments *call, const char *algorithm);

#endif
