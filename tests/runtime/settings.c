/* Settings, from the environment and from descriptors. Each test has a process to itself. */
#include "tests/fixtures/arrays.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(settings, .timeout = 60);

/* The machine or its first context is refused. */
static void expect_refused(const char *name, const char *value)
{
    berth_machine *machine = NULL;
    berth_context *context;
    berth_status status = berth_machine_create(NULL, &machine);
    if (status == BERTH_OK)
        status = berth_context_create(&(berth_context_desc){.machine = machine}, &context);
    EXPECT_ERROR(status, BERTH_ERROR_INVALID, name, value);
    EXPECT_OK(berth_machine_destroy(machine));
}

Test(settings, a_bad_value_is_an_error_that_names_the_setting)
{
    static const char *const bad[][2] = {
        {"BERTH_DRIVER", "opencl"},      {"BERTH_SIM_MACHINE", "h100x9"},
        {"BERTH_SIM_SEED", "-1"},        {"BERTH_SIM_SEED", "18446744073709551616"},
        {"BERTH_SIM_THREADS", "2"},      {"BERTH_SIM_TIMING_ONLY", "yes"},
        {"BERTH_SIM_LINK", "55GB"},      {"BERTH_SIM_LINK_BOTH", "20001"},
        {"BERTH_DEVICE_BUDGET", "lots"}, {"BERTH_DEVICE_BUDGET", "12QiB"},
        {"BERTH_DEVICE_BUDGET", "-1G"},  {"BERTH_DEVICE_BUDGET", "99999999999G"},
        {"BERTH_WINDOW", "0"},           {"BERTH_WINDOW", "12 tasks"},
        {"BERTH_WORKERS", "1.5"},        {"BERTH_WORKERS", "99999999"},
        {"BERTH_STREAMS", "9"},          {"BERTH_AUTO_REPLAY", "2"},
        {"BERTH_SUMMARY", "yes"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        setenv("BERTH_DRIVER", "sim", true);
        setenv(bad[i][0], bad[i][1], true);
        expect_refused(bad[i][0], bad[i][1]);
        unsetenv(bad[i][0]);
    }
}

Test(settings, a_bad_field_is_an_error_that_names_the_setting)
{
    berth_machine *machine;
    EXPECT_ERROR(berth_machine_create(&(berth_machine_desc){.driver = "opencl"}, &machine),
                 BERTH_ERROR_INVALID, "BERTH_DRIVER", "opencl");
    EXPECT_ERROR(berth_machine_create(&(berth_machine_desc){"sim", .sim_machine = "x"}, &machine),
                 BERTH_ERROR_INVALID, "BERTH_SIM_MACHINE", "h100x8");
    EXPECT_ERROR(berth_machine_create(&(berth_machine_desc){"sim", .reserved = 1}, &machine),
                 BERTH_ERROR_INVALID, "reserved");

    struct rig rig;
    berth_context *context;
    rig_open(&rig, ON_PCIEX4);
#define CREATE(...) berth_context_create(&(berth_context_desc){rig.machine, __VA_ARGS__}, &context)
    EXPECT_ERROR(CREATE(.streams = 9), BERTH_ERROR_INVALID, "BERTH_STREAMS", "9");
    EXPECT_ERROR(CREATE(.window = UINT64_MAX), BERTH_ERROR_INVALID, "BERTH_WINDOW");
    EXPECT_ERROR(CREATE(.device_count = 1), BERTH_ERROR_INVALID, "devices");
    EXPECT_ERROR(CREATE(.devices = (int[]){1, 1}, .device_count = 2), BERTH_ERROR_INVALID, "1");
    EXPECT_ERROR(CREATE(.devices = (int[]){4}, .device_count = 1), BERTH_ERROR_NO_DEVICE, "4");
    rig_close(&rig);
}

static void expect_budget(struct rig *rig, uint64_t bytes)
{
    EXPECT_STATUS(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .scratch_bytes = bytes + 1),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .scratch_bytes = bytes));
}

Test(settings, sizes_take_units_and_a_field_wins_over_the_environment)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {{"1048576", MIB}, {"64KiB", 64 * KIB}, {"2M", 2 * MIB}, {"1GiB", 1024 * MIB}};
    setenv("BERTH_DRIVER", "none", true);
    setenv("BERTH_SIM_MACHINE", "h100x8", true);
    struct rig rig;
    rig_open(&rig, ON_H100X1);
    EXPECT_EQ(rig.devices, 1);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        setenv("BERTH_DEVICE_BUDGET", sizes[i].text, true);
        RIG_START(&rig, 0);
        expect_budget(&rig, sizes[i].bytes);
    }
    RIG_START(&rig, .device_budget = 4 * KIB);
    expect_budget(&rig, 4 * KIB);
    rig_close(&rig);
}

Test(settings, the_default_machine_is_made_from_the_environment_and_lasts)
{
    setenv("BERTH_DRIVER", "sim", true);
    setenv("BERTH_SIM_MACHINE", "pciex4", true);
    struct rig rig = {.backend = ON_PCIEX4};
    EXPECT_OK(berth_context_create(NULL, &rig.context));
    berth_data *x = new_array(&rig, "x");
    ADD(&rig, 3, BERTH_DEPS(berth_write(x)), .on = berth_exec_device(3), .cost.seconds = 100);
    EXPECT_VALUE(x, 3);
    EXPECT_OK(rig_stop(&rig));

    setenv("BERTH_DRIVER", "none", true);
    berth_machine_info info;
    EXPECT_OK(berth_machine_query(NULL, &info));
    cr_assert_str_eq(info.driver, "sim");
    cr_assert(info.devices == 4 && !info.no_device);
    cr_assert(berth_machine_now(NULL) >= 100);
    EXPECT_OK(berth_sim_check(NULL));
}

Test(settings, with_no_gpu_auto_falls_back_and_cuda_says_why_not)
{
    setenv("CUDA_VISIBLE_DEVICES", "", true);
    berth_machine *machine;
    berth_machine_info info;
    EXPECT_OK(berth_machine_create(&(berth_machine_desc){.driver = "auto"}, &machine));
    EXPECT_OK(berth_machine_query(machine, &info));
    cr_assert_str_eq(info.driver, "none");
    cr_assert(info.devices == 0 && info.cores >= 1);
    cr_assert_str_not_empty(info.no_device);

    berth_machine *with_cuda;
    EXPECT_ERROR(berth_machine_create(&(berth_machine_desc){.driver = "cuda"}, &with_cuda),
                 BERTH_ERROR_NO_DEVICE, info.no_device);
    EXPECT_OK(berth_machine_destroy(machine));
}
