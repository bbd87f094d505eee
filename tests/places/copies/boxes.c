#include "tests/places/copies/ends.h"

#include <string.h>

static const berth_copy_desc shapes[] = {
    {.to = {.pitch = 64, .x = 3, .y = 2},
     .from = {.pitch = 41, .x = 1, .y = 5},
     .width = 33,
     .height = 17},
    {.to = {.pitch = 96, .slice_pitch = 960, .x = 2, .y = 1, .z = 3},
     .from = {.pitch = 80, .slice_pitch = 1003, .x = 1, .y = 4, .z = 1},
     .width = 9,
     .height = 7,
     .depth = 5,
     .element_size = 8},
    {.to = {.pitch = 16, .slice_pitch = 128},
     .from = {.pitch = 16, .slice_pitch = 64},
     .width = 16,
     .height = 4,
     .depth = 6},
};

static void copy_shape(struct manner manner, struct end *to, struct end *from, berth_copy_desc box)
{
    uint64_t element = box.element_size ? box.element_size : 1;
    uint64_t to_end = 0;
    uint64_t from_end = 0;
    end_scramble(manner.rig, from);
    for (uint64_t row = 0; row < box.height * (box.depth ? box.depth : 1); row++) {
        uint64_t y = row % box.height;
        uint64_t z = row / box.height;
        uint64_t target = box.to.x * element + (box.to.y + y) * box.to.pitch +
                          (box.to.z + z) * box.to.slice_pitch;
        uint64_t source = box.from.x * element + (box.from.y + y) * box.from.pitch +
                          (box.from.z + z) * box.from.slice_pitch;
        memcpy(to->model + target, from->model + source, box.width * element);
        to_end = target + box.width * element;
        from_end = source + box.width * element;
    }
    box.to.view = end_view(to, 0, to_end - 1);
    box.from.view = end_source(from, 0, from_end - 1);
    EXPECT_ERROR(copy_box_in(manner, box), BERTH_ERROR_INVALID, "destination", "too few");
    box.to.view.bytes++;
    EXPECT_ERROR(copy_box_in(manner, box), BERTH_ERROR_INVALID, "source", "too few");
    box.from.view.bytes++;
    EXPECT_OK(copy_box_in(manner, box));
    end_verify(manner.rig, to);
}

TEST(boxes_copy_between_every_pair_of_memories, ON_ALL & ~ON_H100X1_THREADED)
{
    struct manner manners[MANNERS] = {manner_open(rig, 0), manner_open(rig, 1),
                                      manner_open(rig, 2)};
    struct end to, from;
    for (int pair = 0; pair < END_KINDS * END_KINDS; pair++) {
        end_open(rig, pair / END_KINDS, &to);
        end_open(rig, pair % END_KINDS, &from);
        for (size_t i = 0; i < COUNT_OF(shapes) * MANNERS; i++) {
            test_note("to kind %d from kind %d, shape %zu, manner %zu", pair / END_KINDS,
                      pair % END_KINDS, i / MANNERS, i % MANNERS);
            copy_shape(manners[i % MANNERS], &to, &from, shapes[i / MANNERS]);
        }
    }
}

TEST(default_pitches_count_the_element_size_once, ON_NONE | ON_H100X1 | ON_CUDA)
{
    struct end to, from;
    end_open(rig, MEMORY_DEVICE, &to);
    end_open(rig, MEMORY_PAGEABLE, &from);
    berth_copy_desc box = {.to = {end_view(&to, 0, 240)},
                           .from = {end_source(&from, 0, 240)},
                           .width = 5,
                           .height = 4,
                           .depth = 3,
                           .element_size = 4};
    EXPECT_OK(berth_copy_box(rig->machine, &box));
    memcpy(to.model, from.model, 240);
    end_verify(rig, &to);
}

TEST(boxes_may_interleave_but_not_overlap, ON_NONE | ON_H100X1 | ON_CUDA)
{
    struct end end;
    end_open(rig, MEMORY_DEVICE, &end);
    berth_copy_desc box = {.to = {end_view(&end, 0, END_BYTES), .pitch = 64, .x = 31},
                           .from = {end_source(&end, 0, END_BYTES), .pitch = 64},
                           .width = 32,
                           .height = 10};
    EXPECT_ERROR(berth_copy_box(rig->machine, &box), BERTH_ERROR_INVALID, "overlaps");
    box.to.x = 32;
    EXPECT_OK(berth_copy_box(rig->machine, &box));
    for (size_t row = 0; row < 10; row++)
        memcpy(end.model + row * 64 + 32, end.model + row * 64, 32);
    end_verify(rig, &end);
}

TEST(a_box_must_fit_its_pitches_without_overflow, ON_NONE)
{
    static const struct {
        berth_copy_desc box;
        const char *phrase;
    } cases[] = {
        {{.to.pitch = 7, .width = 8, .height = 2}, "destination's pitch of 7"},
        {{.from = {.pitch = 8, .x = 1}, .width = 8}, "source's pitch of 8"},
        {{.to.slice_pitch = 15, .width = 8, .height = 2, .depth = 2}, "slice pitch of 15"},
        {{.to.y = 1, .width = 8, .height = 2, .depth = 2}, "slice pitch of 16"},
        {{.width = UINT64_C(1) << 62, .element_size = 4}, "too few"},
        {{.width = 16, .height = UINT64_C(1) << 60, .depth = 16}, "too few"},
        {{.from.y = UINT64_C(1) << 61, .width = 8}, "too few"},
        {{.to.z = UINT64_MAX, .width = 8}, "too few"},
        {{.whole_array = BERTH_ON}, "needs an array"},
    };
    struct end to, from;
    end_open(rig, MEMORY_PAGEABLE, &to);
    end_open(rig, MEMORY_PAGEABLE, &from);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        berth_copy_desc box = cases[i].box;
        box.to.view = end_view(&to, 0, END_BYTES);
        box.from.view = end_source(&from, 0, END_BYTES);
        EXPECT_ERROR(berth_copy_box(rig->machine, &box), BERTH_ERROR_INVALID, cases[i].phrase);
    }
    EXPECT_OK(berth_copy_box(rig->machine, &(berth_copy_desc){.height = 3}));
    EXPECT_ERROR(berth_copy_box(rig->machine, NULL), BERTH_ERROR_INVALID, "null");
    end_verify(rig, &to);
}

TEST(a_pitch_beyond_cudas_limit_still_copies, ON_PCIEX4 | ON_CUDA)
{
    const uint64_t pitch = UINT64_C(1) << 31;
    struct memory wide = caller_allocate(rig, MEMORY_DEVICE, 0, pitch / 4 + 4);
    struct end to, from;
    end_open(rig, MEMORY_PINNED, &to);
    end_open(rig, MEMORY_KINDS, &from);
    berth_view view = berth_view_of(wide.words, pitch + 16);
    berth_copy_desc in = {
        .to = {view, .pitch = pitch}, .from = {end_source(&from, 0, 32)}, .width = 16, .height = 2};
    berth_copy_desc out = {.to = {end_view(&to, 0, 32)},
                           .from = {berth_view_const(view), .pitch = pitch},
                           .width = 16,
                           .height = 2};
    EXPECT_OK(berth_copy_box(rig->machine, &in));
    EXPECT_OK(berth_copy_box(rig->machine, &out));
    memcpy(to.model, from.model, 32);
    end_verify(rig, &to);
}
