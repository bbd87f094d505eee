#include "tests/places/sim/kit.h"

struct driver *node;

CUstream new_stream(void)
{
    CUstream stream = NULL;
    MUST(StreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

CUevent new_event(void)
{
    CUevent event = NULL;
    MUST(EventCreate, &event, CU_EVENT_DISABLE_TIMING);
    return event;
}

CUevent recorded(CUstream stream)
{
    CUevent event = new_event();
    MUST(EventRecord, event, stream);
    return event;
}

char *device_memory(size_t bytes)
{
    CUdeviceptr memory = 0;
    MUST(MemAlloc, &memory, bytes);
    return (char *)memory;
}

char *pinned_memory(size_t bytes)
{
    void *memory = NULL;
    MUST(MemHostAlloc, &memory, bytes, CU_MEMHOSTALLOC_PORTABLE);
    return memory;
}

char *managed_memory(size_t bytes)
{
    CUdeviceptr memory = 0;
    MUST(MemAllocManaged, &memory, bytes, CU_MEM_ATTACH_GLOBAL);
    return (char *)memory;
}

CUmemoryPool new_pool(int device)
{
    CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device},
    };
    CUmemoryPool pool = NULL;
    MUST(MemPoolCreate, &pool, &properties);
    return pool;
}

char *pool_memory(CUmemoryPool pool, size_t bytes, CUstream stream)
{
    CUdeviceptr memory = 0;
    MUST(MemAllocFromPoolAsync, &memory, bytes, pool, stream);
    return (char *)memory;
}

void order(CUstream first, CUstream second)
{
    CUevent event = recorded(first);
    MUST(StreamWaitEvent, second, event, 0);
    MUST(EventDestroy, event);
}

void copy(void *to, const void *from, size_t bytes, CUstream stream)
{
    MUST(MemcpyAsync, address(to), address(from), bytes, stream);
}
