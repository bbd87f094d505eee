/* Registered host memory, and work at its edges. */
#include "tests/places/conformance/trial.h"

#include <sys/mman.h>

TRIAL(what_may_be_registered)
{
    INVALID(MemHostRegister, NULL, PAGE, 0);
    INVALID(MemHostRegister, pageable, 0, 0);
    INVALID(MemHostRegister, pageable, PAGE, 1 << 20);
    INVALID(MemHostRegister, pinned, PAGE, 0);
    INVALID(MemHostRegister, x, PAGE, 0);
    INVALID(MemHostRegister, managed_memory(PAGE), PAGE, 0);
}

TRIAL(registered_pages_must_be_accessible)
{
    char *closed = pageable + 2 * PAGE;
    EXPECT_EQ(mprotect(pageable + PAGE, PAGE, PROT_READ), 0);
    EXPECT_EQ(mprotect(closed, PAGE, PROT_NONE), 0);
    INVALID(MemHostRegister, closed, PAGE, 0);
    INVALID(MemHostRegister, pageable, 2 * PAGE, 0);
    MUST(MemHostRegister, pageable + PAGE, PAGE, CU_MEMHOSTREGISTER_READ_ONLY);
    copy(x, pageable + PAGE, PAGE, a);
    SAME(byte_at(x), 0);
}

TRIAL(registrations_may_touch_but_not_overlap)
{
    MUST(MemHostRegister, pageable + PAGE + 100, 100, 0);
    MUST(MemHostRegister, pageable + PAGE + 200, 100, CU_MEMHOSTREGISTER_PORTABLE);
    FAILS(HOST_MEMORY_ALREADY_REGISTERED, MemHostRegister, pageable + PAGE + 100, 100, 0);
    FAILS(HOST_MEMORY_ALREADY_REGISTERED, MemHostRegister, pageable + PAGE + 110, 10, 0);
    FAILS(HOST_MEMORY_ALREADY_REGISTERED, MemHostRegister, pageable + PAGE, 101, 0);
    FAILS(HOST_MEMORY_ALREADY_REGISTERED, MemHostRegister, pageable + PAGE + 299, 100, 0);
    FAILS(HOST_MEMORY_ALREADY_REGISTERED, MemHostRegister, pageable, BYTES, 0);
    MUST(CtxPushCurrent, second_context());
    FAILS(HOST_MEMORY_ALREADY_REGISTERED, MemHostRegister, pageable + PAGE + 100, 100, 0);
    MUST(CtxPopCurrent, NULL);
}

TRIAL(unregistering_needs_the_start)
{
    FAILS(HOST_MEMORY_NOT_REGISTERED, MemHostUnregister, pageable);
    INVALID(MemHostUnregister, pinned);
    MUST(MemHostRegister, pageable, BYTES, 0);
    INVALID(MemHostUnregister, pageable + PAGE);
    MUST(MemHostUnregister, pageable);
    FAILS(HOST_MEMORY_NOT_REGISTERED, MemHostUnregister, pageable);
}

TRIAL(pinned_memory_has_the_same_address_on_the_device)
{
    CUdeviceptr alias = 0;
    INVALID(MemHostGetDevicePointer, &alias, pageable, 0);
    INVALID(MemHostGetDevicePointer, &alias, x, 0);
    INVALID(MemHostGetDevicePointer, &alias, pinned, 1);
    MUST(MemHostGetDevicePointer, &alias, pinned + 5, 0);
    SAME(alias, pinned + 5);
    MUST(MemHostRegister, pageable + 100, 100, 0);
    MUST(MemHostGetDevicePointer, &alias, pageable + 105, 0);
    SAME(alias, pageable + 105);
    INVALID(MemHostGetDevicePointer, &alias, pageable + 200, 0);
}

TRIAL(work_may_not_run_out_of_a_registration)
{
    char *first = pageable + PAGE;
    MUST(MemHostRegister, first, PAGE, 0);
    INVALID(MemcpyAsync, address(x), address(first), PAGE + 1, a);
    INVALID(MemcpyAsync, address(first), address(x), PAGE + 1, a);
    INVALID(MemcpyAsync, address(pinned), address(first), PAGE + 1, a);
    INVALID(MemsetD8Async, address(first), 0, PAGE + 1, a);
    TOLERATES(MemcpyAsync, address(x), address(pageable), PAGE + 1, a);
    TOLERATES(MemcpyAsync, address(pageable), address(x), 3 * PAGE, a);
    MUST(MemHostRegister, first + PAGE, PAGE, 0);
    INVALID(MemcpyAsync, address(x), address(first), 2 * PAGE, a);
    CUDA_MEMCPY3D rows = box_of(x, first, PAGE, 2, 1);
    INVALID(Memcpy3DAsync, &rows, a);
    MUST(StreamSynchronize, a);
}
