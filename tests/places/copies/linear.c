#include "tests/places/copies/ends.h"

#include <string.h>

static void copy_each_length(struct manner manner, struct end *to, struct end *from)
{
    end_scramble(manner.rig, from);
    EXPECT_ERROR(copy_in(manner, end_view(to, 3, 1000), end_source(from, 5, 1001)),
                 BERTH_ERROR_INVALID, "1000 bytes, too few", "1001");
    EXPECT_OK(copy_in(manner, end_view(to, 3, 1000), end_source(from, 5, 0)));
    end_verify(manner.rig, to);

    EXPECT_OK(copy_in(manner, end_view(to, 3, 1001), end_source(from, 5, 1001)));
    EXPECT_OK(copy_in(manner, end_view(to, 4000, 4000), end_source(from, END_BYTES - 77, 77)));
    memcpy(to->model + 3, from->model + 5, 1001);
    memcpy(to->model + 4000, from->model + END_BYTES - 77, 77);
    end_verify(manner.rig, to);
    end_verify(manner.rig, from);
}

TEST(every_pair_of_memories_copies_in_every_manner, ON_ALL)
{
    struct end to[END_KINDS], from[END_KINDS];
    for (int kind = 0; kind < END_KINDS; kind++) {
        end_open(rig, kind, &to[kind]);
        end_open(rig, kind, &from[kind]);
    }
    for (int index = 0; index < MANNERS; index++) {
        struct manner manner = manner_open(rig, index);
        for (int pair = 0; pair < END_KINDS * END_KINDS; pair++) {
            test_note("manner %d, to kind %d from kind %d", index, pair / END_KINDS,
                      pair % END_KINDS);
            copy_each_length(manner, &to[pair / END_KINDS], &from[pair % END_KINDS]);
        }
    }
}

TEST(views_that_cannot_be_real_or_that_overlap_are_refused, ON_NONE | ON_H100X1 | ON_CUDA)
{
    struct end end;
    end_open(rig, MEMORY_DEVICE, &end);
    berth_machine *machine = rig->machine;
    EXPECT_OK(berth_copy(machine, berth_view_of(NULL, 0), berth_const_view_of(NULL, 0)));
    EXPECT_ERROR(berth_copy(machine, berth_view_of(NULL, 8), end_source(&end, 0, 8)),
                 BERTH_ERROR_INVALID, "destination", "null");
    EXPECT_ERROR(berth_copy(machine, end_view(&end, 0, 8), berth_const_view_of(NULL, 8)),
                 BERTH_ERROR_INVALID, "source", "null");
    EXPECT_ERROR(berth_copy(machine, end_view(&end, 0, UINT64_MAX), end_source(&end, 64, 8)),
                 BERTH_ERROR_INVALID, "address space");
    EXPECT_ERROR(berth_copy(machine, end_view(&end, 7, 8), end_source(&end, 0, 8)),
                 BERTH_ERROR_INVALID, "overlaps");
    end_verify(rig, &end);
}

TEST(a_view_may_not_outrun_its_allocation, ON_H100X1 | ON_CUDA)
{
    struct end host, other;
    end_open(rig, MEMORY_PAGEABLE, &host);
    for (int kind = MEMORY_MANAGED; kind <= MEMORY_DEVICE; kind++) {
        end_open(rig, kind, &other);
        berth_view past = end_view(&other, END_BYTES - 8, 9);
        EXPECT_ERROR(berth_copy(rig->machine, past, end_source(&host, 0, 9)), BERTH_ERROR_INVALID,
                     "destination", "past the end");
        EXPECT_ERROR(berth_copy(rig->machine, end_view(&host, 0, 9), berth_view_const(past)),
                     BERTH_ERROR_INVALID, "source", "past the end");
        EXPECT_ERROR(berth_zero(rig->machine, past), BERTH_ERROR_INVALID, "past the end");
        end_verify(rig, &other);
    }
}

