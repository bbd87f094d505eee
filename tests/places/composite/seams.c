/* Copies and fills over ranges where device blocks meet host blocks. */
#include "support/random.h"
#include "tests/fixtures/caller.h"
#include "tests/places/composite/scene.h"

#include <string.h>

#define BYTES (4 * BLOCK)
#define ON_MAPPING (ON_H100X8 | ON_H100X1_SPLIT | ON_EVERY_REAL)

/* Device, host, device and device again, and what they should hold. */
struct scene {
    struct rig *rig;
    struct array array;
    char *model, *seen;
    berth_stream stream;
};

static char *bytes_of(struct rig *rig, enum memory_kind kind)
{
    return (char *)caller_allocate(rig, kind, 0, BYTES / sizeof(uint32_t)).words;
}

static void copy(struct scene *scene, char *to, const char *from)
{
    EXPECT_OK(berth_copy(scene->rig->machine, berth_view_of(to, BYTES),
                         berth_const_view_of(from, BYTES)));
}

static void scramble_bytes(char *bytes, uint64_t seed)
{
    for (uint64_t at = 0; at < BYTES; at += sizeof seed)
        memcpy(bytes + at, &(uint64_t){random_next(&seed)}, sizeof seed);
}

static struct scene scene_open(struct rig *rig)
{
    int other = rig->backend == ON_CUDA ? 0 : 1;
    struct scene scene = {rig, array_on(rig, GRID_OF(rig, DEVICE(0), HOST, DEVICE(other)), BYTES),
                          bytes_of(rig, MEMORY_PAGEABLE), bytes_of(rig, MEMORY_PAGEABLE),
                          caller_stream(rig, 0)};
    scramble_bytes(scene.model, 1);
    copy(&scene, scene.array.base, scene.model);
    return scene;
}

static void expect_model_in(struct scene *scene, const char *bytes)
{
    caller_synchronize(scene->rig, scene->stream);
    memset(scene->seen, 0, BYTES);
    copy(scene, scene->seen, bytes);
    uint64_t bytes_alike = 0;
    while (bytes_alike < BYTES && scene->seen[bytes_alike] == scene->model[bytes_alike])
        bytes_alike++;
    EXPECT_EQ(bytes_alike, BYTES);
}

static void scene_close(struct scene *scene)
{
    expect_model_in(scene, scene->array.base);
    EXPECT(memcmp(scene->array.base + BLOCK, scene->model + BLOCK, BLOCK) == 0);
    array_free(scene->rig, scene->array);
}

TEST(copies_cross_seams_with_every_kind_of_memory, ON_MAPPING)
{
    struct scene scene = scene_open(rig);
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        test_note("memory of kind %d", kind);
        char *other = bytes_of(rig, kind);
        EXPECT_OK(berth_copy_async(rig->machine, berth_view_of(other, BYTES),
                                   berth_const_view_of(scene.array.base, BYTES), scene.stream));
        expect_model_in(&scene, other);

        EXPECT_OK(berth_copy_async(rig->machine, berth_view_of(scene.array.base + 5, BYTES - 5),
                                   berth_const_view_of(other, BYTES - 5), scene.stream));
        memmove(scene.model + 5, scene.model, BYTES - 5);
        expect_model_in(&scene, scene.array.base);
    }
    scene_close(&scene);
}

TEST(a_device_that_is_no_member_can_copy_and_fill, ON_H100X8 | ON_PCIEX4 | ON_H100X1 | ON_CUDA)
{
    int outsider = rig->devices - 1;
    berth_stream stream = caller_stream(rig, outsider);
    struct memory own = caller_allocate(rig, MEMORY_DEVICE, outsider, BYTES / sizeof(uint32_t));
    struct memory seen = caller_allocate(rig, MEMORY_PAGEABLE, 0, own.count);
    struct array array = array_on(rig, GRID_OF(rig, HOST, outsider ? DEVICE(0) : HOST), BYTES);
    uint32_t word = 0x01020304;
    EXPECT_OK(berth_fill_async(rig->machine, berth_view_of(array.base, BYTES),
                               berth_const_view_of(&word, sizeof word), stream));
    EXPECT_OK(berth_copy_async(rig->machine, berth_view_of(own.words, BYTES),
                               berth_const_view_of(array.base, BYTES), stream));
    caller_synchronize(rig, stream);
    caller_load(rig, own, seen.words);
    for (uint64_t i = 0; i < seen.count; i++)
        EXPECT_EQ(seen.words[i], word);
    array_free(rig, array);
}

