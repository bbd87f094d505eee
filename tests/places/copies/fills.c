#include "tests/places/copies/ends.h"

#include <string.h>

static void fill_and_verify(struct manner manner, struct end *end, uint64_t offset,
                            berth_const_view pattern)
{
    uint64_t bytes = (END_BYTES - offset) / pattern.bytes * pattern.bytes;
    EXPECT_OK(fill_in(manner, end_view(end, offset, bytes), pattern));
    for (uint64_t i = 0; i < bytes; i++)
        end->model[offset + i] = ((const unsigned char *)pattern.address)[i % pattern.bytes];
    end_verify(manner.rig, end);
}

TEST(every_memory_takes_every_pattern_at_every_alignment, ON_ALL & ~ON_H100X8_THREADED)
{
    static const uint64_t sizes[] = {1, 2, 3, 4, 6, 8, 64, 65, 4100};
    struct end end, patterns;
    end_open(rig, MEMORY_PAGEABLE, &patterns);
    for (int kind = 0; kind < END_KINDS; kind++) {
        end_open(rig, kind, &end);
        for (int index = 0; index < MANNERS; index++) {
            struct manner manner = manner_open(rig, index);
            for (size_t i = 0; i < COUNT_OF(sizes) * 3; i++) {
                test_note("kind %d, manner %d, size %d, offset %zu", kind, index, (int)sizes[i / 3],
                          i % 3);
                fill_and_verify(manner, &end, i % 3, end_source(&patterns, i, sizes[i / 3]));
            }
            fill_and_verify(manner, &end, 0, berth_const_view_of("abababab", 8));
            fill_and_verify(manner, &end, 0, berth_const_view_of("ababa", 5));
        }
    }
}

TEST(zeroing_touches_only_its_view, ON_NONE | ON_H100X1 | ON_CUDA)
{
    struct end end;
    for (int kind = 0; kind < MEMORY_KINDS; kind++) {
        end_open(rig, kind, &end);
        EXPECT_OK(berth_zero(rig->machine, end_view(&end, 1, 99)));
        EXPECT_OK(berth_zero(rig->machine, BERTH_VIEW(end.memory.words[100])));
        EXPECT_OK(berth_zero_async(rig->machine, berth_view_of(NULL, 0), NULL));
        memset(end.model + 1, 0, 99);
        memset(end.model + 400, 0, 4);
        end_verify(rig, &end);
    }
}

TEST(a_bad_pattern_is_refused, ON_H100X1 | ON_CUDA)
{
    struct end end;
    end_open(rig, MEMORY_DEVICE, &end);
    berth_view to = end_view(&end, 0, 16);
    EXPECT_ERROR(berth_fill(rig->machine, to, berth_const_view_of("", 0)), BERTH_ERROR_INVALID,
                 "empty");
    EXPECT_ERROR(berth_fill(rig->machine, to, berth_const_view_of(NULL, 4)), BERTH_ERROR_INVALID,
                 "pattern", "null");
    EXPECT_ERROR(berth_fill(rig->machine, to, berth_const_view_of("abc", 3)), BERTH_ERROR_INVALID,
                 "whole number");
    EXPECT_ERROR(berth_fill(rig->machine, to, end_source(&end, 64, 4)), BERTH_ERROR_INVALID,
                 "device memory");
    end_verify(rig, &end);
}

TEST(the_pattern_may_be_the_start_of_the_destination, ON_NONE | ON_H100X1 | ON_CUDA)
{
    struct end end;
    for (int kind = MEMORY_PAGEABLE; kind <= MEMORY_MANAGED; kind++) {
        end_open(rig, kind, &end);
        EXPECT_OK(
            fill_in(manner_open(rig, 1), end_view(&end, 0, END_BYTES), end_source(&end, 0, 128)));
        for (int i = 128; i < END_BYTES; i++)
            end.model[i] = end.model[i % 128];
        end_verify(rig, &end);
    }
}

TEST(an_ordered_fill_follows_its_stream_and_does_not_wait, ON_STEADY_CLOCK)
{
    require_asynchronous_launches(rig);
    berth_stream stream = caller_stream(rig, 0);
    struct end end;
    for (int kind = MEMORY_PINNED; kind < MEMORY_KINDS; kind++) {
        test_note("kind %d", kind);
        end_open(rig, kind, &end);
        uint32_t pattern[2] = {1, 2};
        berth_view first_half = end_view(&end, 0, END_BYTES / 2);
        /* CUDA may wait for the device as it first loads a kernel of its own. */
        EXPECT_OK(
            fill_in((struct manner){rig, true, stream}, first_half, BERTH_CONST_VIEW(pattern)));

        launch_slow_writer(rig, stream, end.memory, 5);
        EXPECT_OK(berth_fill_async(rig->machine, first_half, BERTH_CONST_VIEW(pattern), stream));
        EXPECT(caller_stream_is_busy(rig, stream));
        end_expect_words(&end, 5);
        for (size_t offset = 0; offset < first_half.bytes; offset += sizeof pattern)
            memcpy(end.model + offset, pattern, sizeof pattern);
        memset(pattern, 0, sizeof pattern);
        caller_synchronize(rig, stream);
        end_verify(rig, &end);
    }
}
