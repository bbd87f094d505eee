#include "tests/runtime/replay/stage.h"

static berth_data *blank(struct rig *rig, uint64_t words)
{
    berth_data *data;
    EXPECT_OK(berth_data_create(rig->context, BERTH_SHAPE(uint32_t, words), &data));
    return data;
}

static berth_data *set(struct rig *rig, berth_data *data, uint32_t value)
{
    ADD(rig, value, .on = rig_first_exec(rig), BERTH_DEPS(berth_write(data)));
    return data;
}

berth_data *blank_words(struct rig *rig)
{
    return blank(rig, WORDS);
}

berth_data *words_of(struct rig *rig, uint32_t value)
{
    return set(rig, blank(rig, WORDS), value);
}

berth_data *word_of(struct rig *rig, uint32_t value)
{
    return set(rig, blank(rig, 1), value);
}

uint32_t value_of(berth_data *data)
{
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(data, berth_place_host(), BERTH_READ, &lease));
    const uint32_t *words = berth_lease_data(lease);
    uint32_t value = words[0];
    for (uint64_t index = 1; index < berth_lease_length(lease); index++)
        EXPECT_EQ(words[index], value);
    EXPECT_OK(berth_lease_release(lease));
    return value;
}

berth_recording *begin(struct rig *rig)
{
    berth_recording *recording;
    EXPECT_OK(berth_recording_begin(rig->context, &recording));
    return recording;
}

berth_recording *end(berth_recording *recording)
{
    EXPECT_OK(berth_recording_end(recording));
    return recording;
}

void launch_times(berth_recording *recording, unsigned times)
{
    while (times--)
        EXPECT_OK(berth_recording_launch(recording));
}

berth_counters settled_counters(struct rig *rig)
{
    EXPECT_OK(berth_context_wait(rig->context));
    return rig_counters(rig);
}
