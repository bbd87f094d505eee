#include "tests/places/services/mock_cufile.h"

#include "places/inspect.h"
#include "tests/fixtures/expect.h"

#include <dlfcn.h>

/* Any file that exists will do for the kernel module. */
const struct direct_source mock_cufile_source = {"sim", MOCK_CUFILE, MOCK_CUFILE};

static berth_machine *served;

static bool is_reachable(const void *address, size_t bytes)
{
    struct whereabouts whereabouts;
    CUdevice current;
    return CU(served->driver, CtxGetDevice)(&current) == CUDA_SUCCESS &&
           inspect_memory(served, address, bytes, &whereabouts) == BERTH_OK &&
           whereabouts.kind == MEMORY_DEVICE && whereabouts.device == current;
}

struct mock_cufile *mock_cufile_use(berth_machine *machine)
{
    void *library = dlopen(MOCK_CUFILE, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        FAIL_TEST("%s", dlerror());
    struct mock_cufile *mock = dlsym(library, "mock_cufile");
    EXPECT(mock);
    *mock = (struct mock_cufile){.is_reachable = is_reachable};
    served = machine;
    direct_use(&mock_cufile_source);
    return mock;
}
