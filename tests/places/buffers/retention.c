/* Which stream each operation on a buffer uses, and which it retains. */
#include "tests/places/buffers/journal.h"

#include <string.h>

/* A ramp from 7, on stream A, which is idle. The buffer holds the resource's only reference. */
static berth_buffer new_buffer(struct rig *rig)
{
    berth_resource *recorder = new_recorder(rig, TIER_BOTH);
    berth_buffer buffer;
    EXPECT_OK(berth_buffer_create_on(recorder, WORDS, 4, stream_a, &buffer));
    berth_resource_release(recorder);
    EXPECT_OK(berth_stream_wait(rig->machine, stream_a));
    EXPECT_JOURNAL("allocate 4096 on A", "wait A");
    write_ramp(rig, berth_buffer_view(&buffer), 7);
    return buffer;
}

static berth_buffer begin(struct rig *rig)
{
    journal_open(rig);
    return new_buffer(rig);
}

static void expect_state(const berth_buffer *buffer, uint64_t count, berth_stream stream)
{
    EXPECT_EQ(berth_buffer_count(buffer), count);
    EXPECT_EQ(buffer->bytes, 4 * count);
    EXPECT_EQ(buffer->address != NULL, count > 0);
    EXPECT(buffer->stream == stream);
}

static void expect_same(const berth_buffer *a, const berth_buffer *b)
{
    EXPECT(memcmp(a, b, sizeof *a) == 0);
}

/* Expects the ramp's first words, and destroys the buffer. */
static void finish(struct rig *rig, berth_buffer *buffer, uint64_t words)
{
    EXPECT_OK(berth_stream_wait(rig->machine, buffer->stream));
    expect_ramp(rig, buffer->address, words, 7);
    EXPECT_OK(berth_buffer_destroy(buffer));
    journal_clear();
}

TEST(a_buffer_is_freed_on_the_stream_that_made_it, ON_ALL)
{
    berth_buffer buffer = begin(rig);
    expect_state(&buffer, WORDS, stream_a);
    EXPECT_OK(berth_buffer_destroy(&buffer));
    expect_same(&buffer, &(berth_buffer){0});
    EXPECT_OK(berth_buffer_destroy(&buffer));
    EXPECT_JOURNAL("free 4096 on A", "retire");
}

TEST(creation_without_a_stream_waits_and_an_empty_one_does_nothing, ON_ALL)
{
    journal_open(rig);
    berth_resource *recorder = new_recorder(rig, TIER_BOTH);
    berth_buffer buffer;
    EXPECT_OK(berth_buffer_create_on(recorder, 0, 4, stream_b, &buffer));
    expect_state(&buffer, 0, stream_b);
    EXPECT_OK(berth_buffer_destroy(&buffer));
    EXPECT_SILENCE();
    EXPECT_OK(berth_buffer_create(recorder, 2, 4, &buffer));
    expect_state(&buffer, 2, NULL);
    EXPECT_OK(berth_buffer_destroy(&buffer));
    EXPECT_JOURNAL("allocate 8 on 0", "wait 0", "free 8 on 0");
    berth_resource_release(recorder);
}

TEST(setting_the_stream_issues_nothing, ON_ALL)
{
    berth_buffer buffer = begin(rig);
    EXPECT_OK(berth_buffer_set_stream(&buffer, stream_b));
    EXPECT_SILENCE();
    EXPECT_OK(berth_buffer_destroy(&buffer));
    EXPECT_JOURNAL("free 4096 on B", "retire");
}

TEST(a_clone_retains_the_stream_that_it_was_made_on, ON_ALL)
{
    berth_buffer buffer = begin(rig);
    berth_buffer before = buffer;
    berth_buffer clone;
    EXPECT_OK(berth_buffer_clone_on(&buffer, NULL, stream_b, BERTH_CLONE_NO_WAIT, &clone));
    EXPECT_JOURNAL("allocate 4096 on B", "copy 4096 on B");
    expect_state(&clone, WORDS, stream_b);
    EXPECT(clone.resource == buffer.resource && clone.address != buffer.address);
    finish(rig, &clone, WORDS);

    EXPECT_OK(berth_buffer_clone(&buffer, NULL, &clone));
    EXPECT_JOURNAL("allocate 4096 on A", "copy 4096 on A");
    expect_state(&clone, WORDS, stream_a);
    expect_same(&buffer, &before);
    EXPECT_OK(berth_buffer_destroy(&buffer));
    finish(rig, &clone, WORDS);
}

