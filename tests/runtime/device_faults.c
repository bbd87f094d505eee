/* A kernel that faults, however it was launched. That is sticky: on a real GPU it ruins CUDA for
 * the process. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <stdatomic.h>

#define ON_FAULTY (ON_GPUS | ON_SPLIT)

static int last_device(const struct rig *rig)
{
    return rig->devices - 1;
}

/* Arguments that serve a body and a launch descriptor alike. */
static struct work harmless_work(void)
{
    struct work work = work_to_add(NULL, 1, 0);
    work.job.operation = OPERATION_MIX;
    return work;
}

/* A real kernel stores its digest at an illegal address. A simulated one is told to fault. */
static struct work fatal_work(struct rig *rig)
{
    struct work work = harmless_work();
    if (rig_is_simulated(rig)) {
        EXPECT_OK(berth_sim_fault_device(rig->machine, last_device(rig)));
        return work;
    }
    test_ruins_the_process();
    work.job.digest = (uint32_t *)sizeof(uint32_t);
    return work;
}

static void submit_work(struct rig *rig, struct work work, const berth_kernel *kernel,
                        berth_dep dep)
{
    work.job.modes[0] = (uint8_t)dep.mode;
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &job_kind, .kernel = kernel,
                           .on = berth_exec_device(last_device(rig)), BERTH_ARGS(work),
                           BERTH_DEPS(dep)));
}

static void submit_a_fault(struct rig *rig, berth_dep dep)
{
    submit_work(rig, fatal_work(rig), NULL, dep);
}

static void count_release(void *count)
{
    ++*(atomic_int *)count;
}

static void expect_everything_refused(struct rig *rig, berth_data *data)
{
    berth_lease *lease;
    berth_task *task;
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_DEVICE_FAULT, "ILLEGAL_ADDRESS");
    EXPECT_STATUS(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_write(data))), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(berth_write(data))),
                  BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(berth_data_acquire(data, berth_place_host(), BERTH_READ, &lease),
                  BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(berth_data_wait(data), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEVICE_FAULT);
}

TEST(a_device_fault_is_sticky_and_teardown_still_works, ON_FAULTY)
{
    atomic_int releases = 0;
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS, 5);
    berth_data *x = WRAP_MEMORY(rig, memory, .release = count_release, .user = &releases).data;
    berth_data *y = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    berth_group *group = new_group(rig);

    struct gate gate = gate_shut(rig);
    ADD(rig, 0, BERTH_DEPS(berth_read(gate.token), berth_update(x)), .on = berth_exec_host());
    submit_a_fault(rig, berth_update(x));
    for (int i = 0; i < 30; i++)
        ADD(rig, 1, BERTH_DEPS(berth_read(x), berth_update(y)), .group = group,
            .on = i % 3 == 2 ? berth_exec_host() : berth_exec_auto());
    gate_open(gate);

    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_DEVICE_FAULT);
    expect_everything_refused(rig, x);
    EXPECT_STATUS(berth_data_unwrap(y), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_EQ(releases, 1);
    EXPECT_MEMORY(rig, memory, 5);
}

/* The fault may be found before the call, or only later. */
static void allow_the_fault(berth_status status)
{
    if (status != BERTH_OK)
        EXPECT_STATUS(status, BERTH_ERROR_DEVICE_FAULT);
}

/* Tasks everywhere wait for the victim, whose home must keep the last value that was waited for. */
static void expect_a_clean_end(struct rig *rig, struct array victim, uint32_t value)
{
    for (int device = -1; device < rig->devices; device++) {
        berth_data *copy;
        berth_status status = berth_data_create(rig->context, BERTH_SHAPE(uint32_t, WORDS), &copy);
        berth_exec on = device < 0 ? berth_exec_host() : berth_exec_device(device);
        allow_the_fault(status
                            ? status
                            : SUBMIT_ADD(rig, 0, .on = on,
                                         BERTH_DEPS(berth_read(victim.data), berth_write(copy))));
    }
    expect_everything_refused(rig, victim.data);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_EQ(victim.memory.words[0], value);
}

