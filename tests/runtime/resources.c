/* The memory resources behind places, used without a context. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

static berth_resource *resource_of(struct rig *rig, berth_place place)
{
    berth_resource *resource;
    EXPECT_OK(berth_place_resource(rig->machine, place, &resource));
    return resource;
}

static void for_each_resource(struct rig *rig, void (*check)(struct rig *, berth_resource *))
{
    check(rig, resource_of(rig, berth_place_host()));
    check(rig, resource_of(rig, berth_place_managed()));
    if (rig->devices > 0)
        check(rig, resource_of(rig, berth_place_device(0)));
}

/* Expects a kernel, where there is a GPU, to find what it wrote. */
static void check_usable(struct rig *rig, berth_resource *resource)
{
    struct memory source = filled_memory(rig, MEMORY_PINNED, WORDS, 5);
    struct memory seen = filled_memory(rig, MEMORY_PINNED, WORDS, 0);
    void *address;
    EXPECT_OK(berth_resource_allocate(resource, BYTES, 0, &address));
    EXPECT_EQ((uintptr_t)address % 256, 0);
    struct work steps[] = {work_to_copy(source.words, address, 0),
                           work_to_copy(address, seen.words, 0)};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        caller_run(rig, rig->devices > 0 ? 0 : -1, &steps[i]);
    EXPECT_MEMORY(rig, seen, 5);
    EXPECT_OK(berth_resource_deallocate(resource, address, BYTES, 0));
}

TEST(memory_from_a_resource_is_usable_at_once, ON_ALL)
{
    for_each_resource(rig, check_usable);
}

static void check_alignments(struct rig *rig, berth_resource *resource)
{
    (void)rig;
    void *address = NULL;
    EXPECT_ERROR(berth_resource_allocate(resource, 100, 48, &address), BERTH_ERROR_INVALID, "48");
    EXPECT(!address);
    for (uint64_t alignment = 1; alignment <= 4 * MIB; alignment *= 16) {
        EXPECT_OK(berth_resource_allocate(resource, 100, alignment, &address));
        EXPECT_EQ((uintptr_t)address % alignment, 0);
        EXPECT_OK(berth_resource_deallocate(resource, address, 100, alignment));
    }
}

TEST(any_power_of_two_is_honoured_as_an_alignment, ON_ALL)
{
    for_each_resource(rig, check_alignments);
}

static void check_extreme_sizes(struct rig *rig, berth_resource *resource)
{
    void *address = rig;
    EXPECT_STATUS(berth_resource_allocate(resource, UINT64_MAX, 0, &address),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT(address == rig);
    EXPECT_OK(berth_resource_allocate(resource, 0, 0, &address));
    EXPECT(!address);
    EXPECT_OK(berth_resource_deallocate(resource, NULL, 0, 0));
}

TEST(no_bytes_are_null_and_too_many_are_out_of_memory, ON_ALL)
{
    for_each_resource(rig, check_extreme_sizes);
}

TEST(device_memory_can_be_allocated_and_freed_in_stream_order, ON_GPUS & ~ON_MIXEDX3)
{
    int device = rig->devices - 1;
    berth_resource *resource = resource_of(rig, berth_place_device(device));
    berth_stream stream = caller_stream(rig, device);
    struct memory values = filled_memory(rig, MEMORY_PINNED, WORDS, 0);
    for (int round = 0; round < 3; round++) {
        void *address;
        EXPECT_OK(berth_resource_allocate_async(resource, BYTES, 0, stream, &address));
        struct work steps[] = {work_to_copy(values.words, address, 0),
                               work_to_add(address, 1, SLOW / 4),
                               work_to_copy(address, values.words, 0)};
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            caller_launch(rig, stream, &steps[i]);
        EXPECT_OK(berth_resource_deallocate_async(resource, address, BYTES, 0, stream));
    }
    caller_synchronize(rig, stream);
    EXPECT_MEMORY(rig, values, 3);
}

TEST(managed_memory_has_no_stream_ordered_tier, ON_ALL)
{
    void *address;
    berth_resource *managed = resource_of(rig, berth_place_managed());
    EXPECT_STATUS(berth_resource_allocate_async(managed, BYTES, 0, NULL, &address),
                  BERTH_ERROR_UNSUPPORTED);
}

TEST(only_a_definite_place_has_a_resource, ON_ALL)
{
    berth_resource *resource;
    EXPECT_STATUS(berth_place_resource(rig->machine, berth_place_affine(), &resource),
                  BERTH_ERROR_INVALID);
    EXPECT_STATUS(berth_place_resource(rig->machine, berth_place_auto(), &resource),
                  BERTH_ERROR_INVALID);
    EXPECT_ERROR(berth_place_resource(rig->machine, berth_place_device(40), &resource),
                 BERTH_ERROR_NO_DEVICE, "40");
}
