/* Which calls wait for a kernel that is running in the stream `a`. */
#include "tests/places/conformance/kernels.h"

/* In nanoseconds. Nothing is timed: a call has waited if the kernel ended before it returned. */
#define BRIEFLY 100000000
#define UNTIL_LET_GO 2000000000

static char *latch;
static CUevent held;

static void hold(uint64_t nanoseconds)
{
    latch = pinned_memory(4);
    *(uint32_t *)latch = 0;
    LAUNCH(HOLD, latch, nanoseconds, a);
    held = recorded(a);
}

static bool is_held(void)
{
    return CALL(EventQuery, held) == CUDA_ERROR_NOT_READY;
}

/* Returns whether the kernel had ended already. */
static bool let_go(void)
{
    bool waited = !is_held();
    *(volatile char *)latch = 1;
    MUST(StreamSynchronize, a);
    MUST(StreamSynchronize, b);
    return waited;
}

#define WAITS(call) (hold(BRIEFLY), call, SAME(let_go(), true))
#define RETURNS(call) (hold(UNTIL_LET_GO), call, SAME(let_go(), false))

TRIAL(freeing_waits_and_allocating_does_not)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {256, 256, 0, CU_AD_FORMAT_FLOAT, 1, 0};
    CUarray array = NULL;
    char *memory = NULL;
    RETURNS(memory = device_memory(4 * MIB));
    WAITS(MUST(MemFree, address(memory)));
    RETURNS(memory = pinned_memory(4 * MIB));
    WAITS(MUST(MemFreeHost, memory));
    RETURNS(memory = managed_memory(PAGE));
    WAITS(MUST(MemFree, address(memory)));
    RETURNS(MUST(MemHostRegister, pageable, BYTES, 0));
    WAITS(MUST(MemHostUnregister, pageable));
    RETURNS(MUST(Array3DCreate, &array, &shape));
    WAITS(MUST(ArrayDestroy, array));
}

TRIAL(pools_and_mappings_do_not_wait)
{
    CUmemoryPool pool = NULL;
    char *memory = NULL;
    RETURNS(pool = new_pool(0));
    RETURNS(memory = pool_memory(pool, 4 * MIB, b));
    RETURNS(MUST(MemFree, address(memory)));
    RETURNS(memory = pool_memory(pool, 4 * MIB, a));
    RETURNS(MUST(MemFreeAsync, address(memory), a));
    RETURNS(MUST(MemPoolTrimTo, pool, 0));
    RETURNS(MUST(MemPoolDestroy, pool));
    RETURNS(MUST(MemFreeAsync, address(x), b));

    CUmemAllocationProp physical = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = DEVICE_0};
    CUmemAccessDesc grant = {DEVICE_0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr start = 0;
    RETURNS(MUST(MemAddressReserve, &start, 2 * MIB, 0, 0, 0));
    RETURNS(MUST(MemCreate, &handle, 2 * MIB, &physical, 0));
    RETURNS(MUST(MemMap, start, 2 * MIB, 0, handle, 0));
    RETURNS(MUST(MemSetAccess, start, 2 * MIB, &grant, 1));
    RETURNS(MUST(MemUnmap, start, 2 * MIB));
    RETURNS(MUST(MemRelease, handle));
    RETURNS(MUST(MemAddressFree, start, 2 * MIB));
}

TRIAL(copies_wait_for_their_stream_if_the_host_must_help)
{
    char *managed = managed_memory(PAGE);
    RETURNS(copy(x, pinned, BYTES, a));
    RETURNS(copy(pinned, x, BYTES, a));
    RETURNS(copy(y, x, BYTES, a));
    RETURNS(copy(managed, x, PAGE, a));
    RETURNS(copy(managed, pinned, PAGE, a));
    RETURNS(fill(pinned, 1, BYTES, a));
    RETURNS(MUST(MemPrefetchAsync, address(managed), PAGE, DEVICE_0, 0, a));
    RETURNS(copy(x, pageable, BYTES, b));
    RETURNS(copy(pageable, x, BYTES, b));
    WAITS(copy(pageable, x, BYTES, a));
    WAITS(copy(pinned, pinned + PAGE, PAGE, a));
    /* CUDA stages a small upload and returns, but does not promise to. */
    hold(BRIEFLY);
    copy(x, pageable, BYTES, a);
    SAME(let_go() || !is_simulated(), true);
}

TRIAL(graphs_and_streams_do_not_wait)
{
    LAUNCH(ADD, x, 1, b);
    begin_capture(b);
    LAUNCH(ADD, x, 1, b);
    copy(pinned, x, 4, b);
    CUgraph graph = end_capture(b);
    CUgraphExec executable = NULL;
    CUstream stream = NULL;
    MUST(StreamSynchronize, b);
    RETURNS(executable = instantiated(graph));
    RETURNS(MUST(GraphUpload, executable, a));
    RETURNS(MUST(GraphLaunch, executable, a));
    RETURNS(MUST(GraphExecDestroy, executable));
    RETURNS(MUST(GraphDestroy, graph));
    RETURNS(stream = new_stream());
    RETURNS(MUST(StreamDestroy, stream));
}

TRIAL(making_a_green_context_waits)
{
    CUdevResource whole = {0};
    CUdevResourceDesc descriptor = NULL;
    CUgreenCtx green = NULL;
    MUST(DeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    MUST(DevResourceGenerateDesc, &descriptor, &whole, 1);
    WAITS(MUST(GreenCtxCreate, &green, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    RETURNS(MUST(GreenCtxDestroy, green));
}

enum {
    DEEPER_THAN_A_QUEUE = 1100
};

/* Whether repeating the call makes it wait, which must not be before the thousandth time. */
#define FILLS_UP(call, expected)                                                   \
    do {                                                                           \
        unsigned depth = 0;                                                        \
        for (hold(3 * BRIEFLY); depth < DEEPER_THAN_A_QUEUE && is_held(); depth++) \
            call;                                                                  \
        let_go();                                                                  \
        SAME(depth > 1000, true);                                                  \
        SAME(depth < DEEPER_THAN_A_QUEUE, expected);                               \
    } while (0)

TRIAL(a_stream_holds_about_a_thousand_operations)
{
    CUevent event = new_event(), timed = NULL;
    MUST(EventCreate, &timed, CU_EVENT_DEFAULT);
    LAUNCH(ADD, x, 1, a);
    begin_capture(b);
    LAUNCH(ADD, x, 1, b);
    CUgraphExec executable = finish(b);
    FILLS_UP(LAUNCH(ADD, x, 1, a), true);
    FILLS_UP(fill(x, 1, 64, a), true);
    FILLS_UP(copy(x, pinned, 64, a), true);
    FILLS_UP(copy(x, y, 64, a), true);
    FILLS_UP(MUST(GraphLaunch, executable, a), true);
    FILLS_UP(MUST(EventRecord, event, a), false);
    FILLS_UP(MUST(EventRecord, timed, a), true);
}