TEST(a_launch_descriptor_that_faults_ends_cleanly, ON_FAULTY)
{
    struct array victim = wrap_array(rig, MEMORY_PAGEABLE, 5);
    struct work work = harmless_work();
    berth_kernel kernel = describe_kernel(rig, &work, false);
    submit_work(rig, fatal_work(rig), &kernel, berth_update(victim.data));
    expect_a_clean_end(rig, victim, 5);
}

/* A body and a descriptor, which have run as a graph. The one numbered `culprit` will now fault. */
static berth_recording *record_a_fault(struct rig *rig, berth_data *victim, uint64_t culprit)
{
    struct work work = harmless_work();
    berth_kernel kernel = describe_kernel(rig, &work, false);
    berth_recording *recording;
    EXPECT_OK(berth_recording_begin(rig->context, &recording));
    submit_work(rig, work, NULL, berth_update(victim));
    submit_work(rig, work, &kernel, berth_update(victim));
    EXPECT_OK(berth_recording_end(recording));
    EXPECT_OK(berth_recording_launch(recording));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).tasks_in_graphs, 2);

    work = fatal_work(rig);
    EXPECT_OK(berth_recording_set_args(recording, culprit, &work, sizeof work));
    return recording;
}

TEST(a_replayed_graph_that_faults_ends_cleanly, ON_FAULTY)
{
    struct array victim = wrap_array(rig, MEMORY_PAGEABLE, 5);
    berth_recording *recording = record_a_fault(rig, victim.data, 0);
    uint32_t value = victim.memory.words[0];
    for (int launch = 0; launch < 3; launch++)
        allow_the_fault(berth_recording_launch(recording));
    expect_a_clean_end(rig, victim, value);
}

/* Only the fault can end the loop. On a split GPU it is the caller that goes round. */
TEST(a_loop_that_faults_ends_cleanly, ON_FAULTY)
{
    struct array victim = wrap_array(rig, MEMORY_PAGEABLE, 5);
    berth_data *forever = WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PAGEABLE, 1, 1), 0).data;
    berth_recording *recording = record_a_fault(rig, victim.data, 1);
    uint32_t value = victim.memory.words[0];
    berth_status status = berth_recording_repeat_while(recording, forever, UINT32_MAX);
    if (rig->split > 1)
        EXPECT_STATUS(status, BERTH_ERROR_DEVICE_FAULT);
    allow_the_fault(status);
    expect_a_clean_end(rig, victim, value);
}

TEST(a_device_fault_frees_a_submitter_from_a_full_window, ON_FAULTY)
{
    RIG_START(rig, .window = 2);
    berth_data *x = new_array(rig, "x");
    submit_a_fault(rig, berth_write(x));
    berth_status status = BERTH_OK;
    for (int i = 0; i < 100 && status == BERTH_OK; i++)
        status = SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    EXPECT_STATUS(status, BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
}

TEST(a_device_fault_is_found_by_destruction_alone, ON_FAULTY)
{
    submit_a_fault(rig, berth_update(wrap_array(rig, MEMORY_PAGEABLE, 0).data));
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
}

TEST(a_lease_and_an_open_task_can_be_closed_after_a_device_fault, ON_FAULTY)
{
    berth_lease *lease;
    berth_task *task;
    berth_data *x = new_array(rig, "x");
    EXPECT_OK(
        berth_data_acquire(new_array(rig, "lent"), berth_place_device(0), BERTH_WRITE, &lease));
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_device(0)));
    submit_a_fault(rig, berth_write(x));
    EXPECT_STATUS(berth_data_wait(x), BERTH_ERROR_DEVICE_FAULT);
    berth_lease_release(lease);
    berth_task_end(task, BERTH_OK);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
}
