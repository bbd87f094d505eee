/* Copies of linear memory. */
#include "tests/places/conformance/trial.h"

static CUDA_MEMCPY2D plane_of(void *to, const void *from, size_t width, size_t height)
{
    return (CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = address(from),
                           .srcPitch = width,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = address(to),
                           .dstPitch = width,
                           .WidthInBytes = width,
                           .Height = height};
}

/* Each copies 16 by 4 (by 2) packed bytes from x to y, but for the changes to `it`. */
#define PLANE(check, ...)                         \
    do {                                          \
        CUDA_MEMCPY2D it = plane_of(y, x, 16, 4); \
        __VA_ARGS__;                              \
        check(Memcpy2DAsync, &it, a);             \
    } while (0)
#define BOX(check, ...)                            \
    do {                                           \
        CUDA_MEMCPY3D it = box_of(y, x, 16, 4, 2); \
        __VA_ARGS__;                               \
        check(Memcpy3DAsync, &it, a);              \
    } while (0)

TRIAL(odd_pitches_serve_between_all_memories)
{
    char *memories[] = {pageable, pinned, x, managed_memory(BYTES),
                        pool_memory(new_pool(0), BYTES, a)};
    for (unsigned pair = 0; pair < 25; pair++) {
        char *from = memories[pair / 5] + 1, *to = memories[pair % 5] + PAGE + 3;
        unsigned char mark = (unsigned char)(pair + 1);
        copy(from + 2 * 13 + 6, &mark, 1, a);
        MUST(StreamSynchronize, a);
        PLANE(MUST, it = plane_of(to, from, 7, 3), it.srcPitch = 13, it.dstPitch = 11);
        SAME(byte_at(to + 2 * 11 + 6), mark);
        BOX(MUST, it = box_of(to + 100, from, 7, 2, 2), it.srcPitch = 13, it.dstPitch = 9);
        SAME(byte_at(to + 100 + 2 * 9 + 6), mark);
        copy(to + 200, from, 33, a);
        SAME(byte_at(to + 232), mark);
    }
}

TRIAL(a_copy_stays_within_its_allocation)
{
    char *pooled = pool_memory(new_pool(0), PAGE, a);
    MUST(MemcpyAsync, 0, 0, 0, a);
    INVALID(MemcpyAsync, 0, address(x), 64, a);
    INVALID(MemcpyAsync, address(x), 0, 64, a);
    INVALID(MemcpyAsync, address(x + 1), address(pinned), BYTES, a);
    INVALID(MemcpyAsync, address(x), address(pinned + 1), BYTES, a);
    INVALID(MemcpyAsync, address(pageable), address(pooled), PAGE + 1, a);
    PLANE(INVALID, it.dstDevice += BYTES - 63);
    BOX(INVALID, it.srcDevice += BYTES - 127);
    /* The last row needs no padding after it. */
    PLANE(MUST, it.dstPitch = 32, it.dstDevice += BYTES - 3 * 32 - 16);
    BOX(MUST, it.dstPitch = 32, it.dstDevice += BYTES - 7 * 32 - 16);
    MUST(StreamSynchronize, a);
}

TRIAL(the_pitches_of_a_plane)
{
    PLANE(MUST, it.WidthInBytes = 0);
    PLANE(MUST, it.Height = 0);
    PLANE(INVALID, it.srcPitch = 15);
    PLANE(TOLERATES, it.dstPitch = 0);
    PLANE(INVALID, it.srcXInBytes = 1);
    PLANE(MUST, it.srcXInBytes = 1, it.srcPitch = 17, it.dstY = 2);
    PLANE(MUST, it.Height = 1, it.srcPitch = INT32_MAX);
    PLANE(TOLERATES, it.Height = 1, it.srcPitch = (size_t)INT32_MAX + 1);
    PLANE(INVALID, it.Height = 1, it.srcPitch = 15);
    MUST(StreamSynchronize, a);
}

TRIAL(the_pitches_of_a_box)
{
    BOX(MUST, it.WidthInBytes = 0);
    BOX(MUST, it.Depth = 0);
    BOX(INVALID, it.srcPitch = 15);
    BOX(INVALID, it.dstHeight = 3);
    BOX(INVALID, it.dstY = 1);
    BOX(MUST, it.dstY = 1, it.dstHeight = 5, it.srcZ = 1);
    BOX(TOLERATES, it.Depth = 1, it.srcHeight = 0);
    MUST(StreamSynchronize, a);
}

TRIAL(a_stated_memory_type_must_be_true)
{
    PLANE(INVALID, it.srcMemoryType = (CUmemorytype)0);
    BOX(INVALID, it.srcMemoryType = (CUmemorytype)0);
    PLANE(MUST, it.srcMemoryType = CU_MEMORYTYPE_HOST, it.srcHost = pageable);
    PLANE(MUST, it.srcMemoryType = CU_MEMORYTYPE_DEVICE, it.srcDevice = address(pinned));
    PLANE(INVALID, it.srcMemoryType = CU_MEMORYTYPE_DEVICE, it.srcDevice = address(pageable));
    BOX(INVALID, it.dstMemoryType = CU_MEMORYTYPE_DEVICE, it.dstDevice = address(pageable));
    MUST(StreamSynchronize, a);
}

TRIAL(peer_copies)
{
    CUcontext own = context_of(0), other = second_context();
    char *pooled = pool_memory(new_pool(0), PAGE, a);
    fill(x, 4, BYTES, a);
    MUST(MemcpyPeerAsync, address(pooled), other, address(x), own, 64, a);
    MUST(MemcpyPeerAsync, address(y), own, address(x), own, 0, a);
    SAME(byte_at(pooled), 4);
    MUST(MemcpyPeerAsync, address(pinned), own, address(x), own, 64, a);
    INVALID(MemcpyPeerAsync, address(pageable), own, address(x), own, 64, a);
    INVALID(MemcpyPeerAsync, address(y + 1), own, address(x), own, BYTES, a);
    TOLERATES(MemcpyPeerAsync, address(y), other, address(x), own, 64, a);

    CUDA_MEMCPY3D_PEER box = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                              .srcDevice = address(x),
                              .srcContext = own,
                              .srcPitch = 13,
                              .srcHeight = 3,
                              .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                              .dstDevice = address(y + PAGE),
                              .dstContext = own,
                              .dstPitch = 11,
                              .dstHeight = 3,
                              .WidthInBytes = 7,
                              .Height = 3,
                              .Depth = 2};
    MUST(Memcpy3DPeerAsync, &box, a);
    SAME(byte_at(y + PAGE + 5 * 11 + 6), 4);
    box.dstPitch = 6;
    INVALID(Memcpy3DPeerAsync, &box, a);
}
