/* Fails the n-th allocation or driver call of a workload, for every n. Each time there must be the
 * right status or the right result, no hang, no leak, and a context that still works. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/fixtures/runner.h"

#include <berth/operations.h>
#include <berth/reduction.h>
#include <berth/tiling.h>
#include <inttypes.h>

/* A threaded machine is slow to make, so one preset stands for all. */
#define ON_INJECTABLE (ON_STEPPED | ON_H100X8_THREADED)

struct injector {
    void (*arm)(struct rig *rig, uint64_t nth);
    bool (*is_pending)(struct rig *rig);
    berth_status status;
};

struct trial {
    struct rig *rig;
    berth_status injected;
    bool failed, context_lost;
    struct memory memories[MEMORY_KINDS];
    berth_data *data[MEMORY_KINDS];
    berth_stream stream;
};

/* Whether the call succeeded. It may fail only in the way that was injected. */
#define ATTEMPT(trial, call) attempt(trial, SITE(#call), call)

static bool attempt(struct trial *trial, struct assertion assertion, berth_status status)
{
    if (status == BERTH_OK)
        return true;
    /* An allocating call runs out of memory, however it was made to fail. A copy or a wait that
     * could not be enqueued leaves the order of the rest unknown, which is fatal to the context. */
    if (status == BERTH_ERROR_DEVICE_FAULT && trial->injected == BERTH_ERROR_DRIVER)
        trial->context_lost = true;
    else if (status != BERTH_ERROR_OUT_OF_MEMORY)
        expect_status(assertion, status, trial->injected, (const char *[]){"CUDA_ERROR", NULL});
    trial->failed = true;
    return false;
}

/* The steps of the workload. Those that change values add one to every datum. */

static bool wrap_everything(struct trial *trial)
{
    for (int i = 0; i < MEMORY_KINDS; i++)
        if (!ATTEMPT(trial, berth_data_wrap(trial->rig->context, trial->memories[i].words,
                                            BERTH_SHAPE(uint32_t, WORDS), &trial->data[i])))
            return false;
    return !trial->stream ||
           ATTEMPT(trial, berth_context_after(trial->rig->context, trial->stream));
}

static bool add_by_halves(struct trial *trial)
{
    struct rig *rig = trial->rig;
    for (int i = 0; i < 2 * MEMORY_KINDS; i++) {
        berth_box half = {1, {i % 2 * WORDS / 2}, {WORDS / 2}};
        berth_exec on = i % 2 && rig->devices ? berth_exec_device(i / 4 * (rig->devices - 1))
                                              : berth_exec_host();
        berth_dep dep = berth_within(berth_update(trial->data[i / 2]), &half);
        if (!ATTEMPT(trial, SUBMIT_ADD(rig, 1, BERTH_DEPS(dep), .on = on, .scratch_bytes = 64,
                                       .kind = &job_kind_with_word)))
            return false;
    }
    return true;
}

static bool add_through_a_temporary(struct trial *trial)
{
    struct rig *rig = trial->rig;
    berth_data *one;
    berth_group *group;
    if (!ATTEMPT(trial, berth_data_create(rig->context, BERTH_SHAPE(uint32_t, WORDS), &one)) ||
        !ATTEMPT(trial, berth_group_create(rig->context, &group)) ||
        !ATTEMPT(trial, SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_write(one)), .group = group)) ||
        !ATTEMPT(trial, berth_data_prefetch(one, berth_place_managed())))
        return false;
    for (int i = 0; i < MEMORY_KINDS; i++)
        if (!ATTEMPT(trial,
                     SUBMIT_ADD(rig, 0, BERTH_DEPS(berth_read(one), berth_update(trial->data[i])))))
            return false;
    return ATTEMPT(trial, berth_data_discard(one)) && ATTEMPT(trial, berth_group_wait(group));
}

static berth_exec nth_place(const struct rig *rig, int nth)
{
    return nth > 0 && rig->devices ? berth_exec_device((nth - 1) % rig->devices)
                                   : berth_exec_host();
}

static bool add_by_tiles(struct trial *trial, berth_data *data)
{
    struct rig *rig = trial->rig;
    berth_tiling_desc thirds = {.axis = {{.count = 3, .halo = 2}}};
    berth_tiling *tiling;
    if (!ATTEMPT(trial, berth_data_split(data, &thirds, &tiling)))
        return false;
    for (int i = 0; i < 3; i++) {
        berth_dep dep = berth_with_halo(berth_update(berth_tiling_tile(tiling, (uint64_t)i)));
        if (!ATTEMPT(trial, SUBMIT_ADD(rig, 1, BERTH_DEPS(dep), .on = nth_place(rig, 2 - i))))
            return false;
    }
    bool read = ATTEMPT(trial, SUBMIT_ADD(rig, 0, BERTH_DEPS(berth_read(data))));
    berth_tiling_destroy(tiling);
    return read;
}

