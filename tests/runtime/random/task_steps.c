/* Steps that submit tasks, of every form. */
#include "tests/runtime/random/script.h"

#include <string.h>

static const double LEAST_PLANNED_SECONDS = 20e-6;

/* Points the descriptor at the task's own parts, as they are now. */
const berth_task_desc *task_describe(const struct program *program, struct task *task)
{
    struct action *action = &task->action;
    for (unsigned i = 0; i < action->access_count; i++) {
        const struct access *access = &action->accesses[i];
        task->deps[i] = (berth_dep){access->datum->handle,
                                    access->mode,
                                    access->has_halo ? BERTH_ON : BERTH_DEFAULT,
                                    .place = access->spot.place,
                                    .box = access->box.rank > 0 ? &access->box : NULL,
                                    .reach = access->has_reach ? &access->reach : NULL};
    }
    berth_task_desc *desc = &task->desc;
    desc->kind = &task->kind;
    desc->deps = task->deps;
    desc->dep_count = action->access_count;
    desc->group = program->groups[action->group];
    desc->partition = action->partition_source == PARTITION_GIVEN ? &action->partition : NULL;
    *desc = describe_job(program->rig, &action->job, desc);
    if (desc->kernel) {
        memcpy(&task->kernel_args.job, &action->job, sizeof action->job);
        desc->kernel = &task->kernel;
        desc->args = &task->kernel_args;
        desc->args_size = sizeof task->kernel_args;
    }
    return desc;
}

static berth_switch draw_replayability(struct program *program)
{
    if (program->leaning.to_brevity || one_in(program, 4))
        return BERTH_ON;
    return !keeps_to_graphs(program) && one_in(program, 4) ? BERTH_OFF : BERTH_DEFAULT;
}

