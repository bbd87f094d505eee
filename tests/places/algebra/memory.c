/* Raw memory at a place. */
#include "places/algebra/kinds.h"
#include "places/machine.h"
#include "tests/places/algebra/specimens.h"

#include <stdio.h>
#include <string.h>

enum {
    WORDS = 1000,
    BYTES = WORDS * sizeof(uint32_t)
};

static const berth_place_kind SINGLE[] = {
    BERTH_PLACE_HOST,         BERTH_PLACE_MANAGED, BERTH_PLACE_DEVICE, BERTH_PLACE_GREEN,
    BERTH_PLACE_CUDA_CONTEXT, BERTH_PLACE_DOMAIN,  BERTH_PLACE_USER};

static void expect_usable(struct rig *rig, void *address)
{
    uint32_t sent[WORDS];
    uint32_t returned[WORDS] = {0};
    for (uint32_t i = 0; i < WORDS; i++)
        sent[i] = i * 2654435761U + 1;
    EXPECT_OK(berth_copy(rig->machine, (berth_view){address, BYTES}, BERTH_CONST_VIEW(sent)));
    EXPECT_OK(berth_copy(rig->machine, BERTH_VIEW(returned), berth_const_view_of(address, BYTES)));
    EXPECT(memcmp(sent, returned, BYTES) == 0);
}

static void expect_lies_at(struct rig *rig, const void *address, berth_place place)
{
    berth_pointer_info info;
    int ordinals[2];
    EXPECT_OK(berth_pointer_query(rig->machine, address, &info));
    EXPECT_OK(berth_place_ordinal(info.place, &ordinals[0]));
    EXPECT_OK(berth_place_ordinal(place, &ordinals[1]));
    EXPECT_EQ(ordinals[0], ordinals[1]);
}

static void allocate_and_free(struct rig *rig, berth_place place, berth_stream stream)
{
    CUcontext current = context_now(rig);
    void *blocks[2] = {NULL, NULL};
    EXPECT_OK(berth_place_allocate(rig->machine, place, BYTES, stream, &blocks[0]));
    EXPECT_OK(berth_place_allocate_nd(rig->machine, place, BERTH_SHAPE(uint32_t, 10, WORDS / 10),
                                      stream, &blocks[1]));
    EXPECT(context_now(rig) == current);
    EXPECT_OK(berth_stream_wait(rig->machine, stream));
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        if (rig->driver)
            expect_lies_at(rig, blocks[i], place);
        expect_usable(rig, blocks[i]);
        EXPECT_OK(berth_place_deallocate(rig->machine, place, blocks[i], BYTES, stream));
    }
    EXPECT(context_now(rig) == current);
    EXPECT_OK(berth_stream_wait(rig->machine, stream));
}

TEST(allocation_needs_no_current_device_and_changes_none, ON_SAMPLE)
{
    struct specimens specimens = specimens_open(rig);
    berth_stream stream = caller_stream(rig, specimens.device);
    allocate_and_free(rig, berth_place_host_node(some_node(rig)), stream);
    for (size_t i = 0; i < COUNT_OF(SINGLE); i++) {
        test_note("kind %d", (int)SINGLE[i]);
        allocate_and_free(rig, specimens.of[SINGLE[i]], stream);
        caller_enter(rig, 0);
        allocate_and_free(rig, specimens.of[SINGLE[i]], stream);
        caller_leave(rig);
        EXPECT_CU(rig, CtxPushCurrent, specimens.context);
        allocate_and_free(rig, specimens.of[SINGLE[i]], stream);
        caller_leave(rig);
    }
    specimens_close(rig, &specimens);
}

TEST(with_no_gpu_the_host_still_allocates, ON_NONE)
{
    void *address;
    uint64_t handle;
    allocate_and_free(rig, berth_place_host(), NULL);
    allocate_and_free(rig, berth_place_managed(), NULL);
    EXPECT_STATUS(berth_place_allocate(rig->machine, berth_place_device(0), 8, NULL, &address),
                  BERTH_ERROR_NO_DEVICE);
    EXPECT_STATUS(berth_place_mem_create(rig->machine, berth_place_host(), 2 * MIB, &handle),
                  BERTH_ERROR_NO_DEVICE);
    EXPECT_STATUS(berth_place_mem_release(rig->machine, 1), BERTH_ERROR_NO_DEVICE);
}

