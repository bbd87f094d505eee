#include "places/machine.h"
#include "tests/fixtures/caller.h"
#include "tests/fixtures/runner.h"

#include <pthread.h>

static int dealt(struct rig *rig, const berth_device_list *list, uint64_t ordinal)
{
    int device = -1;
    EXPECT_OK(berth_device_list_deal(rig->machine, list, ordinal, &device));
    return device;
}

/* -1 for none. */
static int current_device(struct rig *rig)
{
    CUdevice device;
    return CU(rig->driver, CtxGetDevice)(&device) == CUDA_SUCCESS ? device : -1;
}

TEST(a_list_is_dealt_in_turn_and_lists_do_not_mix, ON_H100X8)
{
    berth_device_list list = {(int[]){5, 2, 5}, 3, .default_device = 1};
    berth_device_list single = {.default_device = 7};
    int expected[] = {5, 2, 5, 5, 2, 5, 5};
    for (uint64_t ordinal = 0; ordinal < COUNT_OF(expected); ordinal++) {
        EXPECT_EQ(dealt(rig, &list, ordinal), expected[ordinal]);
        EXPECT_EQ(dealt(rig, &single, ordinal), 7);
        EXPECT_EQ(dealt(rig, NULL, ordinal), 0);
    }
    EXPECT_EQ(dealt(rig, &list, UINT64_C(1) << 32), 2);
    EXPECT(current_device(rig) == -1);
}

static void expect_refused(struct rig *rig, berth_device_list list, berth_list_verdict verdict,
                           const char *phrase)
{
    int device = 99;
    EXPECT_EQ(berth_device_list_check(rig->machine, &list), verdict);
    EXPECT_ERROR(berth_device_list_deal(rig->machine, &list, 0, &device),
                 verdict == BERTH_LIST_MALFORMED ? BERTH_ERROR_INVALID : BERTH_ERROR_NO_DEVICE,
                 phrase);
    EXPECT_EQ(device, 99);
}

TEST(the_faults_of_a_list_are_told_apart, ON_H100X1 | ON_PCIEX4 | ON_CUDA)
{
    int good[] = {0, 0};
    EXPECT_EQ(berth_device_list_check(rig->machine, &(berth_device_list){good, 2, 0}),
              BERTH_LIST_VALID);
    int absent[] = {-1, rig->devices};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        int bad[] = {0, absent[i]};
        expect_refused(rig, (berth_device_list){NULL, 0, absent[i]}, BERTH_LIST_BAD_DEFAULT,
                       "default");
        expect_refused(rig, (berth_device_list){good, 2, absent[i]}, BERTH_LIST_BAD_DEFAULT,
                       "default");
        expect_refused(rig, (berth_device_list){bad, 2, 0}, BERTH_LIST_BAD_ENTRY, "entry 1");
        EXPECT_STATUS(berth_device_bind(rig->machine, absent[i]), BERTH_ERROR_NO_DEVICE);
    }
    expect_refused(rig, (berth_device_list){.count = 2}, BERTH_LIST_MALFORMED, "null");
    EXPECT_ERROR(berth_device_list_deal(rig->machine, NULL, 0, NULL), BERTH_ERROR_INVALID,
                 "device");
}

TEST(with_no_gpu_nothing_is_dealt_or_bound, ON_NONE)
{
    expect_refused(rig, (berth_device_list){0}, BERTH_LIST_NO_DEVICE, "BERTH_DRIVER is none");
    EXPECT_ERROR(berth_device_bind(rig->machine, 0), BERTH_ERROR_NO_DEVICE, "BERTH_DRIVER is none");
    EXPECT_OK(berth_device_unbind(rig->machine));
}

struct unit {
    struct rig *rig;
    int ordinal;
    pthread_t thread;
};

