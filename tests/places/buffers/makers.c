/* What sets each way of making a resource apart. */
#include "tests/fixtures/heap_spy.h"
#include "tests/places/buffers/journal.h"

#include <inttypes.h>

static void allocate_and_free(berth_resource *resource)
{
    void *address;
    EXPECT_OK(berth_resource_allocate(resource, BYTES, 0, &address));
    EXPECT_OK(berth_resource_deallocate(resource, address, BYTES, 0));
}

TEST(the_synchronous_pair_is_filled_in_from_the_ordered_one, ON_ALL)
{
    journal_open(rig);
    berth_resource *ordered = new_recorder(rig, TIER_ORDERED);
    berth_resource *both = new_recorder(rig, TIER_BOTH);
    allocate_and_free(ordered);
    EXPECT_JOURNAL("allocate 4096 on 0", "wait 0", "free 4096 on 0");
    allocate_and_free(both);
    EXPECT_JOURNAL("allocate 4096", "free 4096");
    berth_resource_release(ordered);
    berth_resource_release(both);
}

TEST(the_ordered_adapter_waits_before_it_frees, ON_ALL)
{
    journal_open(rig);
    berth_resource *upstream = new_recorder(rig, TIER_SYNCHRONOUS);
    berth_resource *adapter;
    EXPECT_OK(berth_resource_create_ordered(upstream, &adapter));
    berth_resource_release(upstream);
    void *address;
    EXPECT_OK(berth_resource_allocate_async(adapter, BYTES, 0, stream_a, &address));
    EXPECT_JOURNAL("allocate 4096");
    struct work slow = work_to_add(address, 1, SLOW);
    if (rig->driver)
        caller_launch(rig, stream_b, &slow);
    EXPECT_OK(berth_resource_deallocate_async(adapter, address, BYTES, 0, stream_b));
    berth_resource_release(adapter);
    EXPECT_JOURNAL("wait B", "free 4096", "retire");
}

TEST(a_machine_outlives_its_resources, ON_ALL)
{
    journal_open(rig);
    berth_resource *resource = new_recorder(rig, TIER_BOTH);
    EXPECT(berth_resource_retain(resource) == resource);
    berth_resource_release(resource);
    EXPECT_SILENCE();
    EXPECT_ERROR(berth_machine_destroy(rig->machine), BERTH_ERROR_INVALID, "1 created resource");
    berth_resource_release(resource);
    EXPECT_JOURNAL("retire");
}

static berth_status give_state(void *state, uint64_t bytes, uint64_t alignment, void **address)
{
    journal_write("allocate %" PRIu64 " at %" PRIu64, bytes, alignment);
    *address = state;
    return BERTH_OK;
}

static berth_status take_back(void *state, void *address, uint64_t bytes, uint64_t alignment)
{
    EXPECT(address == state);
    journal_write("free %" PRIu64 " at %" PRIu64, bytes, alignment);
    return BERTH_OK;
}

static _Alignas(128) char arena[1024];

static berth_resource_desc describe_arena(struct rig *rig)
{
    return (berth_resource_desc){.machine = rig->machine,
                                 .name = "the arena",
                                 .place = berth_place_host(),
                                 .alignment = 16,
                                 .most_alignment = 64,
                                 .user = arena,
                                 .allocate = give_state,
                                 .deallocate = take_back};
}

TEST(an_allocator_is_asked_only_for_alignments_that_it_declared, ON_NONE)
{
    journal_open(rig);
    berth_resource_desc desc = describe_arena(rig);
    desc.user = arena + 64;
    berth_resource *resource;
    EXPECT_OK(berth_resource_create(&desc, &resource));
    const uint64_t alignments[] = {0, 32, 128};
    for (size_t i = 0; i < COUNT_OF(alignments); i++) {
        void *address;
        EXPECT_OK(berth_resource_allocate(resource, 10, alignments[i], &address));
        EXPECT(address == arena + (alignments[i] == 128 ? 128 : 64));
        EXPECT_OK(berth_resource_deallocate(resource, address, 10, alignments[i]));
    }
    EXPECT_JOURNAL("allocate 10 at 16", "free 10 at 16", "allocate 10 at 32", "free 10 at 32",
                   "allocate 74 at 64", "free 74 at 64");
    berth_resource_release(resource);
}

