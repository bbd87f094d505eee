#include "tests/runtime/ranks/owned.h"

#include "support/random.h"

berth_data *blank_on(struct rig *rig, int owner, const char *name)
{
    return WRAP_MEMORY(rig, (struct memory){.count = WORDS}, .name = name, .owner = owner).data;
}

static berth_data *wrap_on(struct rig *rig, int owner, const char *name, uint64_t words,
                           uint32_t value)
{
    struct memory memory = {.count = words};
    if (my_rank(rig) == owner)
        memory = filled_memory(rig, MEMORY_PAGEABLE, words, value);
    return WRAP_MEMORY(rig, memory, .name = name, .owner = owner).data;
}

berth_data *owned_by(struct rig *rig, int owner, const char *name, uint32_t value)
{
    return wrap_on(rig, owner, name, WORDS, value);
}

berth_data *bulky_on(struct rig *rig, int owner, const char *name, uint32_t value)
{
    return wrap_on(rig, owner, name, WORDS_IN(BULKY_BYTES), value);
}

struct array wrapped_on_all(struct rig *rig, int owner, enum memory_kind kind, uint32_t value)
{
    value = my_rank(rig) == owner ? value : STALE_VALUE;
    return WRAP_MEMORY(rig, filled_memory(rig, kind, WORDS, value), .owner = owner);
}

static berth_status check(berth_task *task)
{
    const uint32_t *words = berth_task_data(task, 0);
    for (uint64_t i = 0; i < berth_task_extent(task, 0, 0); i++)
        EXPECT_EQ(words[i], *(const uint32_t *)berth_task_args(task));
    return BERTH_OK;
}

void check_on(struct rig *rig, int rank, berth_data *data, uint32_t value)
{
    static const berth_kind kind = {.name = "check", .cpu = check};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = berth_exec_host(), BERTH_ARGS(value),
                           BERTH_DEPS(berth_read(data)), BERTH_ON_RANK(rank)));
}

uint64_t bytes_received(struct rig *rig)
{
    EXPECT_OK(berth_context_wait(rig->context));
    return rig_counters(rig).bytes_received;
}

void expect_one_message(struct rig *rig)
{
    uint64_t hash = 0;
    for (const char *letter = berth_last_error(); *letter; letter++)
        hash = scramble(hash + (unsigned char)*letter);
    if (sum_over_ranks(rig, hash) != hash * (uint64_t)rig->world->ranks)
        FAIL_TEST("other ranks were not told \"%s\"", berth_last_error());
}
