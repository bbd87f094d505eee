/* Steps that work on data: tasks of every form, and leases. */
#include "tests/runtime/random/program.h"

#include <string.h>

/* An action, with what its descriptor points at. */
struct task {
    struct action action;
    berth_dep deps[WORK_VIEWS];
    berth_task_desc desc;
    berth_kernel kernel;
    struct work kernel_args;
};

static bool same_place(berth_place a, berth_place b)
{
    return a.kind == b.kind && a.device == b.device;
}

static bool boxes_overlap(const berth_box *a, const berth_box *b)
{
    for (unsigned axis = 0; axis < a->rank && axis < b->rank; axis++)
        if (a->origin[axis] >= b->origin[axis] + b->extent[axis] ||
            b->origin[axis] >= a->origin[axis] + a->extent[axis])
            return false;
    return true;
}

/* Whether the two write one element at different places, which is refused. */
static bool clash(const struct access *a, const struct access *b)
{
    return a->datum == b->datum && a->mode & b->mode & BERTH_WRITE &&
           !same_place(a->place, b->place) && boxes_overlap(&a->box, &b->box);
}

/* Adds the access, unless the task would then be refused. `room` is what is left of the budget. */
static void offer_access(struct action *action, struct access access, uint64_t *room)
{
    uint64_t bytes = datum_instance_bytes(access.datum);
    for (unsigned i = 0; i < action->access_count; i++) {
        if (clash(&action->accesses[i], &access))
            return;
        if (action->accesses[i].datum == access.datum)
            bytes = 0;
    }
    if (bytes <= *room) {
        *room -= bytes;
        action->accesses[action->access_count++] = access;
    }
}

static struct action draw_action(struct program *program, int device)
{
    struct action action = {.job = draw_job(program), .group = NO_GROUP};
    if (one_in(program, 3))
        action.group = draw(program, GROUPS);
    if (one_in(program, 5))
        action.job.scratch_bytes = 1 + draw(program, 700);
    if (program->has_failures && one_in(program, 20))
        action.job.outcome = BERTH_ERROR_TASK;
    else if (program->has_failures && one_in(program, 20))
        action.job.word = 1 + (int)draw(program, 100);

    uint64_t room = program->task_room - instance_bytes(action.job.scratch_bytes);
    unsigned offers = one_in(program, 30) ? 0 : 1 + draw(program, WORK_VIEWS);
    for (; offers > 0; offers--) {
        struct access access = {.datum = draw_datum(program)};
        if (!access.datum)
            break;
        access.box = draw_box(program, access.datum);
        access.mode = draw_mode(program, &access);
        access.place = draw_place_for(program, device);
        offer_access(&action, access, &room);
    }
    return action;
}

static void draw_task(struct program *program, int device, berth_exec on, struct task *task)
{
    struct action *action = &task->action;
    *action = draw_action(program, device);
    for (unsigned i = 0; i < action->access_count; i++) {
        const struct access *access = &action->accesses[i];
        task->deps[i] = (berth_dep){access->datum->handle, access->mode, .place = access->place,
                                    .box = access->box.rank > 0 ? &access->box : NULL};
    }
    berth_task_desc desc = {.on = on,
                            .deps = task->deps,
                            .dep_count = action->access_count,
                            .scratch_bytes = action->job.scratch_bytes,
                            .cost.seconds = action->job.seconds,
                            .group = program->groups[action->group]};
    if (one_in(program, 8))
        desc.kind = &job_kind_with_word;
    if (one_in(program, 4))
        desc.priority = (int32_t)draw(program, 7) - 3;
    if (one_in(program, 8))
        desc.cost.flops = desc.cost.bytes = draw(program, 1000000);
    task->desc = describe_job(program->rig, &action->job, &desc);
}

/* A kernel is given bare pointers, so this needs every instance to have the same strides. */
static bool use_launch_descriptor(struct program *program, struct task *task)
{
    struct work work = {.job = task->action.job};
    for (unsigned i = 0; i < task->action.access_count; i++) {
        const struct access *access = &task->action.accesses[i];
        struct datum *datum = access->datum;
        work.views[i] = packed_view(access, datum->values);
        work.views[i].base = NULL;
        if (datum->memory.words &&
            memcmp(datum->home.stride, work.views[i].stride, sizeof datum->home.stride) != 0)
            return false;
    }
    if (work.job.outcome != BERTH_OK)
        return false;

    static const berth_kind kinds[] = {
        {.name = "described", .cpu = job_on_cpu},
        {.name = "described", .cpu = job_on_cpu, .status_word = BERTH_ON}};
    bool status_word = task->desc.kind->status_word == BERTH_ON;
    task->kernel_args = work;
    task->kernel = describe_kernel(program->rig, &work, status_word);
    task->desc.kind = &kinds[status_word];
    task->desc.kernel = &task->kernel;
    task->desc.args = &task->kernel_args;
    task->desc.args_size = sizeof task->kernel_args;
    return true;
}

static int draw_device_or_host(struct program *program)
{
    return one_in(program, 4) ? HOST : draw_device(program);
}

/* For a task that may name the memory of the device, or of none if that is the host. */
static berth_exec draw_exec(struct program *program, int device)
{
    if (device == HOST && program->device_count > 0)
        return berth_exec_host();
    if (one_in(program, 2))
        return berth_exec_auto();
    return device == HOST ? berth_exec_host() : berth_exec_device(device);
}

