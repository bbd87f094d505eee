#include "places/array.h"

#include "places/inspect.h"
#include "support/bits.h"
#include "support/descriptor.h"
#include "support/heap.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct {
    CUarray_format cuda;
    uint32_t bytes;
} formats[] = {
    [BERTH_ARRAY_UINT8] = {CU_AD_FORMAT_UNSIGNED_INT8, 1},
    [BERTH_ARRAY_UINT16] = {CU_AD_FORMAT_UNSIGNED_INT16, 2},
    [BERTH_ARRAY_UINT32] = {CU_AD_FORMAT_UNSIGNED_INT32, 4},
    [BERTH_ARRAY_INT8] = {CU_AD_FORMAT_SIGNED_INT8, 1},
    [BERTH_ARRAY_INT16] = {CU_AD_FORMAT_SIGNED_INT16, 2},
    [BERTH_ARRAY_INT32] = {CU_AD_FORMAT_SIGNED_INT32, 4},
    [BERTH_ARRAY_FLOAT16] = {CU_AD_FORMAT_HALF, 2},
    [BERTH_ARRAY_FLOAT32] = {CU_AD_FORMAT_FLOAT, 4},
};

static const unsigned FORMAT_COUNT = sizeof formats / sizeof *formats;

/* Checks the format and extents, and works out the sizes. */
static berth_status measure(berth_array_info *info)
{
    if ((unsigned)info->format >= FORMAT_COUNT)
        return FAIL(BERTH_ERROR_INVALID, "%d is not an array format", (int)info->format);
    if (info->channels != 1 && info->channels != 2 && info->channels != 4)
        return FAIL(BERTH_ERROR_INVALID, "an array has 1, 2 or 4 channels, not %" PRIu32,
                    info->channels);
    if (info->width == 0 || info->height == 0)
        return FAIL(BERTH_ERROR_INVALID, "an array needs a `width` and a `height`");
    info->element_size = formats[info->format].bytes * info->channels;
    if (__builtin_mul_overflow(info->width, info->element_size, &info->bytes) ||
        __builtin_mul_overflow(info->bytes, info->height, &info->bytes) ||
        __builtin_mul_overflow(info->bytes, max_u64(info->depth, 1), &info->bytes))
        return FAIL(BERTH_ERROR_INVALID, "the array's size overflows");
    return BERTH_OK;
}

/* Fills in whichever of the context and the device the caller did not give. */
static berth_status settle_home(berth_machine *machine, berth_array_info *info)
{
    TRY(machine_check_device(machine, info->device));
    struct device *device = &machine->devices[info->device];
    if (info->cuda_context) {
        TRY(inspect_context(machine, info->cuda_context, &device));
    } else {
        TRY(device_start(device));
        info->cuda_context = device->context;
    }
    info->device = device->ordinal;
    return BERTH_OK;
}

static berth_status allocate(struct driver *driver, berth_array_info *info, bool surface)
{
    CUDA_ARRAY3D_DESCRIPTOR descriptor = {
        .Width = info->width,
        .Height = info->height,
        .Depth = info->depth,
        .Format = formats[info->format].cuda,
        .NumChannels = info->channels,
        .Flags = surface ? CUDA_ARRAY3D_SURFACE_LDST : 0,
    };
    TRY(context_enter(driver, info->cuda_context));
    CUresult result = CU(driver, Array3DCreate)(&info->cuda_array, &descriptor);
    context_leave(driver);
    if (result == CUDA_ERROR_INVALID_VALUE)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "device %d has no array as large as %" PRIu64 " x %" PRIu64 " x %" PRIu64,
                    info->device, info->width, info->height, info->depth);
    return driver_check(driver, result, "making an array");
}

static berth_status let_go(const berth_array *array)
{
    struct driver *driver = array->machine->driver;
    if (!array->owned)
        return BERTH_OK;
    TRY(context_enter_insisting(driver, array->info.cuda_context));
    return context_leave_with(driver, CU(driver, ArrayDestroy)(array->info.cuda_array),
                              "destroying an array");
}

static berth_status hand_over(const berth_array *plan, berth_array **array)
{
    berth_array *made = heap_allocate(sizeof *made);
    if (!made) {
        let_go(plan);
        return NO_HEAP("an array");
    }
    *made = *plan;
    made->machine->holdings++;
    *array = made;
    return BERTH_OK;
}

berth_status berth_array_create_sized(const berth_array_desc *desc, size_t desc_size,
                                      berth_array **array)
{
    REQUIRE(desc);
    REQUIRE(array);
    berth_array_desc full;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_array_desc"));
    TRY(switch_check(full.surface, "surface"));
    berth_array_info info = {
        .cuda_context = full.cuda_context,
        .device = full.device,
        .format = full.format,
        .channels = full.channels ? full.channels : 1,
        .width = full.width,
        .height = full.height,
        .depth = full.depth,
    };
    TRY(measure(&info));
    TRY(machine_or_default(&full.machine));
    TRY(settle_home(full.machine, &info));
    TRY(allocate(full.machine->driver, &info, full.surface == BERTH_ON));
    return hand_over(&(berth_array){full.machine, true, info}, array);
}

static berth_status read_descriptor(struct driver *driver, berth_array_info *info)
{
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    TRY(context_enter(driver, info->cuda_context));
    TRY(context_leave_with(driver, CU(driver, Array3DGetDescriptor)(&descriptor, info->cuda_array),
                           "inspecting an array"));
    unsigned format = 0;
    while (format < FORMAT_COUNT && formats[format].cuda != descriptor.Format)
        format++;
    if (format == FORMAT_COUNT || descriptor.Height == 0)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "the array is not a 2D or 3D one of plain numbers");
    info->format = (berth_array_format)format;
    info->channels = descriptor.NumChannels;
    info->width = descriptor.Width;
    info->height = descriptor.Height;
    info->depth = descriptor.Depth;
    return measure(info);
}

berth_status berth_array_wrap(berth_machine *machine, berth_cuda_context cuda_context,
                              berth_cuda_array cuda_array, berth_array **array)
{
    REQUIRE(cuda_context);
    REQUIRE(cuda_array);
    REQUIRE(array);
    berth_array_info info = {.cuda_array = cuda_array, .cuda_context = cuda_context};
    TRY(machine_or_default(&machine));
    TRY(settle_home(machine, &info));
    TRY(read_descriptor(machine->driver, &info));
    return hand_over(&(berth_array){machine, false, info}, array);
}

berth_status berth_array_query_sized(const berth_array *array, berth_array_info *info,
                                     size_t info_size)
{
    REQUIRE(array);
    REQUIRE(info);
    return descriptor_write(info, info_size, &array->info, sizeof array->info, "berth_array_info");
}

berth_status berth_array_destroy(berth_array *array)
{
    if (!array)
        return BERTH_OK;
    berth_status status = let_go(array);
    array->machine->holdings--;
    free(array);
    return status;
}
