/* Loading NCCL, and making communicators for a grid. */
#include "places/nccl.h"

#include "scheduler/communicators.h"
#include "tests/fixtures/caller.h"
#include "tests/fixtures/runner.h"
#include "tests/places/services/mock_nccl.h"

#include <dlfcn.h>

#define GRID(rig, ...)                        \
    grid_of(rig, (berth_exec[]){__VA_ARGS__}, \
            sizeof((berth_exec[]){__VA_ARGS__}) / sizeof(berth_exec))

static const struct grid *grid_of(struct rig *rig, const berth_exec *members, size_t count)
{
    berth_exec exec;
    const struct grid *grid = NULL;
    EXPECT_OK(berth_grid_create(rig->machine, members, count, NULL, &exec));
    EXPECT_OK(grid_find(rig->machine, exec, &grid));
    return grid;
}

static const struct grid *three_and_one(struct rig *rig)
{
    return GRID(rig, berth_exec_device(3), berth_exec_device(1));
}

static CUcontext current_context(struct rig *rig)
{
    CUcontext context = NULL;
    EXPECT_CU(rig, CtxGetCurrent, &context);
    return context;
}

static struct mock_nccl *use_mock(void)
{
    void *library = dlopen(MOCK_NCCL, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        FAIL_TEST("%s", dlerror());
    struct mock_nccl *mock = dlsym(library, "mock_nccl");
    EXPECT(mock);
    *mock = (struct mock_nccl){0};
    nccl_use(MOCK_NCCL);
    return mock;
}

static struct rig *served;

/* As cudaSetDevice does, this overwrites the top of the stack. */
static void set_device(int gpu)
{
    EXPECT(device_is_started(&served->machine->devices[gpu]));
    EXPECT_CU(served, CtxPopCurrent, NULL);
    EXPECT_CU(served, CtxPushCurrent, served->machine->devices[gpu].context);
}

TEST(nccl_is_loaded_and_leaves_the_current_context_alone, ON_PCIEX4)
{
    struct mock_nccl *mock = use_mock();
    served = rig;
    mock->set_device = set_device;
    const struct grid *grid = three_and_one(rig);
    caller_enter(rig, 2);
    CUcontext callers = current_context(rig);
    for (int abort = 0; abort < 2; abort++) {
        void *communicators[2];
        EXPECT_OK(nccl_connect(grid, communicators));
        EXPECT(communicators[0] == &mock->live[3] && communicators[1] == &mock->live[1]);
        EXPECT_OK(nccl_group_start(rig->machine));
        EXPECT_EQ(mock->open_groups, 1);
        EXPECT_OK(nccl_group_end(rig->machine));
        nccl_disconnect(grid, communicators, abort);
        EXPECT(!mock->open_groups && !mock->live[1] && !mock->live[3] && mock->aborts == 2 * abort);
        EXPECT(current_context(rig) == callers);
    }
    EXPECT(!device_is_started(&rig->machine->devices[0]));
    caller_leave(rig);
    nccl_use(NULL);
}

TEST(nccl_aborts_all_communicators_in_one_group, ON_PCIEX4)
{
    struct mock_nccl *mock = use_mock();
    struct communicators communicators = {0};
    struct communicator *made;
    EXPECT_OK(communicator_for(&communicators, three_and_one(rig), &made));
    EXPECT_OK(communicator_for(&communicators, GRID(rig, berth_exec_device(1)), &made));
    communicators_abort(&communicators);
    communicators_abort(&communicators);
    communicators_destroy(&communicators);
    EXPECT_EQ(mock->aborts, 3);
    EXPECT_EQ(mock->ungrouped_aborts, 0);
    EXPECT_EQ(mock->ended_groups, 1);
    EXPECT(!mock->open_groups && !mock->live[1] && !mock->live[3]);
    nccl_use(NULL);
}

TEST(nccl_failures_give_their_reason, ON_PCIEX4)
{
    const struct grid *grid = three_and_one(rig);
    void *communicators[2] = {0};
    nccl_use(MOCK_NCCL ".absent");
    EXPECT_ERROR(nccl_connect(grid, communicators), BERTH_ERROR_UNSUPPORTED,
                 "NCCL is not installed", ".absent");
    nccl_use(MOCK_CUFILE);
    EXPECT_ERROR(nccl_connect(grid, communicators), BERTH_ERROR_UNSUPPORTED,
                 "lacks ncclCommInitAll");
    use_mock()->result = 3;
    EXPECT_ERROR(nccl_connect(grid, communicators), BERTH_ERROR_DRIVER, "the mock's reason", "(3)");
    EXPECT(!communicators[0] && !communicators[1]);
    EXPECT_OK(nccl_group_start(rig->machine));
    EXPECT_ERROR(nccl_group_end(rig->machine), BERTH_ERROR_DRIVER, "the mock's reason");
    nccl_use(NULL);
}

static void expect_refusal(const struct grid *grid, const char *reason)
{
    void *communicators[2];
    EXPECT_ERROR(nccl_connect(grid, communicators), BERTH_ERROR_UNSUPPORTED, reason);
}

TEST(nccl_needs_a_primary_context_on_a_gpu_for_each_member, ON_PCIEX4)
{
    berth_exec first = berth_exec_device(1), green;
    berth_exec stream = berth_exec_stream(caller_stream(rig, 1));
    EXPECT_OK(berth_exec_green(rig->machine, 1, 32, 0, &green));
    expect_refusal(GRID(rig, first, berth_exec_host()), "member 1 is the host");
    expect_refusal(GRID(rig, first, green), "members 0 and 1 share GPU 1");
    expect_refusal(GRID(rig, stream, first), "members 0 and 1 share GPU 1");

    void *communicators[2];
    const struct grid *grid = GRID(rig, green, berth_exec_stream(caller_stream(rig, 2)));
    EXPECT_OK(nccl_connect(grid, communicators));
    nccl_disconnect(grid, communicators, false);

    CUcontext context;
    berth_exec foreign;
    EXPECT_CU(rig, CtxCreate, &context, 0, 2);
    EXPECT_OK(berth_exec_cuda_context(rig->machine, context, &foreign));
    expect_refusal(GRID(rig, first, foreign), "member 1 is in another CUDA context");
    EXPECT_CU(rig, CtxDestroy, context);
}

TEST(nccl_refuses_parts_of_one_gpu, ON_SPLIT)
{
    expect_refusal(three_and_one(rig), "share GPU 0");
}

TEST(nccl_survives_each_failing_call, ON_PCIEX4)
{
    bool failed = true;
    for (uint64_t nth = 1; failed; nth++) {
        rig_reset(rig, 0);
        const struct grid *grid = three_and_one(rig);
        void *communicators[2];
        EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
        if (nccl_connect(grid, communicators) == BERTH_OK) {
            if (nccl_group_start(rig->machine) == BERTH_OK)
                EXPECT_OK(nccl_group_end(rig->machine));
            nccl_disconnect(grid, communicators, false);
        }
        failed = !berth_sim_failure_pending(rig->machine);
        EXPECT_OK(berth_sim_fail_call(rig->machine, 0));
        EXPECT(!current_context(rig));
    }
}

TEST(nccl_makes_a_real_communicator_of_one_rank, ON_CUDA)
{
    void *library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        test_skip("NCCL is not installed");
    int (*count_ranks)(void *communicator, int *count);
    *(void **)&count_ranks = dlsym(library, "ncclCommCount");
    EXPECT(count_ranks);
    const struct grid *grid = GRID(rig, berth_exec_device(0));
    CUcontext callers = current_context(rig);
    for (int abort = 0; abort < 2; abort++) {
        void *communicator;
        int ranks = 0;
        EXPECT_OK(nccl_connect(grid, &communicator));
        EXPECT(count_ranks(communicator, &ranks) == 0 && ranks == 1);
        EXPECT_OK(nccl_group_start(rig->machine));
        EXPECT_OK(nccl_group_end(rig->machine));
        nccl_disconnect(grid, &communicator, abort);
        EXPECT(current_context(rig) == callers);
    }
}
