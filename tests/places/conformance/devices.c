/* What a driver says of itself and its devices. */
#include "tests/places/conformance/trial.h"

#include <string.h>

static bool is_named(CUresult result, const char *expected)
{
    const char *name;
    return CALL(GetErrorName, result, &name) == CUDA_SUCCESS && strcmp(name, expected) == 0;
}

#define NAMED(error) SAME(is_named(CUDA_ERROR_##error, "CUDA_ERROR_" #error), true)

TRIAL(errors_have_names)
{
    const char *name = "";
    NAMED(INVALID_VALUE);
    NAMED(ILLEGAL_STATE);
    NAMED(HOST_MEMORY_ALREADY_REGISTERED);
    NAMED(STREAM_CAPTURE_INVALIDATED);
    INVALID(GetErrorName, (CUresult)998, &name);
    SAME(name, NULL);
}

TRIAL(a_device_must_exist)
{
    int count = 0, value;
    size_t bytes;
    char text[64];
    MUST(DeviceGetCount, &count);
    MUST(DeviceGet, &value, count - 1);
    FAILS(INVALID_DEVICE, DeviceGet, &value, count);
    FAILS(INVALID_DEVICE, DeviceGet, &value, -1);
    FAILS(INVALID_DEVICE, DeviceGetAttribute, &value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, count);
    FAILS(INVALID_DEVICE, DeviceGetName, text, sizeof text, count);
    FAILS(INVALID_DEVICE, DeviceGetPCIBusId, text, sizeof text, count);
    FAILS(INVALID_DEVICE, DeviceTotalMem, &bytes, count);
    FAILS(INVALID_DEVICE, DeviceCanAccessPeer, &value, 0, count);
    FAILS(INVALID_DEVICE, DevicePrimaryCtxRetain, &(CUcontext){0}, count);
    FAILS(INVALID_DEVICE, DevicePrimaryCtxRelease, count);
    FAILS(INVALID_DEVICE, CtxCreate, &(CUcontext){0}, 0, count);
}

TRIAL(texts_end_within_their_room)
{
    char text[64] = "";
    MUST(DeviceGetPCIBusId, text, 13, 0);
    SAME(strlen(text), 12);
    memset(text, 0, sizeof text);
    MUST(DeviceGetName, text, 4, 0);
    SAME(strlen(text), 3);
}

TRIAL(a_device_is_not_its_own_peer)
{
    int value = 1;
    MUST(DeviceCanAccessPeer, &value, 0, 0);
    SAME(value, 0);
    FAILS(INVALID_DEVICE, DeviceGetP2PAttribute, &value, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED,
          0, 0);
    FAILS(PEER_ACCESS_UNSUPPORTED, CtxEnablePeerAccess, context_of(0), 0);
    FAILS(PEER_ACCESS_UNSUPPORTED, CtxEnablePeerAccess, second_context(), 0);
    INVALID(CtxEnablePeerAccess, second_context(), 1);
}

static int attribute(CUdevice_attribute which)
{
    int value = -1;
    MUST(DeviceGetAttribute, &value, which, 0);
    return value;
}

#define HAS(name, value) SAME(attribute(CU_DEVICE_ATTRIBUTE_##name), value)

TRIAL(the_attributes_of_an_h100)
{
    need_an_h100();
    HAS(COMPUTE_CAPABILITY_MAJOR, 9);
    HAS(MULTIPROCESSOR_COUNT, 132);
    HAS(MAX_THREADS_PER_BLOCK, 1024);
    HAS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 227 << 10);
    HAS(MAX_PITCH, INT32_MAX);
    HAS(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2);
    HAS(UNIFIED_ADDRESSING, 1);
    HAS(CONCURRENT_MANAGED_ACCESS, 1);
    HAS(MEMORY_POOLS_SUPPORTED, 1);
    HAS(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1);
    HAS(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1);
    INVALID(DeviceGetAttribute, &(int){0}, (CUdevice_attribute)9999, 0);
}

TRIAL(a_device_counts_its_memory)
{
    size_t total = 0, told = 1, available = 0;
    MUST(DeviceTotalMem, &total, 0);
    MUST(MemGetInfo, &available, &told);
    SAME(told, total);
    SAME(available < total, true);
}
