/* Bad arguments to views, copies, fills, arrays and registrations. */
#include "tests/api/table.h"

#define SOME berth_view_const(alien.bytes)
#define TO(bytes) berth_view_of(the.words, bytes)
#define FROM(bytes) berth_const_view_of(alien.words, bytes)
#define NOWHERE berth_view_of(NULL, 4)
#define NOTHING berth_const_view_of(NULL, 4)

TABLE(views)
{
    berth_const_view managed = berth_view_const(the.managed);
    IS_NULL(berth_view_slice(the.bytes, 0, 0, NULL), "slice");
    IS_NULL(berth_view_slice(NOWHERE, 0, 0, &out.view), "view");
    INVALID(berth_view_slice(the.bytes, 1, UINT64_MAX, &out.view), "do not fit");
    IS_NULL(berth_const_view_slice(SOME, 0, 0, NULL), "slice");
    INVALID(berth_const_view_slice(SOME, UINT64_MAX, 2, &out.const_view), "do not fit");
    INVALID(berth_const_view_slice(FROM(HALF), 0, 0, &out.const_view), "address space");
    IS_NULL(berth_view_advise(the.machine, NOTHING, BERTH_ADVISE_PREFER, HOST), "view");
    INVALID(berth_view_advise(the.machine, managed, 0, HOST), "advice");
    INVALID(berth_view_advise(the.machine, managed, BERTH_ADVISE_PREFER, ODD_PLACE), "invalid");
    INVALID(berth_view_prefetch(the.machine, SOME, HOST), "not managed");
    INVALID(berth_view_prefetch(the.machine, berth_const_view_of(managed.address, VAST), HOST),
            "bytes");
    NO_DEVICE(berth_view_prefetch_async(the.machine, managed, berth_place_device(8), NULL), "8");
    IS_NULL(berth_pointer_query(the.machine, the.words, NULL), "info");
    ANSWERS(berth_stream_wait(the.machine, NULL) == BERTH_OK);
    ANSWERS(berth_stream_wait_stream(the.machine, NULL, NULL) == BERTH_OK);
}

TABLE(copies_and_fills)
{
    berth_view beyond = berth_view_of(the.buffer.address, 2 * BYTES);
    IS_NULL(berth_copy(the.machine, NOWHERE, FROM(4)), "destination");
    IS_NULL(berth_copy(the.machine, the.bytes, NOTHING), "source");
    INVALID(berth_copy(the.machine, TO(0), SOME), "too few");
    INVALID(berth_copy(the.machine, TO(UINT64_MAX), FROM(UINT64_MAX)), "address space");
    INVALID(berth_copy(the.machine, the.bytes, berth_view_const(the.bytes)), "overlap");
    INVALID(berth_copy_async(the.machine, TO(HALF), SOME, the.stream), "address space");
    INVALID(berth_copy_async(the.machine, beyond, FROM(2 * BYTES), the.stream), "allocation");
    IS_NULL(berth_fill(the.machine, NOWHERE, FROM(4)), "destination");
    IS_NULL(berth_fill(the.machine, the.bytes, NOTHING), "pattern");
    INVALID(berth_fill(the.machine, the.bytes, FROM(0)), "pattern");
    INVALID(berth_fill(the.machine, the.bytes, FROM(VAST)), "pattern");
    INVALID(berth_fill_async(the.machine, TO(UINT64_MAX), FROM(1), the.stream), "address space");
    INVALID(berth_fill_async(the.machine, beyond, FROM(1), the.stream), "allocation");
}

#define BOX(...)                                             \
    the.machine, &(berth_copy_desc)                          \
    {                                                        \
        .to.view = the.bytes, .from.view = SOME, __VA_ARGS__ \
    }

TABLE(box_copies)
{
    berth_copy_desc from_alien = {.to.view = the.bytes, .from.array = alien.array, .width = 1};
    berth_copy_desc beyond = {
        .to = {.array = the.array, .y = UINT64_MAX}, .from.view = SOME, .width = 1};
    IS_NULL(berth_copy_box(the.machine, NULL), "desc");
    INVALID(berth_copy_box(the.machine, &(berth_copy_desc){.width = 1}), "too few");
    INVALID(berth_copy_box(BOX(.width = HALF, .element_size = 2)), "too few");
    INVALID(berth_copy_box(BOX(.width = 2, .height = HALF + 1)), "too few");
    INVALID(berth_copy_box(BOX(.width = 1, .height = 2, .depth = HALF + 1)), "too few");
    INVALID(berth_copy_box(BOX(.width = 1, .height = 3, .from.pitch = HALF)), "too few");
    INVALID(berth_copy_box(BOX(.width = 2, .to.x = UINT64_MAX)), "pitch");
    INVALID(berth_copy_box(BOX(.whole_array = 3)), "whole_array");
    INVALID(berth_copy_box(the.machine, &from_alien), "another machine");
    IS_NULL(berth_copy_box_async(the.machine, NULL, the.stream), "desc");
    INVALID(berth_copy_box_async(the.machine, &beyond, the.stream), "outside");
}

#define ARRAY(...) &(berth_array_desc){the.machine, __VA_ARGS__}, &out.array
#define REGISTER(...) &(berth_registration_desc){the.machine, __VA_ARGS__}, &out.registration

TABLE(arrays_and_registrations)
{
    berth_array_info info;
    EXPECT_OK(berth_array_query(the.array, &info));
    IS_NULL(berth_array_create(NULL, &out.array), "desc");
    IS_NULL(berth_array_create(&(berth_array_desc){0}, NULL), "array");
    INVALID(berth_array_create(ARRAY(.width = 1)), "height");
    INVALID(berth_array_create(ARRAY(.width = 1, .height = 1, .format = -1)), "format");
    INVALID(berth_array_create(ARRAY(.width = 1, .height = 1, .channels = UINT32_MAX)), "channels");
    INVALID(berth_array_create(ARRAY(.width = 1, .height = 1, .surface = 3)), "surface");
    INVALID(berth_array_create(ARRAY(.width = HALF, .height = 2)), "overflows");
    REFUSED(berth_array_create(ARRAY(.width = HALF, .height = 1)), BERTH_ERROR_UNSUPPORTED,
            "large");
    NO_DEVICE(berth_array_create(ARRAY(.width = 1, .height = 1, .device = -1)), "device -1");
    IS_NULL(berth_array_wrap(the.machine, NULL, info.cuda_array, &out.array), "cuda_context");
    IS_NULL(berth_array_wrap(the.machine, info.cuda_context, NULL, &out.array), "cuda_array");
    IS_NULL(berth_array_wrap(the.machine, info.cuda_context, info.cuda_array, NULL), "array");
    IS_NULL(berth_array_query(NULL, &out.array_info), "array");
    IS_NULL(berth_array_query(the.array, NULL), "info");
    ANSWERS(berth_array_destroy(NULL) == BERTH_OK);
    IS_NULL(berth_registration_create(NULL, &out.registration), "desc");
    IS_NULL(berth_registration_create(&(berth_registration_desc){0}, NULL), "registration");
    IS_NULL(berth_registration_create(REGISTER(NOWHERE)), "memory");
    INVALID(berth_registration_create(REGISTER(TO(UINT64_MAX))), "address space");
    INVALID(berth_registration_create(REGISTER(the.managed)), "bytes at");
    INVALID(berth_registration_create(REGISTER(the.bytes, .io_memory = 3)), "io_memory");
    ANSWERS(berth_registration_destroy(NULL) == BERTH_OK);
}
