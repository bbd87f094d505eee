#include "tests/places/algebra/specimens.h"

#include "places/algebra/kinds.h"

struct specimens specimens_open(struct rig *rig)
{
    berth_machine *machine = rig->machine;
    int device = rig->devices - rig->split; /* CUDA's own answers name a GPU's first part */
    struct specimens made = {
        .device = device,
        .grid = GRID(rig, berth_exec_device(device), berth_exec_device(device)),
        .of = {[BERTH_PLACE_AFFINE] = berth_place_affine(),
               [BERTH_PLACE_AUTO] = berth_place_auto(),
               [BERTH_PLACE_HOST] = berth_place_host(),
               [BERTH_PLACE_MANAGED] = berth_place_managed(),
               [BERTH_PLACE_DEVICE] = berth_place_device(device),
               [BERTH_PLACE_DOMAIN] = berth_place_domain(device, 0),
               [BERTH_PLACE_DEFERRED] = berth_place_deferred(),
               [BERTH_PLACE_INVALID] = berth_place_invalid()},
    };
    EXPECT_CU(rig, CtxCreate, &made.context, 0, machine->devices[device].handle);
    caller_leave(rig);
    EXPECT_OK(berth_resource_create_device(machine, device, &made.resource));
    made.of[BERTH_PLACE_USER] = berth_place_user(made.resource);
    EXPECT_OK(berth_place_green(machine, device, GREEN_SMS, 0, &made.of[BERTH_PLACE_GREEN]));
    EXPECT_OK(berth_place_cuda_context(machine, made.context, &made.of[BERTH_PLACE_CUDA_CONTEXT]));
    EXPECT_OK(berth_place_composite(machine, made.grid, NULL, &made.of[BERTH_PLACE_COMPOSITE]));
    EXPECT_OK(berth_place_replicated(machine, made.grid, BERTH_ALL_AXES,
                                     &made.of[BERTH_PLACE_REPLICATED]));
    return made;
}

void specimens_close(struct rig *rig, struct specimens *specimens)
{
    berth_resource_release(specimens->resource);
    EXPECT_CU(rig, CtxDestroy, specimens->context);
}

void expect_place(struct assertion assertion, berth_place actual, berth_place expected)
{
    if (!berth_place_equal(actual, expected))
        fail_at(assertion, "is %s, not %s", place_name(actual).text, place_name(expected).text);
}

void expect_exec(struct assertion assertion, berth_exec actual, berth_exec expected)
{
    if (!berth_exec_equal(actual, expected))
        fail_at(assertion, "is %s, not %s", exec_name(actual).text, exec_name(expected).text);
}

berth_exec grid_of(struct rig *rig, const berth_exec *members, berth_grid_shape shape)
{
    size_t count = 1;
    for (uint32_t axis = 0; axis < shape.rank; axis++)
        count *= shape.extent[axis];
    berth_exec grid;
    EXPECT_OK(berth_grid_create(rig->machine, members, count, &shape, &grid));
    return grid;
}

berth_exec green_of(struct rig *rig, int device, uint32_t index)
{
    berth_exec green;
    EXPECT_OK(berth_exec_green(rig->machine, device, GREEN_SMS, index, &green));
    return green;
}

berth_exec member_of(berth_exec grid, uint32_t index)
{
    berth_exec member;
    EXPECT_OK(berth_grid_member(grid, index, &member));
    return member;
}

uint32_t some_node(struct rig *rig)
{
    berth_device_info info = {0};
    if (rig->devices)
        EXPECT_OK(berth_device_query(rig->machine, 0, &info));
    return info.numa_node < 0 ? 0 : (uint32_t)info.numa_node;
}

CUcontext context_now(struct rig *rig)
{
    CUcontext context = NULL;
    if (rig->driver)
        EXPECT_CU(rig, CtxGetCurrent, &context);
    return context;
}

struct rig second_rig(const struct rig *rig, uint64_t domains)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    desc.domains = domains;
    struct rig second = {.backend = rig->backend, .devices = rig->devices, .split = rig->split};
    EXPECT_OK(berth_machine_create(&desc, &second.machine));
    second.driver = second.machine->driver;
    return second;
}
