#include "places/driver.h"

#include "support/status.h"

_Thread_local struct driver *driver_called;

static berth_status classify(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return BERTH_ERROR_OUT_OF_MEMORY;
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
#if CUDA_VERSION >= 12080
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
#endif
        return BERTH_ERROR_DEVICE_FAULT;
    default:
        return BERTH_ERROR_DRIVER;
    }
}

berth_status driver_check(struct driver *driver, CUresult result, const char *action)
{
    if (result == CUDA_SUCCESS)
        return BERTH_OK;
    const char *name = NULL;
    if (CU(driver, GetErrorName)(result, &name) != CUDA_SUCCESS)
        name = "unknown CUDA error";
    return FAIL(classify(result), "%s: %s (%d)", action, name, (int)result);
}
