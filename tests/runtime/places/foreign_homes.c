/* Wrapped device memory that enabling peer access does not open: that of a caller's pool, mapping
 * or CUDA context. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#define ON_SEVERAL_GPUS (ON_PEERS | ON_NO_PEERS | ON_MIXEDX3)

enum origin {
    FROM_POOL,
    FROM_MAPPING,
    FROM_CONTEXT,
    ORIGINS
};

/* WORDS words, which no other device has been given access to. */
struct home {
    enum origin origin;
    int device;
    CUdeviceptr address;
    CUmemoryPool pool;
    CUcontext context;
    berth_data *data;
};

static const uint64_t MAPPED_BYTES = 4 * MIB; /* the largest granularity */

static void take_from_pool(struct rig *rig, struct home *home, CUmemLocation location)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
    EXPECT_CU(rig, MemPoolCreate, &home->pool, &properties);
    EXPECT_CU(rig, MemAllocFromPoolAsync, &home->address, BYTES, home->pool, NULL);
    EXPECT_CU(rig, StreamSynchronize, NULL);
}

static void map(struct rig *rig, struct home *home, CUmemLocation location)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
    CUmemAccessDesc access = {location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    EXPECT_CU(rig, MemAddressReserve, &home->address, MAPPED_BYTES, MAPPED_BYTES, 0, 0);
    EXPECT_CU(rig, MemCreate, &handle, MAPPED_BYTES, &properties, 0);
    EXPECT_CU(rig, MemMap, home->address, MAPPED_BYTES, 0, handle, 0);
    EXPECT_CU(rig, MemRelease, handle);
    EXPECT_CU(rig, MemSetAccess, home->address, MAPPED_BYTES, &access, 1);
}

static void take_from_context(struct rig *rig, struct home *home)
{
    home->context = caller_own_context(rig, home->device).context;
    EXPECT_CU(rig, CtxPushCurrent, home->context);
    EXPECT_CU(rig, MemAlloc, &home->address, BYTES);
    context_leave(rig->driver);
}

static struct home wrap_home(struct rig *rig, enum origin origin, int device, uint32_t value)
{
    struct home home = {.origin = origin, .device = device};
    CUmemLocation location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = rig_gpu_of(rig, device)};
    caller_enter(rig, device);
    if (origin == FROM_CONTEXT)
        take_from_context(rig, &home);
    else
        (origin == FROM_POOL ? take_from_pool : map)(rig, &home, location);
    caller_leave(rig);
    void *words = (void *)(uintptr_t)home.address;
    EXPECT_OK(berth_fill(rig->machine, berth_view_of(words, BYTES),
                         berth_const_view_of(&value, sizeof value)));
    EXPECT_OK(berth_data_wrap(rig->context, words, BERTH_SHAPE(uint32_t, WORDS), &home.data));
    return home;
}

static void unwrap_expecting(struct rig *rig, const struct home *home, uint32_t value)
{
    uint32_t words[WORDS];
    EXPECT_OK(berth_data_unwrap(home->data));
    EXPECT_OK(berth_copy(rig->machine, berth_view_of(words, BYTES),
                         berth_const_view_of((void *)(uintptr_t)home->address, BYTES)));
    for (size_t index = 0; index < WORDS; index++)
        EXPECT_EQ(words[index], value);

    caller_enter(rig, home->device);
    if (home->origin == FROM_MAPPING) {
        EXPECT_CU(rig, MemUnmap, home->address, MAPPED_BYTES);
        EXPECT_CU(rig, MemAddressFree, home->address, MAPPED_BYTES);
    } else {
        EXPECT_CU(rig, MemFree, home->address);
    }
    if (home->pool)
        EXPECT_CU(rig, MemPoolDestroy, home->pool);
    caller_leave(rig);
}

static void add_on_each_device(struct rig *rig, berth_data *data)
{
    for (int device = 0; device < rig->devices; device++)
        ADD(rig, 1, BERTH_DEPS(berth_update(data)), .on = berth_exec_device(device));
}

TEST(a_home_that_is_closed_to_peers_serves_every_device, ON_GPUS)
{
    for (enum origin origin = 0; origin < ORIGINS; origin++) {
        struct home home = wrap_home(rig, origin, rig->devices > 1, 10);
        add_on_each_device(rig, home.data);
        unwrap_expecting(rig, &home, 10 + (uint32_t)rig->devices);
    }
}

TEST(a_home_that_is_closed_to_peers_is_replayed, ON_GPUS)
{
    for (enum origin origin = 0; origin < ORIGINS; origin++) {
        struct home home = wrap_home(rig, origin, rig->devices > 1, 10);
        berth_recording *recording;
        EXPECT_OK(berth_recording_begin(rig->context, &recording));
        add_on_each_device(rig, home.data);
        EXPECT_OK(berth_recording_end(recording));
        for (int launch = 0; launch < 3; launch++) {
            EXPECT_OK(berth_recording_launch(recording));
            EXPECT_OK(berth_context_wait(rig->context));
        }
        berth_recording_destroy(recording);
        unwrap_expecting(rig, &home, 10 + 3 * (uint32_t)rig->devices);
    }
}

TEST(boxes_pass_between_homes_that_are_closed_to_peers, ON_SEVERAL_GPUS)
{
    static const berth_box front = {.rank = 1, .extent = {8}};
    static const berth_box back = {.rank = 1, .origin = {8}, .extent = {WORDS - 8}};
    for (enum origin first = 0; first < ORIGINS; first++)
        for (enum origin second = 0; second < ORIGINS; second++) {
            struct home from = wrap_home(rig, first, 0, 7);
            struct home to = wrap_home(rig, second, 1, 0);
            berth_recording *recording;
            EXPECT_OK(berth_data_copy_box(to.data, &front, from.data, &front, NULL));
            EXPECT_OK(berth_recording_begin(rig->context, &recording));
            EXPECT_OK(berth_data_copy_box(to.data, &back, from.data, &back, NULL));
            EXPECT_OK(berth_recording_end(recording));
            EXPECT_OK(berth_recording_launch(recording));
            berth_recording_destroy(recording);
            unwrap_expecting(rig, &to, 7);
            unwrap_expecting(rig, &from, 7);
        }
}

TEST(a_home_in_a_callers_context_is_used_in_place_there, ON_GPUS)
{
    struct home home = wrap_home(rig, FROM_CONTEXT, 0, 10);
    berth_exec there;
    EXPECT_OK(berth_exec_cuda_context(rig->machine, home.context, &there));
    ADD(rig, 1, BERTH_DEPS(berth_update(home.data)), .on = there);
    unwrap_expecting(rig, &home, 11);
    EXPECT_EQ(rig_counters(rig).copies, 0);
}
