/* What Berth and each peer do to be timed. Functions return null, or why they failed. */
#ifndef BENCHMARKS_TASKS_CONTENDER_H
#define BENCHMARKS_TASKS_CONTENDER_H

#include <berth/machine.h>

#include "benchmarks/tasks/workload.h"

/* Where a contender runs. */
typedef struct venue {
    berth_machine *machine;
    const struct cuda_kit *cuda; /* null for CPU tasks */
    uint64_t workers;
    uint64_t taskwait; /* tasks between waits in OpenMP, which slows down as they pile up */
} venue;

/* The data. They start at zero. */
typedef struct board {
    const venue *venue;
    uint32_t count;
    word *host;
    word *device;   /* if not null, these are the data, and `host` is the copy for WORK_EMPTY */
    word *expected; /* the harness's own */
} board;

typedef struct contender {
    const char *(*open)(const board *data, void **state);
    /* Submits the tasks in order, and returns once all have finished. */
    const char *(*run)(void *state, const workload *tasks);
    const char *(*close)(void *state);
} contender;

typedef enum kernel_name {
    KERNEL_ALONE,
    KERNEL_FROM,
    KERNEL_SLOW,
    KERNELS
} kernel_name;

static inline kernel_name kernel_for(work what, uint32_t source_count)
{
    if (what == WORK_SLOW_KERNEL)
        return KERNEL_SLOW;
    return source_count ? KERNEL_FROM : KERNEL_ALONE;
}

/* All that the program needs of the CUDA runtime. */
typedef struct cuda_kit {
    const char *(*allocate)(uint32_t count, word **device);
    const char *(*download)(const word *device, uint32_t count, word *host);
    void (*deallocate)(word *device);
    /* A cudaKernel_t. It takes pointers to the sources and the target, then the salt. */
    const char *(*find_kernel)(kernel_name name, const void **kernel);
    /* The same kernel by <<<>>>. */
    const char *(*launch)(kernel_name name, uint64_t *const *words, uint32_t salt,
                          berth_stream stream);
    contender raw; /* a loop of <<<>>> on one stream */
} cuda_kit;

#endif
