/* The serial run: what each element holds, and which of them failures have spoiled. */
#include "support/bits.h"
#include "tests/runtime/random/program.h"

#include <string.h>

bool is_token(const struct datum *datum)
{
    return datum->extent[0] == 0;
}

static uint32_t element_count(const struct datum *datum)
{
    return datum->extent[0] * datum->extent[1] * datum->extent[2];
}

bool is_spoiled(const struct datum *datum)
{
    bool spoiled = datum->spoiled[0];
    for (uint32_t i = 1; i < element_count(datum); i++)
        spoiled |= datum->spoiled[i];
    return spoiled;
}

berth_shape datum_packed_shape(const struct datum *datum)
{
    berth_shape shape = {.element_size = sizeof(uint32_t) * (datum->last_word + 1),
                         .rank = datum->rank};
    for (unsigned axis = 0; axis < datum->rank; axis++)
        shape.extent[axis] = datum->extent[axis];
    return shape;
}

uint64_t datum_bytes(const struct datum *datum)
{
    return sizeof(uint32_t) * (datum->last_word + 1) * element_count(datum);
}

/* The access's box within a packed array of the datum's shape, with a word for each element. */
struct view packed_view(const struct access *access, uint32_t *elements)
{
    struct view view = {.base = elements};
    uint32_t stride = 1;
    for (unsigned axis = 0; axis < WORK_AXES; axis++) {
        uint32_t whole = access->datum->extent[axis];
        view.base += access->box.origin[axis] * stride;
        view.extent[axis] = axis < access->box.rank ? (uint32_t)access->box.extent[axis] : whole;
        view.stride[axis] = stride;
        stride *= whole;
    }
    return view;
}

bool is_written(const struct access *access)
{
    struct view written = packed_view(access, access->datum->written);
    for (uint32_t i = 0; i < view_size(&written); i++)
        if (!*view_at(&written, i))
            return false;
    return true;
}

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
        work.views[i] = packed_view(access, access->datum->values);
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

static struct view spoiled_view(const struct access *access)
{
    if (is_token(access->datum))
        return (struct view){access->datum->spoiled, .extent = {1, 1, 1}};
    return packed_view(access, access->datum->spoiled);
}

static bool member_reads_spoiled(const struct action *action, uint32_t member, unsigned view)
{
    const struct access *access = &action->accesses[view];
    if (!(access->mode & BERTH_READ) || !is_spoiled(access->datum))
        return false;
    struct work work = model_work(action, member);
    struct view spoiled = spoiled_view(access);
    for (uint32_t i = 0; i < view_size(&spoiled); i++)
        if (*view_at(&spoiled, i) && is_declared(action, &work, view, i))
            return true;
    return false;
}

/* Sets of members. */
struct fate {
    uint64_t all, skipped, troubled;
};

static struct fate foresee(const struct action *action)
{
    struct fate fate = {.all = BIT(member_count(action)) - 1};
    for (uint32_t member = 0; member < member_count(action); member++)
        for (unsigned view = 0; view < action->access_count; view++)
            if (action->cancelled || member_reads_spoiled(action, member, view))
                fate.skipped |= BIT(member);
    bool fails = action->job.outcome != BERTH_OK || action->job.word != 0;
    fate.troubled = fate.skipped | (fails ? BIT(action->job.culprit) : 0);
    return fate;
}

bool reads_spoiled_data(const struct action *action)
{
    return foresee(action).skipped != 0;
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
bool has_one_outcome(const struct action *action)
{
    struct fate fate = foresee(action);
    if (!may_spread(action, fate) || fate.troubled == fate.all)
        return true;
    for (unsigned i = 0; i < action->access_count; i++)
        if (action->accesses[i].confined && action->accesses[i].mode & BERTH_WRITE)
            return false;
    return true;
}

static void model_write(const struct action *action, const struct work *work, unsigned view,
                        bool troubled)
{
    const struct access *access = &action->accesses[view];
    struct view written = packed_view(access, access->datum->written);
    struct view spoiled = spoiled_view(access);
    for (uint32_t i = 0; i < view_size(&written); i++)
        *view_at(&written, i) = true;
    for (uint32_t i = 0; i < view_size(&spoiled); i++)
        if (is_declared(action, work, view, i))
            *view_at(&spoiled, i) = troubled;
}

void model_do(struct program *program, const struct action *action)
{
    struct fate fate = foresee(action);
    bool spreads = may_spread(action, fate);
    if (fate.troubled)
        program->group_has_trouble[action->group] = program->context_may_report = true;
    if (fate.troubled != fate.skipped && !(spreads && fate.skipped))
        program->failure_unreported[action->group] = true;

    uint32_t values[MAX_MEMBERS];
    struct digest *digests = &program->digests[action->job.digest - program->seen_digests.words];
    for (uint32_t member = 0; member < member_count(action); member++) {
        struct work work = model_work(action, member);
        work.job.digest = values;
        work_mix(&work, (struct lane){0, 1});
        digests[member] = (struct digest){program->step, values[member],
                                          !spreads && !(fate.skipped & BIT(member))};
        for (unsigned view = 0; view < action->access_count; view++)
            if (action->accesses[view].mode & BERTH_WRITE)
                model_write(action, &work, view, spreads || fate.troubled & BIT(member));
    }
}

void expect_trouble(const struct program *program, struct assertion assertion, berth_status status,
                    bool troubled)
{
    bool cancelled = program->has_cancelled && status == BERTH_ERROR_CANCELLED;
    berth_status cause = cancelled ? BERTH_ERROR_CANCELLED : BERTH_ERROR_TASK;
    expect_status(assertion, status, troubled ? cause : BERTH_OK, (const char *[]){NULL});
}

/* Everything must have finished. */
void digests_check(struct program *program)
{
    for (unsigned i = 0; i < program->digest_count; i++) {
        const struct digest *digest = &program->digests[i];
        uint32_t seen = program->seen_digests.words[i];
        if (digest->known && seen != digest->value)
            FAIL_TEST("the work of step %u (digest %u) %s", digest->step, i,
                      seen == 0 ? "never ran" : "read other values than in a serial run");
    }
}
