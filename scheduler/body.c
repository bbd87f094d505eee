#include "scheduler/body.h"

#include "scheduler/memory.h"
#include "support/heap.h"

#include <stdlib.h>

_Thread_local unsigned callback_depth;

struct failure *task_failure_new(const berth_task *task, berth_status status)
{
    const char *where =
        task->device == ON_HOST ? "the host" : memory_name(device_memory(task->device));
    const char *output = NULL;
    EACH_ACCESS(access, task)
        if (!output && access_writes(access))
            output = datum_name(access->data);

    if (task->lease)
        set_message("acquiring datum \"%s\": %s", datum_name(task->accesses->data),
                    berth_last_error());
    else if (output)
        set_message("task \"%s\", which writes \"%s\", failed on %s: %s", task->name, output, where,
                    berth_last_error());
    else
        set_message("task \"%s\" failed on %s: %s", task->name, where, berth_last_error());
    return failure_new(status, task->job.serial);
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

struct failure *status_word_outcome(const berth_task *task)
{
    if (!task_wants_status_word(task) || *task->extras->status_word == 0)
        return NULL;
    set_message("it left status word %d", *task->extras->status_word);
    return task_failure_new(task, BERTH_ERROR_TASK);
}

static struct failure *call_body(berth_task *task)
{
    unsigned edition = message_edition();
    callback_depth++;
    berth_status result = task->body(task);
    callback_depth--;
    return body_outcome(task, result, edition);
}

struct failure *body_run_on_host(berth_task *task)
{
    struct failure *failure = call_body(task);
    return failure ? failure : status_word_outcome(task);
}

static struct footprint access_footprint(const struct access *access)
{
    return datum_footprint(access->data, access->memory, access->box, access->address);
}

void body_declare_on_host(const berth_machine *machine, const berth_task *task)
{
    if (!machine_checks_accesses(machine))
        return;
    EACH_ACCESS(access, task) {
        struct footprint bytes = access_footprint(access);
        if (!is_device_memory(access->memory))
            machine_host_touches(machine, task, task->name, &bytes, access_writes(access));
    }
}

static void declare_in_stream(struct driver *driver, const berth_task *task, struct footprint bytes,
                              bool writes)
{
    if (bytes.base)
        HOOK(driver, twin_touches)(task->venue->stream, &bytes, writes, 0);
}

static void run_twin(void *argument)
{
    berth_task *task = argument;
    task->twin_failure = call_body(task);
}

static CUresult launch_twin(struct driver *driver, berth_task *task)
{
    const struct extras *extras = task->extras;
    EACH_ACCESS(access, task)
        declare_in_stream(driver, task, access_footprint(access), access_writes(access));
    if (extras) {
        declare_in_stream(driver, task, footprint_linear(extras->scratch, extras->scratch_bytes),
                          true);
        declare_in_stream(driver, task, footprint_linear(extras->status_word, sizeof(int)), true);
    }
    struct twin twin = {task->name, run_twin, task, task->seconds, NULL};
    return HOOK(driver, launch_twin)(task->venue->stream, &twin);
}

static CUresult launch_kernel(struct driver *driver, berth_task *task)
{
    void *parameters[MOST_KERNEL_DEPS + 4];
    void **next = parameters;
    for (struct access *access = task->accesses; access < task->accesses + task->access_count;
         access++)
        if (!access->data->token)
            *next++ = &access->address;
    if (task->args)
        *next++ = (void *)task->args;
    if (task->extras && task->extras->scratch_bytes)
        *next++ = &task->extras->scratch;
    if (task_wants_status_word(task))
        *next++ = &task->extras->status_word;
    /* A kernel that takes more than it was given then finds null, which CUDA refuses. */
    *next = NULL;

    const berth_kernel *kernel = task->kernel;
    return CU(driver, LaunchKernel)((CUfunction)kernel->function, kernel->grid[0], kernel->grid[1],
                                    kernel->grid[2], kernel->block[0], kernel->block[1],
                                    kernel->block[2], (unsigned)kernel->shared_bytes,
                                    task->venue->stream, parameters, NULL);
}

struct failure *body_launch(struct driver *driver, berth_task *task)
{
    if (!driver->hooks.launch_twin && !task->kernel)
        return call_body(task);
    CUresult result =
        driver->hooks.launch_twin ? launch_twin(driver, task) : launch_kernel(driver, task);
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
    struct state *found = venue->states;
    while (found && found->kind != kind)
        found = found->next;
    if (!found) {
        if (!(found = heap_allocate(sizeof *found)))
            return NO_HEAP("a stream's state");
        berth_status status = kind->create(task, &found->value);
        if (status != BERTH_OK) {
            free(found);
            return status;
        }
        *found = (struct state){venue->states, kind, kind->destroy, found->value};
        venue->states = found;
    }
    *state = found->value;
    return BERTH_OK;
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
