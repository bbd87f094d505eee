#include "places/driver.h"

#include "support/status.h"

_Thread_local struct driver *driver_called;

/* A driver may be newer than the headers that Berth was built with. */
#if CUDA_VERSION < 12080
enum {
    CUDA_ERROR_CONTAINED = 226,
    CUDA_ERROR_TENSOR_MEMORY_LEAK = 721
};
#endif

static berth_status classify(CUresult result)
{
    switch ((int)result) {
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
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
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

CUresult driver_allocate(struct driver *driver, berth_place_kind kind, uint64_t bytes,
                         void **address)
{
    if (kind == BERTH_PLACE_HOST)
        return CU(driver, MemHostAlloc)(address, bytes,
                                        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    CUdeviceptr block = 0;
    CUresult result = kind == BERTH_PLACE_MANAGED
                          ? CU(driver, MemAllocManaged)(&block, bytes, CU_MEM_ATTACH_GLOBAL)
                          : CU(driver, MemAlloc)(&block, bytes);
    *address = (void *)(uintptr_t)block;
    return result;
}

CUresult driver_free(struct driver *driver, berth_place_kind kind, void *address)
{
    return kind == BERTH_PLACE_HOST ? CU(driver, MemFreeHost)(address)
                                    : CU(driver, MemFree)((uintptr_t)address);
}
