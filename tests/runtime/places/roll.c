#include "tests/runtime/places/roll.h"

#include "tests/fixtures/kernels.h"

static struct roll *roll_of(const berth_task *task)
{
    return *(struct roll *const *)berth_task_args(task);
}

static struct answer *write_down(const berth_task *task)
{
    berth_member member = berth_task_member(task);
    EXPECT(member.index < RIG_MAX_DEVICES);
    struct answer *answer = &roll_of(task)->answers[member.index];
    *answer = (struct answer){answer->calls + 1,
                              member,
                              {berth_task_share(task, 0), berth_task_share(task, 1)},
                              berth_task_device(task),
                              berth_task_stream(task),
                              berth_task_data(task, 0),
                              berth_task_scratch(task),
                              berth_task_communicator(task),
                              berth_task_status_word(task),
                              .time = berth_machine_now(roll_of(task)->machine)};
    return answer;
}

static struct work work_on_word(const struct roll *roll, const struct answer *answer)
{
    return (struct work){.job.word = roll->failing_late >> answer->member.index & 1 ? 42 : 0,
                         .status_word = answer->status_word};
}

static berth_status verdict(berth_task *task, const struct answer *answer)
{
    if (roll_of(task)->failing >> answer->member.index & 1)
        return berth_task_fail(task, "number %u was told to fail", answer->member.index);
    return BERTH_OK;
}

static berth_status answer_on_cuda(berth_task *task)
{
    const struct roll *roll = roll_of(task);
    struct answer *answer = write_down(task);
    struct work work = work_on_word(roll, answer);
    EXPECT_EQ(gpu_kernels->launch(answer->stream, &work), 0);
    EXPECT_EQ(sweep_kernels->launch_checksum(answer->stream, answer->data, roll->summed,
                                             &answer->checksum),
              0);
    return verdict(task, answer);
}

static berth_status answer_on_cpu(berth_task *task)
{
    const struct roll *roll = roll_of(task);
    struct answer *answer = write_down(task);
    struct work work = work_on_word(roll, answer);
    work_do(&work, (struct lane){0, 1});
    answer->checksum = checksum_of(answer->data, roll->summed, (struct lane){0, 1});
    return verdict(task, answer);
}

const berth_kind roll_kind = {"roll", answer_on_cuda, answer_on_cpu, .status_word = BERTH_DEFAULT};
const berth_kind collective_roll_kind = {"roll", answer_on_cuda, answer_on_cpu,
                                         .collective = BERTH_ON};

struct roll *new_roll(struct rig *rig)
{
    void *memory = filled_memory(rig, MEMORY_PINNED, WORDS_IN(sizeof(struct roll)), 0).words;
    struct roll *roll = memory;
    roll->machine = rig->machine;
    return roll;
}

berth_status submit_roll(struct rig *rig, struct roll *roll, const berth_task_desc *desc)
{
    berth_task_desc complete = *desc;
    complete.kind = desc->kind ? desc->kind : &roll_kind;
    complete.args = (const void *)&roll;
    complete.args_size = sizeof(struct roll *);
    return berth_task_submit(rig->context, &complete);
}

uint32_t roll_present(const struct roll *roll)
{
    uint32_t present = 0;
    for (uint32_t i = 0; i < RIG_MAX_DEVICES; i++) {
        EXPECT_AT_MOST(roll->answers[i].calls, 1);
        present |= roll->answers[i].calls << i;
    }
    return present;
}

uint32_t roll_later_than(const struct roll *roll, double time)
{
    uint32_t late = 0;
    for (uint32_t i = 0; i < RIG_MAX_DEVICES; i++)
        late |= (uint32_t)(roll->answers[i].time > time) << i;
    return late;
}

void expect_range(berth_range range, uint64_t begin, uint64_t end)
{
    EXPECT_EQ(berth_range_count(range), end - begin);
    if (begin < end) {
        EXPECT_EQ(range.begin, begin);
        EXPECT_EQ(range.end, end);
    }
}

const struct roll *read_everywhere(struct rig *rig, const struct field *field, berth_exec on,
                                   berth_place at)
{
    struct roll *roll = new_roll(rig);
    berth_group *group = new_group(rig);
    roll->summed = WORDS_IN(field->bytes);
    CALL_ROLL(rig, roll, .on = on, BERTH_DEPS(berth_at(berth_read(field->data), at)),
              .group = group);
    EXPECT_OK(berth_group_wait(group));
    berth_group_destroy(group);

    uint32_t count = berth_grid_size(on), checksum = field_checksum(field);
    EXPECT_EQ(roll_present(roll), (1U << count) - 1);
    for (uint32_t i = 0; i < count; i++)
        EXPECT_EQ(roll->answers[i].checksum, checksum);
    return roll;
}
