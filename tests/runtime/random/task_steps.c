/* Steps that submit tasks, of every form. */
#include "tests/runtime/random/program.h"

#include <string.h>

/* An action, with what its descriptor points at. */
struct task {
    const struct crew *crew;
    struct action action;
    berth_dep deps[WORK_VIEWS];
    berth_task_desc desc;
    berth_kind kind;
    berth_kernel kernel;
    struct work kernel_args;
};

static void draw_task(struct program *program, const struct crew *crew, struct action drawn,
                      struct task *task)
{
    struct action *action = &task->action;
    *task = (struct task){crew, drawn, .kind = job_kind};
    for (unsigned i = 0; i < action->access_count; i++) {
        const struct access *access = &action->accesses[i];
        task->deps[i] =
            (berth_dep){access->datum->handle, access->mode, .place = access->spot.place,
                        .box = access->box.rank > 0 ? &access->box : NULL,
                        .reach = access->has_reach ? &access->reach : NULL};
    }
    berth_task_desc desc = {.kind = &task->kind,
                            .on = crew->exec,
                            .deps = task->deps,
                            .dep_count = action->access_count,
                            .scratch_bytes = action->job.scratch_bytes,
                            .cost.seconds = action->job.seconds,
                            .group = program->groups[action->group]};
    if (action->partition_source == PARTITION_GIVEN)
        desc.partition = &action->partition;
    if (action->job.word != 0 || one_in(program, 8))
        task->kind.status_word = BERTH_ON;
    if (action->collective)
        task->kind.collective = BERTH_ON;
    if (one_in(program, 4))
        desc.priority = (int32_t)draw(program, 7) - 3;
    if (one_in(program, 8))
        desc.cost.flops = desc.cost.bytes = draw(program, 1000000);
    task->desc = describe_job(program->rig, &action->job, &desc);
}

/* The access whose share is in a berth_member. */
static const struct access *leading_access(const struct action *action)
{
    const struct access *leader = NULL;
    int best = 0;
    for (const struct access *each = action->accesses;
         each < action->accesses + action->access_count; each++) {
        int claim = each->spot.kind == AT_COMPOSITE ? 3 : each->mode & BERTH_WRITE ? 2 : 1;
        if (!is_token(each->datum) && claim > best) {
            leader = each;
            best = claim;
        }
    }
    return leader;
}

static bool has_leading_shares(const struct action *action, const struct access *access)
{
    for (uint32_t member = 0; member < action->grid->count; member++) {
        berth_share own = access_share(action, access, member);
        berth_share leading = access_share(action, leading_access(action), member);
        if (memcmp(&own, &leading, sizeof own) != 0)
            return false;
    }
    return true;
}

/* A kernel is given bare pointers and one share, so this needs every instance to have the same
 * strides, and that share to serve for all. */
static bool use_launch_descriptor(struct program *program, struct task *task)
{
    struct action *action = &task->action;
    struct work work = {.job = action->job};
    for (unsigned i = 0; i < action->access_count; i++) {
        const struct access *access = &action->accesses[i];
        struct datum *datum = access->datum;
        work.views[i] = packed_view(access, datum->values);
        work.views[i].base = NULL;
        for (int axis = 0; axis < WORK_AXES; axis++)
            work.views[i].stride[axis] *= datum->last_word + 1;
        if (datum->memory.words &&
            memcmp(datum->home.stride, work.views[i].stride, sizeof datum->home.stride) != 0)
            return false;
        if (access->approach.portion == PORTION_SHARE && !has_leading_shares(action, access))
            return false;
    }
    if (work.job.outcome != BERTH_OK)
        return false;

    if (action->grid)
        work.job.sharing = action->job.sharing = SHARING_BY_MEMBER;
    task->kind.cuda = NULL;
    task->kernel_args = work;
    task->kernel = describe_kernel(program->rig, &work, task->kind.status_word == BERTH_ON);
    task->desc.kernel = &task->kernel;
    task->desc.args = &task->kernel_args;
    task->desc.args_size = sizeof task->kernel_args;
    return true;
}

/* Whether a call that hands data over did so. Spoiled data must be refused, unless the call does
 * not wait for the GPU, and so may not have learnt of a status word yet. */
bool was_handed_over(const struct program *program, berth_status status, bool spoiled, bool waits)
{
    if (!spoiled || waits || status != BERTH_OK)
        EXPECT_TROUBLE(program, status, spoiled);
    return status == BERTH_OK;
}

static void note_submitted(struct program *program, const struct task *task)
{
    tally_task(program, task->crew, &task->action);
    model_do(program, &task->action);
}

void submit_action(struct program *program, const struct crew *crew, struct action action,
                   bool may_block)
{
    struct task task;
    draw_task(program, crew, action, &task);
    if (!has_one_outcome(&task.action))
        return;
    bool described = one_in(program, 3) && use_launch_descriptor(program, &task);
    narrate_action(program, described ? "kernel" : "task", crew->exec, &task.action);

    berth_context *context = program->rig->context;
    berth_status status = may_block ? berth_task_submit(context, &task.desc)
                                    : berth_task_try_submit(context, &task.desc);
    if (status == BERTH_NOT_READY && !may_block) {
        narrate(program, "  not submitted: the window is full");
        return;
    }
    bool troubled = reads_spoiled_data(&task.action) || task.action.job.outcome != BERTH_OK;
    was_handed_over(program, status, troubled && crew_has(crew, IN_STREAM), false);
    note_submitted(program, &task);
}

static void submit_on(struct program *program, const struct crew *crew, bool may_block)
{
    submit_action(program, crew, draw_action(program, crew, NULL, WORK_VIEWS), may_block);
}

static void submit(struct program *program, bool may_block)
{
    struct crew lone;
    submit_on(program, draw_crew(program, may_block, &lone), may_block);
}

void step_submit(struct program *program)
{
    submit(program, !one_in(program, 10));
}

/* Queues tasks behind a lease or an open task, where one that blocked could be stuck. */
void submit_meanwhile(struct program *program)
{
    for (unsigned count = draw(program, 3); count > 0; count--)
        submit(program, false);
}

void step_submit_on_stream(struct program *program)
{
    struct crew crew = crew_of(draw_runner(program, IN_STREAM, draw_device(program)));
    submit_on(program, &crew, true);
}

void step_begin_and_end(struct program *program)
{
    struct crew crew = draw_lone_crew(program);
    int device = crew.runners->device;
    if (crew.runners->kind == IN_CUDA_CONTEXT || one_in(program, 4))
        crew = crew_of(draw_runner(program, IN_STREAM, device));
    struct task task;
    draw_task(program, &crew, draw_action(program, &crew, NULL, WORK_VIEWS), &task);
    task.kind.collective = BERTH_DEFAULT;
    narrate_action(program, "begin", crew.exec, &task.action);

    berth_task *open;
    berth_status status = berth_task_begin(program->rig->context, &task.desc, &open);
    bool opened =
        was_handed_over(program, status, reads_spoiled_data(&task.action), device == HOST);
    note_submitted(program, &task);
    if (!opened)
        return;
    submit_meanwhile(program);

    struct work work = work_of_task(open);
    if (device == HOST)
        caller_run(program->rig, HOST, &work);
    else
        caller_launch(program->rig, berth_task_stream(open), &work);
    narrate(program, "end");
    status = berth_task_end(open, work.job.outcome);
    was_handed_over(program, status, work.job.outcome != BERTH_OK, false);
}