/* By three terms, of which none can be missed. */
static bool add_in_any_order(struct trial *trial, berth_dep dep)
{
    static const uint32_t terms[] = {5, 7, (uint32_t)-11};
    for (int i = 0; i < 3; i++)
        if (!ATTEMPT(trial,
                     SUBMIT_ADD(trial->rig, terms[i], BERTH_DEPS(dep),
                                .on = nth_place(trial->rig, i), .cost.flops = 2e9, .priority = i)))
            return false;
    return true;
}

static bool add_by_reduction(struct trial *trial, berth_data *data)
{
    return ATTEMPT(trial, berth_data_reduce_by(data, BERTH_REDUCE_SUM, BERTH_UINT32)) &&
           add_in_any_order(trial, berth_reduce(data));
}

static bool add_to_a_growing_copy(struct trial *trial, berth_data *data)
{
    berth_box lower = {1, {0}, {WORDS / 2}};
    berth_box upper = {1, {WORDS / 2}, {WORDS / 2}};
    berth_data *copy;
    return ATTEMPT(trial, berth_data_create(trial->rig->context, BERTH_SHAPE(uint32_t, WORDS / 2),
                                            &copy)) &&
           ATTEMPT(trial, berth_data_copy_box(copy, NULL, data, &lower, NULL)) &&
           ATTEMPT(trial, berth_data_resize(&copy, BERTH_SHAPE(uint32_t, WORDS))) &&
           ATTEMPT(trial, berth_data_copy_box(copy, &upper, data, &upper, NULL)) &&
           ATTEMPT(trial, SUBMIT_ADD(trial->rig, 1, BERTH_DEPS(berth_update(copy)))) &&
           ATTEMPT(trial, berth_data_copy_box(data, NULL, copy, NULL, NULL));
}

/* One way for each datum. */
static bool add_in_four_ways(struct trial *trial)
{
    return add_by_tiles(trial, trial->data[MEMORY_PAGEABLE]) &&
           add_by_reduction(trial, trial->data[MEMORY_PINNED]) &&
           add_in_any_order(trial, berth_commute(trial->data[MEMORY_MANAGED])) &&
           add_to_a_growing_copy(trial, trial->data[MEMORY_DEVICE]);
}

static bool lend_and_open(struct trial *trial)
{
    berth_context *context = trial->rig->context;
    berth_data *data = trial->data[MEMORY_PAGEABLE];
    berth_lease *lease;
    berth_task *task;
    void *address;
    return ATTEMPT(trial, berth_data_keep(data, berth_place_managed(), &address)) &&
           ATTEMPT(trial, berth_data_acquire(data, berth_place_managed(), BERTH_UPDATE, &lease)) &&
           ATTEMPT(trial, berth_lease_release(lease)) &&
           ATTEMPT(trial, BERTH_BEGIN(context, &task, BERTH_DEPS(berth_update(data)))) &&
           ATTEMPT(trial, berth_task_end(task, BERTH_OK));
}

static bool hand_to_a_stream(struct trial *trial)
{
    berth_data *data = trial->data[MEMORY_PINNED];
    berth_stream stream = trial->stream;
    berth_lease *lease;
    return !stream || (ATTEMPT(trial, berth_data_acquire_on(data, berth_place_affine(),
                                                            BERTH_UPDATE, stream, &lease)) &&
                       ATTEMPT(trial, berth_lease_release(lease)) &&
                       ATTEMPT(trial, SUBMIT_ADD(trial->rig, 0, BERTH_DEPS(berth_update(data)),
                                                 .on = berth_exec_stream(stream))) &&
                       ATTEMPT(trial, berth_context_fence(trial->rig->context, stream)));
}

static void run_workload(struct trial *trial)
{
    struct rig *rig = trial->rig;
    berth_context_desc desc = {rig->machine, .device_budget = 3 * BYTES, .workers = 2};
    if (ATTEMPT(trial, berth_context_create(&desc, &rig->context)) && wrap_everything(trial) &&
        add_by_halves(trial) && add_through_a_temporary(trial) && add_in_four_ways(trial) &&
        lend_and_open(trial) && hand_to_a_stream(trial) &&
        ATTEMPT(trial, berth_data_unwrap(trial->data[MEMORY_DEVICE])))
        ATTEMPT(trial, berth_context_trim(rig->context));
    if (rig->context)
        ATTEMPT(trial, berth_context_wait(rig->context));
}

