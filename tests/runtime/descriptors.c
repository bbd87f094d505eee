/* Programs compiled against older and newer headers, whose descriptors differ in size. */
#include "tests/fixtures/arrays.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

/* Descriptors from a later header, with one more field. */
#define NEWER(name)         \
    struct newer_##name {   \
        berth_##name known; \
        uint64_t added;     \
    }

NEWER(context_desc);
NEWER(counters);
NEWER(data_desc);
NEWER(dep);
NEWER(kernel);
NEWER(kind);
NEWER(machine_desc);
NEWER(task_desc);

static struct rig rig;

static void set_up(void)
{
    rig_open(&rig, ON_H100X1);
}

TestSuite(descriptors, .init = set_up, .timeout = 60);

Test(descriptors, fields_that_an_older_program_lacks_are_not_read)
{
    berth_machine *machine;
    berth_machine_desc machine_desc = {"sim", "pciex4", .sim_threads = 9, .reserved = 9};
    EXPECT_OK(berth_machine_create_sized(&machine_desc, offsetof(berth_machine_desc, sim_threads),
                                         &machine));
    berth_context *context;
    berth_context_desc context_desc = {machine, .streams = 99};
    EXPECT_OK(
        berth_context_create_sized(&context_desc, offsetof(berth_context_desc, streams), &context));
    berth_data *data;
    berth_data_desc data_desc = {.shape = BERTH_SHAPE(int, 1), .read_only = 9};
    EXPECT_OK(
        berth_data_define_sized(context, &data_desc, offsetof(berth_data_desc, read_only), &data));
    EXPECT_OK(berth_context_destroy(context));
    EXPECT_OK(berth_machine_destroy(machine));
    rig_close(&rig);
}

Test(descriptors, a_newer_programs_field_is_accepted_unless_it_is_set)
{
    struct newer_machine_desc machine_desc = {.known.driver = "none"};
    struct newer_context_desc context_desc = {.known.machine = rig.machine};
    struct newer_data_desc data_desc = {.known.shape = BERTH_SHAPE(int, 1)};
    for (uint64_t added = 0; added <= 1; added++) {
        berth_status expected = added ? BERTH_ERROR_UNSUPPORTED : BERTH_OK;
        berth_machine *machine = NULL;
        berth_context *context = NULL;
        berth_data *data;
        machine_desc.added = context_desc.added = data_desc.added = added;
        EXPECT_STATUS(
            berth_machine_create_sized(&machine_desc.known, sizeof machine_desc, &machine),
            expected);
        EXPECT_STATUS(
            berth_context_create_sized(&context_desc.known, sizeof context_desc, &context),
            expected);
        EXPECT_STATUS(
            berth_data_define_sized(rig.context, &data_desc.known, sizeof data_desc, &data),
            expected);
        EXPECT_OK(berth_context_destroy(context));
        EXPECT_OK(berth_machine_destroy(machine));
    }
    rig_close(&rig);
}

Test(descriptors, outputs_are_filled_to_the_size_given)
{
    ADD(&rig, 0, .on = berth_exec_device(0));
    EXPECT_OK(berth_context_wait(rig.context));
    struct newer_counters counters;
    memset(&counters, 0xff, sizeof counters);
    EXPECT_OK(berth_context_counters_sized(rig.context, &counters.known,
                                           offsetof(berth_counters, tasks_on_device)));
    EXPECT_EQ(counters.known.tasks_submitted, 1);
    EXPECT_EQ(counters.known.tasks_on_device, UINT64_MAX);
    EXPECT_OK(berth_context_counters_sized(rig.context, &counters.known, sizeof counters));
    EXPECT_EQ(counters.known.tasks_on_device, 1);
    EXPECT_EQ(counters.added, 0);

    berth_machine_info info = {.devices = -7};
    EXPECT_OK(berth_machine_query_sized(rig.machine, &info, offsetof(berth_machine_info, devices)));
    cr_assert_str_eq(info.driver, "sim");
    cr_assert_eq(info.devices, -7);
    rig_close(&rig);
}

static const struct job add_five = {OPERATION_ADD, 5, .modes = {BERTH_READ, BERTH_WRITE}};

