/* What a caller can ask about a machine's devices. */
#include "places/machine.h"
#include "support/bits.h"

berth_status berth_machine_peer_access(berth_machine *machine, int device, int peer, bool *possible)
{
    REQUIRE(possible);
    TRY(machine_or_default(&machine));
    TRY(machine_check_device(machine, device));
    TRY(machine_check_device(machine, peer));
    *possible = device != peer && (machine->devices[device].reaches & BIT(peer));
    return BERTH_OK;
}

berth_status berth_machine_granularity(berth_machine *machine, uint64_t *bytes)
{
    REQUIRE(bytes);
    TRY(machine_or_default(&machine));
    uint64_t largest = 0;
    for (int ordinal = 0; ordinal < machine->device_count; ordinal++) {
        CUmemAllocationProp properties = {
            .type = CU_MEM_ALLOCATION_TYPE_PINNED,
            .location = device_location(&machine->devices[ordinal]),
        };
        size_t own = 0;
        CUresult result = CU(machine->driver, MemGetAllocationGranularity)(
            &own, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
        TRY(device_check(&machine->devices[ordinal], result, "asking for its granularity"));
        largest = max_u64(largest, own);
    }
    *bytes = largest;
    return BERTH_OK;
}
