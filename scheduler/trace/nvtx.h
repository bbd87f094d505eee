/* Ranges for Nsight, in a domain named "Berth". */
#ifndef BERTH_SCHEDULER_TRACE_NVTX_H
#define BERTH_SCHEDULER_TRACE_NVTX_H

#include <stdbool.h>
#include <stdint.h>

/* Whether a tool has attached itself to the process. The rest may be called only if so. */
bool nvtx_connect(void);

/* With a null `range` they nest, on the calling thread. */
void nvtx_begin(const char *name, uint64_t *range);
void nvtx_end(const uint64_t *range);

#endif
