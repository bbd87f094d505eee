/* The serial run of actions: what they compute, and what their failures spoil. */
#include "support/bits.h"
#include "tests/runtime/random/program.h"

#include <string.h>

berth_share access_share(const struct action *action, const struct access *access, uint32_t member)
{
    berth_shape shape = datum_packed_shape(access->datum);
    for (unsigned axis = 0; axis < access->box.rank; axis++)
        shape.extent[axis] = access->box.extent[axis];
    berth_share share;
    EXPECT_OK(berth_partition_share(access_partition(action, access), shape, action->grid->shape,
                                    member, &share));
    return share;
}

static uint32_t member_count(const struct action *action)
{
    return action->grid ? action->grid->count : 1;
}

static berth_member describe_member(const struct crew *grid, uint32_t index)
{
    berth_member member = {.index = index, .count = grid->count};
    for (uint32_t axis = 0; axis < grid->shape.rank; axis++) {
        member.position[axis] = index % grid->shape.extent[axis];
        index /= grid->shape.extent[axis];
    }
    return member;
}

/* One member's work on the model's values. */
static struct work model_work(const struct action *action, uint32_t index)
{
    struct work work = {.job = action->job};
    if (action->grid) {
        berth_member member = describe_member(action->grid, index);
        work_assign(&work, &member);
    }
    for (unsigned i = 0; i < action->access_count; i++) {
        const struct access *access = &action->accesses[i];
        work.job.modes[i] = (uint8_t)access->mode;
        work.job.approaches[i].last_word = 0;
        work.views[i] = packed_view(access, access->datum->contents->values);
        if (access->approach.portion == PORTION_SHARE) {
            berth_share share = access_share(action, access, index);
            memcpy(work.views[i].share, share.axis, sizeof work.views[i].share);
        }
    }
    return work;
}

/* Whether Berth has been told that the member may touch that element of the box. */
static bool is_declared(const struct action *action, const struct work *work, unsigned view,
                        uint32_t index)
{
    return !action->accesses[view].confined || work_covers(work, view, index);
}

static taints taints_read(const struct action *action, uint32_t member, unsigned view)
{
    const struct access *access = &action->accesses[view];
    taints read = margin_taints(access);
    if (!(access->mode & BERTH_READ) || !datum_taints(access->datum))
        return read;
    struct work work = model_work(action, member);
    struct view tainted = taint_view(access);
    taints own = 0;
    for (uint32_t i = 0; i < view_size(&tainted); i++)
        own |= is_declared(action, &work, view, i) ? *view_at(&tainted, i) : 0;
    /* It may go before whatever spoils the datum. */
    return read | (mode_folds(access->mode) ? uncertain(own) : own);
}

/* Sets of members, and what leaves the fate of all of them open. */
struct fate {
    uint64_t all, skipped, troubled;
    taints doubts;
};

static struct fate foresee(const struct program *program, const struct action *action)
{
    struct fate fate = {.all = BIT(member_count(action)) - 1};
    for (unsigned view = 0; view < action->access_count; view++) {
        for (uint32_t member = 0; member < member_count(action); member++) {
            taints read = taints_read(action, member, view);
            fate.skipped |= action->cancelled || read & SPOILED ? BIT(member) : 0;
            fate.doubts |= read & ~SPOILED;
        }
        /* The trouble of a task that is yet to be drawn may overtake it. */
        if (mode_folds(action->accesses[view].mode) && (program->has_failures || program->was_hurt))
            fate.doubts |= DOUBTED;
    }
    fate.doubts |= program->famine.is_on ? STARVED : 0;
    bool fails = action->job.outcome != BERTH_OK || action->job.word != 0;
    fate.troubled = fate.skipped | (fails ? BIT(action->job.culprit) : 0);
    return fate;
}

taints input_taints(const struct program *program, const struct action *action)
{
    struct fate fate = foresee(program, action);
    return fate.doubts | (fate.skipped ? SPOILED : 0);
}

/* Whether the trouble of some members may or may not keep the others from running. */
static bool may_spread(const struct action *action, struct fate fate)
{
    bool joint = false;
    for (unsigned i = 0; i < action->access_count; i++)
        joint |= action->accesses[i].joint;
    return (joint && fate.troubled) || (action->collective && fate.skipped);
}