Test(descriptors, an_older_programs_task_has_smaller_structs_and_strides)
{
    struct old_dep {
        berth_data *data;
        berth_mode mode;
        uint32_t reserved;
    } deps[] = {{wrap_array(&rig, MEMORY_PAGEABLE, 1).data, BERTH_READ, 0},
                {new_array(&rig, "sum"), BERTH_WRITE, 0}};
    berth_kind kind = JOB_KIND("old", .collective = 9);
    berth_task_desc desc = {.kind = &kind,
                            BERTH_ARGS(add_five),
                            .deps = (const berth_dep *)deps,
                            .dep_count = COUNT_OF(deps),
                            .scratch_bytes = UINT64_MAX,
                            .rank_plus_one = 9};
    berth_task_sizes sizes = {offsetof(berth_task_desc, scratch_bytes),
                              offsetof(berth_kind, status_word), sizeof(berth_kernel),
                              sizeof *deps};
    EXPECT_OK(berth_task_submit_sized(rig.context, &desc, sizes));
    EXPECT_VALUE(deps[1].data, 6);
    rig_close(&rig);
}

Test(descriptors, a_newer_programs_task_has_larger_structs_and_strides)
{
    struct newer_dep deps[] = {{.known = berth_read(wrap_array(&rig, MEMORY_PAGEABLE, 1).data)},
                               {.known = berth_write(new_array(&rig, "sum"))}};
    struct newer_kind kind = {.known = job_kind};
    struct newer_kernel kernel = {.known = {.function = &job_kind}};
    struct newer_task_desc desc = {.known = {.kind = &kind.known,
                                             .kernel = &kernel.known,
                                             BERTH_ARGS(add_five),
                                             .deps = &deps[0].known,
                                             .dep_count = COUNT_OF(deps)}};
    berth_task_sizes sizes = {sizeof desc, sizeof kind, sizeof kernel, sizeof *deps};
    EXPECT_OK(berth_task_submit_sized(rig.context, &desc.known, sizes));
    EXPECT_VALUE(deps[1].known.data, 6);

    uint64_t *added[] = {&desc.added, &kind.added, &kernel.added, &deps[1].added};
    for (size_t i = 0; i < COUNT_OF(added); i++) {
        *added[i] = 1;
        EXPECT_STATUS(berth_task_submit_sized(rig.context, &desc.known, sizes),
                      BERTH_ERROR_UNSUPPORTED);
        *added[i] = 0;
    }
    rig_close(&rig);
}

/* Compiled programs depend on these, and a descriptor may grow only at its end. */
Test(descriptors, layouts_are_pinned)
{
    EXPECT_EQ(sizeof(berth_place), 16);
    EXPECT_EQ(sizeof(berth_exec), 16);
    EXPECT_EQ(sizeof(berth_shape), 144);
    EXPECT_EQ(sizeof(berth_box), 136);
    EXPECT_EQ(offsetof(berth_dep, box), 32);
    EXPECT_EQ(offsetof(berth_kind, status_word), 24);
    EXPECT_EQ(offsetof(berth_kernel, shared_bytes), 32);
    EXPECT_EQ(offsetof(berth_task_desc, priority), 104);
    EXPECT_EQ(offsetof(berth_data_desc, user), 176);
    EXPECT_EQ(offsetof(berth_context_desc, streams), 48);
    EXPECT_EQ(offsetof(berth_machine_desc, sim_threads), 24);
    EXPECT_EQ(offsetof(berth_counters, peak_device_bytes), 128);
    EXPECT_EQ(sizeof(berth_grid_shape), 20);
    EXPECT_EQ(sizeof(berth_partition), 144);
    EXPECT_EQ(sizeof(berth_reach), 72);
    EXPECT_EQ(sizeof(berth_member), 296);
    rig_close(&rig);
}

Test(descriptors, the_version_is_the_headers_and_every_status_has_its_own_name)
{
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", BERTH_VERSION_MAJOR, BERTH_VERSION_MINOR,
             BERTH_VERSION_PATCH);
    cr_assert_str_eq(berth_version(), version);
    for (berth_status status = BERTH_OK; status <= BERTH_ERROR_INTERRUPTED; status++)
        for (berth_status other = status + 1; other <= BERTH_ERROR_INTERRUPTED + 1; other++)
            cr_assert_str_neq(berth_status_name(status), berth_status_name(other));
    rig_close(&rig);
}
