/* Steps that submit tasks, and the rank that each must run on. */
#include "support/bits.h"
#include "tests/runtime/ranks/random/spread.h"

enum {
    LONGEST_RUN = 8,
    LEFT_OPEN = -1 /* as a rank: by the contract */
};

static uint64_t owners_of_totals(struct program *program, const struct action *action)
{
    uint64_t owners = 0;
    for (unsigned i = 0; i < action->access_count; i++)
        if (action->accesses[i].mode == BERTH_REDUCE)
            owners |= BIT(holding_of(program, action->accesses[i].datum)->owner);
    return owners;
}

static int default_rank(struct program *program, const struct action *action)
{
    int rank = 0;
    int best = 0;
    for (const struct access *each = action->accesses;
         each < action->accesses + action->access_count; each++) {
        int claim = each->mode == BERTH_REDUCE ? 1 : each->mode == BERTH_READ ? 2 : 3;
        if (!is_token(each->datum) && claim > best) {
            rank = holding_of(program, each->datum)->owner;
            best = claim;
        }
    }
    return best == 1 && __builtin_popcountll(owners_of_totals(program, action)) > 1 ? LEFT_OPEN
                                                                                    : rank;
}

static bool is_partial(const struct action *action, const struct access *access)
{
    return access->box.rank > 0 || action->grid;
}

/* A datum travels whole, and the contract leaves open whether a part of it then recovers. */
static bool may_run_on(struct program *program, const struct action *action, int rank)
{
    for (const struct access *each = action->accesses;
         each < action->accesses + action->access_count; each++) {
        bool is_fetched = rank != holding_of(program, each->datum)->owner && each->box.rank > 0;
        if (is_fetched && !is_whole(each->datum))
            return false;
        if (is_partial(action, each) && each->mode == BERTH_WRITE && datum_taints(each->datum))
            return false;
    }
    return true;
}

static void spread_doubts(const struct action *action)
{
    for (const struct access *each = action->accesses;
         each < action->accesses + action->access_count; each++)
        if (is_partial(action, each))
            spread_doubt(each->datum);
}

static void note_accesses(struct program *program, const struct action *action, int rank)
{
    const struct access *end = action->accesses + action->access_count;
    uint64_t owners = 0;
    for (const struct access *each = action->accesses; each < end; each++)
        if (each->mode & BERTH_READ || each->box.rank > 0)
            holding_read(program, holding_of(program, each->datum), rank, datum_bytes(each->datum));

    /* A datum that is named twice goes to its owner once. */
    uint64_t written = 0;
    for (const struct access *each = action->accesses; each < end; each++) {
        uint64_t bit = each->mode & BERTH_WRITE ? BIT(each->datum - program->data) : 0;
        if (!(written & bit))
            note_access(program, each, rank);
        written |= bit;
        owners |= bit ? BIT(holding_of(program, each->datum)->owner) : 0;
    }
    feature_if(program, FEATURE_SEVERAL_OWNERS, __builtin_popcountll(owners) > 1);
    feature_if(program, FEATURE_SEVERAL_TOTALS,
               __builtin_popcountll(owners_of_totals(program, action)) > 1);
}

static void note_task(struct program *program, const struct crew *crew, const struct action *action,
                      int rank)
{
    struct spread *spread = spread_of(program);
    note_accesses(program, action, rank);
    model_do(program, action);
    spread_doubts(action);
    for (uint32_t member = 0; rank != spread->rank && member < crew->count; member++)
        program->digests[action->job.digest + member - program->seen_digests.words] =
            (struct digest){.step = program->step};

    spread->is_blurred |= action->job.outcome != BERTH_OK || action->job.word != 0;
    feature_if(program, FEATURE_FAILED_BODY, action->job.outcome != BERTH_OK);
    feature_if(program, FEATURE_STATUS_WORD, action->job.word != 0);
    feature_if(program, FEATURE_GRID_TASK, action->grid);
    feature_if(program, crew->runners->device == HOST ? FEATURE_HOST_TASK : FEATURE_DEVICE_TASK,
               true);
}

static void submit_somewhere(struct program *program, const struct access *first, unsigned more)
{
    struct crew lone = draw_lone_crew(program);
    const struct crew *crew =
        first || one_in(program, 2) ? &lone : draw_crew(program, false, &lone);
    struct action action = draw_action(program, crew, first, more);
    int rank = default_rank(program, &action);
    bool is_named = rank == LEFT_OPEN || one_in(program, 3);
    if (is_named)
        rank = draw_rank(program);
    struct task task;
    if (!may_run_on(program, &action, rank) || !complete_task(program, crew, action, &task))
        return;
    narrate(program, "  %s rank %d", is_named ? "told to run on" : "runs on", rank);
    task.desc.rank_plus_one = is_named ? (uint32_t)rank + 1 : 0;
    EXPECT_OK(berth_task_submit(program->rig->context, &task.desc));
    note_task(program, crew, &task.action, rank);
    feature_if(program, FEATURE_NAMED_RANK, is_named);
}

void step_submit_anywhere(struct program *program)
{
    submit_somewhere(program, NULL, WORK_VIEWS);
}

static bool draw_fold(struct program *program, struct datum *datum, bool reduces,
                      struct access *access)
{
    if (reduces)
        return draw_contribution(program, datum, access);
    *access =
        (struct access){datum, BERTH_COMMUTE, .spot.device = HOST, .box = draw_box(program, datum)};
    return program->has_folds && !datum->read_only && is_written(access);
}

/* A run of tasks that reduce into one datum, or commute on it. */
void step_fold_anywhere(struct program *program)
{
    struct datum *datum = draw_whole(program);
    bool reduces = !one_in(program, 3);
    struct access access;
    for (unsigned count = 2 + draw(program, LONGEST_RUN - 1);
         datum && count > 0 && draw_fold(program, datum, reduces, &access); count--)
        submit_somewhere(program, &access, 2);
}

void step_fill_or_copy(struct program *program)
{
    struct access from = {draw_whole(program), BERTH_READ, .spot.device = HOST};
    if (!from.datum || is_token(from.datum))
        return;
    bool copies = is_whole(from.datum) && one_in(program, 2);
    struct access to = {copies ? define_owned(program, from.datum) : from.datum, BERTH_WRITE,
                        .spot.device = HOST};
    if (!to.datum || to.datum->read_only || (!copies && to.datum->last_word > 0))
        return;
    struct holding *holding = holding_of(program, to.datum);
    feature_if(program, FEATURE_COPY,
               copies && holding_of(program, from.datum)->owner != holding->owner);
    feature_if(program, FEATURE_FILL, !copies && holding->holders);

    struct entry entry = entry_on(copies ? ENTRY_COPY : ENTRY_FILL, copies ? &from : NULL, &to);
    entry.task.action.job.operand = draw(program, UINT32_MAX);
    note_accesses(program, &entry.task.action, holding->owner);
    perform_operation(program, &entry, (1 + copies) * room_needed(&to.spot, to.datum));
}
