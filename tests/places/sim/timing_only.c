/* A machine that only keeps time. Every figure here is simulated. */
#include "places/sites/site.h"

#include <berth/berth.h>
#include <berth/sim.h>

#include <criterion/criterion.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define OK(call) cr_assert_eq(call, BERTH_OK, "%s: %s", #call, berth_last_error())

static const uint64_t MIB = 1 << 20, GIB = 1 << 30;

static berth_machine *machine;
static berth_context *context;
static int bodies;

static berth_status count(berth_task *task)
{
    (void)task;
    bodies++;
    return BERTH_OK;
}

static const berth_kind anywhere = {
    .name = "anywhere", .cuda = count, .cpu = count, .status_word = BERTH_ON};
static const berth_kind gpu_only = {.name = "gpu only", .cuda = count};

static void begin(berth_switch timing_only, uint64_t split)
{
    const berth_machine_desc desc = {.driver = "sim",
                                     .sim_machine = "h100x8",
                                     .sim_threads = BERTH_OFF,
                                     .device_split = split,
                                     .sim_timing_only = timing_only};
    OK(berth_machine_create(&desc, &machine));
    OK(berth_context_create(&(berth_context_desc){.machine = machine}, &context));
}

static void set_up(void)
{
    unsetenv("BERTH_SIM_SEED");
    begin(BERTH_ON, 1);
}

static void end(void)
{
    OK(berth_context_destroy(context));
    OK(berth_machine_destroy(machine));
}

TestSuite(timing_only, .init = set_up, .fini = end);

static double finish(void)
{
    OK(berth_context_wait(context));
    return berth_machine_now(machine);
}

static berth_data *new_datum(void *memory, uint64_t bytes)
{
    berth_data *data = NULL;
    const berth_data_desc desc = {.shape = BERTH_SHAPE(char, bytes), .memory = memory};
    OK(berth_data_define(context, &desc, &data));
    return data;
}

static void submit(const berth_kind *kind, berth_exec on, berth_dep dep, double seconds)
{
    OK(BERTH_SUBMIT(context, .kind = kind, .on = on, BERTH_DEPS(dep), .cost.seconds = seconds));
}

/* Through staging, two devices, a fill, a copy and a CPU task, and home again. */
static double tour(void *memory, uint64_t bytes)
{
    berth_data *wrapped = new_datum(memory, bytes), *other = new_datum(NULL, bytes);
    submit(&anywhere, berth_exec_device(0), berth_update(wrapped), 0.25);
    submit(&anywhere, berth_exec_device(5), berth_update(wrapped), 0.25);
    submit(&anywhere, berth_exec_host(), berth_update(wrapped), 0.5);
    OK(berth_data_fill(other, (berth_const_view){&(char){7}, 1}, NULL));
    OK(berth_data_copy(wrapped, other, NULL));
    return finish();
}

Test(timing_only, touches_no_byte_runs_no_body_and_takes_as_long_as_a_full_run)
{
    const uint64_t bytes = 3 * MIB;
    char *memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(memory, MAP_FAILED);
    double predicted = tour(memory, bytes);
    cr_assert_eq(bodies, 0);
    cr_assert_float_eq(predicted, 1, 0.05);

    end();
    begin(BERTH_OFF, 1);
    cr_assert_eq(mprotect(memory, bytes, PROT_READ | PROT_WRITE), 0);
    cr_assert_eq(tour(memory, bytes), predicted);
    cr_assert(bodies == 3 && memory[bytes - 1] == 7);
}

Test(timing_only, needs_no_cpu_body_except_on_the_host)
{
    berth_data *data = new_datum(NULL, 8);
    submit(&gpu_only, berth_exec_auto(), berth_write(data), 2);
    cr_assert_float_eq(finish(), 2, 1e-3);
    cr_assert_eq(BERTH_SUBMIT(context, .kind = &gpu_only, .on = berth_exec_host()),
                 BERTH_ERROR_INVALID);
}

static uint64_t peak_resident_bytes(void)
{
    struct rusage usage;
    cr_assert_eq(getrusage(RUSAGE_SELF, &usage), 0);
    return (uint64_t)usage.ru_maxrss << 10;
}

Test(timing_only, holds_far_more_than_the_host_could)
{
    uint64_t before = peak_resident_bytes();
    for (int device = 0; device < 8; device++) {
        berth_data *data = new_datum(NULL, 16 * GIB);
        submit(&anywhere, berth_exec_host(), berth_write(data), 0);
        submit(&gpu_only, berth_exec_device(device), berth_update(data), 0);
    }
    finish();
    berth_counters counters;
    OK(berth_context_counters(context, &counters));
    cr_assert_eq(counters.bytes_up, 128 * GIB);
    cr_assert_lt(peak_resident_bytes() - before, 512 * MIB);
}

static double time_launches(int devices)
{
    double start = finish();
    for (int i = 0; i < 1000 * devices; i++)
        OK(BERTH_SUBMIT(context, .kind = &gpu_only, .on = berth_exec_device(i % devices)));
    return finish() - start;
}

Test(timing_only, launches_on_different_devices_overlap)
{
    double one = time_launches(1), eight = time_launches(8);
    cr_assert_geq(one, 1000 * 3.5e-6);
    cr_assert(eight >= 1000 * 3.5e-6 && eight < 1.5 * one, "%g s, against %g s", eight, one);
}

static double time_flops(double flops)
{
    double start = finish();
    OK(BERTH_SUBMIT(context, .kind = &gpu_only, .on = berth_exec_device(1), .cost.flops = flops));
    return finish() - start;
}

Test(timing_only, a_part_of_a_gpu_is_slower_by_its_share_of_the_sms)
{
    double whole = time_flops(1e14);
    end();
    begin(BERTH_ON, 4);
    cr_assert_float_eq(time_flops(1e14) / whole, 132.0 / 32, 1e-3);
}

Test(timing_only, a_stall_delays_one_kernel_of_one_device)
{
    cr_assert_eq(berth_sim_stall_device(machine, 8, 1), BERTH_ERROR_NO_DEVICE);
    cr_assert_eq(berth_sim_fragment_device(machine, -1), BERTH_ERROR_NO_DEVICE);
    cr_assert_eq(berth_sim_stall_device(machine, 1, -1), BERTH_ERROR_INVALID);
    cr_assert_eq(berth_sim_stall_device(machine, 1, NAN), BERTH_ERROR_INVALID);
    OK(berth_sim_stall_device(machine, 0, 5));
    OK(berth_sim_stall_device(machine, 1, 2));
    cr_assert_float_eq(time_flops(0), 2, 1e-3);
    cr_assert_float_eq(time_flops(0), 0, 1e-3);
}

Test(timing_only, a_sites_urgent_stream_overtakes_its_plain_one)
{
    end();
    begin(BERTH_ON, 2);
    struct device *device = machine->devices;
    CUstream streams[2];
    OK(site_borrow_stream(device, NULL, &streams[0]));
    OK(site_borrow_urgent_stream(device, NULL, &streams[1]));
    OK(device_enter(device));
    for (int i = 0; i < 2; i++)
        HOOK(machine->driver, launch_twin)(streams[i], &(struct twin){.seconds = device->share});
    for (int i = 1; i >= 0; i--) {
        cr_assert_eq(CU(machine->driver, StreamSynchronize)(streams[i]), CUDA_SUCCESS);
        cr_assert_float_eq(berth_machine_now(machine), 2 - i, 1e-3);
        site_return_stream(device, streams[i]);
    }
    device_leave(device);
}
