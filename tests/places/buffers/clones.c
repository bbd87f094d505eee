/* Clones between memories, and handing a buffer from one stream to another. */
#include "tests/places/buffers/journal.h"

static berth_buffer new_ramp(struct rig *rig, berth_resource *resource)
{
    berth_buffer buffer;
    EXPECT_OK(berth_buffer_create(resource, WORDS, 4, &buffer));
    write_ramp(rig, berth_buffer_view(&buffer), 1);
    journal_clear();
    return buffer;
}

static void expect_and_destroy(struct rig *rig, berth_buffer *buffer, uint32_t first)
{
    EXPECT_EQ(berth_buffer_count(buffer), WORDS);
    expect_ramp(rig, buffer->address, WORDS, first);
    EXPECT_OK(berth_buffer_destroy(buffer));
}

static void check_clone(struct rig *rig, enum memory_kind from, enum memory_kind to,
                        berth_clone_wait wait)
{
    test_note("from kind %d to kind %d, waiting by rule %d", from, to, wait);
    berth_buffer source = new_ramp(rig, resource_for(rig, from));
    bool slowed = rig->driver && from != MEMORY_PAGEABLE;
    struct work slow = work_to_add(source.address, 1, SLOW / 4);
    if (slowed)
        caller_launch(rig, stream_a, &slow);

    berth_buffer clone;
    EXPECT_OK(berth_buffer_clone_on(&source, resource_for(rig, to), stream_a, wait, &clone));
    EXPECT(clone.stream == (rig->driver && to == MEMORY_DEVICE ? stream_a : NULL));
    bool waits =
        wait == BERTH_CLONE_WAIT || (wait == BERTH_CLONE_WAIT_IF_HOST && to != MEMORY_DEVICE);
    bool may_block = from == MEMORY_PAGEABLE || to == MEMORY_PAGEABLE ||
                     (from == MEMORY_PINNED && to == MEMORY_PINNED);
    if (rig->driver && (waits || !may_block))
        EXPECT_EQ(journal_has("wait A"), waits);

    if (waits || from == MEMORY_PAGEABLE)
        EXPECT_OK(berth_buffer_destroy(&source));
    if (!waits)
        EXPECT_OK(berth_stream_wait(rig->machine, stream_a));
    expect_and_destroy(rig, &clone, 1 + slowed);
    EXPECT_OK(berth_buffer_destroy(&source));
}

TEST(clones_between_all_memories_wait_as_the_rules_say, ON_ALL)
{
    journal_open(rig);
    for (enum memory_kind from = 0; from < MEMORY_KINDS; from++)
        for (enum memory_kind to = 0; to < MEMORY_KINDS; to++)
            for (berth_clone_wait wait = 0; wait <= BERTH_CLONE_WAIT; wait++)
                check_clone(rig, from, to, wait);
}

TEST(without_a_stream_a_clone_uses_the_sources_or_the_default, ON_GPUS)
{
    journal_open(rig);
    berth_buffer host = new_ramp(rig, resource_for(rig, MEMORY_PINNED));
    berth_buffer device;
    EXPECT_OK(berth_buffer_clone(&host, resource_for(rig, MEMORY_DEVICE), &device));
    EXPECT_JOURNAL("copy 4096 on 0");
    EXPECT_OK(berth_stream_wait_stream(rig->machine, stream_a, NULL));
    EXPECT_OK(berth_buffer_set_stream(&device, stream_a));

    berth_resource *plain;
    EXPECT_OK(berth_resource_create_device(rig->machine, 0, &plain));
    berth_resource *waited_for[] = {plain, resource_for(rig, MEMORY_MANAGED), NULL};
    for (size_t i = 0; waited_for[i]; i++) {
        berth_buffer clone;
        EXPECT_OK(berth_buffer_clone(&device, waited_for[i], &clone));
        EXPECT_JOURNAL("copy 4096 on A", "wait A");
        expect_and_destroy(rig, &clone, 1);
    }
    berth_resource_release(plain);
    EXPECT_OK(berth_buffer_destroy(&device));
    EXPECT_OK(berth_buffer_destroy(&host));
}

