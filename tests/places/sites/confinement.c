/* On a real GPU, kernels keep to the SMs of the place where they run. */
#include "tests/fixtures/kernels.h"
#include "tests/places/sites/probes.h"

/* Launches a census at the place, and waits for it. */
typedef void census_taker(struct rig *rig, berth_exec exec, uint32_t *seen);

static void in_a_stream(struct rig *rig, berth_exec exec, uint32_t *seen)
{
    berth_stream stream = stream_at(rig, exec);
    caller_enter(rig, exec.device);
    EXPECT_EQ(gpu_kernels->launch_census(stream, seen), 0);
    caller_leave(rig);
    caller_synchronize(rig, stream);
}

static berth_status take_census(berth_task *task)
{
    uint32_t *const *seen = berth_task_args(task);
    int error = gpu_kernels->launch_census(berth_task_stream(task), *seen);
    return error ? berth_task_fail(task, "the launch gave CUDA error %d", error) : BERTH_OK;
}

static void in_a_task(struct rig *rig, berth_exec exec, uint32_t *seen)
{
    static const berth_kind kind = {.name = "census", .cuda = take_census};
    EXPECT_OK(berth_task_submit(rig->context, BERTH_TASK(.kind = &kind, .args = (void *)&seen,
                                                         .args_size = sizeof seen, .on = exec)));
    EXPECT_OK(berth_context_wait(rig->context));
}

/* Kernels at the place use just as many SMs as it is said to have. */
static const uint32_t *sms_used(struct rig *rig, census_taker *take, berth_exec exec)
{
    char name[96];
    berth_exec_format(exec, name, sizeof name);
    test_note("at %s", name);
    uint32_t *seen = filled_memory(rig, MEMORY_PINNED, SM_IDS, 0).words;
    take(rig, exec, seen);
    uint32_t count = 0;
    for (int sm = 0; sm < SM_IDS; sm++)
        count += seen[sm];
    EXPECT_EQ(count, sm_count(rig, exec));
    return seen;
}

/* Each of the places takes its SMs from those that are left of `whole`. */
static void expect_disjoint(struct rig *rig, census_taker *take, const uint32_t *whole,
                            const berth_exec *execs, size_t count)
{
    bool taken[SM_IDS] = {0};
    for (size_t i = 0; i < count; i++) {
        const uint32_t *seen = sms_used(rig, take, execs[i]);
        for (int sm = 0; sm < SM_IDS; sm++) {
            if (!seen[sm])
                continue;
            EXPECT(!taken[sm]);
            EXPECT(!whole || whole[sm]);
            taken[sm] = true;
        }
    }
}

static void check_parts(struct rig *rig, census_taker *take)
{
    berth_exec parts[] = {berth_exec_device(0), berth_exec_device(1), berth_exec_device(2),
                          berth_exec_device(3)};
    expect_disjoint(rig, take, NULL, parts, COUNT_OF(parts));
}

static void check_greens(struct rig *rig, census_taker *take)
{
    int device = rig->devices - 1;
    const uint32_t *whole = sms_used(rig, take, berth_exec_device(device));
    for (uint32_t sms = 8; sms <= 32; sms *= 2) {
        berth_exec greens[SM_IDS];
        uint32_t count = green_count(rig, device, sms);
        EXPECT_AT_LEAST(count, sms == 8 ? 2 : 0);
        for (uint32_t i = 0; i < count; i++)
            greens[i] = green_exec(rig, device, sms, i);
        expect_disjoint(rig, take, whole, greens, count);
    }
}

static void check_domains(struct rig *rig, census_taker *take)
{
    present_domains(rig, 2);
    int device = rig->devices - 1;
    berth_exec domains[] = {berth_exec_domain(device, 0), berth_exec_domain(device, 1)};
    expect_disjoint(rig, take, sms_used(rig, take, berth_exec_device(device)), domains, 2);
}

TEST(streams_keep_to_their_part_of_a_gpu, ON_CUDA_SPLIT)
{
    check_parts(rig, in_a_stream);
}

TEST(streams_keep_to_their_green_context, ON_EVERY_REAL)
{
    check_greens(rig, in_a_stream);
}

TEST(streams_keep_to_their_domain, ON_EVERY_REAL)
{
    check_domains(rig, in_a_stream);
}

TEST(tasks_keep_to_their_part_of_a_gpu, ON_CUDA_SPLIT)
{
    check_parts(rig, in_a_task);
}

TEST(tasks_keep_to_their_green_context, ON_EVERY_REAL)
{
    check_greens(rig, in_a_task);
}

TEST(tasks_keep_to_their_domain, ON_EVERY_REAL)
{
    check_domains(rig, in_a_task);
}
