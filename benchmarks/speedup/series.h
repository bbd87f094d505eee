/* One workload on 1, 2, 4 and more of a machine's devices. Each function exits on any failure. */
#ifndef BENCHMARKS_SPEEDUP_SERIES_H
#define BENCHMARKS_SPEEDUP_SERIES_H

#include "benchmarks/harness/figure.h"
#include "benchmarks/speedup/workload.h"

typedef struct series {
    berth_machine *machine;
    berth_machine_info info;
    bool simulated;
    uint64_t repeats; /* zero for the usual number */
} series;

series series_open(const berth_machine_desc *desc);
void series_close(series *node);

void series_report(report *out, const series *node, const workload *program, problem sizes);

/* The time on all of the machine's devices. */
double series_seconds(const series *node, const workload *program, problem sizes);

#endif
