#include "places/pointer.h"

#include "places/inspect.h"
#include "places/seam.h"
#include "support/descriptor.h"

#include <inttypes.h>

static berth_pointer_info pageable_at(const void *address)
{
    return (berth_pointer_info){.place = berth_place_host(), .host_address = (void *)address};
}

struct attributes {
    unsigned type, managed;
    int ordinal;
    CUcontext context;
    void *host;
    CUdeviceptr alias, start;
    size_t bytes;
};

static CUresult ask(struct driver *driver, const void *address, struct attributes *told)
{
    CUpointer_attribute questions[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
        CU_POINTER_ATTRIBUTE_HOST_POINTER,     CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    };
    void *answers[] = {&told->type, &told->managed, &told->ordinal, &told->context,
                       &told->host, &told->alias,   &told->start,   &told->bytes};
    return CU(driver, PointerGetAttributes)(sizeof answers / sizeof *answers, questions, answers,
                                            as_device_pointer(address));
}

CUresult pointer_describe(struct driver *driver, const void *address, berth_pointer_info *info)
{
    struct attributes told = {0};
    CUresult result = driver && address ? ask(driver, address, &told) : CUDA_SUCCESS;
    *info = pageable_at(address);
    if (told.managed) {
        info->kind = BERTH_POINTER_MANAGED;
        info->place = berth_place_managed();
        info->device_address = (void *)address;
    } else if (told.type == CU_MEMORYTYPE_DEVICE) {
        info->kind = BERTH_POINTER_DEVICE;
        info->place = berth_place_device(told.ordinal);
        info->host_address = NULL;
        info->device_address = (void *)address;
    } else if (told.type == CU_MEMORYTYPE_HOST) {
        info->kind = BERTH_POINTER_PINNED;
        info->host_address = told.host ? told.host : (void *)address;
        info->device_address = as_pointer(told.alias);
    } else {
        return result;
    }
    info->cuda_context = told.context;
    info->allocation = berth_view_of(as_pointer(told.start), told.bytes);
    return result;
}

CUresult pointer_find_pool(struct driver *driver, const void *address, CUmemoryPool *pool)
{
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE;
    CUresult result = CU(driver, PointerGetAttributes)(1, &question, (void *[]){pool},
                                                       as_device_pointer(address));
    bool declined = result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_NOT_SUPPORTED;
    return declined ? CUDA_SUCCESS : result;
}

uint64_t pointer_room(const berth_pointer_info *info, const void *address)
{
    uint64_t offset = (uintptr_t)address - (uintptr_t)info->allocation.address;
    return offset < info->allocation.bytes ? info->allocation.bytes - offset : UINT64_MAX;
}

berth_status pointer_check_view(const char *name, berth_const_view view)
{
    if (!view.address && view.bytes)
        return FAIL(BERTH_ERROR_INVALID, "the %s has %" PRIu64 " bytes but a null address", name,
                    view.bytes);
    if (view.bytes > PTRDIFF_MAX || view.bytes > UINTPTR_MAX - (uintptr_t)view.address)
        return FAIL(BERTH_ERROR_INVALID, "the %s's %" PRIu64 " bytes exceed the address space",
                    name, view.bytes);
    return BERTH_OK;
}

static berth_status describe_start(const berth_machine *machine, const char *name,
                                   berth_const_view range, berth_pointer_info *info)
{
    TRY(driver_check(machine->driver, pointer_describe(machine->driver, range.address, info),
                     "inspecting a pointer"));
    if (info->kind == BERTH_POINTER_DEVICE)
        info->place.device = machine_device_of_gpu(machine, info->place.device);
    if (range.bytes <= pointer_room(info, range.address))
        return BERTH_OK;
    /* Registrations may adjoin other memory, but nothing adjoins a mapped range. */
    if (info->kind != BERTH_POINTER_PINNED || pointer_may_be_mapped(info))
        return FAIL(BERTH_ERROR_INVALID,
                    "the %s's %" PRIu64 " bytes at %p run past the end of their CUDA allocation",
                    name, range.bytes, range.address);
    *info = pageable_at(range.address);
    return BERTH_OK;
}

berth_status pointer_describe_range(const berth_machine *machine, const char *name,
                                    berth_const_view range, berth_pointer_info *info)
{
    TRY(describe_start(machine, name, range, info));
    return seam_refuse(machine->driver, name, info, range);
}

berth_status pointer_describe_piece(const berth_machine *machine, const char *name,
                                    berth_const_view range, berth_pointer_info *info,
                                    uint64_t *bytes)
{
    TRY(describe_start(machine, name, range, info));
    return seam_find(machine->driver, info, range, bytes);
}

/* Only a context can tell where it maps pinned memory. Memory that it does not map stays null. */
static berth_status find_alias(berth_machine *machine, berth_pointer_info *info)
{
    if (pointer_may_be_mapped(info)) {
        info->device_address = info->host_address;
        return BERTH_OK;
    }
    struct driver *driver = machine->driver;
    CUcontext context = info->cuda_context;
    if (!context)
        TRY(inspect_context_in_use(machine, &context));
    TRY(context_enter(driver, context));
    CUdeviceptr alias = 0;
    CUresult result = CU(driver, MemHostGetDevicePointer)(&alias, info->host_address, 0);
    context_leave(driver);
    info->device_address = as_pointer(alias);
    return result == CUDA_ERROR_INVALID_VALUE ? BERTH_OK
                                              : driver_check(driver, result, "mapping a pointer");
}

berth_status berth_pointer_query_sized(berth_machine *machine, const void *address,
                                       berth_pointer_info *info, size_t info_size)
{
    REQUIRE(info);
    TRY(machine_or_default(&machine));
    berth_pointer_info full;
    TRY(pointer_describe_range(machine, "pointer", berth_const_view_of(address, 1), &full));
    if (full.kind == BERTH_POINTER_PINNED && !full.device_address)
        TRY(find_alias(machine, &full));
    return descriptor_write(info, info_size, &full, sizeof full, "berth_pointer_info");
}
