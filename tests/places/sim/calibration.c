/* Kernels that take what they were measured to. Every figure here is simulated. */
#include "places/machine.h"
#include "tests/places/sim/node.h"

#include <berth/sim.h>

#include <math.h>
#include <string.h>

#define CALIBRATE(name, ...)                                              \
    berth_sim_calibrate(machine, name, (berth_sim_sample[]){__VA_ARGS__}, \
                        sizeof(berth_sim_sample[]){__VA_ARGS__} / sizeof(berth_sim_sample))

static berth_machine *machine;
static double start;

static void set_up(void)
{
    unsetenv("BERTH_SIM_SEED");
    const berth_machine_desc desc = {"sim", "h100x1", .sim_threads = BERTH_OFF, .sim_link = 20,
                                     .sim_link_both = 30};
    cr_assert_eq(berth_machine_create(&desc, &machine), BERTH_OK);
    cr_assert_eq(device_enter(machine->devices), BERTH_OK);
    node = machine->driver;
}

/* The tests leave their streams behind. */
static void tear_down(void)
{
    device_leave(machine->devices);
    (void)berth_machine_destroy(machine);
}

TestSuite(calibration, .init = set_up, .fini = tear_down);

static CUstream run(const char *name, double hint, int priority)
{
    CUstream stream = NULL;
    MUST(StreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, priority);
    struct twin twin = {.name = name, .seconds = hint};
    cr_assert_eq(HOOK(node, launch_twin)(stream, &twin), CUDA_SUCCESS);
    return stream;
}

static void expect_end(CUstream stream, double seconds)
{
    MUST(StreamSynchronize, stream);
    cr_assert_float_eq(now() - start, seconds, 1e-3, "took %g s, not %g", now() - start, seconds);
}

static void expect_alone(const char *name, double hint, double seconds)
{
    start = now();
    expect_end(run(name, hint, 0), seconds);
}

Test(calibration, holds_at_between_and_beyond_its_samples_for_one_name)
{
    cr_assert_eq(CALIBRATE("solve", {{.seconds = 1}, .alone = 4, .crowded = 2},
                           {{.seconds = 100}, .alone = 400, .crowded = 300}),
                 BERTH_OK);
    expect_alone("solve", 1, 4);
    expect_alone("solve", 10, 40);
    expect_alone("solve", 100, 400);
    expect_alone("solve", 200, 700);
    expect_alone("solve", 0.5, 3);
    expect_alone("solve", 0, 2);
    expect_alone("other", 1, 1);
    cr_assert_eq(berth_sim_calibrate(machine, "solve", NULL, 0), BERTH_OK);
    expect_alone("solve", 1, 1);
}

Test(calibration, serves_tasks_with_no_hint)
{
    cr_assert_eq(CALIBRATE("solve", {.alone = 3, .crowded = 3}), BERTH_OK);
    expect_alone("solve", 0, 3);
}

Test(calibration, lets_narrow_kernels_overlap_until_the_device_is_full)
{
    cr_assert_eq(CALIBRATE("narrow", {.alone = 4, .crowded = 1}), BERTH_OK);
    for (int count = 2; count <= 8; count *= 2) {
        start = now();
        for (int i = 1; i < count; i++)
            run("narrow", 0, 0);
        expect_end(run("narrow", 0, 0), fmax(4, count));
    }
}

Test(calibration, takes_a_kernel_to_fill_the_device_by_default)
{
    cr_assert_eq(CALIBRATE("wide", {.alone = 4}), BERTH_OK);
    run("wide", 0, 0);
    expect_end(run("wide", 0, 0), 8);
}

/* Three rivals that take a second at each turn, for long enough. */
static void expect_amid_rivals(int priority, double seconds)
{
    cr_assert_eq(CALIBRATE("rival", {.alone = 100, .crowded = 100, .turns = 100}), BERTH_OK);
    cr_assert_eq(CALIBRATE("chain", {.alone = 2, .crowded = 1, .turns = 30}), BERTH_OK);
    for (int i = 0; i < 3; i++)
        run("rival", 0, 0);
    expect_alone(NULL, 0, 0);
    expect_end(run("chain", 0, priority), seconds);
}

Test(calibration, makes_a_chain_of_launches_wait_for_every_rival_at_each)
{
    expect_amid_rivals(0, 1 + 30 * 3);
}

Test(calibration, makes_an_urgent_chain_wait_only_for_part_of_one)
{
    expect_amid_rivals(-1, 2 + 30 * 2.0 / 3);
}

Test(calibration, charges_the_host_while_the_device_works)
{
    cr_assert_eq(CALIBRATE("chain", {.host = 2, .alone = 3, .crowded = 3}), BERTH_OK);
    cr_assert_eq(CALIBRATE("brief", {.host = 2, .alone = 1, .crowded = 1}), BERTH_OK);
    CUstream stream = run("chain", 0, 0);
    cr_assert_float_eq(now(), 2, 1e-3);
    expect_end(stream, 3);
    expect_alone("brief", 0, 2);
}

static void expect_refusal(berth_status status, const char *phrase)
{
    cr_assert_eq(status, BERTH_ERROR_INVALID);
    cr_assert_not_null(strstr(berth_last_error(), phrase), "%s", berth_last_error());
}

Test(calibration, that_is_refused_changes_nothing)
{
    const berth_sim_sample good = {{.flops = 1e12}, .alone = 2, .crowded = 1};
    cr_assert_eq(CALIBRATE("solve", {.alone = 5, .crowded = 5}), BERTH_OK);
    expect_refusal(CALIBRATE("solve", good, good), "sample 1 of \"solve\": its cost is not above");
    expect_refusal(CALIBRATE("solve", {{.bytes = NAN}, .alone = 1, .crowded = 1}), "its cost");
    expect_refusal(CALIBRATE("solve", {{.flops = INFINITY}, .alone = 1, .crowded = 1}), "its cost");
    expect_refusal(CALIBRATE("solve", {.alone = 1, .crowded = 2}), "`alone`");
    expect_refusal(CALIBRATE("solve", {.alone = 1, .crowded = NAN}), "`crowded`");
    expect_refusal(CALIBRATE("solve", {.crowded = 1}), "`alone`");
    expect_refusal(CALIBRATE("solve", {.host = -1, .alone = 1, .crowded = 1}), "`host`");
    expect_refusal(CALIBRATE("solve", {.alone = 1, .crowded = 1, .turns = NAN}), "`turns`");
    expect_refusal(CALIBRATE(NULL, good), "name");
    expect_refusal(berth_sim_calibrate(machine, "solve", NULL, 1), "samples");
    expect_refusal(berth_sim_calibrate(machine, "solve", &good, UINT64_MAX), "`count`");
    expect_alone("solve", 0, 5);
}

Test(calibration, of_the_host_link_holds_one_way_and_both)
{
    const size_t bytes = 15 << 20;
    char *host = pinned_memory(2 * bytes), *device = device_memory(2 * bytes);
    CUstream up = new_stream(), down = new_stream();
    for (int ways = 1; ways <= 2; ways++) {
        start = now();
        copy(device, host, bytes, up);
        if (ways == 2)
            copy(host + bytes, device + bytes, bytes, down);
        MUST(StreamSynchronize, up);
        cr_assert_float_eq(now() - start, bytes / (ways == 1 ? 20e9 : 15e9), 20e-6);
    }
}
