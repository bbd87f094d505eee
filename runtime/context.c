#include "runtime/context.h"

#include "runtime/cluster/calls.h"
#include "runtime/data.h"
#include "runtime/replay/binding.h"
#include "runtime/replay/recording.h"
#include "runtime/wait.h"
#include "scheduler/body.h"
#include "scheduler/lifecycle.h"
#include "scheduler/opening.h"
#include "support/descriptor.h"
#include "support/heap.h"
#include "support/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const berth_node_share WHOLE_NODE = {0, 1};

berth_status check_may_block(const berth_context *context, const char *function)
{
    TRY(context_check_process(context));
    if (in_callback())
        return FAIL(BERTH_ERROR_DEADLOCK, "%s blocks, so a body or a callback may not call it",
                    function);
    return BERTH_OK;
}

berth_status context_check_alone(const berth_context *context, const char *function)
{
    if (context->cluster)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "%s is not for a context that spans ranks", function);
    return BERTH_OK;
}

berth_status context_check_rank(const berth_context *context, int64_t rank)
{
    if (rank < 0 || rank >= berth_context_ranks(context))
        return FAIL(BERTH_ERROR_INVALID, "there is no rank %" PRId64 ": the context has %d", rank,
                    berth_context_ranks(context));
    return BERTH_OK;
}

berth_status context_check_device(const berth_context *context, int device)
{
    TRY(machine_check_device(context->scheduler.machine, device));
    if (!(context->scheduler.devices & BIT(device)))
        return FAIL(BERTH_ERROR_NO_DEVICE, "device %d is not among the context's devices", device);
    return BERTH_OK;
}

berth_status context_check_devices(const berth_context *context, uint64_t devices)
{
    uint64_t missing = devices & ~context->scheduler.devices;
    return missing ? context_check_device(context, (int)lowest_bit(missing)) : BERTH_OK;
}

berth_status context_check_managed(const berth_context *context)
{
    EACH_BIT(device, context->scheduler.devices)
        if (!context->scheduler.machine->devices[device].shares_managed)
            return FAIL(BERTH_ERROR_UNSUPPORTED,
                        "device %d cannot share managed memory with the host while it runs kernels",
                        (int)device);
    return BERTH_OK;
}

berth_status context_stream_gpu(berth_context *context, berth_stream stream, bool *capturing,
                                struct gpu **gpu)
{
    struct scheduler *scheduler = &context->scheduler;
    if (!scheduler->devices)
        return FAIL(BERTH_ERROR_NO_DEVICE, "a stream needs a device, but %s",
                    scheduler->machine->no_device);
    struct device *device;
    TRY(inspect_stream(scheduler->machine, stream, scheduler_first_gpu(scheduler)->ordinal,
                       capturing, &device));
    TRY(context_check_device(context, device->ordinal));
    *gpu = &scheduler->gpus[device->ordinal];
    return BERTH_OK;
}

/* Ranks may number the same GPUs differently, but they agree on this order. */
static uint64_t position_on_bus(const berth_machine *machine, int device)
{
    uint64_t position = 0;
    for (int other = 0; other < machine->device_count; other++) {
        int order = strcmp(machine->devices[other].bus_id, machine->devices[device].bus_id);
        position += order < 0 || (order == 0 && other < device);
    }
    return position;
}

/* A run of the devices; or with more ranks than devices, one that it shares with its neighbours. */
static void take_share_of_devices(berth_node_share share, struct scheduler_options *options)
{
    uint64_t devices = (uint64_t)options->machine->device_count;
    uint64_t first = share.index * devices / share.count;
    uint64_t end = (share.index + 1) * devices / share.count;
    for (int device = 0; device < options->machine->device_count; device++) {
        uint64_t position = position_on_bus(options->machine, device);
        if (position == first || (position > first && position < end))
            options->devices |= BIT(device);
    }
    for (uint64_t index = 0; index < share.count; index++)
        options->device_sharers += index * devices / share.count == first;
}

static berth_status choose_devices(const berth_context_desc *desc,
                                   struct scheduler_options *options)
{
    if (desc->device_count && !desc->devices)
        return FAIL(BERTH_ERROR_INVALID, "`device_count` is not zero, but `devices` is null");
    if (desc->devices && !desc->device_count)
        return FAIL(BERTH_ERROR_INVALID, "`devices` is set, but `device_count` is zero");
    TRY(count_check(desc->device_count, MAX_DEVICES, "device_count"));
    for (uint64_t i = 0; i < desc->device_count; i++) {
        TRY(machine_check_device(options->machine, desc->devices[i]));
        if (options->devices & BIT(desc->devices[i]))
            return FAIL(BERTH_ERROR_INVALID, "device %d is listed twice", desc->devices[i]);
        options->devices |= BIT(desc->devices[i]);
    }
    if (!desc->devices)
        take_share_of_devices(options->network ? options->network->devices : WHOLE_NODE, options);
    return BERTH_OK;
}

static berth_status choose_resource(berth_resource *resource, struct scheduler_options *options)
{
    if (!resource || resource->machine != options->machine)
        return FAIL(BERTH_ERROR_INVALID,
                    "one of the `resources` is null, or belongs to another machine");
    memory_id memory = resource_memory(resource);
    /* With no GPU the host-side places are one, and the first resource for it serves. */
    if (!options->devices && options->resources[memory] && options->resources[memory] != resource)
        return BERTH_OK;
    if (options->resources[memory])
        return FAIL(BERTH_ERROR_INVALID, "two of the `resources` are for %s", memory_name(memory));
    options->resources[memory] = resource;
    return BERTH_OK;
}

