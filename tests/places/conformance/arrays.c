/* CUDA arrays. */
#include "tests/places/conformance/trial.h"

static CUresult try_array(size_t width, size_t height, size_t depth, unsigned channels,
                          unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {width, height, depth, CU_AD_FORMAT_HALF, channels, flags};
    CUarray array;
    CUresult result = CALL(Array3DCreate, &array, &shape);
    return result == CUDA_SUCCESS ? CALL(ArrayDestroy, array) : result;
}

#define TAKES(...) ANSWERS(CUDA_SUCCESS, try_array(__VA_ARGS__))
#define REFUSES(...) ANSWERS(CUDA_ERROR_INVALID_VALUE, try_array(__VA_ARGS__))

TRIAL(the_shapes_of_arrays)
{
    TAKES(65536, 0, 0, 4, 0);
    TAKES(1, 65536, 0, 2, 0);
    TAKES(1, 1, 16384, 1, 0);
    TAKES(4, 4, 4, 1, CUDA_ARRAY3D_SURFACE_LDST);
    TOLERATED(try_array(131072, 1, 0, 1, 0));
    REFUSES(131073, 0, 0, 1, 0);
    REFUSES(1, 65537, 0, 1, 0);
    REFUSES(16385, 1, 1, 1, 0);
    REFUSES(0, 4, 0, 1, 0);
    REFUSES(4, 0, 4, 1, 0);
    REFUSES(4, 4, 0, 3, 0);
    REFUSES(4, 4, 0, 1, 1 << 20);
    FAILS(INVALID_HANDLE, ArrayDestroy, NULL);
}

static CUDA_MEMCPY3D upload_to(CUarray array)
{
    CUDA_MEMCPY3D box = box_of(NULL, pinned, 16, 3, 2);
    box.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    box.dstArray = array;
    return box;
}

TRIAL(copies_stay_within_an_array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {4, 3, 2, CU_AD_FORMAT_FLOAT, 1, 0}, told = {0};
    CUarray array = NULL;
    MUST(Array3DCreate, &array, &shape);
    MUST(Array3DGetDescriptor, &told, array);
    SAME(told.Width * told.Height * told.Depth, 24);
    pinned[95] = 6;
    CUDA_MEMCPY3D box = upload_to(array);
    MUST(Memcpy3DAsync, &box, a);
    box = box_of(x, NULL, 4, 1, 1);
    box.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    box.srcArray = array;
    box.srcXInBytes = 12, box.srcY = 2, box.srcZ = 1;
    MUST(Memcpy3DAsync, &box, a);
    SAME(byte_at(x + 3), 6);

    box = upload_to(array), box.WidthInBytes = 6;
    TOLERATES(Memcpy3DAsync, &box, a);
    box = upload_to(array), box.WidthInBytes = 4, box.dstXInBytes = 2;
    TOLERATES(Memcpy3DAsync, &box, a);
    box = upload_to(array), box.dstXInBytes = 4;
    INVALID(Memcpy3DAsync, &box, a);
    box = upload_to(array), box.dstY = 1;
    INVALID(Memcpy3DAsync, &box, a);
    box = upload_to(array), box.dstZ = 1;
    INVALID(Memcpy3DAsync, &box, a);
    /* The other end may have any address and pitch. */
    box = upload_to(array), box.srcDevice = address(x + 1), box.srcPitch = 17;
    MUST(Memcpy3DAsync, &box, a);
    MUST(StreamSynchronize, a);
    MUST(ArrayDestroy, array);
}
