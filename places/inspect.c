#include "places/inspect.h"

#include "places/seam.h"
#include "places/sites/site.h"
#include "support/bits.h"

#include <inttypes.h>

static berth_status inspect_pointer(struct driver *driver, const void *address,
                                    berth_pointer_info *info, enum memory_kind *kind)
{
    TRY(driver_check(driver, pointer_describe(driver, address, info), "inspecting a pointer"));
    bool has_one_address = !info->device_address || info->device_address == address;
    if (info->kind == BERTH_POINTER_MANAGED)
        *kind = MEMORY_MANAGED;
    else if (info->kind == BERTH_POINTER_DEVICE)
        *kind = MEMORY_DEVICE;
    else if (info->kind == BERTH_POINTER_PINNED && has_one_address)
        *kind = MEMORY_PINNED;
    else
        *kind = MEMORY_PAGEABLE;
    return BERTH_OK;
}

berth_status inspect_memory(berth_machine *machine, const void *address, uint64_t bytes,
                            struct whereabouts *whereabouts)
{
    struct driver *driver = machine->driver;
    berth_pointer_info first;
    berth_pointer_info last;
    enum memory_kind kind;
    enum memory_kind last_kind;
    *whereabouts = (struct whereabouts){.kind = MEMORY_PAGEABLE};
    TRY(inspect_pointer(driver, address, &first, &kind));
    if (kind == MEMORY_PAGEABLE)
        return BERTH_OK;
    TRY(seam_refuse(driver, "array", &first, berth_const_view_of(address, bytes)));
    TRY(inspect_pointer(driver, (const char *)address + bytes - 1, &last, &last_kind));

    bool alike = kind == last_kind;
    if (kind == MEMORY_PINNED && !(alike && first.allocation.address == last.allocation.address))
        return BERTH_OK;
    if (!alike)
        return FAIL(BERTH_ERROR_INVALID,
                    "the %" PRIu64 " bytes at %p run past the end of their CUDA allocation", bytes,
                    address);
    *whereabouts = (struct whereabouts){kind, machine_device_of_gpu(machine, first.place.device),
                                        first.cuda_context};
    return BERTH_OK;
}

berth_status inspect_peer_access(berth_machine *machine, const void *address, bool *is_open)
{
    CUmemoryPool pool = NULL;
    TRY(driver_check(machine->driver, pointer_find_pool(machine->driver, address, &pool),
                     "inspecting a pointer"));
    *is_open = false;
    EACH_BIT(ordinal, machine->started)
        *is_open |= pool && pool == machine->devices[ordinal].pool;
    return BERTH_OK;
}

static berth_status current_device(berth_machine *machine, struct device **device)
{
    CUdevice handle;
    TRY(driver_check(machine->driver, CU(machine->driver, CtxGetDevice)(&handle),
                     "finding a context's device"));
    for (int ordinal = 0; ordinal < machine->device_count; ordinal++)
        if (machine->devices[ordinal].handle == handle) {
            *device = &machine->devices[ordinal];
            return BERTH_OK;
        }
    return FAIL(BERTH_ERROR_NO_DEVICE, "Berth uses only the first %d devices", MAX_DEVICES);
}

berth_status inspect_context(berth_machine *machine, CUcontext context, struct device **device)
{
    EACH_BIT(ordinal, machine->started) {
        const struct device *started = &machine->devices[ordinal];
        if (started->context == context) {
            *device = &machine->devices[machine_device_of_gpu(machine, started->cuda_ordinal)];
            return BERTH_OK;
        }
    }
    TRY(context_enter(machine->driver, context));
    berth_status status = current_device(machine, device);
    context_leave(machine->driver);
    return status;
}

/* `green` is the device of a stream in a green context of Berth's, and otherwise null. */
static berth_status locate_stream(berth_machine *machine, berth_stream stream, CUcontext *context,
                                  struct device **green)
{
    struct driver *driver = machine->driver;
    const struct site *site;
    TRY(site_of_stream(machine, stream, &site));
    *green = site ? site->device : NULL;
    if (site) {
        *context = site->device->context;
        return BERTH_OK;
    }
    if (stream_is_default(stream))
        return driver_check(driver, CU(driver, CtxGetCurrent)(context), "finding the context");
    return driver_check(driver, CU(driver, StreamGetCtx)(stream, context), "inspecting the stream");
}

berth_status inspect_stream_context(berth_machine *machine, berth_stream stream, CUcontext *context)
{
    struct device *green;
    return locate_stream(machine, stream, context, &green);
}

static berth_status look_for_capture(struct driver *driver, berth_stream stream, bool *capturing)
{
    CUstreamCaptureStatus capture;
    TRY(driver_check(driver, CU(driver, StreamIsCapturing)(stream, &capture),
                     "inspecting the stream"));
    if (capturing)
        *capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    else if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "the stream is being captured into a graph");
    return BERTH_OK;
}

berth_status inspect_stream(berth_machine *machine, berth_stream stream, int fallback,
                            bool *capturing, struct device **device)
{
    struct driver *driver = machine->driver;
    TRY(machine_check_device(machine, fallback));
    CUcontext context = NULL;
    struct device *green;
    TRY(locate_stream(machine, stream, &context, &green));
    struct device *preferred = green ? green : &machine->devices[fallback];
    if (!context) {
        TRY(device_start(preferred));
        context = preferred->context;
    }

    TRY(driver_check(driver, CU(driver, CtxPushCurrent)(context), "entering the stream's context"));
    struct device *found = NULL;
    berth_status status = current_device(machine, &found);
    if (status == BERTH_OK)
        status = look_for_capture(driver, stream, capturing);
    context_leave(driver);
    TRY(status);

    if (devices_share_gpu(found, preferred))
        found = preferred;
    TRY(device_start(found));
    if (context != found->context)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "the stream does not belong to the primary context of device %d",
                    found->ordinal);
    *device = found;
    return BERTH_OK;
}

struct device *inspect_device_in_use(berth_machine *machine)
{
    uint64_t started = machine->started;
    if (started)
        return &machine->devices[lowest_bit(started)];
    struct device *device = &machine->devices[0];
    CUcontext current = NULL;
    if (CU(machine->driver, CtxGetCurrent)(&current) == CUDA_SUCCESS && current)
        current_device(machine, &device);
    return device;
}

berth_status inspect_context_in_use(berth_machine *machine, CUcontext *context)
{
    struct device *device = inspect_device_in_use(machine);
    TRY(device_start(device));
    *context = device->context;
    return BERTH_OK;
}
