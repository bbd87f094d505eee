/* A driver that fails, and callers that the simulator must catch out. */
#include "places/machine.h"
#include "tests/places/copies/ends.h"

#include <string.h>

struct scene {
    struct rig *rig;
    berth_stream stream;
    struct end to, from;
};

static berth_status copy_across(const struct scene *scene)
{
    return berth_copy(scene->rig->machine, end_view(&scene->to, 0, END_BYTES),
                      end_source(&scene->from, 0, END_BYTES));
}

static berth_status fill_by_detour(const struct scene *scene)
{
    return berth_fill_async(scene->rig->machine, end_view(&scene->to, 0, END_BYTES),
                            berth_const_view_of(scene->from.model, 8), scene->stream);
}

static berth_status copy_through_array(const struct scene *scene)
{
    berth_machine *machine = scene->rig->machine;
    berth_array *array = NULL;
    berth_copy_desc in = {.from.view = end_source(&scene->from, 0, END_BYTES),
                          .whole_array = BERTH_ON};
    berth_copy_desc out = {.to.view = end_view(&scene->to, 0, END_BYTES), .whole_array = BERTH_ON};
    berth_status status = berth_array_create(
        &(berth_array_desc){.machine = machine, .device = 1, .width = 512, .height = 16}, &array);
    out.from.array = in.to.array = array;
    if (status == BERTH_OK)
        status = berth_copy_box(machine, &in);
    if (status == BERTH_OK)
        status = berth_copy_box(machine, &out);
    EXPECT_OK(berth_array_destroy(array));
    return status;
}

static berth_status copy_from_registered(const struct scene *scene)
{
    berth_machine *machine = scene->rig->machine;
    berth_registration *registration = NULL;
    berth_registration_desc desc = {.machine = machine, .memory = {(void *)scene->from.model, 999}};
    berth_status status = berth_registration_create(&desc, &registration);
    if (status == BERTH_OK)
        status = berth_copy(machine, end_view(&scene->to, 0, END_BYTES),
                            BERTH_CONST_VIEW(scene->from.model));
    EXPECT_OK(berth_registration_destroy(registration));
    return status;
}

/* Success must mean that the bytes are there. Closing the rig shows what leaked or raced. */
static void fail_each_call(struct rig *rig, berth_status (*run)(const struct scene *))
{
    struct scene scene = {.rig = rig, .stream = caller_stream(rig, 0)};
    end_open(rig, MEMORY_KINDS, &scene.to);
    end_open(rig, MEMORY_DEVICE, &scene.from);
    for (int i = 8; i < END_BYTES; i++)
        scene.from.model[i] = scene.from.model[i % 8];
    caller_store(rig, scene.from.memory, (const uint32_t *)scene.from.model);
    uint64_t failures = 0;
    for (uint64_t nth = 1, done = false; !done; nth++) {
        test_note("call %d fails", (int)nth);
        end_scramble(rig, &scene.to);
        EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
        berth_status status = run(&scene);
        done = berth_sim_failure_pending(rig->machine);
        EXPECT_OK(berth_sim_fail_call(rig->machine, 0));
        EXPECT(!current_context(rig));
        caller_synchronize(rig, scene.stream);
        memcpy(scene.to.model, scene.from.model, END_BYTES);
        if (status == BERTH_OK || done)
            end_verify(rig, &scene.to);
        failures += status != BERTH_OK;
    }
    EXPECT_AT_LEAST(failures, 3);
}

TEST(any_driver_call_may_fail, ON_H100X8 | ON_PCIEX4)
{
    fail_each_call(rig, copy_across);
    fail_each_call(rig, fill_by_detour);
    fail_each_call(rig, copy_through_array);
    fail_each_call(rig, copy_from_registered);
}

enum blunder {
    RACE_OF_FILL,
    RACE_OF_HOST_COPY,
    RACE_IN_ARRAY,
    EARLY_ARRAY_DESTROY,
    EARLY_UNREGISTER,
    WRITE_TO_READ_ONLY,
    BLUNDERS
};

/* The pinned memory is being uploaded, to the array and to the device, while the blunder is made.
 */
