/* The same calls, put to the simulator and to a real GPU. Each states what an H100 answers, and a
 * trial goes on past a wrong answer, so that one run lists them all.
 *
 * Only misuse for which CUDA documents an error belongs here. Trials may leave things behind. */
#ifndef BERTH_TESTS_PLACES_CONFORMANCE_TRIAL_H
#define BERTH_TESTS_PLACES_CONFORMANCE_TRIAL_H

#include "tests/fixtures/runner.h"
#include "tests/places/sim/graph_kit.h"

#define TRIAL(name)                 \
    static void try_##name(void);   \
    TEST(name, ON_H100X1 | ON_CUDA) \
    {                               \
        trial_run(rig, try_##name); \
    }                               \
    static void try_##name(void)

/* Like MUST, this holds the simulator to the same answer. An error may come with a finding. */
#define FAILS(error, ...) GIVES(CUDA_ERROR_##error, __VA_ARGS__)
#define INVALID(...) FAILS(INVALID_VALUE, __VA_ARGS__)

/* A GPU accepts the call. The simulator is stricter: it refuses, or makes a finding. */
#define TOLERATES(name, ...) expect_tolerated(SITE("cu" #name), CALL(name, __VA_ARGS__))

/* The same two for any expression, and one for any number. */
#define ANSWERS(expected, call) expect_result(SITE(#call), call, expected)
#define TOLERATED(call) expect_tolerated(SITE(#call), call)
#define SAME(actual, expected) expect_same(SITE(#actual), (int64_t)(actual), (int64_t)(expected))

enum {
    PAGE = 4096,
    BYTES = 4 * PAGE
};

/* Each trial starts with the primary context of device 0 current, and these made in it. */
extern CUstream a, b;
extern char *x, *y;             /* BYTES each, on the device */
extern char *pinned, *pageable; /* as many, of zeros, from the start of a page if pageable */

static const CUmemLocation DEVICE_0 = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
static const CUmemLocation NO_SUCH_DEVICE = {CU_MEM_LOCATION_TYPE_DEVICE, 99};
static const CUmemLocation NUMA_NODE_0 = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};

void trial_run(struct rig *rig, void (*trial)(void));
bool is_simulated(void);

/* Skips the trial on a GPU that is not as large as an H100. */
void need_an_h100(void);

/* Returns whether the call succeeded. */
bool expect_tolerated(struct assertion call, CUresult actual);
void expect_same(struct assertion assertion, int64_t actual, int64_t expected);

/* A context of device 0 that is not its primary one, nor current. */
CUcontext second_context(void);

/* Returns what the function does on a new thread, which has the primary context current. */
CUresult on_another_thread(CUresult (*function)(void *argument), void *argument);

void fill(void *to, unsigned char value, size_t bytes, CUstream stream);

/* Waits for the stream `a`, and reads from any memory. */
unsigned char byte_at(const void *memory);

#define FACT(pointer, name) pointer_fact(pointer, CU_POINTER_ATTRIBUTE_##name)
uint64_t pointer_fact(const void *pointer, CUpointer_attribute attribute);

/* Packed, and in unified addresses. */
CUDA_MEMCPY3D box_of(void *to, const void *from, size_t width, size_t height, size_t depth);

#endif