TEST(memory_of_a_callers_context_is_allocated_in_it, ON_H100X1 | ON_CUDA)
{
    struct specimens specimens = specimens_open(rig);
    berth_place place = specimens.of[BERTH_PLACE_CUDA_CONTEXT];
    void *address;
    CUcontext owner = NULL;
    EXPECT_OK(berth_place_allocate(rig->machine, place, BYTES, NULL, &address));
    EXPECT_CU(rig, PointerGetAttributes, 1, (CUpointer_attribute[]){CU_POINTER_ATTRIBUTE_CONTEXT},
              (void *[]){&owner}, as_device_pointer(address));
    EXPECT(owner == specimens.context);
    EXPECT_OK(berth_place_deallocate(rig->machine, place, address, BYTES, NULL));
    EXPECT(!context_now(rig));
    specimens_close(rig, &specimens);
}

/* The simulator would report memory that went while the kernel was still to touch it. */
TEST(a_free_follows_the_stream_or_waits_for_it, ON_H100X1)
{
    struct specimens specimens = specimens_open(rig);
    berth_stream stream = caller_stream(rig, 0);
    for (berth_place_kind kind = BERTH_PLACE_HOST; kind <= BERTH_PLACE_COMPOSITE; kind++) {
        test_note("kind %d", (int)kind);
        berth_place place = specimens.of[kind];
        void *address;
        EXPECT_OK(berth_place_allocate_nd(rig->machine, place, BERTH_SHAPE(uint32_t, WORDS), stream,
                                          &address));
        struct work work = {.job = {.modes = {BERTH_WRITE}, .seconds = 0.01},
                            .views = {{address, {WORDS, 1, 1}, {1}}}};
        if (kind == BERTH_PLACE_CUDA_CONTEXT) /* kernels of the primary context cannot use it */
            work.views[0] = (struct view){0};
        caller_launch(rig, stream, &work);
        EXPECT_OK(berth_place_deallocate(rig->machine, place, address, BYTES, stream));
        EXPECT_EQ(caller_stream_is_busy(rig, stream), berth_place_is_stream_ordered(place));
        caller_synchronize(rig, stream);
    }
    specimens_close(rig, &specimens);
}

TEST(sizes_that_overflow_are_refused_and_empty_ones_give_null, ON_H100X1 | ON_CUDA)
{
    struct specimens specimens = specimens_open(rig);
    const berth_shape absurd[] = {BERTH_SHAPE(uint8_t, UINT64_MAX, UINT64_MAX),
                                  BERTH_SHAPE(uint16_t, UINT64_MAX),
                                  BERTH_SHAPE(uint8_t, UINT64_C(1) << 62, 2)};
    for (berth_place_kind kind = BERTH_PLACE_HOST; kind <= BERTH_PLACE_COMPOSITE; kind++) {
        berth_place place = specimens.of[kind];
        void *address = rig;
        for (size_t i = 0; i < COUNT_OF(absurd); i++)
            EXPECT_INVALID(berth_place_allocate_nd(rig->machine, place, absurd[i], NULL, &address),
                           "too large");
        EXPECT_INVALID(berth_place_allocate_nd(rig->machine, place, berth_shape_matrix(4, 3, 3, 5),
                                               NULL, &address),
                       "packed");
        EXPECT(address == rig);
        EXPECT_OK(berth_place_allocate_nd(rig->machine, place, BERTH_SHAPE(float, UINT64_MAX, 0),
                                          NULL, &address));
        EXPECT(!address);
        EXPECT_OK(berth_place_deallocate(rig->machine, place, NULL, 0, NULL));
    }
    specimens_close(rig, &specimens);
}

TEST(replicated_and_unresolved_places_cannot_allocate, ON_H100X1)
{
    struct specimens specimens = specimens_open(rig);
    berth_machine *machine = rig->machine;
    static const char *const complaints[] = {
        [BERTH_PLACE_AFFINE] = "not resolved",   [BERTH_PLACE_AUTO] = "not resolved",
        [BERTH_PLACE_DEFERRED] = "not resolved", [BERTH_PLACE_REPLICATED] = "replicated",
        [BERTH_PLACE_INVALID] = "invalid",
    };
    void *address;
    uint64_t handle;
    for (berth_place_kind kind = 0; kind < COUNT_OF(complaints); kind++) {
        berth_place place = specimens.of[kind];
        const char *why = complaints[kind];
        if (!why)
            continue;
        EXPECT_INVALID(berth_place_allocate(machine, place, 8, NULL, &address), why);
        EXPECT_INVALID(berth_place_allocate_nd(machine, place, BERTH_SHAPE(int, 2), NULL, &address),
                       why);
        EXPECT_INVALID(berth_place_deallocate(machine, place, &address, 8, NULL), why);
        EXPECT_INVALID(berth_place_mem_create(machine, place, 2 * MIB, &handle), why);
    }
    EXPECT_INVALID(berth_place_allocate(machine, berth_place_domain(0, 1), 8, NULL, &address),
                   "domain 1");
    EXPECT_INVALID(berth_place_allocate(machine, berth_place_host_node(999), 8, NULL, &address),
                   "999");
    specimens_close(rig, &specimens);
}