TEST(resizing_allocates_copies_and_frees_on_one_stream, ON_ALL)
{
    berth_buffer buffer = begin(rig);
    EXPECT_OK(berth_buffer_resize_on(&buffer, 2 * WORDS, stream_b));
    EXPECT_JOURNAL("allocate 8192 on B", "copy 4096 on B", "free 4096 on B");
    expect_state(&buffer, 2 * WORDS, stream_b);
    EXPECT_OK(berth_buffer_resize(&buffer, 10));
    EXPECT_JOURNAL("allocate 40 on B", "copy 40 on B", "free 8192 on B");
    expect_state(&buffer, 10, stream_b);
    finish(rig, &buffer, 10);
}

TEST(resizing_to_the_same_size_or_to_nothing_still_retains_the_stream, ON_ALL)
{
    berth_buffer buffer = begin(rig);
    void *address = buffer.address;
    EXPECT_OK(berth_buffer_resize_on(&buffer, WORDS, stream_b));
    EXPECT_SILENCE();
    EXPECT(buffer.address == address && buffer.stream == stream_b);
    EXPECT_OK(berth_buffer_resize_on(&buffer, 0, stream_a));
    EXPECT_JOURNAL("free 4096 on A");
    expect_state(&buffer, 0, stream_a);
    finish(rig, &buffer, 0);
}

TEST(a_reset_buffer_can_be_reset_again_and_reused, ON_ALL)
{
    berth_buffer buffer = begin(rig);
    EXPECT_OK(berth_buffer_reset(&buffer));
    EXPECT_OK(berth_buffer_reset(&buffer));
    EXPECT_JOURNAL("free 4096 on A");
    expect_state(&buffer, 0, stream_a);
    EXPECT_OK(berth_buffer_reset_on(&buffer, stream_b));
    expect_state(&buffer, 0, stream_b);
    EXPECT_OK(berth_buffer_resize(&buffer, 2));
    EXPECT_OK(berth_stream_wait_stream(rig->machine, stream_a, stream_b));
    EXPECT_OK(berth_buffer_reset_on(&buffer, stream_a));
    EXPECT_JOURNAL("allocate 8 on B", "free 8 on A");
    expect_state(&buffer, 0, stream_a);
    finish(rig, &buffer, 0);
}

TEST(moving_frees_the_target_on_its_own_stream_and_swapping_frees_nothing, ON_ALL)
{
    berth_buffer first = begin(rig);
    berth_buffer second = new_buffer(rig);
    EXPECT_OK(berth_buffer_set_stream(&first, stream_b));
    berth_buffer was_first = first;
    berth_buffer was_second = second;
    berth_buffer_swap(&first, &second);
    EXPECT_OK(berth_buffer_move(&first, &first));
    expect_same(&first, &was_second);

    berth_buffer third = {0};
    EXPECT_OK(berth_buffer_move(&third, &second));
    expect_same(&third, &was_first);
    expect_same(&second, &(berth_buffer){0});
    EXPECT_SILENCE();

    EXPECT_OK(berth_buffer_move(&third, &first));
    EXPECT_JOURNAL("free 4096 on B", "retire");
    expect_same(&third, &was_second);
    expect_same(&first, &(berth_buffer){0});
    finish(rig, &third, WORDS);
}

TEST(a_failed_allocation_changes_no_buffer, ON_ALL)
{
    berth_buffer buffer = begin(rig);
    berth_buffer before = buffer;
    berth_buffer other = buffer;
#define EXPECT_NO_MEMORY(call) \
    (refuse_next_allocation(), EXPECT_STATUS(call, BERTH_ERROR_OUT_OF_MEMORY))
    EXPECT_NO_MEMORY(berth_buffer_create(buffer.resource, 1, 4, &other));
    EXPECT_NO_MEMORY(berth_buffer_create_on(buffer.resource, 1, 4, stream_b, &other));
    EXPECT_NO_MEMORY(berth_buffer_clone(&buffer, NULL, &other));
    EXPECT_NO_MEMORY(berth_buffer_clone_on(&buffer, NULL, stream_b, BERTH_CLONE_WAIT, &other));
    EXPECT_NO_MEMORY(berth_buffer_resize(&buffer, 1));
    EXPECT_NO_MEMORY(berth_buffer_resize_on(&buffer, 2 * WORDS, stream_b));
    EXPECT_SILENCE();
    expect_same(&buffer, &before);
    expect_same(&other, &before);
    finish(rig, &buffer, WORDS);
}

