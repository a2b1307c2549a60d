/* What the templates are told about a CUDA device. */
#ifndef AKSCAN_CUDA_FACTS_H
#define AKSCAN_CUDA_FACTS_H

#include "backend.h"

typedef struct {
    int architecture; /* 90 for sm_90. */
    int compute_units, threads_per_unit, shared_per_unit;
    int max_threads, shared_bytes; /* Of one block. */
    int cache_bytes;
    size_t memory_bytes;
} cuda_limits;

/* The JSON object of templates/facts.lua, from malloc. */
backend_status cuda_facts(const cuda_limits *limits, char **facts);

#endif
