/* The suite's kernels: PTX for a GPU, and twins for the simulator. */
#ifndef BERTH_TESTS_PLACES_CONFORMANCE_KERNELS_H
#define BERTH_TESTS_PLACES_CONFORMANCE_KERNELS_H

#include "tests/places/conformance/trial.h"

#include <berth/task.h>

/* Each takes the address of a 32-bit word, and a 64-bit value. */
enum kernel {
    ADD,        /* the value to the word */
    HOLD,       /* its stream for that many nanoseconds; on a GPU, only until the word is set */
    COUNT_DOWN, /* the word, and give what is left to the condition whose handle is the value */
    SWITCH_OFF, /* the node whose switch is the value */
    KERNELS
};

/* In one thread. */
CUresult try_launch(enum kernel kernel, void *word, uint64_t value, CUstream stream);
#define LAUNCH(...) ANSWERS(CUDA_SUCCESS, try_launch(__VA_ARGS__))

/* Launches a kernel that does nothing, with the grid, block and shared memory that are given. */
CUresult try_shape(berth_kernel shape, size_t parameter_bytes, CUstream stream);

/* Only on a GPU. */
CUkernel real_kernel(enum kernel kernel);

#endif
