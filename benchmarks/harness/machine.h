/* The machine that a benchmark measures. */
#ifndef BENCHMARKS_HARNESS_MACHINE_H
#define BENCHMARKS_HARNESS_MACHINE_H

#include <berth/context.h>

#include "examples/common/report.h"

/* Describes the default machine. Exits if it is simulated: a clock would time the simulator. */
berth_machine_info real_machine(void);

/* The same, but it also exits if there is no GPU. */
berth_machine_info real_gpu_machine(void);

void report_machine(report *out, const berth_machine_info *info);

/* A context that, like the peers, uses only the first GPU. */
berth_status create_context(berth_context_desc desc, berth_context **context);

#endif
