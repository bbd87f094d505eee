/* Steps on data that have a length, which only the writer's rank knows at first. */
#include "tests/runtime/ranks/random/spread.h"

struct revision {
    berth_mode mode;
    uint32_t old_length, old_first, length, first;
};

static berth_status revise(berth_task *task)
{
    const struct revision *revision = berth_task_args(task);
    uint32_t *elements = berth_task_data(task, 0);
    if (revision->mode & BERTH_READ) {
        EXPECT_EQ(berth_task_length(task, 0), revision->old_length);
        for (uint32_t i = 0; i < revision->old_length; i++)
            EXPECT_EQ(elements[i], revision->old_first + i);
    }
    if (revision->mode == BERTH_READ)
        return BERTH_OK;
    for (uint32_t i = 0; i < revision->length; i++)
        elements[i] = revision->first + i;
    return berth_task_set_length(task, 0, revision->length);
}

static void define_list(struct program *program, struct list *list)
{
    list->holding.owner = draw_rank(program);
    berth_data_desc desc = {.shape = BERTH_SHAPE(uint32_t, LONGEST_LIST),
                            .has_length = BERTH_ON,
                            .owner = list->holding.owner};
    EXPECT_OK(berth_data_define(program->rig->context, &desc, &list->handle));
}

void step_pass_a_list(struct program *program)
{
    static const berth_kind kind = {.name = "revise", .cpu = revise};
    static const berth_mode modes[] = {BERTH_READ, BERTH_UPDATE, BERTH_WRITE};
    uint32_t index = draw(program, LISTS);
    struct list *list = &spread_of(program)->lists[index];
    if (!list->handle)
        define_list(program, list);
    berth_mode mode = list->is_written ? modes[draw(program, COUNT_OF(modes))] : BERTH_WRITE;
    struct revision revision = {mode, list->length, .old_first = list->first};
    revision.length = one_in(program, 6) ? 0 : 1 + draw(program, LONGEST_LIST);
    revision.first = draw(program, UINT32_MAX);
    int rank = draw_rank(program);
    narrate(program, "list %u of rank %d: mode %d on rank %d, length %u", index,
            list->holding.owner, mode, rank, revision.length);
    EXPECT_OK(BERTH_SUBMIT(program->rig->context, .kind = &kind, .on = berth_exec_host(),
                           BERTH_ARGS(revision), BERTH_DEPS({list->handle, .mode = mode}),
                           BERTH_ON_RANK(rank)));

    if (mode & BERTH_READ) {
        feature_if(program, list->length > 0 ? FEATURE_LENGTH : FEATURE_EMPTY_LIST,
                   rank != list->holding.owner);
        holding_read(program, &list->holding, rank, list->length * sizeof(uint32_t));
    }
    if (mode & BERTH_WRITE) {
        holding_write(program, &list->holding, rank, revision.length * sizeof(uint32_t));
        list->length = revision.length;
        list->first = revision.first;
        list->is_written = true;
    }
}