TEST(a_failed_free_changes_no_buffer, ON_ALL)
{
    berth_buffer buffer = begin(rig);
    berth_buffer before = buffer;
    berth_buffer empty = {0};
#define EXPECT_NO_FREE(call) (refuse_next_free(), EXPECT_STATUS(call, BERTH_ERROR_DRIVER))
    EXPECT_NO_FREE(berth_buffer_reset_on(&buffer, stream_b));
    EXPECT_NO_FREE(berth_buffer_destroy(&buffer));
    EXPECT_NO_FREE(berth_buffer_move(&buffer, &empty));
    EXPECT_NO_FREE(berth_buffer_reserve_discard(&buffer, 2 * WORDS, stream_b));
    EXPECT_NO_FREE(berth_buffer_resize(&buffer, 1));
    EXPECT_JOURNAL("allocate 4 on A", "copy 4 on A", "free 4 on A");
    expect_same(&buffer, &before);
    finish(rig, &buffer, WORDS);
}

TEST(a_resize_is_whole_or_nothing_whichever_driver_call_fails, ON_STEPPED)
{
    journal_open(rig);
    bool reached = true;
    for (uint64_t nth = 1; reached; nth++) {
        test_note("call %d fails", (int)nth);
        berth_buffer buffer;
        EXPECT_OK(berth_buffer_create(resource_for(rig, MEMORY_DEVICE), WORDS, 4, &buffer));
        write_ramp(rig, berth_buffer_view(&buffer), 7);
        berth_buffer before = buffer;
        EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
        berth_status status = berth_buffer_resize_on(&buffer, 2 * WORDS, stream_b);
        reached = !berth_sim_failure_pending(rig->machine);
        EXPECT_OK(berth_sim_fail_call(rig->machine, 0));
        EXPECT(reached || status == BERTH_OK);
        if (status == BERTH_OK)
            expect_state(&buffer, 2 * WORDS, stream_b);
        else
            expect_same(&buffer, &before);
        finish(rig, &buffer, WORDS);
    }
}

static void never_run(void *argument)
{
    (void)argument;
    FAIL_TEST("a kernel ran on a device that had faulted");
}

TEST(a_buffer_can_be_destroyed_after_a_fault, ON_H100X1)
{
    berth_resource *plain;
    berth_resource *adapter;
    EXPECT_OK(berth_resource_create_device(rig->machine, 0, &plain));
    EXPECT_OK(berth_resource_create_ordered(plain, &adapter));
    berth_resource *resources[] = {plain, adapter, resource_for(rig, MEMORY_DEVICE)};
    berth_buffer buffers[3];
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        EXPECT_OK(berth_buffer_create(resources[i], WORDS, 4, &buffers[i]));
        berth_resource_release(resources[i]);
    }
    EXPECT_OK(rig_stop(rig));
    EXPECT_OK(berth_sim_fault_device(rig->machine, 0));
    caller_enter(rig, 0);
    struct twin twin = {.name = "the faulting kernel", .run = never_run};
    EXPECT_EQ(HOOK(rig->driver, launch_twin)(NULL, &twin), CUDA_SUCCESS);
    caller_leave(rig);
    EXPECT_STATUS(berth_stream_wait(rig->machine, NULL), BERTH_ERROR_DEVICE_FAULT);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        EXPECT_STATUS(berth_buffer_destroy(&buffers[i]), BERTH_ERROR_DEVICE_FAULT);
        expect_same(&buffers[i], &(berth_buffer){0});
    }
}

