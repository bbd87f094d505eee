/* Real threads on one simulated machine. A plain program, so that it runs under TSan. */
#include "places/nccl.h"
#include "places/sim/sim.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 4,
    ROUNDS = 300
};

static struct driver *node;

static void expect(bool holds, int line)
{
    if (holds)
        return;
    sim_check(node);
    fprintf(stderr, "%s:%d: failed. %s\n", __FILE__, line, berth_last_error());
    _Exit(1);
}

#define EXPECT(condition) expect(condition, __LINE__)
#define MUST(name, ...) EXPECT(CU(node, name)(__VA_ARGS__) == CUDA_SUCCESS)

struct lane {
    int device;
    CUstream stream;
    CUevent event;
};

static struct lane open_lane(int device)
{
    struct lane lane = {.device = device};
    CUcontext context;
    MUST(DevicePrimaryCtxRetain, &context, device);
    MUST(CtxPushCurrent, context);
    MUST(StreamCreate, &lane.stream, CU_STREAM_NON_BLOCKING);
    MUST(EventCreate, &lane.event, CU_EVENT_DISABLE_TIMING);
    return lane;
}

static void close_lane(const struct lane *lane)
{
    MUST(EventDestroy, lane->event);
    MUST(StreamDestroy, lane->stream);
    MUST(CtxPopCurrent, NULL);
    MUST(DevicePrimaryCtxRelease, lane->device);
}

static void run_and_poll(const struct lane *lane, struct twin twin)
{
    EXPECT(HOOK(node, launch_twin)(lane->stream, &twin) == CUDA_SUCCESS);
    MUST(EventRecord, lane->event, lane->stream);
    while (CU(node, EventQuery)(lane->event) == CUDA_ERROR_NOT_READY)
        sched_yield();
    MUST(EventQuery, lane->event);
}

static void increment(void *counter)
{
    ++*(int *)counter;
}

/* The twins are long, so this ends only if polling moves the clock on. */
static void *count_on_device(void *device)
{
    struct lane lane = open_lane(*(int *)device);
    CUdeviceptr counter;
    int count = 0;
    MUST(MemAlloc, &counter, sizeof count);
    MUST(MemcpyAsync, counter, (CUdeviceptr)&count, sizeof count, lane.stream);
    struct footprint bytes = footprint_linear((void *)counter, sizeof count);
    for (int round = 0; round < ROUNDS; round++) {
        HOOK(node, twin_touches)(lane.stream, &bytes, true, 0);
        run_and_poll(&lane, (struct twin){"increment", increment, bytes.base, 100, NULL});
    }
    MUST(MemcpyAsync, (CUdeviceptr)&count, counter, sizeof count, lane.stream);
    EXPECT(count == ROUNDS);
    MUST(MemFree, counter);
    close_lane(&lane);
    return NULL;
}

static void run_threads(void *(*run)(void *device), int devices[THREADS])
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, run, &devices[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void threads_have_their_own_contexts(void)
{
    run_threads(count_on_device, (int[]){0, 1, 0, 1});
}

static void *communicators[THREADS];
static int parts_run; /* by whichever thread comes last */

static void *run_rank(void *device)
{
    struct lane lane = open_lane(*(int *)device);
    for (int round = 0; round < ROUNDS / 10; round++) {
        struct twin twin = {"sum", increment, &parts_run, 1, communicators[lane.device]};
        if (lane.device % 2) {
            run_and_poll(&lane, twin);
        } else {
            EXPECT(HOOK(node, launch_twin)(lane.stream, &twin) == CUDA_SUCCESS);
            MUST(StreamSynchronize, lane.stream);
        }
    }
    EXPECT(parts_run == THREADS * ROUNDS / 10);
    EXPECT(HOOK(node, nccl)->CommDestroy(communicators[lane.device]) == 0);
    close_lane(&lane);
    return NULL;
}

static void a_thread_for_each_rank_needs_no_group(void)
{
    int devices[THREADS] = {0, 1, 2, 3};
    EXPECT(HOOK(node, nccl)->CommInitAll(communicators, THREADS, devices) == 0);
    run_threads(run_rank, devices);
}

static atomic_bool spinning, released;

static void spin(void *unused)
{
    (void)unused;
    for (spinning = true; !released;)
        sched_yield();
}

static void *run_spinning_twin(void *unused)
{
    struct lane lane = open_lane(0);
    run_and_poll(&lane, (struct twin){.name = "spin", .run = spin});
    close_lane(&lane);
    return unused;
}

static void a_spinning_twin_holds_up_only_its_stream(void)
{
    struct lane lane = open_lane(0);
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, run_spinning_twin, NULL) == 0);
    while (!spinning)
        sched_yield();
    int count = 0;
    run_and_poll(&lane, (struct twin){"increment", increment, &count, 1, NULL});
    EXPECT(count == 1);
    released = true;
    pthread_join(thread, NULL);
    close_lane(&lane);
}

static void reading_the_clock_lets_a_timed_wait_expire(void)
{
    for (double deadline = HOOK(node, now)() + 1e-3; HOOK(node, now)() < deadline;)
        sched_yield();
}

int main(void)
{
    struct sim_options options = {.preset = "pciex4", .seed = 1, .threaded = true};
    if (sim_open(&options, &node) != BERTH_OK)
        return 1;
    reading_the_clock_lets_a_timed_wait_expire();
    threads_have_their_own_contexts();
    a_thread_for_each_rank_needs_no_group();
    a_spinning_twin_holds_up_only_its_stream();
    EXPECT(sim_check(node) == BERTH_OK);
    return node->close(node) != BERTH_OK;
}
