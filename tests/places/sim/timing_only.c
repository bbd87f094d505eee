/* A machine that only keeps time, through the public API. Every figure here is simulated. */
#include <berth/berth.h>
#include <berth/sim.h>

#include <criterion/criterion.h>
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

static void begin(berth_switch timing_only)
{
    const berth_machine_desc desc = {.driver = "sim",
                                     .sim_machine = "h100x8",
                                     .sim_threads = BERTH_OFF,
                                     .sim_timing_only = timing_only};
    OK(berth_machine_create(&desc, &machine));
    OK(berth_context_create(&(berth_context_desc){.machine = machine}, &context));
}

static void set_up(void)
{
    unsetenv("BERTH_SIM_SEED");
    begin(BERTH_ON);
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
    begin(BERTH_OFF);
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