TEST(a_composite_takes_a_shape_and_knows_its_allocations, (ON_SAMPLE & ~ON_MIXEDX3) | ON_NONE)
{
    berth_machine *machine = rig->machine;
    berth_exec last = rig->devices ? berth_exec_device(rig->devices - 1) : berth_exec_host();
    berth_exec grid = GRID(rig, rig_first_exec(rig), last);
    berth_place place;
    berth_place other;
    char *arrays[3];
    EXPECT_OK(berth_place_composite(machine, grid, NULL, &place));
    EXPECT_OK(berth_place_composite(machine, last, NULL, &other));
    EXPECT_INVALID(berth_place_allocate(machine, place, 8, NULL, (void **)arrays), "allocate_nd");
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        EXPECT_OK(berth_place_allocate_nd(machine, place, BERTH_SHAPE(char, 4 * MIB + i), NULL,
                                          (void **)&arrays[i]));
        expect_usable(rig, arrays[i]);
        expect_usable(rig, arrays[i] + 4 * MIB - BYTES);
    }
    const char *why = "not an allocation";
    EXPECT_INVALID(berth_place_deallocate(machine, place, arrays[0] + 1, 4 * MIB - 1, NULL), why);
    EXPECT_INVALID(berth_place_deallocate(machine, place, arrays[1], 4 * MIB, NULL), why);
    EXPECT_INVALID(berth_place_deallocate(machine, place, arrays[1], 0, NULL), why);
    EXPECT_INVALID(berth_place_deallocate(machine, place, arrays[1], UINT64_MAX, NULL), why);
    EXPECT_INVALID(berth_place_deallocate(machine, other, arrays[0], 4 * MIB, NULL), why);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        EXPECT_OK(berth_place_deallocate(machine, place, arrays[i], 4 * MIB + i, NULL));
    char subject[64];
    snprintf(subject, sizeof subject, "deallocating %p at ", (void *)arrays[0]);
    EXPECT_ERROR(berth_place_deallocate(machine, place, arrays[0], 4 * MIB, NULL),
                 BERTH_ERROR_INVALID, subject, place_name(place).text, why);
    EXPECT(!context_now(rig));
}

TEST(a_composite_array_left_at_close_is_a_leak, ON_H100X1)
{
    berth_machine *machine = second_rig(rig, 1).machine;
    berth_place place;
    void *address;
    EXPECT_OK(berth_place_composite(machine, berth_exec_device(0), NULL, &place));
    EXPECT_OK(berth_place_allocate_nd(machine, place, BERTH_SHAPE(char, 1), NULL, &address));
    EXPECT_ERROR(berth_machine_destroy(machine), BERTH_ERROR_CHECK, "leak");
}

/* Maps the handle for the device, and expects memory of the place's kind there. */
static void expect_mappable(struct rig *rig, uint64_t handle, uint64_t bytes, berth_place place,
                            int device)
{
    CUdeviceptr base;
    CUmemAccessDesc access = {device_location(&rig->machine->devices[device]),
                              CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    EXPECT_CU(rig, MemAddressReserve, &base, bytes, bytes, 0, 0);
    EXPECT_CU(rig, MemMap, base, bytes, 0, handle, 0);
    EXPECT_CU(rig, MemSetAccess, base, bytes, &access, 1);
    expect_lies_at(rig, as_pointer(base), place);
    if (place.kind != BERTH_PLACE_HOST)
        expect_usable(rig, as_pointer(base));
    EXPECT_CU(rig, MemUnmap, base, bytes);
    EXPECT_CU(rig, MemAddressFree, base, bytes);
}

TEST(host_and_device_memory_have_physical_handles, ON_SAMPLE)
{
    struct specimens specimens = specimens_open(rig);
    const berth_place places[] = {berth_place_host(),
                                  berth_place_host_node(some_node(rig)),
                                  specimens.of[BERTH_PLACE_DEVICE],
                                  specimens.of[BERTH_PLACE_GREEN],
                                  specimens.of[BERTH_PLACE_CUDA_CONTEXT],
                                  specimens.of[BERTH_PLACE_DOMAIN]};
    uint64_t unit;
    EXPECT_OK(berth_machine_granularity(rig->machine, &unit));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        test_note("place %zu", i);
        uint64_t handles[2];
        EXPECT_OK(berth_place_mem_create(rig->machine, places[i], unit, &handles[0]));
        EXPECT(!context_now(rig));
        EXPECT_CU(rig, CtxPushCurrent, specimens.context);
        EXPECT_OK(berth_place_mem_create(rig->machine, places[i], 2 * unit, &handles[1]));
        EXPECT_OK(berth_place_mem_release(rig->machine, handles[1]));
        EXPECT(context_now(rig) == specimens.context);
        caller_leave(rig);
        expect_mappable(rig, handles[0], unit, places[i], specimens.device);
        EXPECT_OK(berth_place_mem_release(rig->machine, handles[0]));
        EXPECT_INVALID(berth_place_mem_create(rig->machine, places[i], unit + 4096, handles),
                       "multiples of");
        EXPECT_INVALID(berth_place_mem_create(rig->machine, places[i], 0, handles), "not 0");
    }
    const berth_place_kind without[] = {BERTH_PLACE_MANAGED, BERTH_PLACE_USER,
                                        BERTH_PLACE_COMPOSITE};
    for (size_t i = 0; i < COUNT_OF(without); i++)
        EXPECT_ERROR(berth_place_mem_create(rig->machine, specimens.of[without[i]], unit, &unit),
                     BERTH_ERROR_UNSUPPORTED, "no physical handles");
    EXPECT_INVALID(berth_place_mem_release(rig->machine, 0), "no physical handle");
    specimens_close(rig, &specimens);
}