static void on_new_threads(struct rig *rig, int count, void *(*run)(void *))
{
    struct unit units[RIG_MAX_DEVICES];
    for (int i = 0; i < count; i++) {
        units[i] = (struct unit){.rig = rig, .ordinal = i};
        EXPECT_EQ(pthread_create(&units[i].thread, NULL, run, &units[i]), 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(units[i].thread, NULL);
}

static void *bind_against_other_code(void *argument)
{
    struct rig *rig = ((struct unit *)argument)->rig;
    int last = rig->devices - 1;
    EXPECT_OK(berth_device_bind(rig->machine, last));
    EXPECT_EQ(current_device(rig), last);

    caller_leave(rig);
    EXPECT_OK(berth_device_bind(rig->machine, last));
    EXPECT_EQ(current_device(rig), last);

    caller_leave(rig);
    caller_enter(rig, 0);
    EXPECT_OK(berth_device_bind(rig->machine, last));
    EXPECT_EQ(current_device(rig), last);

    /* Bindings do not pile up. */
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(berth_device_unbind(rig->machine));
        EXPECT(current_device(rig) == -1);
    }
    return NULL;
}

/* On a new thread, where the CUDA runtime has left no context. */
TEST(a_binding_never_goes_stale, ON_THREADED | ON_CUDA)
{
    on_new_threads(rig, 1, bind_against_other_code);
}

static void *bind_own_device(void *argument)
{
    const struct unit *unit = argument;
    struct rig *rig = unit->rig;
    int last = rig->devices - 1;
    berth_device_list list = {(int[]){last, 0}, 2, 0};
    EXPECT_OK(berth_device_bind(rig->machine, dealt(rig, &list, unit->ordinal)));
    EXPECT_EQ(current_device(rig), unit->ordinal % 2 ? 0 : last);
    return NULL;
}

TEST(each_thread_binds_only_itself, ON_THREADED | ON_CUDA)
{
    int before = current_device(rig);
    on_new_threads(rig, 6, bind_own_device);
    EXPECT(current_device(rig) == before);
}

TEST(a_failed_bind_keeps_the_old_device, ON_H100X8)
{
    for (uint64_t nth = 1;; nth++) {
        rig_reset(rig, 0);
        EXPECT_OK(berth_device_bind(rig->machine, 1));
        EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
        berth_status status = berth_device_bind(rig->machine, 2);
        bool spared = berth_sim_failure_pending(rig->machine);
        EXPECT_OK(berth_sim_fail_call(rig->machine, 0));
        EXPECT_EQ(status == BERTH_OK, spared);
        EXPECT_EQ(current_device(rig), spared ? 2 : 1);
        EXPECT_OK(berth_device_unbind(rig->machine));
        EXPECT(current_device(rig) == -1);
        if (spared)
            return;
    }
}

static void expect_role(struct rig *rig, const berth_roles *roles, berth_role role,
                        berth_place expected, const berth_resource *expected_resource)
{
    berth_place place;
    berth_resource *resource;
    EXPECT_OK(berth_role_place(rig->machine, roles, role, rig->devices - 1, &place));
    EXPECT_OK(berth_role_resource(rig->machine, roles, role, rig->devices - 1, &resource));
    EXPECT(place.kind == expected.kind && place.device == expected.device);
    EXPECT(resource == expected_resource);
}

TEST(roles_have_default_places, ON_NONE | ON_PCIEX4 | ON_CUDA)
{
    berth_machine *machine = rig->machine;
    int last = rig->devices - 1;
    if (rig->devices)
        expect_role(rig, NULL, BERTH_ROLE_DATA, berth_place_device(last),
                    &machine->devices[last].resource);
    else
        expect_role(rig, NULL, BERTH_ROLE_DATA, berth_place_host(), &machine->pinned);
    expect_role(rig, NULL, BERTH_ROLE_TABLE, berth_place_host(), &machine->pinned);
    expect_role(rig, NULL, BERTH_ROLE_OTHER, berth_place_host(), &machine->pageable);
}

TEST(a_table_moves_only_the_roles_that_it_names, ON_PCIEX4 | ON_CUDA)
{
    berth_machine *machine = rig->machine;
    berth_roles roles = {.data = berth_place_managed(), .other = berth_place_device(0)};
    expect_role(rig, &roles, BERTH_ROLE_DATA, roles.data, &machine->managed);
    expect_role(rig, &roles, BERTH_ROLE_TABLE, berth_place_host(), &machine->pinned);
    expect_role(rig, &roles, BERTH_ROLE_OTHER, roles.other, &machine->devices[0].resource);
}

TEST(bad_roles_are_refused, ON_H100X1)
{
    berth_roles roles = {.table = berth_place_auto()};
    berth_place place = berth_place_managed();
    EXPECT_ERROR(berth_role_place(rig->machine, NULL, (berth_role)3, 0, &place),
                 BERTH_ERROR_INVALID, "3 is no role");
    EXPECT_ERROR(berth_role_place(rig->machine, &roles, BERTH_ROLE_DATA, 1, &place),
                 BERTH_ERROR_NO_DEVICE, "device 1");
    EXPECT_STATUS(berth_role_place(rig->machine, &roles, BERTH_ROLE_TABLE, 0, &place),
                  BERTH_ERROR_INVALID);
    EXPECT_EQ(place.kind, BERTH_PLACE_MANAGED);
}