TEST(c_arrays_and_single_values_are_measured_in_bytes, ON_NONE | ON_H100X1 | ON_CUDA)
{
    struct end device;
    end_open(rig, MEMORY_DEVICE, &device);
    berth_machine *machine = rig->machine;
    const double given[4] = {1.5, 2.5, 3.5, 4.5};
    EXPECT_ERROR(berth_copy(machine, end_view(&device, 0, 4), BERTH_CONST_VIEW(given)),
                 BERTH_ERROR_INVALID, "32");
    EXPECT_OK(berth_copy(machine, end_view(&device, 0, END_BYTES), BERTH_CONST_VIEW(given)));

    double taken[4] = {0, 0, -1, -1};
    EXPECT_OK(berth_copy(machine, BERTH_VIEW(taken), end_source(&device, 0, 2 * sizeof *taken)));
    EXPECT(taken[1] == 2.5 && taken[2] == -1);

    double *values = (double *)device.bytes;
    double value = 9.25;
    float narrow = 0;
    EXPECT_OK(BERTH_COPY_VALUE_ASYNC(machine, values + 1, &value, NULL));
    EXPECT_OK(BERTH_COPY_VALUE(machine, taken, values + 1));
    EXPECT(taken[0] == 9.25 && taken[1] == 2.5);
    EXPECT_STATUS(BERTH_COPY_VALUE(machine, &narrow, values), BERTH_ERROR_INVALID);
}

TEST(an_ordered_copy_follows_its_stream_and_does_not_wait, ON_STEADY_CLOCK)
{
    require_asynchronous_launches(rig);
    struct end first, far, near, pinned;
    end_open(rig, MEMORY_DEVICE, &first);
    end_open(rig, MEMORY_KINDS, &far);
    end_open(rig, MEMORY_KINDS, &near);
    end_open(rig, MEMORY_PINNED, &pinned);
    berth_stream stream = caller_stream(rig, 0);
    launch_slow_writer(rig, stream, first.memory, 42);
    const struct end *chain[] = {&first, &far, &near, &pinned, NULL};
    for (size_t i = 1; chain[i]; i++)
        EXPECT_OK(berth_copy_async(rig->machine, end_view(chain[i], 0, END_BYTES),
                                   end_source(chain[i - 1], 0, END_BYTES), stream));
    EXPECT(caller_stream_is_busy(rig, stream));
    caller_synchronize(rig, stream);
    end_expect_words(&pinned, 42);
    end_verify(rig, &pinned);
}

TEST(a_copy_within_the_host_follows_its_stream, ON_GPUS)
{
    struct end pinned, pageable;
    end_open(rig, MEMORY_PINNED, &pinned);
    end_open(rig, MEMORY_PAGEABLE, &pageable);
    struct manner manner = manner_open(rig, 1);
    launch_slow_writer(rig, manner.stream, pinned.memory, 7);
    EXPECT_OK(
        copy_in(manner, end_view(&pageable, 0, END_BYTES), end_source(&pinned, 0, END_BYTES)));
    end_expect_words(&pageable, 7);
    end_verify(rig, &pageable);
}

TEST(a_blocking_copy_follows_the_default_stream_of_its_source, ON_GPUS)
{
    struct end from, to;
    end_open(rig, MEMORY_DEVICE, &from);
    end_open(rig, MEMORY_KINDS, &to);
    caller_enter(rig, 0);
    launch_slow_writer(rig, NULL, from.memory, 11);
    caller_leave(rig);
    EXPECT_OK(
        berth_copy(rig->machine, end_view(&to, 0, END_BYTES), end_source(&from, 0, END_BYTES)));
    end_expect_words(&to, 11);
    end_verify(rig, &to);
}

TEST(pool_memory_copies_between_devices, ON_GPUS)
{
    struct manner manner = manner_open(rig, 1);
    int second = rig->devices > 1;
    berth_stream streams[2] = {manner.stream, caller_stream(rig, second)};
    berth_resource *pools[2];
    berth_view blocks[2] = {{NULL, END_BYTES}, {NULL, END_BYTES}};
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_device(0), &pools[0]));
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_device(second), &pools[1]));
    if (!berth_resource_has(pools[0], BERTH_RESOURCE_ORDERED) ||
        !berth_resource_has(pools[1], BERTH_RESOURCE_ORDERED))
        test_skip("a device has no pools");
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(
            berth_resource_allocate_async(pools[i], END_BYTES, 0, streams[i], &blocks[i].address));
        caller_synchronize(rig, streams[i]);
    }
    struct end host;
    end_open(rig, MEMORY_PAGEABLE, &host);
    uint32_t value = 0x01020304;
    EXPECT_OK(fill_in(manner, blocks[1], BERTH_CONST_VIEW(value)));
    EXPECT_OK(copy_in(manner, blocks[0], berth_view_const(blocks[1])));
    EXPECT_OK(berth_copy(rig->machine, end_view(&host, 0, END_BYTES), berth_view_const(blocks[0])));
    end_expect_words(&host, value);
    end_verify(rig, &host);
    for (int i = 0; i < 2; i++)
        EXPECT_OK(
            berth_resource_deallocate_async(pools[i], blocks[i].address, END_BYTES, 0, streams[i]));
}