/* The seams of the two ends fall in different rows, and within rows. */
TEST(boxes_cross_the_seams_of_both_ends, ON_MAPPING)
{
    struct scene scene = scene_open(rig);
    struct array source = array_on(rig, GRID_OF(rig, HOST, DEVICE(0)), BYTES);
    char *values = bytes_of(rig, MEMORY_PAGEABLE);
    scramble_bytes(values, 2);
    copy(&scene, source.base, values);
    berth_copy_desc box = {
        .to = {.view = {scene.array.base, BYTES}, .pitch = 40000, .slice_pitch = 4000000, .x = 3},
        .from = {.view = {source.base, BYTES}, .pitch = 35000, .slice_pitch = 3500000, .y = 1},
        .width = 33333,
        .height = 90,
        .depth = 2,
    };
    EXPECT_OK(berth_copy_box(rig->machine, &box));
    for (uint64_t z = 0; z < box.depth; z++)
        for (uint64_t y = 0; y < box.height; y++)
            memcpy(scene.model + z * box.to.slice_pitch + y * box.to.pitch + box.to.x,
                   values + z * box.from.slice_pitch + (y + box.from.y) * box.from.pitch,
                   box.width);
    array_free(rig, source);
    scene_close(&scene);
}

TEST(fills_keep_their_phase_across_seams, ON_MAPPING)
{
    struct scene scene = scene_open(rig);
    const char *patterns = bytes_of(rig, MEMORY_PAGEABLE);
    scramble_bytes((char *)patterns, 3);
    const uint64_t periods[] = {1, 4, 12, 1001, 2 * BLOCK + 7};
    for (size_t i = 0; i < 2 * COUNT_OF(periods); i++) {
        berth_const_view pattern = berth_const_view_of(patterns + i, periods[i / 2]);
        uint64_t offset = BLOCK - 4002 + i;
        berth_view to = {scene.array.base + offset,
                         (2 * BLOCK + 7) / pattern.bytes * pattern.bytes};
        test_note("a pattern of %d bytes", (int)pattern.bytes);
        EXPECT_OK(i % 2 ? berth_fill(rig->machine, to, pattern)
                        : berth_fill_async(rig->machine, to, pattern, scene.stream));
        for (uint64_t at = 0; at < to.bytes; at += pattern.bytes)
            memcpy(scene.model + offset + at, pattern.address, pattern.bytes);
        expect_model_in(&scene, scene.array.base);
    }
    scene_close(&scene);
}

TEST(a_fill_crosses_from_one_host_mapping_into_the_next, ON_H100X8)
{
    struct array array =
        array_on(rig, GRID_OF(rig, berth_exec_host_node(0), berth_exec_host_node(1)), BYTES);
    berth_stream stream = caller_stream(rig, 0);
    EXPECT_OK(berth_fill_async(rig->machine, berth_view_of(array.base + 1, BYTES - 2),
                               berth_const_view_of("abc", 3), stream));
    caller_synchronize(rig, stream);
    for (uint64_t at = 0; at < BYTES - 2; at += 4099)
        EXPECT_EQ(array.base[1 + at], "abc"[at % 3]);
    array_free(rig, array);
}

TEST(what_cannot_be_cut_at_a_seam_is_refused, ON_MAPPING)
{
    struct scene scene = scene_open(rig);
    char *base = scene.array.base;
    berth_data *data;
    EXPECT_ERROR(berth_data_wrap(rig->context, base, BERTH_SHAPE(char, BYTES), &data),
                 BERTH_ERROR_UNSUPPORTED, "partly host");
    berth_const_view across = {base + 2 * BLOCK - 8, 16};
    EXPECT_ERROR(berth_fill(rig->machine, berth_view_of(scene.seen, 16), across),
                 BERTH_ERROR_UNSUPPORTED, "pattern", "partly host");
    EXPECT_ERROR(berth_fill(rig->machine, berth_view_of(base, BYTES),
                            berth_const_view_of(base + BLOCK + 1, 8)),
                 BERTH_ERROR_UNSUPPORTED, "pattern lies in");
    EXPECT_ERROR(berth_copy(rig->machine, berth_view_of(scene.seen, BYTES),
                            berth_const_view_of(base + BLOCK, BYTES)),
                 BERTH_ERROR_INVALID, "past the end");

    berth_array *array;
    EXPECT_OK(berth_array_create(
        &(berth_array_desc){.machine = rig->machine, .width = 8, .height = 2}, &array));
    berth_copy_desc box = {.to.array = array, .from.view = across, .whole_array = BERTH_ON};
    EXPECT_ERROR(berth_copy_box(rig->machine, &box), BERTH_ERROR_UNSUPPORTED, "partly host");
    EXPECT_OK(berth_array_destroy(array));
    scene_close(&scene);
}
