#include "tests/places/copies/ends.h"

#include <string.h>

#define MAKE_ARRAY(rig, ...) make_array((berth_array_desc){.machine = (rig)->machine, __VA_ARGS__})

static berth_array *make_array(berth_array_desc desc)
{
    berth_array *array = NULL;
    EXPECT_OK(berth_array_create(&desc, &array));
    return array;
}

static berth_status copy_whole(struct manner manner, berth_copy_target to, berth_copy_source from)
{
    return copy_box_in(manner, (berth_copy_desc){.to = to, .from = from, .whole_array = BERTH_ON});
}

static berth_status write_array(struct manner manner, berth_array *array, berth_const_view from)
{
    return copy_whole(manner, (berth_copy_target){.array = array},
                      (berth_copy_source){.view = from});
}

static berth_status read_array(struct manner manner, berth_view to, const berth_array *array)
{
    return copy_whole(manner, (berth_copy_target){.view = to}, (berth_copy_source){.array = array});
}

static void pass_through(struct manner manner, berth_array *arrays[2], struct end *to,
                         struct end *from)
{
    berth_array_info info;
    EXPECT_OK(berth_array_query(arrays[0], &info));
    end_scramble(manner.rig, from);
    EXPECT_ERROR(write_array(manner, arrays[0], end_source(from, 0, info.bytes - 1)),
                 BERTH_ERROR_INVALID, "source", "too few");
    EXPECT_OK(write_array(manner, arrays[0], end_source(from, 0, END_BYTES)));
    EXPECT_OK(copy_whole(manner, (berth_copy_target){.array = arrays[1]},
                         (berth_copy_source){.array = arrays[0]}));
    EXPECT_ERROR(read_array(manner, end_view(to, 0, info.bytes - 1), arrays[1]),
                 BERTH_ERROR_INVALID, "destination", "too few");
    EXPECT_OK(read_array(manner, end_view(to, 0, END_BYTES), arrays[1]));
    memcpy(to->model, from->model, info.bytes);
    end_verify(manner.rig, to);
}

TEST(whole_arrays_copy_to_and_from_every_memory, ON_GPUS)
{
    struct end to, from;
    for (uint64_t depth = 0; depth <= 3; depth += 3) {
        berth_array *arrays[2];
        for (int i = 0; i < 2; i++)
            arrays[i] =
                MAKE_ARRAY(rig, .device = i * (rig->devices - 1), .format = BERTH_ARRAY_FLOAT32,
                           .width = 13, .height = 7, .depth = depth);
        for (int i = 0; i < END_KINDS * MANNERS; i++) {
            test_note("depth %d, kind %d, manner %d", (int)depth, i / MANNERS, i % MANNERS);
            end_open(rig, i / MANNERS, &to);
            end_open(rig, i / MANNERS, &from);
            pass_through(manner_open(rig, i % MANNERS), arrays, &to, &from);
        }
        EXPECT_OK(berth_array_destroy(arrays[0]));
        EXPECT_OK(berth_array_destroy(arrays[1]));
    }
}

TEST(every_format_has_its_size_and_can_be_borrowed, ON_H100X1 | ON_CUDA)
{
    static const uint32_t sizes[] = {1, 2, 4, 1, 2, 4, 2, 4};
    struct end to, from;
    end_open(rig, MEMORY_PAGEABLE, &to);
    end_open(rig, MEMORY_PINNED, &from);
    struct manner manner = manner_open(rig, 0);
    for (size_t i = 0; i < COUNT_OF(sizes) * 3; i++) {
        uint32_t channels = 1U << i % 3;
        berth_array *array =
            MAKE_ARRAY(rig, .format = (berth_array_format)(i / 3), .channels = channels,
                       .surface = BERTH_ON, .width = 9, .height = 5);
        berth_array *borrowed;
        berth_array_info made, seen;
        EXPECT_OK(berth_array_query(array, &made));
        EXPECT_EQ(made.bytes, UINT64_C(45) * sizes[i / 3] * channels);
        EXPECT_OK(berth_array_wrap(rig->machine, made.cuda_context, made.cuda_array, &borrowed));
        EXPECT_OK(berth_array_query(borrowed, &seen));
        EXPECT(seen.format == made.format && seen.bytes == made.bytes && seen.depth == 0);
        EXPECT_OK(write_array(manner, borrowed, end_source(&from, 16 * i, made.bytes)));
        EXPECT_OK(berth_array_destroy(borrowed));
        EXPECT_OK(read_array(manner, end_view(&to, 0, made.bytes), array));
        EXPECT_OK(berth_array_destroy(array));
        memcpy(to.model, from.model + 16 * i, made.bytes);
        end_verify(rig, &to);
    }
}

/* The array is 8 x 6 x 4 of two bytes, and holds the start of `whole`. */
static void read_part(struct rig *rig, berth_array *array, const struct end *whole, struct end *to,
                      uint64_t slice_pitch)
{
    berth_copy_desc box = {
        .to = {end_view(to, 0, END_BYTES), .pitch = 20, .slice_pitch = slice_pitch, .x = 1},
        .from = {.array = array, .x = 3, .y = 2, .z = 1},
        .width = 5,
        .height = 4,
        .depth = 3,
    };
    EXPECT_OK(berth_copy_box(rig->machine, &box));
    for (uint64_t z = 0; z < 3; z++)
        for (uint64_t y = 0; y < 4; y++)
            memcpy(to->model + z * slice_pitch + y * 20 + 2,
                   whole->model + (z + 1) * 96 + (y + 2) * 16 + 6, 10);
    end_verify(rig, to);
}