TEST(sizes_are_checked_before_anything_is_allocated, ON_NONE)
{
    berth_buffer buffer = begin(rig);
    berth_buffer other = {0};
    const uint64_t wraps_to_one = (UINT64_C(1) << 62) + 1;
    EXPECT_ERROR(berth_buffer_create(buffer.resource, wraps_to_one, 4, &other), BERTH_ERROR_INVALID,
                 "overflow");
    EXPECT_ERROR(berth_buffer_create(buffer.resource, 1, 0, &other), BERTH_ERROR_INVALID,
                 "element_size");
    EXPECT_ERROR(berth_buffer_resize(&buffer, wraps_to_one), BERTH_ERROR_INVALID, "overflow");
    EXPECT_ERROR(berth_buffer_reserve_discard(&buffer, wraps_to_one, stream_b), BERTH_ERROR_INVALID,
                 "overflow");
    EXPECT_ERROR(berth_buffer_resize(&other, 1), BERTH_ERROR_INVALID, "no resource");
    EXPECT_ERROR(berth_buffer_clone(&buffer, NULL, &buffer), BERTH_ERROR_INVALID, "its source");
    EXPECT_SILENCE();
    expect_state(&buffer, WORDS, stream_a);
    finish(rig, &buffer, WORDS);
}

TEST(a_synchronous_buffer_takes_no_stream_and_blocks_to_resize, ON_ALL)
{
    journal_open(rig);
    berth_resource *recorder = new_recorder(rig, TIER_SYNCHRONOUS);
    berth_buffer buffer;
    EXPECT_STATUS(berth_buffer_create_on(recorder, 1, 4, stream_a, &buffer),
                  BERTH_ERROR_UNSUPPORTED);
    EXPECT_OK(berth_buffer_create(recorder, WORDS, 4, &buffer));
    berth_resource_release(recorder);
    EXPECT_ERROR(berth_buffer_set_stream(&buffer, stream_a), BERTH_ERROR_UNSUPPORTED,
                 "synchronous");
    EXPECT_STATUS(berth_buffer_reset_on(&buffer, stream_a), BERTH_ERROR_UNSUPPORTED);
    EXPECT_STATUS(berth_buffer_resize_on(&buffer, 1, stream_a), BERTH_ERROR_UNSUPPORTED);
    EXPECT_STATUS(berth_buffer_reserve_discard(&buffer, 1, stream_a), BERTH_ERROR_UNSUPPORTED);
    EXPECT_JOURNAL("allocate 4096");
    write_ramp(rig, berth_buffer_view(&buffer), 7);
    EXPECT_OK(berth_buffer_resize(&buffer, 10));
    EXPECT_JOURNAL("allocate 40", "copy 40 on 0", "wait 0", "free 4096");
    finish(rig, &buffer, 10);
}

TEST(scratch_grows_exactly_and_never_shrinks, ON_ALL)
{
    berth_buffer scratch = begin(rig);
    void *address = scratch.address;
    EXPECT_OK(berth_buffer_reserve_discard(&scratch, 0, stream_a));
    EXPECT_OK(berth_buffer_reserve_discard(&scratch, WORDS, stream_a));
    EXPECT_OK(berth_buffer_reserve_discard(&scratch, 3, stream_b));
    EXPECT_SILENCE();
    expect_state(&scratch, 3, stream_b);
    EXPECT(scratch.address == address && scratch.capacity == BYTES);
    EXPECT_OK(berth_buffer_reserve_discard(&scratch, WORDS + 1, stream_a));
    EXPECT_JOURNAL("free 4096 on A", "allocate 4100 on A");
    EXPECT_OK(berth_buffer_reserve_discard(&scratch, 1, stream_a));
    EXPECT_OK(berth_buffer_destroy(&scratch));
    EXPECT_JOURNAL("free 4100 on A", "retire");
}

TEST(scratch_that_failed_to_grow_is_empty_and_usable, ON_ALL)
{
    berth_buffer scratch = begin(rig);
    EXPECT_NO_MEMORY(berth_buffer_reserve_discard(&scratch, 2 * WORDS, stream_b));
    expect_state(&scratch, 0, stream_b);
    EXPECT_OK(berth_buffer_reserve_discard(&scratch, 1, stream_b));
    EXPECT_JOURNAL("free 4096 on B", "allocate 4 on B");
    finish(rig, &scratch, 0);
}
