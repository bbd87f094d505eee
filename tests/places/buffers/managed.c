/* Managed buffers, hints about managed memory, and slices. */
#include "tests/places/buffers/journal.h"

#define NEW_MANAGED(rig, ...) new_managed(rig, (berth_managed_desc){__VA_ARGS__})
static berth_buffer new_managed(struct rig *rig, berth_managed_desc desc)
{
    desc.machine = rig->machine;
    desc.element_size = 4;
    berth_buffer buffer;
    EXPECT_OK(berth_buffer_create_managed(&desc, &buffer));
    return buffer;
}

TEST(a_managed_buffer_keeps_its_block_within_its_capacity, ON_ALL)
{
    journal_open(rig);
    berth_buffer buffer = NEW_MANAGED(rig, .count = 10, .capacity = WORDS);
    EXPECT_JOURNAL("advise 4096 as 3 for host");
    EXPECT(buffer.bytes == 40 && buffer.capacity == BYTES);
    void *address = buffer.address;
    const uint64_t counts[] = {0, WORDS, 100};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        EXPECT_OK(berth_buffer_resize(&buffer, counts[i]));
        EXPECT(buffer.address == address && berth_buffer_count(&buffer) == counts[i]);
    }
    EXPECT_SILENCE();

    write_ramp(rig, berth_buffer_view(&buffer), 3);
    EXPECT_OK(berth_buffer_resize(&buffer, WORDS + 1));
    EXPECT_JOURNAL("advise 4100 as 3 for host", "copy 400 on 0", "wait 0");
    EXPECT_EQ(buffer.capacity, BYTES + 4);
    expect_ramp(rig, buffer.address, 100, 3);
    EXPECT_OK(berth_buffer_destroy(&buffer));
}

/* The simulator reports a leak when its machine is closed. */
TEST(growing_from_size_zero_frees_what_was_reserved, ON_ALL)
{
    berth_buffer buffer = NEW_MANAGED(rig, .capacity = 10);
    EXPECT(buffer.address && buffer.bytes == 0 && buffer.capacity == 40);
    EXPECT_OK(berth_buffer_resize(&buffer, WORDS));
    EXPECT_EQ(buffer.capacity, BYTES);
    EXPECT_OK(berth_buffer_destroy(&buffer));
}

TEST(a_preferred_place_and_a_prefetch_keep_the_capacity, ON_GPUS)
{
    journal_open(rig);
    berth_buffer buffer =
        NEW_MANAGED(rig, .count = 10, .capacity = WORDS, .preferred = berth_place_device(0),
                    .prefetch = BERTH_ON, .stream = stream_a);
    EXPECT_JOURNAL("advise 4096 as 3 for 0", "prefetch 40 to 0 on A");
    EXPECT(buffer.capacity == BYTES && !buffer.stream);
    caller_synchronize(rig, stream_a);
    EXPECT_OK(berth_buffer_reset(&buffer));
    EXPECT_OK(berth_buffer_resize(&buffer, 2));
    EXPECT_JOURNAL("wait A", "advise 8 as 3 for 0");
    EXPECT_OK(berth_buffer_destroy(&buffer));
}

TEST(only_the_blocking_prefetch_waits, ON_ALL)
{
    journal_open(rig);
    berth_buffer buffer = NEW_MANAGED(rig, .count = WORDS);
    write_ramp(rig, berth_buffer_view(&buffer), 3);
    berth_const_view all = berth_buffer_const_view(&buffer);
    berth_const_view part;
    EXPECT_OK(berth_const_view_slice(all, 100, 200, &part));
    journal_clear();
    if (rig->driver) {
        EXPECT_OK(berth_view_prefetch(rig->machine, all, berth_place_device(0)));
        EXPECT_JOURNAL("prefetch 4096 to 0 on 0", "wait 0");
    }
    EXPECT_OK(berth_view_prefetch_async(rig->machine, part, berth_place_host(), stream_b));
    EXPECT_JOURNAL("prefetch 200 to host on B");
    EXPECT_OK(berth_stream_wait(rig->machine, stream_b));
    expect_ramp(rig, buffer.address, WORDS, 3);
    EXPECT_OK(berth_buffer_destroy(&buffer));
}

TEST(each_advice_reaches_the_driver, ON_GPUS)
{
    journal_open(rig);
    berth_buffer buffer = NEW_MANAGED(rig, .count = 2);
    journal_clear();
    for (berth_advice advice = BERTH_ADVISE_READ_MOSTLY; advice <= BERTH_ADVISE_NOT_ACCESSED_BY;
         advice++)
        EXPECT_OK(berth_view_advise(rig->machine, berth_buffer_const_view(&buffer), advice,
                                    berth_place_device(0)));
    EXPECT_JOURNAL("advise 8 as 1 for host", "advise 8 as 2 for host", "advise 8 as 3 for 0",
                   "advise 8 as 4 for host", "advise 8 as 5 for 0", "advise 8 as 6 for 0");
    EXPECT_OK(berth_buffer_destroy(&buffer));
}

TEST(hints_that_make_no_sense_are_refused, ON_GPUS)
{
    berth_machine *machine = rig->machine;
    berth_buffer buffer = NEW_MANAGED(rig, .count = WORDS);
    berth_const_view view = berth_buffer_const_view(&buffer);
    berth_place host = berth_place_host();
    EXPECT_ERROR(berth_view_advise(machine, view, 0, host), BERTH_ERROR_INVALID, "advice");
    EXPECT_STATUS(berth_view_prefetch(machine, view, berth_place_auto()), BERTH_ERROR_INVALID);
    EXPECT_STATUS(berth_view_prefetch(machine, view, berth_place_device(40)),
                  BERTH_ERROR_NO_DEVICE);
    EXPECT_ERROR(berth_view_prefetch(machine, BERTH_CONST_VIEW(host), host), BERTH_ERROR_INVALID,
                 "not managed");
    view.bytes = 1024 * MIB;
    EXPECT_STATUS(berth_view_prefetch(machine, view, host), BERTH_ERROR_INVALID);
    EXPECT_OK(berth_buffer_destroy(&buffer));

    berth_managed_desc desc = {machine, 1, 4, .preferred = berth_place_device(40)};
    EXPECT_STATUS(berth_buffer_create_managed(&desc, &buffer), BERTH_ERROR_NO_DEVICE);
    EXPECT(!buffer.address);
}

TEST(a_slice_lies_within_its_view, ON_NONE)
{
    (void)rig;
    char bytes[10];
    berth_view all = BERTH_VIEW(bytes);
    berth_view slice;
    EXPECT_OK(berth_view_slice((berth_view){0}, 0, 0, &slice));
    EXPECT(!slice.address && !slice.bytes);
    EXPECT_OK(berth_view_slice(all, 10, 0, &slice));
    EXPECT_OK(berth_view_slice(all, 3, 7, &slice));
    EXPECT_ERROR(berth_view_slice(all, 3, 8, &slice), BERTH_ERROR_INVALID, "8 bytes at offset 3");
    EXPECT_STATUS(berth_view_slice(all, 11, 0, &slice), BERTH_ERROR_INVALID);
    EXPECT_STATUS(berth_view_slice(all, 2, UINT64_MAX, &slice), BERTH_ERROR_INVALID);
    EXPECT_STATUS(berth_view_slice(all, UINT64_MAX, 2, &slice), BERTH_ERROR_INVALID);
    EXPECT_ERROR(berth_view_slice(berth_view_of(NULL, 1), 0, 0, &slice), BERTH_ERROR_INVALID,
                 "null");
    EXPECT(slice.address == bytes + 3 && slice.bytes == 7);
}