static void commit(berth_machine *machine, enum blunder blunder)
{
    static char host[2][256];
    berth_resource *resource;
    berth_registration *registration;
    berth_array *array;
    berth_view device = {NULL, sizeof *host};
    berth_view pinned = BERTH_VIEW(host[0]);
    berth_registration_desc pinning = {.machine = machine, .memory = pinned, .read_only = BERTH_ON};
    EXPECT_OK(berth_place_resource(machine, berth_place_device(0), &resource));
    EXPECT_OK(berth_resource_allocate(resource, device.bytes, 0, &device.address));
    EXPECT_OK(berth_registration_create(&pinning, &registration));
    EXPECT_OK(berth_array_create(&(berth_array_desc){.machine = machine, .width = 16, .height = 16},
                                 &array));
    EXPECT_ERROR(berth_machine_destroy(machine), BERTH_ERROR_INVALID,
                 "2 array(s) or registration(s)");

    struct rig rig = {.backend = ON_H100X1, .machine = machine, .driver = machine->driver};
    caller_open(&rig);
    berth_stream stream = caller_stream(&rig, 0);
    berth_copy_desc upload = {
        .to.array = array, .from.view = berth_view_const(pinned), .whole_array = BERTH_ON};
    EXPECT_OK(berth_copy_box_async(machine, &upload, stream));
    EXPECT_OK(berth_copy_async(machine, device, berth_view_const(pinned), stream));
    EXPECT_OK(berth_sim_check(machine));

    if (blunder == RACE_OF_FILL)
        EXPECT_OK(berth_zero(machine, device));
    if (blunder == RACE_OF_HOST_COPY)
        EXPECT_OK(berth_copy(machine, pinned, BERTH_CONST_VIEW(host[1])));
    if (blunder == RACE_IN_ARRAY)
        EXPECT_OK(berth_copy_box(machine, &upload));
    if (blunder == WRITE_TO_READ_ONLY)
        EXPECT_STATUS(berth_zero_async(machine, pinned, stream), BERTH_ERROR_DRIVER);
    if (blunder != EARLY_ARRAY_DESTROY && blunder != EARLY_UNREGISTER)
        caller_synchronize(&rig, stream);
    if (blunder == EARLY_ARRAY_DESTROY)
        EXPECT_OK(berth_array_destroy(array));
    EXPECT_OK(berth_registration_destroy(registration));
    caller_close(&rig);
    if (blunder != EARLY_ARRAY_DESTROY)
        EXPECT_OK(berth_array_destroy(array));
    EXPECT_OK(berth_resource_deallocate(resource, device.address, device.bytes, 0));
}

TEST(the_checker_sees_copies_fills_arrays_and_registrations, ON_H100X1)
{
    static const char *const findings[BLUNDERS][2] = {
        [RACE_OF_FILL] = {"race", "cuMemsetD8Async"},
        [RACE_OF_HOST_COPY] = {"race", "a copy on the host"},
        [RACE_IN_ARRAY] = {"race", "cuMemcpy3DAsync"},
        [EARLY_ARRAY_DESTROY] = {"too early", "cuArrayDestroy"},
        [EARLY_UNREGISTER] = {"too early", "cuMemHostUnregister"},
        [WRITE_TO_READ_ONLY] = {"read-only", "cuMemsetD8Async"},
    };
    berth_machine_desc desc = backend_describe(rig->backend);
    for (enum blunder blunder = 0; blunder < BLUNDERS; blunder++) {
        berth_machine *machine;
        EXPECT_OK(berth_machine_create(&desc, &machine));
        commit(machine, blunder);
        EXPECT_ERROR(berth_machine_destroy(machine), BERTH_ERROR_CHECK, findings[blunder][0],
                     findings[blunder][1]);
    }
}

TEST(a_registration_left_at_close_is_a_leak, ON_H100X1)
{
    static char host[64];
    berth_machine_desc desc = backend_describe(rig->backend);
    struct rig own = {.backend = rig->backend};
    EXPECT_OK(berth_machine_create(&desc, &own.machine));
    own.driver = own.machine->driver;
    caller_open(&own);
    caller_enter(&own, 0);
    EXPECT_CU(&own, MemHostRegister, host, sizeof host, 0);
    caller_leave(&own);
    caller_close(&own);
    EXPECT_ERROR(berth_machine_destroy(own.machine), BERTH_ERROR_CHECK, "leak", "registered");
}
