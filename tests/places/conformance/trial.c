#include "tests/places/conformance/trial.h"

#include "places/sim/sim.h"
#include "places/sim/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

CUstream a, b;
char *x, *y, *pinned, *pageable;

static CUcontext primary, second;
static unsigned differences;

bool is_simulated(void)
{
    return node->hooks.launch_twin;
}

CUcontext context_of(int device)
{
    EXPECT_EQ(device, 0);
    return primary;
}

/* Whether the simulator has found anything since this was last asked. */
static bool take_findings(void)
{
    if (!is_simulated() || sim_check(node) == BERTH_OK)
        return false;
    ((struct sim *)node)->findings = 0;
    return true;
}

static void differ(struct assertion assertion, const char *actual, const char *expected)
{
    printf("# %s:%d: %.40s: %s, not %s\n", basename(assertion.file), assertion.line, assertion.text,
           actual, expected);
    differences++;
}

static const char *name_of(CUresult result)
{
    const char *name;
    return CALL(GetErrorName, result, &name) == CUDA_SUCCESS ? strchr(name, '_') + 1 : "nameless";
}

void expect_result(struct assertion call, CUresult actual, CUresult expected)
{
    bool found = take_findings();
    test_note("the last call to return was at %s:%d", basename(call.file), call.line);
    if (actual != expected)
        differ(call, name_of(actual), name_of(expected));
    else if (found && expected == CUDA_SUCCESS)
        differ(call, berth_last_error(), "silence");
}

bool expect_tolerated(struct assertion call, CUresult actual)
{
    if (!is_simulated())
        expect_result(call, actual, CUDA_SUCCESS);
    else if (!take_findings() && actual == CUDA_SUCCESS)
        differ(call, "silence", "an error or a finding");
    return actual == CUDA_SUCCESS;
}

void expect_same(struct assertion assertion, int64_t actual, int64_t expected)
{
    char texts[2][24];
    snprintf(texts[0], sizeof *texts, "%" PRId64, actual);
    snprintf(texts[1], sizeof *texts, "%" PRId64, expected);
    if (actual != expected)
        differ(assertion, texts[0], texts[1]);
}

static void set_up(void)
{
    MUST(DevicePrimaryCtxRetain, &primary, 0);
    MUST(CtxPushCurrent, primary);
    a = new_stream();
    b = new_stream();
    x = device_memory(BYTES);
    y = device_memory(BYTES);
    pinned = memset(pinned_memory(BYTES), 0, BYTES);
    /* It is never unmapped, since a trial may leave it registered. */
    pageable = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(pageable != MAP_FAILED);
}

/* The simulator is not the rig's, which would hold findings and leaks against the test. */
void trial_run(struct rig *rig, void (*trial)(void))
{
    /* Pools and the like that a trial leaves behind outlive its context, and can crash CUDA later.
     */
    if (rig_is_real(rig))
        test_ruins_the_process();
    node = rig->driver;
    if (!node->GraphCreate || !node->GreenCtxCreate)
        test_skip("the driver is older than 12.5");
    if (rig_is_simulated(rig))
        EXPECT_OK(sim_open(&(struct sim_options){.preset = "h100x1", .seed = 1}, &node));
    set_up();
    trial();
    SAME(take_findings(), false);
    CALL(CtxPopCurrent, NULL);
    if (rig_is_simulated(rig)) {
        node->close(node);
        second = NULL;
    }
    EXPECT_EQ(differences, 0);
}

void need_an_h100(void)
{
    int sms = 0;
    MUST(DeviceGetAttribute, &sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
    if (sms == 132 || is_simulated())
        return;
    MUST(CtxPopCurrent, NULL);
    test_skip("the GPU does not have an H100's 132 SMs");
}

/* A real one takes most of a second to create, so it lasts for the process. */
CUcontext second_context(void)
{
    if (!second) {
        MUST(CtxCreate, &second, 0, 0);
        MUST(CtxPopCurrent, NULL);
    }
    return second;
}

struct errand {
    CUresult (*function)(void *argument);
    void *argument;
    CUresult result;
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    MUST(CtxPushCurrent, primary);
    errand->result = errand->function(errand->argument);
    CALL(CtxPopCurrent, NULL);
    return NULL;
}

CUresult on_another_thread(CUresult (*function)(void *argument), void *argument)
{
    struct errand errand = {function, argument, CUDA_ERROR_UNKNOWN};
    pthread_t thread;
    EXPECT_EQ(pthread_create(&thread, NULL, run_errand, &errand), 0);
    pthread_join(thread, NULL);
    return errand.result;
}

void fill(void *to, unsigned char value, size_t bytes, CUstream stream)
{
    MUST(MemsetD8Async, address(to), value, bytes, stream);
}

unsigned char byte_at(const void *memory)
{
    unsigned char byte = 0;
    copy(&byte, memory, 1, a);
    MUST(StreamSynchronize, a);
    return byte;
}

CUDA_MEMCPY3D box_of(void *to, const void *from, size_t width, size_t height, size_t depth)
{
    return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = address(from),
                           .srcPitch = width,
                           .srcHeight = height,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = address(to),
                           .dstPitch = width,
                           .dstHeight = height,
                           .WidthInBytes = width,
                           .Height = height,
                           .Depth = depth};
}

uint64_t pointer_fact(const void *pointer, CUpointer_attribute attribute)
{
    uint64_t value = 0;
    MUST(PointerGetAttributes, 1, &attribute, &(void *){&value}, address(pointer));
    return value;
}
