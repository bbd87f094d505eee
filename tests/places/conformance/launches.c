/* Kernels, and the limits of a launch. */
#include "tests/places/conformance/kernels.h"

#define TAKES(...) ANSWERS(CUDA_SUCCESS, try_shape((berth_kernel){__VA_ARGS__}, 8, a))
#define REFUSES(...) ANSWERS(CUDA_ERROR_INVALID_VALUE, try_shape((berth_kernel){__VA_ARGS__}, 8, a))

TRIAL(kernels_reach_all_memory_that_cuda_knows)
{
    MUST(MemHostRegister, pageable, PAGE, 0);
    char *memories[] = {x, pinned, pageable, managed_memory(PAGE), pool_memory(new_pool(0), 4, a)};
    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        fill(memories[i], 0, 4, a);
        LAUNCH(ADD, memories[i], 3, a);
        LAUNCH(ADD, memories[i], 4, a);
        SAME(byte_at(memories[i]), 7);
    }
}

TRIAL(the_limits_of_a_grid)
{
    TAKES(.grid = {1 << 20});
    TAKES(.grid = {1, 65535});
    TAKES(.grid = {1, 1, 65535});
    REFUSES(.grid = {1U << 31});
    REFUSES(.grid = {1, 65536});
    REFUSES(.grid = {1, 1, 65536});
}

TRIAL(the_limits_of_a_block)
{
    TAKES(.block = {1024});
    TAKES(.block = {1, 1024});
    TAKES(.block = {4, 4, 64});
    REFUSES(.block = {1025});
    REFUSES(.block = {1, 1, 65});
    REFUSES(.block = {32, 33});
    REFUSES(.block = {65536, 65536});
}

TRIAL(the_limits_of_shared_memory)
{
    int most = 0;
    MUST(DeviceGetAttribute, &most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0);
    TAKES(.shared_bytes = 48 << 10);
    REFUSES(.shared_bytes = (uint32_t)most + 1);
    /* In between it depends on an attribute of the kernel, which the simulator never sees. */
    if (!is_simulated())
        REFUSES(.shared_bytes = (48 << 10) + 1);
}

TRIAL(the_limit_of_parameters)
{
    ANSWERS(CUDA_SUCCESS, try_shape((berth_kernel){0}, 32764, a));
    SAME(try_shape((berth_kernel){0}, 32765, a) == CUDA_SUCCESS, false);
}
