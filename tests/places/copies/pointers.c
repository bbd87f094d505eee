#include "tests/places/copies/ends.h"

static void query_inside(struct rig *rig, const struct end *end)
{
    static const struct {
        berth_pointer_kind kind;
        berth_place_kind place;
    } expected[] = {
        [MEMORY_PAGEABLE] = {BERTH_POINTER_PAGEABLE, BERTH_PLACE_HOST},
        [MEMORY_PINNED] = {BERTH_POINTER_PINNED, BERTH_PLACE_HOST},
        [MEMORY_MANAGED] = {BERTH_POINTER_MANAGED, BERTH_PLACE_MANAGED},
        [MEMORY_DEVICE] = {BERTH_POINTER_DEVICE, BERTH_PLACE_DEVICE},
    };
    enum memory_kind kind = end->memory.kind;
    unsigned char *address = end->bytes + 101;
    berth_pointer_info info;
    CUcontext before = current_context(rig);
    EXPECT_OK(berth_pointer_query(rig->machine, address, &info));
    EXPECT(current_context(rig) == before);
    EXPECT_EQ(info.kind, expected[kind].kind);
    EXPECT_EQ(info.place.kind, expected[kind].place);
    EXPECT_EQ(info.place.device, end->memory.device * (kind == MEMORY_DEVICE));
    EXPECT(info.host_address == (kind == MEMORY_DEVICE ? NULL : address));
    if (kind == MEMORY_PAGEABLE) {
        EXPECT(!info.device_address && !info.cuda_context && !info.allocation.bytes);
        return;
    }
    EXPECT(info.device_address == address);
    EXPECT(info.allocation.address == end->bytes);
    EXPECT_EQ(info.allocation.bytes, END_BYTES);
    caller_enter(rig, end->memory.device);
    EXPECT(info.cuda_context == current_context(rig));
    caller_leave(rig);
}

TEST(every_kind_of_memory_is_told_apart, ON_ALL)
{
    struct end end;
    for (int kind = 0; kind < END_KINDS; kind++) {
        test_note("kind %d", kind);
        end_open(rig, kind, &end);
        query_inside(rig, &end);
    }
    berth_pointer_info info;
    EXPECT_OK(berth_pointer_query(rig->machine, NULL, &info));
    EXPECT_EQ(info.kind, BERTH_POINTER_PAGEABLE);
    EXPECT_ERROR(berth_pointer_query(rig->machine, &info, NULL), BERTH_ERROR_INVALID, "`info`");
}

TEST(a_driver_error_is_not_taken_for_pageable_memory, ON_H100X1)
{
    berth_pointer_info info = {.kind = BERTH_POINTER_MANAGED};
    EXPECT_OK(berth_sim_fail_call(rig->machine, 1));
    EXPECT_ERROR(berth_pointer_query(rig->machine, &info, &info), BERTH_ERROR_DRIVER,
                 "inspecting a pointer", "999");
    EXPECT_EQ(info.kind, BERTH_POINTER_MANAGED);
}
