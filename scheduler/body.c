#include "scheduler/body.h"

#include "places/topology/fabric.h"
#include "scheduler/communicators.h"
#include "scheduler/frame.h"
#include "scheduler/memory.h"
#include "scheduler/pledges.h"
#include "scheduler/replay/sketch.h"
#include "scheduler/share.h"
#include "scheduler/team.h"
#include "support/heap.h"

#include <stdlib.h>

_Thread_local unsigned callback_depth;

void *task_communicator(const berth_task *task)
{
    const struct team *collective = task_collective(task);
    return collective ? collective->communicator->ranks[task_member(task)->index] : NULL;
}

/* An open task gets a new serial as it ends, when a simulated body may be running. No plan changes
 * its turn. */
static uint64_t place_in_program(const berth_task *task)
{
    return task->job.type == JOB_OPEN ? task->job.turn : task->job.serial;
}

static struct failure *failure_on(const berth_task *task, int device, berth_status status)
{
    const char *where = device == ON_HOST ? "the host" : memory_name(device_memory(device));
    const berth_data *output = task_first_output(task);
    if (task_member(task))
        set_message("member %u of its grid: %s", task_member(task)->index, berth_last_error());
    if (task->lease)
        set_message("acquiring datum \"%s\": %s", datum_name(task->accesses->data),
                    berth_last_error());
    else if (output)
        set_message("task \"%s\", which writes \"%s\", failed on %s: %s", task->name,
                    datum_name(output), where, berth_last_error());
    else
        set_message("task \"%s\" failed on %s: %s", task->name, where, berth_last_error());
    return failure_place(failure_new(status, 0), place_in_program(task), task->job.step);
}

struct failure *task_failure_new(const berth_task *task, berth_status status)
{
    return failure_on(task, task->device, status);
}

struct failure *body_outcome(const berth_task *task, berth_status result, unsigned edition)
{
    if (result == BERTH_OK)
        return NULL;
    if (message_edition() == edition)
        set_message("its body returned status %d (%s)", (int)result, berth_status_name(result));
    /* From a wait, the other statuses would say something about the wait itself. */
    bool tells_cause = result == BERTH_ERROR_INVALID || result == BERTH_ERROR_OUT_OF_MEMORY ||
                       result == BERTH_ERROR_NO_DEVICE || result == BERTH_ERROR_UNSUPPORTED ||
                       result == BERTH_ERROR_UNINITIALIZED || result == BERTH_ERROR_DRIVER ||
                       result == BERTH_ERROR_IO;
    return task_failure_new(task, tells_cause ? result : BERTH_ERROR_TASK);
}

struct failure *status_word_failure(const berth_task *task, int device, int word)
{
    if (word == 0)
        return NULL;
    set_message("it left status word %d", word);
    return failure_on(task, device, BERTH_ERROR_TASK);
}

struct failure *status_word_outcome(const berth_task *task)
{
    if (!task_wants_status_word(task))
        return NULL;
    return status_word_failure(task, task->device, *task->extras->status_word);
}

static struct failure *call_body(berth_task *task)
{
    unsigned edition = message_edition();
    callback_depth++;
    berth_status result = task->body(task);
    callback_depth--;
    return body_outcome(task, result, edition);
}

/* In a loop a body runs many times, and the first failure stands. */
static void keep_failure(berth_task *task, struct failure *failure)
{
    if (task->body_failure)
        failure_drop(failure);
    else
        task->body_failure = failure;
}

static void run_body(void *task)
{
    keep_failure(task, call_body(task));
}

static void end_watch(struct driver *driver, berth_task *task, struct watch *watch)
{
    berth_status status = pledges_end_watch(driver, watch);
    if (status != BERTH_OK)
        keep_failure(task, task_failure_new(task, status));
}

static void run_twin(void *task)
{
    struct driver *driver = driver_called;
    struct watch *watch = pledges_watch_now(driver, task);
    run_body(task);
    end_watch(driver, task, watch);
}

struct failure *body_run_on_host(const berth_machine *machine, berth_task *task)
{
    struct watch *watch = pledges_watch_now(machine->driver, task);
    machine_host_entrusts(machine, task);
    if (machine->timing_only)
        task->body_failure = NULL;
    else if (task->extras && task->extras->node != NO_NODE)
        fabric_run_on_node(machine, task->extras->node, run_body, task);
    else
        run_body(task);
    end_watch(machine->driver, task, watch);
    machine_host_done(machine, task);
    return task->body_failure ? task->body_failure : status_word_outcome(task);
}

static uint64_t team_number(const struct access *access)
{
    return access->joint ? task_team(access_task(access))->number : 0;
}

static struct footprint touched_by(const struct access *access)
{
    return access_needs_instance(access) ? access_footprint(access) : margin_footprint(access);
}