TEST(an_empty_clone_neither_allocates_nor_waits, ON_ALL)
{
    journal_open(rig);
    berth_resource *recorder = new_recorder(rig, TIER_BOTH);
    berth_buffer source;
    berth_buffer clone;
    EXPECT_OK(berth_buffer_create(recorder, 0, 8, &source));
    EXPECT_OK(berth_buffer_clone_on(&source, NULL, stream_b, BERTH_CLONE_WAIT, &clone));
    EXPECT(!clone.address && clone.element_size == 8 && clone.stream == stream_b);
    EXPECT_OK(berth_buffer_destroy(&clone));
    EXPECT_OK(berth_buffer_destroy(&source));
    EXPECT_SILENCE();
    berth_resource_release(recorder);
}

TEST(a_clone_crosses_devices_after_the_sources_work, ON_PEERS | ON_NO_PEERS)
{
    journal_open(rig);
    berth_resource *far;
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_device(2), &far));
    berth_buffer source = new_ramp(rig, resource_for(rig, MEMORY_DEVICE));
    EXPECT_OK(berth_buffer_set_stream(&source, stream_a));
    struct work slow = work_to_add(source.address, 4, SLOW);
    caller_launch(rig, stream_a, &slow);
    berth_buffer clone;
    EXPECT_OK(berth_buffer_clone(&source, far, &clone));
    EXPECT(!clone.stream);
    expect_and_destroy(rig, &clone, 5);

    berth_stream there = caller_stream(rig, 2);
    caller_launch(rig, stream_a, &slow);
    EXPECT_OK(berth_stream_wait_stream(rig->machine, there, stream_a));
    EXPECT_OK(berth_buffer_clone_on(&source, far, there, BERTH_CLONE_NO_WAIT, &clone));
    EXPECT_OK(berth_stream_wait_stream(rig->machine, stream_a, there));
    EXPECT_OK(berth_buffer_destroy(&source));
    EXPECT_OK(berth_stream_wait(rig->machine, there));
    expect_and_destroy(rig, &clone, 9);
}

TEST(a_buffer_is_handed_over_without_blocking, ON_GPUS)
{
    journal_open(rig);
    berth_buffer buffer = new_ramp(rig, resource_for(rig, MEMORY_DEVICE));
    struct work slow = work_to_add(buffer.address, 2, SLOW);
    caller_launch(rig, stream_a, &slow);
    EXPECT_OK(berth_stream_wait_stream(rig->machine, stream_b, stream_a));
    EXPECT_OK(berth_buffer_set_stream(&buffer, stream_b));
    EXPECT_SILENCE();
    berth_buffer clone;
    EXPECT_OK(berth_buffer_clone(&buffer, resource_for(rig, MEMORY_PINNED), &clone));
    EXPECT_OK(berth_buffer_destroy(&buffer));
    expect_and_destroy(rig, &clone, 3);
}

static void check_failing_clones(struct rig *rig, const berth_buffer *source,
                                 berth_resource *resource)
{
    bool reached = true;
    for (uint64_t nth = 1; reached; nth++) {
        test_note("call %d fails", (int)nth);
        berth_buffer clone = {0};
        EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
        berth_status status =
            berth_buffer_clone_on(source, resource, stream_a, BERTH_CLONE_WAIT, &clone);
        reached = !berth_sim_failure_pending(rig->machine);
        EXPECT_OK(berth_sim_fail_call(rig->machine, 0));
        EXPECT(reached || status == BERTH_OK);
        if (status == BERTH_OK)
            expect_and_destroy(rig, &clone, 1);
        EXPECT(!clone.address && !clone.resource);
    }
}

TEST(a_clone_leaks_nothing_whichever_driver_call_fails, ON_STEPPED)
{
    journal_open(rig);
    berth_buffer source = new_ramp(rig, resource_for(rig, MEMORY_DEVICE));
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        check_failing_clones(rig, &source, resource_for(rig, kind));
    expect_and_destroy(rig, &source, 1);
}