TEST(a_box_of_an_array_goes_to_any_pitches, ON_H100X1 | ON_PCIEX4 | ON_CUDA)
{
    berth_array *array =
        MAKE_ARRAY(rig, .format = BERTH_ARRAY_FLOAT16, .width = 8, .height = 6, .depth = 4);
    struct end whole, to;
    end_open(rig, MEMORY_PAGEABLE, &whole);
    EXPECT_OK(write_array(manner_open(rig, 0), array, end_source(&whole, 0, END_BYTES)));
    for (int kind = 0; kind < END_KINDS; kind++) {
        test_note("kind %d", kind);
        end_open(rig, kind, &to);
        read_part(rig, array, &whole, &to, 100);
        read_part(rig, array, &whole, &to, 106);
    }
    EXPECT_OK(berth_array_destroy(array));
}

TEST(an_array_copy_may_cross_a_registration_inside_an_element, ON_H100X1 | ON_CUDA)
{
    struct end to, from;
    berth_array *arrays[2];
    berth_registration *registrations[2];
    struct end *ends[] = {&to, &from};
    for (int i = 0; i < 2; i++) {
        end_open(rig, MEMORY_PAGEABLE, ends[i]);
        arrays[i] =
            MAKE_ARRAY(rig, .format = BERTH_ARRAY_INT32, .width = 32, .height = 16, .depth = 3);
        berth_registration_desc desc = {.machine = rig->machine,
                                        .memory = end_view(ends[i], 0, 1001)};
        EXPECT_OK(berth_registration_create(&desc, &registrations[i]));
    }
    pass_through(manner_open(rig, 1), arrays, &to, &from);
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(berth_registration_destroy(registrations[i]));
        EXPECT_OK(berth_array_destroy(arrays[i]));
    }
}

TEST(a_box_must_suit_its_arrays, ON_H100X1 | ON_CUDA)
{
    berth_array *wide = MAKE_ARRAY(rig, .width = 8, .height = 4);
    berth_array *tall = MAKE_ARRAY(rig, .width = 4, .height = 16);
    berth_array *other = MAKE_ARRAY(rig, .format = BERTH_ARRAY_INT16, .width = 8, .height = 4);
    const struct {
        berth_copy_desc box;
        const char *phrase;
    } cases[] = {
        {{.to.array = tall, .from.array = wide, .whole_array = BERTH_ON},
         "outside the destination"},
        {{.to.array = wide, .from.array = tall, .whole_array = BERTH_ON},
         "outside the destination"},
        {{.to.array = wide, .from = {.array = tall, .z = 1}, .width = 1}, "outside the source"},
        {{.to = {.array = wide, .x = UINT64_MAX}, .from.array = tall, .width = 2}, "outside"},
        {{.to.array = other, .from.array = wide, .width = 1}, "elements have 2 bytes"},
        {{.to = {.array = wide, .pitch = 8}, .from.array = tall, .width = 1}, "no view or pitch"},
        {{.to = {.array = wide, .x = 1}, .from.array = wide, .width = 2}, "overlaps"},
        {{.to.array = wide, .from.array = tall, .width = 1, .whole_array = BERTH_ON}, "no extents"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_ERROR(berth_copy_box(rig->machine, &cases[i].box), BERTH_ERROR_INVALID,
                     cases[i].phrase);
    EXPECT_OK(berth_array_destroy(wide));
    EXPECT_OK(berth_array_destroy(tall));
    EXPECT_OK(berth_array_destroy(other));
}

static berth_status try_array(struct rig *rig, berth_array_desc desc)
{
    berth_array *array = NULL;
    desc.machine = rig->machine;
    berth_status status = berth_array_create(&desc, &array);
    EXPECT(!array);
    return status;
}

#define TRY_ARRAY(...) try_array(rig, (berth_array_desc){__VA_ARGS__})

TEST(an_impossible_array_is_refused, ON_NONE | ON_H100X1 | ON_CUDA)
{
    EXPECT_ERROR(TRY_ARRAY(.width = 4), BERTH_ERROR_INVALID, "`height`");
    EXPECT_ERROR(TRY_ARRAY(.width = 4, .height = 4, .channels = 3), BERTH_ERROR_INVALID,
                 "channels");
    EXPECT_ERROR(TRY_ARRAY(.width = 4, .height = 4, .format = 8), BERTH_ERROR_INVALID, "format");
    EXPECT_ERROR(TRY_ARRAY(.width = UINT64_MAX, .height = 2), BERTH_ERROR_INVALID, "overflows");
    EXPECT_STATUS(TRY_ARRAY(.width = 4, .height = 4, .device = rig->devices),
                  BERTH_ERROR_NO_DEVICE);
    if (rig->driver)
        EXPECT_ERROR(TRY_ARRAY(.width = 1 << 20, .height = 2), BERTH_ERROR_UNSUPPORTED, "as large");
    EXPECT_OK(berth_array_destroy(NULL));
}