static void draw_task(struct program *program, const struct crew *crew, struct action drawn,
                      struct task *task)
{
    struct action *action = &task->action;
    *task = (struct task){drawn, .kind = job_kind};
    berth_task_desc desc = {.on = crew->exec,
                            .scratch_bytes = action->job.scratch_bytes,
                            .cost.seconds = action->job.seconds};
    task->kind.replayable = draw_replayability(program);
    if (action->job.word != 0 || (one_in(program, 8) && !program->leaning.to_one_device))
        task->kind.status_word = BERTH_ON;
    if (action->collective)
        task->kind.collective = BERTH_ON;
    if (action->hybrid)
        task->kind.hybrid = BERTH_ON;
    if (one_in(program, program->runs_ahead ? 12 : 4) && !program->leaning.to_brevity)
        desc.priority = (int32_t)draw(program, 7) - 3;
    if (one_in(program, 8))
        desc.cost.flops = desc.cost.bytes = draw(program, 1000000);
    task->desc = desc;
    task_describe(program, task);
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

/* The view of the access in any of its datum's instances, if they all have the same strides. */
static bool find_common_view(const struct access *access, struct view *view)
{
    struct datum *datum = access->datum;
    const struct datum *whole = whole_of(datum);
    *view = packed_view(access, datum->contents->values);
    view->base = NULL;
    uint32_t stride = datum->last_word + 1;
    for (int axis = 0; axis < WORK_AXES; stride *= datum->extent[axis++])
        view->stride[axis] = stride;
    return !has_margins(datum) &&
           (!whole->memory.words || !memcmp(whole->home.stride, view->stride, sizeof view->stride));
}

/* A kernel is given bare pointers and one share, so this needs every instance to have the same
 * strides, and that share to serve for all. */
static bool use_launch_descriptor(struct program *program, struct task *task)
{
    struct action *action = &task->action;
    struct work work = {.job = action->job};
    for (unsigned i = 0; i < action->access_count; i++) {
        const struct access *access = &action->accesses[i];
        if (!find_common_view(access, &work.views[i]))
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
    if (one_in(program, 2) && task->kind.replayable == BERTH_ON)
        task->kind.replayable = BERTH_DEFAULT;
    task_describe(program, task);
    return true;
}

/* Whether a call that hands data over did so. Spoiled data must be refused, unless the call does
 * not wait for the GPU, and so may not have learnt of a status word yet. */
bool was_handed_over(struct program *program, berth_status status, taints trouble, bool waits)
{
    return EXPECT_TROUBLE(program, status, waits ? trouble : uncertain(trouble));
}

/* A call that hands a task over may instead have accepted it, and report its failure. */
static bool was_refused(struct program *program, const struct action *action, berth_status status,
                        bool hands_over)
{
    bool refused = ran_short(program, status) &&
                   (!hands_over || rig_counters(program->rig).tasks_submitted == program->tasks);
    tally_if(program, TRAIT_REFUSED_TASK, refused);
    for (unsigned i = 0; refused && hands_over && i < action->access_count; i++)
        if (action->accesses[i].mode & BERTH_WRITE)
            action->accesses[i].datum->contents->write_was_refused = true;
    return refused;
}

static taints own_trouble(const struct program *program, const struct job *job)
{
    return (job->outcome != BERTH_OK ? SPOILED : 0) | (program->famine.is_on ? STARVED : 0);
}

static void note_submitted(struct program *program, const struct crew *crew,
                           const struct task *task)
{
    if (!is_recording(program)) {
        tally_task(program, crew, &task->action);
        tally_if(program, TRAIT_PRIORITY, task->desc.priority != 0);
        tally_if(program, TRAIT_COST_HINT, task->desc.cost.seconds >= LEAST_PLANNED_SECONDS);
    }
    program->tasks += crew->count;
    model_do(program, &task->action);
    if (program->open)
        script_append(program->open, &(struct entry){ENTRY_TASK, .task = *task});
}

/* Returns false if the model could not say what the task does. */
bool complete_task(struct program *program, const struct crew *crew, struct action action,
                   struct task *task)
{
    draw_task(program, crew, action, task);
    if (!has_one_outcome(program, &task->action))
        return false;
    bool described = one_in(program, 3) && use_launch_descriptor(program, task);
    narrate_action(program, described ? "kernel" : "task", crew->exec, &task->action);
    return true;
}

void submit_action(struct program *program, const struct crew *crew, struct action action,
                   bool may_block)
{
    struct task task;
    if (!complete_task(program, crew, action, &task))
        return;

    berth_context *context = program->rig->context;
    berth_status status = RISK(program, may_block ? berth_task_submit(context, &task.desc)
                                                  : berth_task_try_submit(context, &task.desc));
    if (status == BERTH_NOT_READY && !may_block) {
        narrate(program, "  not submitted: the window is full");
        tally_if(program, TRAIT_FULL_WINDOW, true);
        return;
    }
    /* NCCL has no status for a lack of memory. */
    if (action.collective && status == BERTH_ERROR_DRIVER)
        status = BERTH_ERROR_OUT_OF_MEMORY;
    bool hands_over = crew_has(crew, IN_STREAM);
    if (was_refused(program, &task.action, status, hands_over))
        return;
    taints trouble = input_taints(program, &task.action) | own_trouble(program, &action.job);
    was_handed_over(program, status, hands_over ? trouble : 0, false);
    note_submitted(program, crew, &task);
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

/* Gives the datum a value that depends on nothing. */
void overwrite(struct program *program, struct datum *datum)
{
    struct access all = {datum, BERTH_WRITE, .spot.device = HOST};
    bool fits = room_needed(&all.spot, datum) <= program->task_room;
    struct crew crew =
        fits ? draw_lone_crew(program) : crew_of(draw_runner(program, IN_HOST, HOST));
    if (!fits)
        all.spot = (struct spot){AT_HOST, berth_place_host(), .device = HOST};
    submit_action(program, &crew, draw_action(program, &crew, &all, 0), true);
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
    if (task.action.unbounded)
        return;
    task.kind.collective = BERTH_DEFAULT;
    narrate_action(program, "begin", crew.exec, &task.action);

    berth_task *open;
    berth_status status = RISK(program, berth_task_begin(program->rig->context, &task.desc, &open));
    if (was_refused(program, &task.action, status, true))
        return;
    bool opened =
        was_handed_over(program, status, input_taints(program, &task.action), device == HOST);
    note_submitted(program, &crew, &task);
    if (!opened)
        return;
    submit_meanwhile(program);

    struct work work = work_of_task(open);
    if (device == HOST)
        caller_run(program->rig, HOST, &work);
    else
        caller_launch(program->rig, berth_task_stream(open), &work);
    narrate(program, "end");
    status = RISK(program, berth_task_end(open, work.job.outcome));
    was_handed_over(program, status, own_trouble(program, &work.job), false);
}
