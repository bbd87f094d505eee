#include "scheduler/reducer.h"

#include "places/fold.h"
#include "scheduler/scheduler.h"

typedef berth_status body_function(berth_task *task);

bool reducer_runs_on_host(const berth_reducer *reducer)
{
    return reducer->op || reducer->combine_cpu;
}

bool reducer_runs_on_devices(const berth_reducer *reducer, const struct scheduler *scheduler)
{
    bool needs_twin = scheduler->runs_twins && !scheduler->machine->timing_only;
    return scheduler->devices &&
           (reducer->op || (reducer->combine_cuda && (reducer->combine_cpu || !needs_twin)));
}

/* The access to fold in; or else the first, if there is nothing. */
static const struct access *source(const berth_task *task)
{
    const struct access *last = &task->accesses[task->access_count - 1];
    return last->data->bytes ? last : task->accesses;
}

static berth_status call_bodies(berth_task *task, body_function *identity, body_function *combine)
{
    if (!access_reads(task->accesses))
        TRY(identity(task));
    return source(task) == task->accesses ? BERTH_OK : combine(task);
}

static struct fold describe_fold(const berth_task *task, struct box_copy *box)
{
    const struct reducer *reducer = task->args;
    const struct access *to = task->accesses;
    const struct access *from = source(task);
    datum_describe_copy((struct box_end){to->data, to->memory, to->address},
                        (struct box_end){from->data, from->memory, from->address}, NULL, box);
    return (struct fold){reducer->desc.op, reducer->desc.scalar, .fresh = !access_reads(to)};
}

static berth_status run_on_cpu(berth_task *task)
{
    const struct reducer *reducer = task->args;
    if (!reducer->desc.op)
        return call_bodies(task, reducer->desc.identity_cpu, reducer->desc.combine_cpu);
    struct box_copy box;
    fold_on_host(describe_fold(task, &box), &box);
    return BERTH_OK;
}

static berth_status run_on_cuda(berth_task *task)
{
    const struct reducer *reducer = task->args;
    if (!reducer->desc.op)
        return call_bodies(task, reducer->desc.identity_cuda, reducer->desc.combine_cuda);
    struct box_copy box;
    return fold_async(reducer->machine, describe_fold(task, &box), &box, task->venue->stream);
}

void reducer_begin_task(berth_task *task, const struct reducer *reducer)
{
    task->job.type = JOB_COMPUTE;
    task->name = reducer->desc.name;
    task->args = reducer;
    task->auxiliary = true;
    task->device = ON_HOST;
}

void reducer_add_access(berth_task *task, berth_data *data, berth_mode mode)
{
    task->accesses[task->access_count] = (struct access){.data = data,
                                                         .memory = NO_MEMORY,
                                                         .index = task->access_count & 1,
                                                         .mode = mode & BERTH_UPDATE,
                                                         .gates = mode != BERTH_READ};
    task->access_count++;
}

static int choose_device(const struct scheduler *scheduler, const berth_task *task, int wanted)
{
    const berth_reducer *reducer = &((const struct reducer *)task->args)->desc;
    if (!reducer_runs_on_host(reducer))
        return wanted == ON_HOST ? scheduler_first_gpu(scheduler)->ordinal : wanted;
    if (wanted == ON_HOST || !reducer_runs_on_devices(reducer, scheduler))
        return ON_HOST;
    const struct memory *memory = scheduler_device_memory(scheduler, (uint64_t)wanted);
    uint64_t room = memory->victims.kept_bytes;
    EACH_ACCESS(access, task)
        room = add_saturating(room, block_bytes(access->data->bytes));
    return room <= memory->budget ? wanted : ON_HOST;
}

void reducer_place_task(const struct scheduler *scheduler, berth_task *task, int device)
{
    reducer_seat_task(scheduler, task, choose_device(scheduler, task, device));
}

void reducer_seat_task(const struct scheduler *scheduler, berth_task *task, int device)
{
    task->device = (int8_t)device;
    task->body = device == ON_HOST || scheduler->runs_twins ? run_on_cpu : run_on_cuda;
    double traffic = 0;
    EACH_ACCESS(access, task) {
        const berth_data *data = access->data;
        memory_id own = device == ON_HOST ? (memory_id)MEMORY_OF_HOST : device_memory(device);
        access->memory = data->bytes ? own : data->home_memory;
        traffic += (double)data->bytes * (access_reads(access) + access_writes(access));
    }
    if (device != ON_HOST)
        task->seconds = (float)(traffic / scheduler->gpus[device].device->bytes_per_second);
}
