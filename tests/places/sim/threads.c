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

struct tally {
    CUgraphConditionalHandle handle;
    int turns, branches[2];
};

static atomic_int tallies_freed;

static void take_turn(void *argument)
{
    struct tally *tally = argument;
    HOOK(node, set_conditional)(tally->handle, ++tally->turns % 10 != 0);
}

static void free_tally(void *argument)
{
    struct tally *tally = argument;
    EXPECT(tally->turns == ROUNDS && tally->branches[0] == ROUNDS && tally->branches[1] == ROUNDS);
    free(tally);
    tallies_freed++;
}

static CUgraph loop_of_ten_turns(const struct lane *lane, struct tally *tally)
{
    CUgraph graph, body;
    CUgraphNode loop;
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    MUST(GraphCreate, &graph, 0);
    MUST(CtxGetCurrent, &parameters.conditional.ctx);
    MUST(GraphConditionalHandleCreate, &tally->handle, graph, parameters.conditional.ctx, 1,
         CU_GRAPH_COND_ASSIGN_DEFAULT);
    parameters.conditional.handle = tally->handle;
    parameters.conditional.type = CU_GRAPH_COND_TYPE_WHILE;
    parameters.conditional.size = 1;
    MUST(GraphAddNode, &loop, graph, NULL, NULL, 0, &parameters);
    const struct twin twins[] = {{"turn", take_turn, tally, 1, NULL},
                                 {"left", increment, &tally->branches[0], 1, NULL},
                                 {"right", increment, &tally->branches[1], 1, NULL}};
    for (int i = 0; i < 3; i++) {
        MUST(StreamBeginCaptureToGraph, lane->stream, parameters.conditional.phGraph_out[0], NULL,
             NULL, 0, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
        EXPECT(HOOK(node, launch_twin)(lane->stream, &twins[i]) == CUDA_SUCCESS);
        MUST(StreamEndCapture, lane->stream, &body);
    }
    return graph;
}

static void *launch_loops(void *device)
{
    struct lane lane = open_lane(*(int *)device);
    struct tally *tally = calloc(1, sizeof *tally);
    EXPECT(tally);
    CUgraph graph = loop_of_ten_turns(&lane, tally);
    CUuserObject object;
    CUgraphExec executable;
    MUST(UserObjectCreate, &object, tally, free_tally, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    MUST(GraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    MUST(GraphInstantiateWithFlags, &executable, graph, 0);
    MUST(GraphDestroy, graph);
    for (int round = 0; round < ROUNDS / 10; round++)
        MUST(GraphLaunch, executable, lane.stream);
    MUST(GraphExecDestroy, executable);
    run_and_poll(&lane, (struct twin){.name = "last"});
    close_lane(&lane);
    return NULL;
}

static void threads_run_the_nodes_of_each_others_graphs(void)
{
    run_threads(launch_loops, (int[]){0, 1, 0, 1});
    EXPECT(tallies_freed == THREADS);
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
    threads_run_the_nodes_of_each_others_graphs();
    a_spinning_twin_holds_up_only_its_stream();
    EXPECT(sim_check(node) == BERTH_OK);
    return node->close(node) != BERTH_OK;
}
