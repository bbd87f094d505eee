/* What a program would do without replicated places, given a buffer and a stream on each device. */
#include <stdlib.h>

#include "benchmarks/harness/module.h"
#include "benchmarks/replicas/nccl_kit.h"
#include "benchmarks/replicas/trial.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"

typedef struct landing {
    void *buffer;
    berth_stream stream;
} landing;

typedef struct sender {
    trial *trial;
    landing *landings; /* by device */
    uint32_t reached;  /* the devices that `send` serves, from the first */
    void (*send)(const struct sender *self);
    const nccl_kit *nccl;
} sender;

static void start_upload(const sender *self, uint32_t device)
{
    const trial *job = self->trial;
    const landing *to = &self->landings[device];
    command_check(berth_copy_async(job->node.machine, berth_view_of(to->buffer, job->bytes),
                                   berth_const_view_of(job->source, job->bytes), to->stream));
}

/* All at once, each over its own link. */
static void upload_to_each(const sender *self)
{
    for (uint32_t device = 0; device < self->reached; device++)
        start_upload(self, device);
    for (uint32_t device = 0; device < self->reached; device++)
        command_check(berth_stream_wait(self->trial->node.machine, self->landings[device].stream));
}

static berth_status join_broadcast(berth_task *task)
{
    const sender *self = berth_task_args(task);
    const char *error = self->nccl->broadcast(self->landings[berth_task_member(task).index].buffer,
                                              self->trial->bytes, berth_task_communicator(task),
                                              berth_task_stream(task));
    return error ? berth_task_fail(task, "NCCL: %s", error) : BERTH_OK;
}

static void upload_and_broadcast(const sender *self)
{
    static const berth_kind kind = {
        .name = "ncclBroadcast", .cuda = join_broadcast, .collective = BERTH_ON};
    const fleet *node = &self->trial->node;
    start_upload(self, 0);
    command_check(berth_context_after(node->context, self->landings[0].stream));
    command_check(BERTH_SUBMIT(node->context, .kind = &kind, .on = node->grid, BERTH_ARGS(*self)));
    command_check(berth_context_wait(node->context));
}

static const char *sample_send(void *subject, double *seconds)
{
    const sender *self = subject;
    berth_machine *machine = self->trial->node.machine;
    trial_renew_source(self->trial);
    double start = berth_machine_now(machine);
    self->send(self);
    *seconds = berth_machine_now(machine) - start;
    for (uint32_t device = 0; device < self->reached; device++)
        trial_check_copy(self->trial, self->landings[device].buffer, device);
    return NULL;
}

static figure measure(sender *self, void (*send)(const sender *), uint32_t reached)
{
    self->send = send;
    self->reached = reached;
    return trial_measure(self->trial, sample_send, self);
}

static const nccl_kit *find_nccl(const fleet *node, failure *why)
{
    if (node->simulated)
        failure_set(why, "the simulator does not model NCCL's speed");
    else if (node->device_split > 1)
        failure_set(why, "NCCL takes one rank for each GPU, and these devices are parts of GPUs");
    else
        return module_load(&(module){"broadcast-nccl.so", "nvcc and NCCL"}, why);
    return NULL;
}

static landing open_landing(const trial *job, berth_place place)
{
    berth_machine *machine = job->node.machine;
    landing made;
    command_check(berth_place_stream(machine, place, &made.stream));
    command_check(berth_place_allocate(machine, place, job->bytes, made.stream, &made.buffer));
    command_check(berth_stream_wait(machine, made.stream));
    return made;
}

static void close_landing(const trial *job, berth_place place, landing done)
{
    berth_machine *machine = job->node.machine;
    command_check(berth_place_deallocate(machine, place, done.buffer, job->bytes, done.stream));
    command_check(berth_stream_wait(machine, done.stream));
}

peer_results broadcast_by_hand(trial *self)
{
    uint32_t devices = self->node.members;
    sender hand = {.trial = self, .landings = allocate_or_exit(devices, sizeof(landing))};
    for (uint32_t device = 0; device < devices; device++)
        hand.landings[device] = open_landing(self, berth_place_device((int)device));

    peer_results results = {0};
    results.one_upload = measure(&hand, upload_to_each, 1);
    results.flat = measure(&hand, upload_to_each, devices);
    hand.nccl = find_nccl(&self->node, &results.nccl_turn.why);
    results.nccl_turn.ending = hand.nccl ? FINISHED : ABSENT;
    if (hand.nccl)
        results.nccl = measure(&hand, upload_and_broadcast, devices);

    for (uint32_t device = 0; device < devices; device++)
        close_landing(self, berth_place_device((int)device), hand.landings[device]);
    free(hand.landings);
    return results;
}