/* Whether the contract says what the action spoils. */
bool has_one_outcome(const struct program *program, const struct action *action)
{
    struct fate fate = foresee(program, action);
    if (!may_spread(action, fate) || fate.troubled == fate.all)
        return true;
    for (unsigned i = 0; i < action->access_count; i++)
        if (action->accesses[i].confined && action->accesses[i].mode & BERTH_WRITE)
            return false;
    return true;
}

static void model_write(const struct action *action, const struct work *work, unsigned view,
                        taints result)
{
    const struct access *access = &action->accesses[view];
    note_written(access, result);
    struct view tainted = taint_view(access);
    for (uint32_t i = 0; i < view_size(&tainted); i++)
        if (is_declared(action, work, view, i))
            *view_at(&tainted, i) = result | (mode_folds(access->mode) ? *view_at(&tainted, i) : 0);
}

static void start_reductions(const struct action *action)
{
    for (const struct access *access = action->accesses;
         access < action->accesses + action->access_count; access++)
        if (access->mode == BERTH_REDUCE && !is_written(access))
            view_fill(packed_view(access, access->datum->contents->values),
                      access->approach.fold == BERTH_REDUCE_MIN ? UINT32_MAX : 0);
}

static void note_digest(struct program *program, const struct job *job, uint32_t member,
                        uint32_t value, taints own)
{
    struct digest *digest = &program->digests[job->digest + member - program->seen_digests.words];
    *digest =
        (struct digest){program->step, digest->value + value, digest->taints | own, job->recurs};
}

void model_do(struct program *program, const struct action *action)
{
    struct fate fate = foresee(program, action);
    bool spreads = may_spread(action, fate);
    note_trouble(program, action->group, fate.doubts | (fate.troubled ? SPOILED : 0));
    if (fate.troubled != fate.skipped && !(spreads && fate.skipped) && !fate.doubts)
        program->failure_unreported[action->group] = true;
    start_reductions(action);

    uint32_t values[MAX_MEMBERS] = {0};
    for (uint32_t member = 0; member < member_count(action); member++) {
        struct work work = model_work(action, member);
        work.job.digest = values;
        work.job.recurs = work.job.scratch_bytes = 0;
        work_do(&work, (struct lane){0, 1});
        taints own = fate.doubts | (spreads || fate.skipped & BIT(member) ? SPOILED : 0);
        if (action->job.digest)
            note_digest(program, &action->job, member, values[member], own);
        for (unsigned view = 0; view < action->access_count; view++)
            if (action->accesses[view].mode & BERTH_WRITE)
                model_write(action, &work, view, own | (fate.troubled & BIT(member) ? SPOILED : 0));
    }
}

void model_copy(struct program *program, const struct access *to, const struct access *from,
                unsigned group)
{
    struct action reading = {.accesses = {*from}, .access_count = 1};
    taints read = input_taints(program, &reading);
    note_trouble(program, group, read);
    view_copy(packed_view(to, to->datum->contents->values),
              packed_view(from, from->datum->contents->values));
    note_written(to, read);
    view_fill(taint_view(to), read);
}

void model_fill(struct program *program, const struct access *to, uint32_t value, unsigned group)
{
    taints doubts = program->famine.is_on ? STARVED : 0;
    note_trouble(program, group, doubts);
    view_fill(packed_view(to, to->datum->contents->values), value);
    note_written(to, doubts);
    view_fill(taint_view(to), doubts);
}

void model_discard(struct datum *datum)
{
    view_fill(packed_view(&(struct access){.datum = datum}, datum->contents->written), false);
    datum->contents->is_blank |= !datum->tiling;
    datum_clear_taints(datum);
}

/* Everything must have finished. Work that was refused has a digest of zero. */
void digests_check(struct program *program)
{
    for (unsigned i = 0; i < program->digest_count; i++) {
        const struct digest *digest = &program->digests[i];
        uint32_t seen = program->seen_digests.words[i];
        /* A task may run before the status word that spoils its input has been seen. */
        bool excused = digest->taints & SPOILED ||
                       (digest->taints && (seen == 0 || program->has_failures || digest->is_sum));
        if (seen != digest->value && !excused)
            FAIL_TEST("the work of step %u (digest %u) %s", digest->step, i,
                      seen == 0 ? "never ran" : "read other values than in a serial run");
    }
}