TEST(an_allocator_that_ignores_the_alignment_is_found_out, ON_NONE)
{
    journal_open(rig);
    berth_resource_desc desc = describe_arena(rig);
    desc.user = arena + 1;
    berth_resource *resource;
    EXPECT_OK(berth_resource_create(&desc, &resource));
    void *address = NULL;
    EXPECT_ERROR(berth_resource_allocate(resource, 10, 0, &address), BERTH_ERROR_INVALID,
                 "the arena", "not aligned to 16");
    EXPECT(!address);
    EXPECT_JOURNAL("allocate 10 at 16", "free 10 at 16");
    berth_resource_release(resource);
}

#define EXPECT_REFUSED(field, value, status, phrase)                          \
    do {                                                                      \
        berth_resource_desc changed = describe_arena(rig);                    \
        changed.field = value;                                                \
        berth_resource *made = NULL;                                          \
        EXPECT_ERROR(berth_resource_create(&changed, &made), status, phrase); \
        EXPECT(!made);                                                        \
    } while (0)

TEST(a_resource_that_makes_no_sense_is_refused, ON_NONE)
{
    EXPECT_REFUSED(deallocate, NULL, BERTH_ERROR_INVALID, "pair");
    EXPECT_REFUSED(alignment, 24, BERTH_ERROR_INVALID, "24");
    EXPECT_REFUSED(most_alignment, 8, BERTH_ERROR_INVALID, "most_alignment");
    EXPECT_REFUSED(capabilities, BERTH_RESOURCE_ORDERED, BERTH_ERROR_INVALID, "capabilities");
    EXPECT_REFUSED(place, berth_place_auto(), BERTH_ERROR_INVALID, "place");
    EXPECT_REFUSED(place, berth_place_affine(), BERTH_ERROR_NO_DEVICE, "device 0");
    heap_fail(1);
    EXPECT_REFUSED(name, NULL, BERTH_ERROR_OUT_OF_MEMORY, "a resource");
}

TEST(memory_is_the_devices_unless_declared_otherwise, ON_GPUS)
{
    berth_resource_desc descs[] = {describe_arena(rig), describe_arena(rig), describe_arena(rig)};
    descs[0].place = berth_place_affine();
    descs[2].capabilities = BERTH_RESOURCE_DEVICE_ACCESSIBLE;
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        berth_resource *resource;
        EXPECT_OK(berth_resource_create(&descs[i], &resource));
        EXPECT_EQ(berth_resource_has(resource, BERTH_RESOURCE_HOST_ACCESSIBLE), i != 0);
        EXPECT_EQ(berth_resource_has(resource, BERTH_RESOURCE_DEVICE_ACCESSIBLE), i != 1);
        berth_resource_release(resource);
    }
}

