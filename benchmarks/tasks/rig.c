#include "benchmarks/tasks/rig.h"

#include <stdlib.h>

#include "benchmarks/harness/machine.h"

/* The arguments of a `cuda` body. CPU bodies and kernels take only the salt. */
typedef struct errand {
    const board *board;
    const step *step;
} errand;

static uint32_t salt_of(const berth_task *task)
{
    return *(const uint32_t *)berth_task_args(task);
}

static berth_status update_alone_cpu(berth_task *task)
{
    update_alone(berth_task_data(task, 0), salt_of(task));
    return BERTH_OK;
}

static berth_status update_from_cpu(berth_task *task)
{
    update_from(berth_task_data(task, 0), berth_task_data(task, 1), berth_task_data(task, 2),
                berth_task_data(task, 3), salt_of(task));
    return BERTH_OK;
}

static berth_status empty_cuda(berth_task *task)
{
    const errand *args = berth_task_args(task);
    apply_step(args->board->host, args->step);
    return BERTH_OK;
}

static berth_status launch(berth_task *task, work what)
{
    const errand *args = berth_task_args(task);
    uint64_t *words[SOURCES + 1];
    for (size_t dep = 0; dep <= args->step->source_count; dep++)
        words[dep] = berth_task_data(task, dep);
    const cuda_kit *cuda = args->board->venue->cuda;
    const char *error = cuda->launch(kernel_for(what, args->step->source_count), words,
                                     args->step->salt, berth_task_stream(task));
    return error ? berth_task_fail(task, "%s", error) : BERTH_OK;
}

static berth_status kernel_cuda(berth_task *task)
{
    return launch(task, WORK_KERNEL);
}

static berth_status slow_kernel_cuda(berth_task *task)
{
    return launch(task, WORK_SLOW_KERNEL);
}

static const berth_kind *kind_of(work what, uint32_t source_count)
{
    static const berth_kind with_sources = {.name = "update from", .cpu = update_from_cpu};
    static const berth_kind kinds[] = {
        [WORK_CPU] = {.name = "update alone", .cpu = update_alone_cpu},
        /* Replay would skip this body's update and fail the check, so it must never repeat. */
        [WORK_EMPTY] = {.name = "empty", .cuda = empty_cuda, .replayable = BERTH_ON},
        [WORK_KERNEL] = {.name = "kernel", .cuda = kernel_cuda},
        [WORK_SLOW_KERNEL] = {.name = "slow kernel", .cuda = slow_kernel_cuda},
    };
    return what == WORK_CPU && source_count ? &with_sources : &kinds[what];
}

/* Null for a task that has a body. */
static const berth_kernel *kernel_of(const rig *self, work what, uint32_t source_count)
{
    if (self->use_bodies || what == WORK_CPU || what == WORK_EMPTY)
        return NULL;
    return &self->kernels[kernel_for(what, source_count)];
}

berth_status rig_submit(const rig *self, const workload *tasks, submitter *submit,
                        uint64_t *submitted)
{
    /* The steps of a workload all have as many sources. */
    uint32_t sources = tasks->steps[0].source_count;
    const berth_kernel *kernel = kernel_of(self, tasks->work, sources);
    const berth_kind *kind = kernel ? NULL : kind_of(tasks->work, sources);
    bool takes_errand = kind && kind->cuda;

    berth_status status = BERTH_OK;
    const step *task = tasks->steps;
    for (; task < tasks->steps + tasks->count; task++) {
        berth_dep deps[SOURCES + 1];
        for (uint32_t i = 0; i < sources; i++)
            deps[i] = berth_read(self->data[task->source[i]]);
        deps[sources] = berth_update(self->data[task->target]);
        errand args = {self->board, task};
        status = submit(self->context,
                        BERTH_TASK(.kind = kind, .kernel = kernel,
                                   .args = takes_errand ? (const void *)&args : &task->salt,
                                   .args_size = takes_errand ? sizeof args : sizeof task->salt,
                                   .deps = deps, .dep_count = sources + 1));
        if (status != BERTH_OK)
            break;
    }
    *submitted = (uint64_t)(task - tasks->steps);
    return status;
}

berth_status rig_wrap(rig *self)
{
    word *words = self->board->device ? self->board->device : self->board->host;
    berth_status status = BERTH_OK;
    for (uint32_t i = 0; i < self->board->count && status == BERTH_OK; i++)
        status = berth_data_wrap(self->context, &words[i].value, BERTH_SHAPE(uint64_t, 1),
                                 &self->data[i]);
    return status;
}

static const char *error_of(berth_status status)
{
    return status == BERTH_OK ? NULL : berth_last_error();
}

static const char *close_rig(void *state)
{
    rig *self = state;
    berth_status status = berth_context_destroy(self->context);
    free(self->data);
    free(self);
    return error_of(status);
}

static const char *equip(rig *self)
{
    const venue *where = self->board->venue;
    for (kernel_name name = 0; where->cuda && name < KERNELS; name++) {
        const char *error = where->cuda->find_kernel(name, &self->kernels[name].function);
        if (error)
            return error;
    }
    self->data = calloc(self->board->count, sizeof(berth_data *));
    if (!self->data)
        return "no memory for the handles of the data";
    berth_context_desc desc = {.machine = where->machine,
                               .workers = where->workers,
                               .auto_replay = self->auto_replay ? BERTH_ON : BERTH_OFF};
    berth_status status = create_context(desc, &self->context);
    return error_of(status == BERTH_OK ? rig_wrap(self) : status);
}

static const char *open_rig(rig wanted, void **state)
{
    rig *self = malloc(sizeof *self);
    if (!self)
        return "out of memory";
    *self = wanted;
    const char *error = equip(self);
    if (error)
        close_rig(self);
    else
        *state = self;
    return error;
}

static const char *open_with_descriptors(const board *data, void **state)
{
    return open_rig((rig){.board = data}, state);
}

static const char *open_with_bodies(const board *data, void **state)
{
    return open_rig((rig){.board = data, .use_bodies = true}, state);
}

static const char *open_with_auto_replay(const board *data, void **state)
{
    return open_rig((rig){.board = data, .auto_replay = true}, state);
}

static const char *run_rig(void *state, const workload *tasks)
{
    const rig *self = state;
    uint64_t submitted = 0;
    berth_status status = rig_submit(self, tasks, berth_task_submit, &submitted);
    return error_of(status == BERTH_OK ? berth_context_wait(self->context) : status);
}

const contender berth_with_descriptors = {open_with_descriptors, run_rig, close_rig};
const contender berth_with_bodies = {open_with_bodies, run_rig, close_rig};
const contender berth_with_auto_replay = {open_with_auto_replay, run_rig, close_rig};
