/* Takes the place of sweep_kernels.cu where there is no nvcc. */
#include "tests/runtime/places/sweep.h"

const struct sweep_kernels *const sweep_kernels = NULL;