void body_declare_on_host(const berth_machine *machine, const berth_task *task)
{
    if (!machine_checks_accesses(machine))
        return;
    EACH_ACCESS(access, task) {
        struct footprint bytes = touched_by(access);
        const struct access *held =
            access_needs_instance(access) ? access : margin_tile_access(access);
        if (is_host_memory(held->memory) && bytes.width)
            HOOK(machine->driver, host_touches)
        (task, task->name, &bytes, access_writes(access), team_number(access));
    }
}

static void declare_in_stream(struct driver *driver, const berth_task *task, struct footprint bytes,
                              bool writes, uint64_t team)
{
    if (bytes.base)
        HOOK(driver, twin_touches)(task->venue->stream, &bytes, writes, team);
}

static CUresult launch_twin(const struct device *device, berth_task *task)
{
    struct driver *driver = device->driver;
    const struct extras *extras = task->extras;
    EACH_ACCESS(access, task)
        declare_in_stream(driver, task, touched_by(access), access_writes(access),
                          team_number(access));
    if (extras) {
        declare_in_stream(driver, task, footprint_linear(extras->scratch, extras->scratch_bytes),
                          true, 0);
        declare_in_stream(driver, task, footprint_linear(extras->status_word, sizeof(int)), true,
                          0);
    }
    /* The hint is for the task's device, which may be only a part of a GPU. */
    struct twin twin = {task->name, run_twin, task, task->seconds * device->share,
                        task_communicator(task)};
    return HOOK(driver, launch_twin)(task->venue->stream, &twin);
}

void body_describe_kernel(berth_task *task, struct kernel_call *call)
{
    void **next = call->parameters;
    for (struct access *access = task->accesses; access < task->accesses + task_dep_count(task);
         access++)
        if (!access->data->token)
            *next++ = &access->address;
    if (task->args)
        *next++ = (void *)task->args;
    if (task->extras && task->extras->scratch_bytes)
        *next++ = &task->extras->scratch;
    if (task_wants_status_word(task))
        *next++ = &task->extras->status_word;
    if (task->kernel->takes_member == BERTH_ON) {
        task_describe_member(task, &call->member);
        *next++ = &call->member;
    }
    /* A kernel that takes more than it was given then finds null, which CUDA refuses. */
    *next = NULL;

    const berth_kernel *kernel = task->kernel;
    call->launch = (CUDA_KERNEL_NODE_PARAMS){
        .func = (CUfunction)kernel->function,
        .gridDimX = kernel->grid[0],
        .gridDimY = kernel->grid[1],
        .gridDimZ = kernel->grid[2],
        .blockDimX = kernel->block[0],
        .blockDimY = kernel->block[1],
        .blockDimZ = kernel->block[2],
        .sharedMemBytes = kernel->shared_bytes,
        .kernelParams = call->parameters,
    };
}

static CUresult launch_kernel(struct driver *driver, berth_task *task)
{
    struct kernel_call call;
    body_describe_kernel(task, &call);
    const CUDA_KERNEL_NODE_PARAMS *launch = &call.launch;
    return CU(driver, LaunchKernel)(launch->func, launch->gridDimX, launch->gridDimY,
                                    launch->gridDimZ, launch->blockDimX, launch->blockDimY,
                                    launch->blockDimZ, launch->sharedMemBytes, task->venue->stream,
                                    launch->kernelParams, NULL);
}

struct failure *body_launch(const struct device *device, berth_task *task)
{
    struct driver *driver = device->driver;
    if (!driver->hooks.launch_twin && !task->kernel)
        return call_body(task);
    CUresult result =
        driver->hooks.launch_twin ? launch_twin(device, task) : launch_kernel(driver, task);
    if (result == CUDA_SUCCESS)
        return NULL;
    return task_failure_new(task, driver_check(driver, result, "launching its kernel"));
}

struct state {
    struct state *next;
    const berth_state_kind *kind;
    void (*destroy)(void *value);
    void *value;
};

berth_status venue_state(berth_task *task, const berth_state_kind *kind, void **state)
{
    struct venue *venue = task->venue;
    struct sketch *sketch = sketch_in_hand;
    struct state *found = venue->states;
    while (found && found->kind != kind)
        found = found->next;
    if (!found) {
        if (!(found = heap_allocate(sizeof *found)))
            return NO_HEAP("a stream's state");
        berth_status status = sketch ? sketch_create_state(sketch, kind, task, &found->value)
                                     : kind->create(task, kind->user, &found->value);
        if (status != BERTH_OK) {
            free(found);
            return status;
        }
        *found = (struct state){venue->states, kind, kind->destroy, found->value};
        venue->states = found;
    }
    *state = found->value;
    return sketch ? sketch_await_state(sketch) : BERTH_OK;
}

void venue_destroy_states(struct venue *venue, bool usable)
{
    callback_depth++;
    while (venue->states) {
        struct state *state = venue->states;
        venue->states = state->next;
        if (usable && state->destroy)
            state->destroy(state->value);
        free(state);
    }
    callback_depth--;
}
