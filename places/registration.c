#include "places/inspect.h"
#include "places/pointer.h"
#include "support/descriptor.h"
#include "support/heap.h"

#include <berth/registration.h>

#include <inttypes.h>
#include <stdlib.h>

struct berth_registration {
    berth_machine *machine;
    CUcontext context;
    void *address;
};

static berth_status read_flags(const berth_registration_desc *desc, unsigned *flags)
{
    TRY(switch_check(desc->portable, "portable"));
    TRY(switch_check(desc->mapped, "mapped"));
    TRY(switch_check(desc->read_only, "read_only"));
    TRY(switch_check(desc->io_memory, "io_memory"));
    *flags = (desc->portable != BERTH_OFF ? CU_MEMHOSTREGISTER_PORTABLE : 0U) |
             (desc->mapped != BERTH_OFF ? CU_MEMHOSTREGISTER_DEVICEMAP : 0U) |
             (desc->read_only == BERTH_ON ? CU_MEMHOSTREGISTER_READ_ONLY : 0U) |
             (desc->io_memory == BERTH_ON ? CU_MEMHOSTREGISTER_IOMEMORY : 0U);
    return BERTH_OK;
}

static berth_status pin(const berth_registration_desc *desc, unsigned flags)
{
    struct driver *driver = desc->machine->driver;
    TRY(context_enter(driver, desc->cuda_context));
    CUresult result = CU(driver, MemHostRegister)(desc->memory.address, desc->memory.bytes, flags);
    context_leave(driver);
    switch (result) {
    case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
        return FAIL(BERTH_ERROR_INVALID, "some of the %" PRIu64 " bytes at %p are already pinned",
                    desc->memory.bytes, desc->memory.address);
    case CUDA_ERROR_INVALID_VALUE:
        return FAIL(BERTH_ERROR_INVALID,
                    "the %" PRIu64 " bytes at %p are CUDA's own, unmapped or not writable",
                    desc->memory.bytes, desc->memory.address);
    case CUDA_ERROR_NOT_SUPPORTED:
        return FAIL(BERTH_ERROR_UNSUPPORTED, "this system cannot register memory in that way");
    default:
        return driver_check(driver, result, "registering memory");
    }
}

berth_status berth_registration_create_sized(const berth_registration_desc *desc, size_t desc_size,
                                             berth_registration **registration)
{
    REQUIRE(desc);
    REQUIRE(registration);
    berth_registration_desc full;
    unsigned flags = 0;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_registration_desc"));
    TRY(read_flags(&full, &flags));
    TRY(pointer_check_view("memory", berth_view_const(full.memory)));
    TRY(machine_or_default(&full.machine));
    if (!full.machine->driver || full.memory.bytes == 0) {
        *registration = NULL;
        return BERTH_OK;
    }
    if (!full.cuda_context)
        TRY(inspect_context_in_use(full.machine, &full.cuda_context));

    berth_registration *made = heap_allocate(sizeof *made);
    if (!made)
        return NO_HEAP("a registration");
    berth_status status = pin(&full, flags);
    if (status != BERTH_OK) {
        free(made);
        return status;
    }
    *made = (berth_registration){full.machine, full.cuda_context, full.memory.address};
    full.machine->holdings++;
    *registration = made;
    return BERTH_OK;
}

berth_status berth_registration_destroy(berth_registration *registration)
{
    if (!registration)
        return BERTH_OK;
    berth_registration ending = *registration;
    struct driver *driver = ending.machine->driver;
    free(registration);
    berth_status status = context_enter_insisting(driver, ending.context);
    if (status == BERTH_OK)
        status = context_leave_with(driver, CU(driver, MemHostUnregister)(ending.address),
                                    "unregistering memory");
    ending.machine->holdings--;
    return status;
}
