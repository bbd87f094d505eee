/* Short ways to call the driver table, for the simulator's tests and the conformance suite. */
#ifndef BERTH_TESTS_PLACES_SIM_KIT_H
#define BERTH_TESTS_PLACES_SIM_KIT_H

#include "places/driver.h"
#include "tests/fixtures/expect.h"

extern struct driver *node;

#define CALL(name, ...) CU(node, name)(__VA_ARGS__)
#define GIVES(expected, name, ...) \
    expect_result(SITE("cu" #name), CALL(name, __VA_ARGS__), expected)
#define MUST(name, ...) GIVES(CUDA_SUCCESS, name, __VA_ARGS__)

/* Whatever opens the node defines these two. */
void expect_result(struct assertion call, CUresult actual, CUresult expected);
CUcontext context_of(int device);

/* Each is made in the current context. */
CUstream new_stream(void);
CUevent new_event(void);
CUevent recorded(CUstream stream);
char *device_memory(size_t bytes);
char *pinned_memory(size_t bytes);
char *managed_memory(size_t bytes);

CUmemoryPool new_pool(int device);
char *pool_memory(CUmemoryPool pool, size_t bytes, CUstream stream);

static inline CUdeviceptr address(const void *pointer)
{
    return (CUdeviceptr)pointer;
}

void order(CUstream first, CUstream second);
void copy(void *to, const void *from, size_t bytes, CUstream stream);

#endif