static void submit(struct program *program, bool may_block)
{
    struct task task;
    int device = draw_device_or_host(program);
    draw_task(program, device, draw_exec(program, device), &task);
    bool described = one_in(program, 3) && use_launch_descriptor(program, &task);
    static const char *const verbs[2][2] = {{"task", "kernel"}, {"auto task", "auto kernel"}};
    narrate_action(program, verbs[task.desc.on.kind == BERTH_EXEC_AUTO][described], device,
                   &task.action);

    berth_context *context = program->rig->context;
    berth_status status = may_block ? berth_task_submit(context, &task.desc)
                                    : berth_task_try_submit(context, &task.desc);
    if (status == BERTH_NOT_READY && !may_block) {
        narrate(program, "  not submitted: the window is full");
        return;
    }
    EXPECT_OK(status);
    model_do(program, &task.action);
}

void step_submit(struct program *program)
{
    submit(program, !one_in(program, 10));
}

/* Queues tasks behind a lease or an open task, where one that blocked could be stuck. */
static void submit_meanwhile(struct program *program)
{
    for (unsigned count = draw(program, 3); count > 0; count--)
        submit(program, false);
}

/* Whether a call that hands data over did so. Spoiled data must be refused, unless the call does
 * not wait for the GPU, and so may not have learnt of a status word yet. */
static bool was_handed_over(berth_status status, bool spoiled, bool waits)
{
    if (!spoiled || waits || status != BERTH_OK)
        EXPECT_STATUS(status, spoiled ? BERTH_ERROR_TASK : BERTH_OK);
    return status == BERTH_OK;
}

void step_submit_on_stream(struct program *program)
{
    int device = draw_device(program);
    if (device == HOST)
        return;
    struct task task;
    draw_task(program, device, berth_exec_stream(draw_stream(program, device)), &task);
    bool described = one_in(program, 3) && use_launch_descriptor(program, &task);
    narrate_action(program, described ? "kernel on a stream" : "task on a stream", device,
                   &task.action);
    bool troubled = reads_spoiled_data(&task.action) || task.action.job.outcome != BERTH_OK;
    was_handed_over(berth_task_submit(program->rig->context, &task.desc), troubled, false);
    model_do(program, &task.action);
}

void step_begin_and_end(struct program *program)
{
    struct task task;
    int device = draw_device_or_host(program);
    berth_exec on = device == HOST       ? berth_exec_host()
                    : one_in(program, 3) ? berth_exec_stream(draw_stream(program, device))
                                         : draw_exec(program, device);
    draw_task(program, device, on, &task);
    static const char *const verbs[] = {"begin auto", "begin", "begin", "begin on a stream"};
    narrate_action(program, verbs[on.kind], device, &task.action);

    berth_task *open;
    bool opened = was_handed_over(berth_task_begin(program->rig->context, &task.desc, &open),
                                  reads_spoiled_data(&task.action), device == HOST);
    model_do(program, &task.action);
    if (!opened)
        return;
    submit_meanwhile(program);

    struct work work = work_of_task(open);
    if (device == HOST)
        caller_run(program->rig, HOST, &work);
    else
        caller_launch(program->rig, berth_task_stream(open), &work);
    narrate(program, "end");
    was_handed_over(berth_task_end(open, work.job.outcome), work.job.outcome != BERTH_OK, false);
}

/* Lends a datum for work on the device: in the stream if there is one, and else blocking. */
static void lend(struct program *program, struct datum *datum, berth_place place, int device,
                 berth_stream stream)
{
    struct action action = {draw_job(program), {{datum, .place = place}}, 1, NO_GROUP};
    berth_mode mode = action.accesses[0].mode = draw_mode(program, &action.accesses[0]);
    action.job.modes[0] = (uint8_t)mode;
    narrate_action(program, stream ? "acquire on a stream" : "acquire", device, &action);

    berth_lease *lease;
    berth_status status = stream ? berth_data_acquire_on(datum->handle, place, mode, stream, &lease)
                                 : berth_data_acquire(datum->handle, place, mode, &lease);
    bool lent = was_handed_over(status, reads_spoiled_data(&action), !stream);
    model_do(program, &action);
    if (!lent)
        return;
    submit_meanwhile(program);

    struct work work = work_of_lease(lease, action.job, datum->extent);
    /* A GPU is lent pinned memory, which need not be the instance kept at the host. */
    bool may_be_pinned = stream && place.kind == BERTH_PLACE_HOST;
    if (datum->kept_address && same_place(place, datum->kept_at) && !may_be_pinned)
        EXPECT(work.views[0].base == datum->kept_address);
    if (stream)
        caller_launch(program->rig, stream, &work);
    else
        caller_run(program->rig, device, &work);
    narrate(program, "release");
    EXPECT_OK(berth_lease_release(lease));
}

void step_acquire(struct program *program)
{
    struct datum *datum = draw_datum(program);
    berth_place place = one_in(program, 3) ? berth_place_affine() : draw_named_place(program);
    if (datum)
        lend(program, datum, place, place.kind == BERTH_PLACE_DEVICE ? place.device : HOST, NULL);
}

void step_acquire_on_stream(struct program *program)
{
    struct datum *datum = draw_datum(program);
    int device = draw_device(program);
    if (!datum || device == HOST)
        return;
    berth_place place = draw_place_for(program, device);
    lend(program, datum, place, device, draw_stream(program, device));
}