static void expect_a_small_retry_to_work(struct rig *rig)
{
    if (!rig->context)
        RIG_START(rig, 0);
    berth_data *x = new_array(rig, "retry");
    ADD(rig, 7, BERTH_DEPS(berth_write(x)));
    EXPECT_VALUE(x, 7);
}

/* Returns whether the workload got as far as the n-th call. */
static bool run_trial(struct rig *rig, const struct injector *injector, uint64_t nth)
{
    struct trial trial = {rig, .injected = injector->status};
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        trial.memories[kind] = filled_memory(rig, kind, WORDS, 10);
    trial.stream = rig->devices > 0 ? caller_stream(rig, 0) : NULL;

    injector->arm(rig, nth);
    run_workload(&trial);
    if (trial.context_lost)
        EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
    if (!injector->is_pending(rig))
        expect_a_small_retry_to_work(rig);
    ATTEMPT(&trial, rig_stop(rig));
    bool reached = !injector->is_pending(rig);
    injector->arm(rig, 0);

    EXPECT(reached || !trial.failed);
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS && !trial.failed; kind++)
        EXPECT_MEMORY(rig, trial.memories[kind], 13);
    return reached;
}

static void fail_every_nth(struct rig *rig, const struct injector *injector)
{
    uint64_t seed = backend_describe(rig->backend).sim_seed;
    rig_reset(rig, seed);
    uint64_t live_bytes = heap_use().live_bytes;
    /* Threads poll, and so make a number of calls that has no bound. */
    uint64_t most = rig->backend & ON_THREADED ? scaled(150) : UINT64_MAX;
    uint64_t nth = 0;
    for (bool reached = true; reached && nth < most;) {
        test_note("with number %" PRIu64 " made to fail", ++nth);
        reached = run_trial(rig, injector, nth);
        rig_reset(rig, seed);
        EXPECT_EQ(heap_use().live_bytes, live_bytes);
    }
    EXPECT(nth > 1 || most == 1);
}

static void arm_the_heap(struct rig *rig, uint64_t nth)
{
    (void)rig;
    heap_fail(nth);
}

static bool heap_is_armed(struct rig *rig)
{
    (void)rig;
    return heap_failure_pending();
}

static void arm_driver_allocations(struct rig *rig, uint64_t nth)
{
    EXPECT_OK(berth_sim_fail_allocation(rig->machine, nth));
}

static void arm_driver_calls(struct rig *rig, uint64_t nth)
{
    EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
}

static bool driver_is_armed(struct rig *rig)
{
    return berth_sim_failure_pending(rig->machine);
}

TEST(every_failed_heap_allocation_is_out_of_memory, ON_NONE | ON_INJECTABLE)
{
    fail_every_nth(rig, &(struct injector){arm_the_heap, heap_is_armed, BERTH_ERROR_OUT_OF_MEMORY});
}

TEST(every_failed_driver_allocation_is_out_of_memory, ON_INJECTABLE)
{
    fail_every_nth(rig, &(struct injector){arm_driver_allocations, driver_is_armed,
                                           BERTH_ERROR_OUT_OF_MEMORY});
}

TEST(every_failed_driver_call_is_reported_or_made_good, ON_INJECTABLE)
{
    fail_every_nth(rig, &(struct injector){arm_driver_calls, driver_is_armed, BERTH_ERROR_DRIVER});
}

TEST(a_machine_that_runs_out_of_memory_leaves_nothing_behind, ON_ALL)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    uint64_t live_bytes = heap_use().live_bytes;
    berth_machine *machine = NULL;
    for (uint64_t nth = 1; !machine; nth++) {
        EXPECT_EQ(heap_use().live_bytes, live_bytes);
        heap_fail(nth);
        berth_status status = berth_machine_create(&desc, &machine);
        EXPECT_STATUS(status, heap_failure_pending() ? BERTH_OK : BERTH_ERROR_OUT_OF_MEMORY);
    }
    heap_fail(0);
    EXPECT_OK(berth_machine_destroy(machine));
}

TEST(giving_things_up_never_allocates, ON_NONE | ON_STEPPED)
{
    enum {
        DATA = 2000
    };
    static berth_data *data[DATA];
    berth_group *group = new_group(rig);
    for (int i = 0; i < DATA; i++) {
        data[i] = new_array_of(rig, "doomed", sizeof(uint32_t));
        ADD(rig, 1, BERTH_DEPS(berth_write(data[i])), .group = group);
    }
    EXPECT_OK(berth_context_wait(rig->context));

    uint64_t before = heap_use().allocations;
    berth_group_destroy(group);
    for (int i = 0; i < DATA / 2; i++)
        berth_data_destroy(data[i]);
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(heap_use().allocations, before);
}