TEST(a_place_of_one_memory_has_a_resource, ON_H100X8)
{
    struct specimens specimens = specimens_open(rig);
    berth_resource *of[BERTH_PLACE_INVALID + 1] = {0};
    size_t count = 0;
    for (berth_place_kind kind = 0; kind <= BERTH_PLACE_INVALID; kind++)
        count += berth_place_resource(rig->machine, specimens.of[kind], &of[kind]) == BERTH_OK;
    EXPECT_EQ(count, COUNT_OF(SINGLE));
    EXPECT(of[BERTH_PLACE_GREEN] == of[BERTH_PLACE_DEVICE]);
    EXPECT(of[BERTH_PLACE_DOMAIN] == of[BERTH_PLACE_DEVICE]);
    EXPECT(of[BERTH_PLACE_CUDA_CONTEXT] != of[BERTH_PLACE_DEVICE]);
    EXPECT(of[BERTH_PLACE_USER] == specimens.resource);

    /* A role may be given to any of them; one on a node must not lose it for being unpinned. */
    berth_resource *chosen[2];
    berth_roles roles = {.data = specimens.of[BERTH_PLACE_USER], .other = berth_place_host_node(0)};
    EXPECT_OK(berth_role_resource(rig->machine, &roles, BERTH_ROLE_DATA, 0, &chosen[0]));
    EXPECT(chosen[0] == specimens.resource);
    EXPECT_OK(berth_role_resource(rig->machine, &roles, BERTH_ROLE_OTHER, 0, &chosen[0]));
    EXPECT_OK(berth_place_resource(rig->machine, roles.other, &chosen[1]));
    EXPECT(chosen[0] == chosen[1]);
    specimens_close(rig, &specimens);
}

static berth_status never_allocate(void *state, uint64_t bytes, uint64_t alignment, void **address)
{
    (void)state, (void)bytes, (void)alignment, (void)address;
    return BERTH_ERROR_OUT_OF_MEMORY;
}

static berth_status never_free(void *state, void *address, uint64_t bytes, uint64_t alignment)
{
    return never_allocate(state, bytes, alignment, &address);
}

TEST(what_needs_plain_memory_refuses_the_other_kinds, ON_H100X1)
{
    struct specimens specimens = specimens_open(rig);
    berth_const_view managed = {caller_allocate(rig, MEMORY_MANAGED, 0, WORDS).words, BYTES};
    berth_resource_desc desc = {
        .machine = rig->machine, .allocate = never_allocate, .deallocate = never_free};
    berth_resource *resource;
    for (berth_place_kind kind = BERTH_PLACE_GREEN; kind <= BERTH_PLACE_INVALID; kind++) {
        desc.place = specimens.of[kind];
        EXPECT_ERROR(berth_resource_create(&desc, &resource), BERTH_ERROR_INVALID,
                     "host, managed or device", place_name(desc.place).text);
        EXPECT_INVALID(
            berth_resource_create_in_cuda_context(rig->machine, specimens.context, kind, &resource),
            "host, managed or device");
        EXPECT_ERROR(berth_view_prefetch(rig->machine, managed, desc.place), BERTH_ERROR_INVALID,
                     "host or a device", place_name(desc.place).text);
    }
    berth_resource_info info;
    desc.place = berth_place_host_node(0);
    EXPECT_OK(berth_resource_create(&desc, &resource));
    EXPECT_OK(berth_resource_query(resource, &info));
    EXPECT_PLACE(info.place, desc.place);
    berth_resource_release(resource);
    specimens_close(rig, &specimens);
}
