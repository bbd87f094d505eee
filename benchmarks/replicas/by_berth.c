/* A task on all the devices that reads a datum at a replicated place, and does nothing with it. */
#include "benchmarks/replicas/trial.h"
#include "examples/common/command.h"

typedef struct reader {
    trial *trial;
    berth_data *data;
    berth_place everywhere;
    berth_results results;
} reader;

static berth_status do_nothing(berth_task *task)
{
    (void)task;
    return BERTH_OK;
}

static void read_everywhere(const reader *self)
{
    static const berth_kind kind = {.name = "read", .cuda = do_nothing, .cpu = do_nothing};
    const fleet *node = &self->trial->node;
    command_check(BERTH_SUBMIT(node->context, .kind = &kind, .on = node->grid,
                               BERTH_DEPS(berth_at(berth_read(self->data), self->everywhere))));
    command_check(berth_context_wait(node->context));
}

static berth_counters count(const reader *self)
{
    berth_counters counters;
    command_check(berth_context_counters(self->trial->node.context, &counters));
    return counters;
}

static uint64_t bytes_moved(const reader *self)
{
    berth_counters moved = count(self);
    return moved.bytes_up + moved.bytes_down + moved.bytes_peer + moved.bytes_local +
           moved.bytes_host;
}

static void write_on_host(const reader *self)
{
    berth_lease *lease;
    command_check(berth_data_acquire(self->data, berth_place_host(), BERTH_WRITE, &lease));
    trial_renew_source(self->trial);
    command_check(berth_lease_release(lease));
}

static void check_replicas(const reader *self)
{
    uint64_t before = bytes_moved(self);
    for (uint32_t device = 0; device < self->trial->node.members; device++) {
        berth_lease *lease;
        command_check(
            berth_data_acquire(self->data, berth_place_device((int)device), BERTH_READ, &lease));
        trial_check_copy(self->trial, berth_lease_data(lease), device);
        command_check(berth_lease_release(lease));
    }
    /* A lease would fetch what the broadcast had left out. */
    if (bytes_moved(self) != before)
        command_fail("the read left a device without its replica");
}

static const char *sample_read(void *subject, double *seconds)
{
    reader *self = subject;
    berth_machine *machine = self->trial->node.machine;
    write_on_host(self);

    berth_counters before = count(self);
    double start = berth_machine_now(machine);
    read_everywhere(self);
    *seconds = berth_machine_now(machine) - start;
    berth_counters after = count(self);
    self->results.bytes_up = after.bytes_up - before.bytes_up;
    self->results.bytes_peer = after.bytes_peer - before.bytes_peer;
    self->results.allocations = after.allocations - before.allocations;
    check_replicas(self);
    return NULL;
}

static const char *sample_second_read(void *subject, double *seconds)
{
    reader *self = subject;
    berth_machine *machine = self->trial->node.machine;
    uint64_t settled = bytes_moved(self);
    double start = berth_machine_now(machine);
    read_everywhere(self);
    *seconds = berth_machine_now(machine) - start;
    self->results.second_read_bytes += bytes_moved(self) - settled;
    return NULL;
}

/* The run that warms up allocates the replicas, and a write on the host only makes them stale. */
berth_results broadcast_by_berth(trial *self)
{
    const fleet *node = &self->node;
    reader all = {.trial = self};
    command_check(
        berth_place_replicated(node->machine, node->grid, BERTH_ALL_AXES, &all.everywhere));
    command_check(
        berth_data_wrap(node->context, self->source, BERTH_SHAPE(char, self->bytes), &all.data));
    figure time = trial_measure(self, sample_read, &all);
    figure second_read = trial_measure(self, sample_second_read, &all);
    all.results.time = time;
    all.results.second_read = second_read;
    command_check(berth_data_unwrap(all.data));
    return all.results;
}
