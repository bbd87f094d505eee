/* What grid-cuda.so exports. Each function that can fail returns null, or CUDA's error. */
#ifndef BENCHMARKS_LAUNCHES_LAUNCH_KIT_H
#define BENCHMARKS_LAUNCHES_LAUNCH_KIT_H

#include <berth/base.h>

enum {
    MOST_POINTERS = 2
};

/* Whose last kernels a member's next one must follow, beside its own. */
typedef enum coupling {
    UNCOUPLED,
    WITH_NEIGHBOURS,
    WITH_ALL
} coupling;

typedef struct lane {
    int cuda_device;
    berth_stream stream;
} lane;

typedef struct raw_grid raw_grid;

/* There is an empty kernel for each number of pointers up to MOST_POINTERS. */
typedef struct launch_kit {
    const char *(*find_kernel)(uint32_t pointers, const void **kernel);
    const char *(*launch)(uint32_t pointers, void *const *values, berth_stream stream);

    /* One thread launches on a stream for each member, round after round, and then waits. */
    const char *(*open_raw)(const lane *lanes, uint32_t members, raw_grid **raw);
    const char *(*run_raw)(raw_grid *raw, uint32_t pointers, coupling order, uint64_t rounds);
    void (*close_raw)(raw_grid *raw);
} launch_kit;

#endif
