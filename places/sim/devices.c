/* The calls that describe the machine. None needs a context. */
#include "places/sim/call.h"
#include "places/sim/contexts.h"

#include <stdio.h>

static CUresult get_error_name(CUresult error, const char **name)
{
    switch (error) {
#define NAME(result)     \
    case result:         \
        *name = #result; \
        return CUDA_SUCCESS
        NAME(CUDA_SUCCESS);
        NAME(CUDA_ERROR_CAPTURED_EVENT);
        NAME(CUDA_ERROR_CONTEXT_IS_DESTROYED);
        NAME(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
        NAME(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
        NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
        NAME(CUDA_ERROR_ILLEGAL_STATE);
        NAME(CUDA_ERROR_INVALID_CONTEXT);
        NAME(CUDA_ERROR_INVALID_DEVICE);
        NAME(CUDA_ERROR_INVALID_HANDLE);
        NAME(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION);
        NAME(CUDA_ERROR_INVALID_RESOURCE_TYPE);
        NAME(CUDA_ERROR_INVALID_VALUE);
        NAME(CUDA_ERROR_NOT_READY);
        NAME(CUDA_ERROR_NOT_SUPPORTED);
        NAME(CUDA_ERROR_OUT_OF_MEMORY);
        NAME(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
        NAME(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
        NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
        NAME(CUDA_ERROR_STREAM_CAPTURE_MERGE);
        NAME(CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
        NAME(CUDA_ERROR_UNKNOWN);
#undef NAME
    default:
        *name = NULL;
        return CUDA_ERROR_INVALID_VALUE;
    }
}

static CUresult get_count(int *count)
{
    ENTER(CALL_PLAIN, COST_CALL);
    *count = sim->model.devices;
    return CUDA_SUCCESS;
}

static CUresult get_device(CUdevice *device, int ordinal)
{
    ENTER(CALL_PLAIN, COST_CALL);
    CU_TRY(sim_valid_device(sim, ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ENTER(CALL_PLAIN, COST_CALL);
    CU_TRY(sim_valid_device(sim, device));
    bool known = sim_model_attribute(&sim->model, device, attribute, value);
    return known ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy_text(char *to, int size, const char *text)
{
    if (size <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    (void)snprintf(to, (size_t)size, "%s", text);
    return CUDA_SUCCESS;
}

static CUresult get_name(char *text, int size, CUdevice device)
{
    ENTER(CALL_PLAIN, COST_CALL);
    CU_TRY(sim_valid_device(sim, device));
    return copy_text(text, size, sim->model.wiring->cards[device].name);
}

static CUresult get_bus_id(char *text, int size, CUdevice device)
{
    ENTER(CALL_PLAIN, COST_CALL);
    CU_TRY(sim_valid_device(sim, device));
    return copy_text(text, size, sim->model.wiring->cards[device].bus_id);
}

static CUresult total_memory(size_t *bytes, CUdevice device)
{
    ENTER(CALL_PLAIN, COST_CALL);
    CU_TRY(sim_valid_device(sim, device));
    *bytes = sim_model_capacity(&sim->model, device);
    return CUDA_SUCCESS;
}

static CUresult can_access_peer(int *can, CUdevice device, CUdevice peer)
{
    ENTER(CALL_PLAIN, COST_CALL);
    CU_TRY(sim_valid_device(sim, device));
    CU_TRY(sim_valid_device(sim, peer));
    *can = sim_model_has_peer(&sim->model, device, peer);
    return CUDA_SUCCESS;
}

static CUresult get_link_attribute(int *value, CUdevice_P2PAttribute attribute, CUdevice device,
                                   CUdevice peer)
{
    ENTER(CALL_PLAIN, COST_CALL);
    CU_TRY(sim_valid_device(sim, device));
    CU_TRY(sim_valid_device(sim, peer));
    if (device == peer)
        return CUDA_ERROR_INVALID_DEVICE;
    switch (attribute) {
    case CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED:
        *value = sim_model_has_peer(&sim->model, device, peer);
        return CUDA_SUCCESS;
    case CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED:
        *value = sim_model_nvlink(&sim->model, device, peer) > 0;
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

void sim_install_devices(struct driver *driver)
{
    driver->GetErrorName = get_error_name;
    driver->DeviceGetCount = get_count;
    driver->DeviceGet = get_device;
    driver->DeviceGetAttribute = get_attribute;
    driver->DeviceGetName = get_name;
    driver->DeviceGetP2PAttribute = get_link_attribute;
    driver->DeviceGetPCIBusId = get_bus_id;
    driver->DeviceTotalMem = total_memory;
    driver->DeviceCanAccessPeer = can_access_peer;
}