TEST(pinned_options_reach_the_driver, ON_GPUS)
{
    journal_open(rig);
    const struct {
        berth_pinned_desc desc;
        const char *entry;
        bool for_kernels;
    } cases[] = {
        {{.machine = rig->machine}, "pin with 3", true},
        {{.machine = rig->machine, .portable = BERTH_OFF}, "pin with 2", true},
        {{.machine = rig->machine, .mapped = BERTH_OFF}, "pin with 1", false},
        {{.machine = rig->machine, .write_combined = BERTH_ON}, "pin with 7", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        berth_resource *resource;
        EXPECT_OK(berth_resource_create_pinned(&cases[i].desc, &resource));
        allocate_and_free(resource);
        EXPECT_JOURNAL(cases[i].entry);
        EXPECT_EQ(berth_resource_has(resource, BERTH_RESOURCE_DEVICE_ACCESSIBLE),
                  cases[i].for_kernels);
        berth_resource_release(resource);
    }
}

static unsigned memory_type(struct rig *rig, void *address)
{
    unsigned type = 0;
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    EXPECT_CU(rig, PointerGetAttributes, 1, &question, (void *[]){&type}, (CUdeviceptr)address);
    return type;
}

TEST(memory_on_a_node_is_pinned_until_it_is_freed, ON_GPUS)
{
    berth_resource *resource = new_node_resource(rig);
    if (!resource)
        test_skip("this process may not bind memory to a node");
    void *address;
    EXPECT_OK(berth_resource_allocate(resource, 100, 0, &address));
    EXPECT_EQ(memory_type(rig, address), CU_MEMORYTYPE_HOST);
    EXPECT_OK(berth_resource_deallocate(resource, address, 100, 0));
    EXPECT_EQ(memory_type(rig, address), 0);
    berth_resource_release(resource);
}

TEST(pinned_options_that_cannot_be_met_are_refused, ON_ALL)
{
    berth_resource *resource;
    berth_pinned_desc desc = {.machine = rig->machine, .node = 100000};
    EXPECT_ERROR(berth_resource_create_pinned(&desc, &resource), BERTH_ERROR_INVALID,
                 "bind_to_node");
    desc.bind_to_node = BERTH_ON;
    EXPECT_ERROR(berth_resource_create_pinned(&desc, &resource), BERTH_ERROR_INVALID, "100000");
    desc.write_combined = BERTH_ON;
    EXPECT_STATUS(berth_resource_create_pinned(&desc, &resource), BERTH_ERROR_UNSUPPORTED);
    EXPECT_STATUS(berth_resource_create_device(rig->machine, 40, &resource), BERTH_ERROR_NO_DEVICE);
}

static berth_status enrol(void *name, void *address, uint64_t bytes)
{
    EXPECT(address);
    journal_write("%s enrols %" PRIu64, (char *)name, bytes);
    return bytes == 13 ? BERTH_ERROR_UNSUPPORTED : BERTH_OK;
}

static void withdraw(void *name, void *address, uint64_t bytes)
{
    EXPECT(address);
    journal_write("%s withdraws %" PRIu64, (char *)name, bytes);
}

static void close_down(void *name)
{
    journal_write("%s closes", (char *)name);
}

static berth_resource *new_hooked(berth_resource *upstream, char *name)
{
    berth_hooks_desc desc = {upstream, name, enrol, withdraw, close_down};
    berth_resource *resource;
    EXPECT_OK(berth_resource_create_hooked(&desc, &resource));
    return resource;
}

TEST(hooks_stay_with_the_blocks_that_they_saw, ON_ALL)
{
    journal_open(rig);
    berth_resource *upstream = new_recorder(rig, TIER_BOTH);
    berth_resource *old = new_hooked(upstream, "old");
    berth_buffer buffer;
    EXPECT_OK(berth_buffer_create(old, 100, 1, &buffer));
    EXPECT_JOURNAL("allocate 100", "old enrols 100");
    berth_resource_release(old);
    berth_resource *new = new_hooked(upstream, "new");
    berth_resource_release(upstream);
    EXPECT_OK(berth_buffer_destroy(&buffer));
    EXPECT_JOURNAL("old withdraws 100", "free 100", "old closes");
    berth_resource_release(new);
    EXPECT_JOURNAL("new closes", "retire");
}

TEST(hooks_stay_paired_through_failures, ON_ALL)
{
    journal_open(rig);
    berth_resource *upstream = new_recorder(rig, TIER_SYNCHRONOUS);
    berth_resource *hooked = new_hooked(upstream, "it");
    void *address = NULL;
    EXPECT_ERROR(berth_resource_allocate(hooked, 13, 0, &address), BERTH_ERROR_UNSUPPORTED,
                 "on_allocate");
    EXPECT_JOURNAL("allocate 13", "it enrols 13", "free 13");
    refuse_next_allocation();
    EXPECT_ERROR(berth_resource_allocate(hooked, 8, 0, &address), BERTH_ERROR_OUT_OF_MEMORY,
                 "recorded memory", "out of memory");
    EXPECT_SILENCE();

    EXPECT_OK(berth_resource_allocate(hooked, 8, 0, &address));
    refuse_next_free();
    EXPECT_STATUS(berth_resource_deallocate(hooked, address, 8, 0), BERTH_ERROR_DRIVER);
    EXPECT_OK(berth_resource_deallocate(hooked, address, 8, 0));
    EXPECT_JOURNAL("allocate 8", "it enrols 8", "it withdraws 8", "it enrols 8", "it withdraws 8",
                   "free 8");
    berth_resource_release(hooked);
    berth_resource_release(upstream);
}
