/* The parts of benchmarks/memory. Each exits if a call fails or a result is wrong. */
#ifndef BENCHMARKS_TRANSFERS_SECTIONS_H
#define BENCHMARKS_TRANSFERS_SECTIONS_H

#include <cuda_runtime_api.h>

#include "benchmarks/harness/figure.h"

typedef struct settings {
    uint64_t bytes;
    uint64_t repeats;
    const char *file;
} settings;

void measure_pinned(report *out, const settings *wanted);
void measure_pageable(report *out, const settings *wanted);
void measure_file(report *out, const settings *wanted);
void measure_temporaries(report *out, const settings *wanted);

typedef struct startup {
    figure raw, berth;
} startup;

startup measure_startup(const settings *wanted);
void report_startup(report *out, const startup *found);

void check_cuda(cudaError_t result);

/* figure_measure, for a sampler that checks its own result. */
figure measure(sampler *take, void *subject, const settings *wanted);

#endif