static berth_status choose_options(const berth_context_desc *desc, const berth_network *network,
                                   struct scheduler_options *options)
{
    uint64_t workers;
    uint64_t streams;
    uint64_t launchers;
    *options = (struct scheduler_options){.machine = desc->machine,
                                          .cores = network ? network->cores : WHOLE_NODE,
                                          .network = network,
                                          .forget = data_forget,
                                          .trace = {desc->trace, desc->dot, desc->summary,
                                                    network ? network->rank : 0,
                                                    network ? network->ranks : 0}};
    TRY(setting_number(SETTING_DEVICE_BUDGET, desc->device_budget, &options->device_budget));
    TRY(setting_number(SETTING_PIN_CAP, desc->pin_cap, &options->pin_cap));
    TRY(setting_number(SETTING_WINDOW, desc->window, &options->window));
    TRY(setting_number(SETTING_WORKERS, desc->workers, &workers));
    TRY(setting_number(SETTING_STREAMS, desc->streams, &streams));
    TRY(setting_number(SETTING_LAUNCHERS, desc->launchers, &launchers));
    TRY(setting_switch(SETTING_AUTO_REPLAY, desc->auto_replay, &options->auto_replay));
    TRY(machine_or_default(&options->machine));
    uint64_t cores = max_u64((unsigned)options->machine->cores / options->cores.count, 1);
    options->workers = (unsigned)(workers ? workers : cores);
    options->compute_lanes = (unsigned)streams;
    options->launchers = (unsigned)launchers;
    TRY(choose_devices(desc, options));
    if (desc->resource_count && !desc->resources)
        return FAIL(BERTH_ERROR_INVALID, "`resource_count` is not zero, but `resources` is null");
    TRY(count_check(desc->resource_count, MEMORY_DEVICE + MAX_DEVICES, "resource_count"));
    for (uint64_t i = 0; i < desc->resource_count; i++)
        TRY(choose_resource(desc->resources[i], options));
    return BERTH_OK;
}

berth_status context_create(const berth_context_desc *desc, size_t desc_size,
                            const berth_network *network, berth_context **context)
{
    berth_context_desc full;
    uint64_t copy_budget;
    struct scheduler_options options;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_context_desc"));
    TRY(choose_options(&full, network, &options));
    TRY(setting_number(SETTING_COPY_BUDGET, full.copy_budget, &copy_budget));
    TRY(forks_watch());

    berth_context *made = heap_allocate(sizeof *made);
    if (!made)
        return NO_HEAP("a context");
    made->copy_budget = copy_budget;
    made->fork_count = fork_count;
    berth_status status = scheduler_start(&made->scheduler, &options);
    if (status != BERTH_OK) {
        (void)scheduler_destroy(&made->scheduler);
        free(made);
        return status;
    }
    options.machine->contexts++;
    *context = made;
    return BERTH_OK;
}

berth_status berth_context_create_sized(const berth_context_desc *desc, size_t desc_size,
                                        berth_context **context)
{
    REQUIRE(context);
    return context_create(desc, desc_size, NULL, context);
}

static berth_status check_nothing_open(struct scheduler *scheduler)
{
    berth_status status = BERTH_OK;
    scheduler_lock(scheduler);
    const struct opening *open = CONTAINER(scheduler->openings.first, struct opening, link);
    if (open && open->task->lease)
        status = FAIL(BERTH_ERROR_DEADLOCK, "the lease on datum \"%s\" has not been released",
                      datum_name(open->task->accesses->data));
    else if (open)
        status =
            FAIL(BERTH_ERROR_DEADLOCK, "the open task \"%s\" has not been ended", open->task->name);
    scheduler_unlock(scheduler);
    return status;
}

berth_status berth_context_destroy(berth_context *context)
{
    if (!context)
        return BERTH_OK;
    TRY(check_may_block(context, __func__));
    TRY(check_nothing_open(&context->scheduler));

    berth_machine *machine = context->scheduler.machine;
    CUstreamCaptureMode mode = captures_disregard(machine->driver);
    struct failure *unbound = bindings_close_all(context);
    berth_status agreed = context->cluster ? cluster_last_wait(context) : BERTH_OK;
    struct failure *verdict = agreed == BERTH_OK ? NULL : failure_new(agreed, 0);
    /* Bodies and callbacks may still use the data, so they finish first. */
    wait_until_idle(context);
    data_destroy_all(context);
    wait_until_idle(context);
    /* A release callback may still name a recording. */
    recordings_destroy_all(context);
    if (context->cluster)
        cluster_part(context);
    struct failure *outcome = wait_take_outcome(context);
    failure_keep_first(&outcome, unbound);
    failure_keep_first(&outcome, verdict);
    failure_drop(unbound);
    failure_drop(verdict);

    berth_status traced = scheduler_destroy(&context->scheduler);
    data_free_all(context);
    free(context);
    captures_regard(machine->driver, mode);
    machine->contexts--;
    return outcome ? failure_report(&outcome) : traced;
}

berth_status berth_context_trim(berth_context *context)
{
    REQUIRE(context);
    TRY(check_may_block(context, __func__));
    struct driver *driver = context->scheduler.machine->driver;
    CUstreamCaptureMode mode = captures_disregard(driver);
    scheduler_lock(&context->scheduler);
    admit_mail(&context->scheduler);
    automatic_forget(&context->scheduler);
    scheduler_trim(&context->scheduler);
    scheduler_unlock(&context->scheduler);
    captures_regard(driver, mode);
    return scheduler_check_fault(&context->scheduler);
}
