#include "scheduler/scheduler.h"

#include "scheduler/chores.h"
#include "scheduler/courier/courier.h"
#include "scheduler/device_threads.h"
#include "scheduler/reduction.h"
#include "scheduler/trace/trace.h"
#include "scheduler/waiter.h"
#include "support/heap.h"

#include <stdlib.h>

static void size_pools(struct scheduler *scheduler)
{
    scheduler->ops.object_size = sizeof(struct op);
    scheduler->markers.object_size = sizeof(struct marker);
    scheduler->instances.object_size = sizeof(struct instance);
    scheduler->replicas.object_size = sizeof(struct replica);
    scheduler->regions.object_size = sizeof(struct region);
    scheduler->boxes.object_size = sizeof(struct span[BERTH_MAX_RANK]);
    scheduler->shelves.object_size = sizeof(struct shelf);
    scheduler->doubted_writers.object_size = sizeof(struct doubted_writer);
    scheduler->private_copies.object_size = sizeof(struct private_copy);
}

static void init_memories(struct scheduler *scheduler, const struct scheduler_options *options)
{
    berth_machine *machine = scheduler->machine;
    scheduler->composites = (struct memory){.id = MEMORY_COMPOSITE, .budget = UINT64_MAX};
    berth_resource *on_host[] = {
        [MEMORY_PAGEABLE] = &machine->pageable,
        [MEMORY_PINNED] = &machine->pinned,
        [MEMORY_MANAGED] = &machine->managed,
    };
    for (memory_id id = 0; id < scheduler_memory_count(scheduler); id++) {
        struct memory *memory = &scheduler->memories[id];
        memory->id = id;
        berth_resource *chosen = berth_resource_retain(options->resources[id]);
        if (!is_device_memory(id)) {
            memory->resource = chosen ? chosen : on_host[id];
            memory->budget = UINT64_MAX;
            continue;
        }
        struct device *device = &machine->devices[memory_device(id)];
        memory->resource = chosen ? chosen : &device->resource;
        memory->budget = options->device_budget
                             ? min_u64(options->device_budget, device->total_bytes)
                             : device->total_bytes / max_u64(options->device_sharers, 1);
        scheduler->smallest_budget = min_u64(scheduler->smallest_budget, memory->budget);
    }
}

static berth_status allocate_tables(struct scheduler *scheduler,
                                    const struct scheduler_options *options)
{
    size_t memories = scheduler_memory_count(scheduler);
    size_t gpus = max_u64((uint64_t)scheduler->machine->device_count, 1);
    if (!(scheduler->link_bytes = heap_allocate(memories * memories * sizeof(uint64_t))) ||
        !(scheduler->memories = heap_allocate(memories * sizeof(struct memory))) ||
        !(scheduler->gpus = heap_allocate(gpus * sizeof(struct gpu))))
        return NO_HEAP("a context");
    init_memories(scheduler, options);
    for (size_t ordinal = 0; ordinal < gpus; ordinal++)
        gpu_init(scheduler, &scheduler->gpus[ordinal], (int)ordinal);
    return BERTH_OK;
}

static unsigned crew_size(const struct device *device, const struct scheduler_options *options)
{
    /* A part's streams are in a green context, which CUDA allows only one thread at a time. */
    if (device->share < 1)
        return 1;
    unsigned claims = 2 * options->cores.count * (unsigned)__builtin_popcountll(options->devices);
    unsigned size =
        options->launchers ? options->launchers : (unsigned)options->machine->cores / claims;
    return (unsigned)min_u64(max_u64(size, 1), options->compute_lanes);
}

berth_status scheduler_start(struct scheduler *scheduler, const struct scheduler_options *options)
{
    berth_machine *machine = options->machine;
    scheduler->machine = machine;
    scheduler->window = options->window;
    scheduler->pin_cap = options->pin_cap;
    scheduler->compute_lanes = options->compute_lanes;
    scheduler->forget = options->forget;
    scheduler->runs_twins = machine->driver && machine->driver->hooks.launch_twin;
    scheduler->has_graphs = options->devices && machine->driver && machine->driver->GraphLaunch;
    scheduler->auto_replay = options->auto_replay && scheduler->has_graphs;
    scheduler->random = machine->seed;
    scheduler->next_serial = 1;
    scheduler->smallest_budget = UINT64_MAX;
    size_pools(scheduler);
    TRY(allocate_tables(scheduler, options));
    scheduler->devices = options->devices;
    agenda_init(&scheduler->agenda, scheduler->smallest_budget);

    TRY(trace_open(scheduler, &options->trace));
    scheduler->workers.count = options->workers;
    if (options->network)
        TRY(courier_start(scheduler, options->network));
    TRY(workers_start(scheduler, options->cores));
    if (machine->stepped)
        return BERTH_OK;
    EACH_BIT(device, scheduler->devices) {
        struct gpu *gpu = &scheduler->gpus[device];
        gpu->crew = (struct crew){.device = gpu->device, .size = crew_size(gpu->device, options)};
        gpu->pace.adapts = !options->launchers && gpu->crew.size > 1;
        gpu->pace.shares = options->launchers && gpu->crew.size > 1;
        TRY(device_threads_start(gpu));
    }
    return BERTH_OK;
}

static void empty_cache(struct scheduler *scheduler, const struct memory *memory)
{
    /* Other threads may go on stocking it, so stop at what was there. */
    uint64_t left = memory->cached;
    while (left && memory->cached) {
        struct shelf *shelf = memory_surplus(scheduler, memory);
        uint64_t bytes = min_u64(shelf->sort.bytes, left);
        if (memory_shed(scheduler, shelf) == BERTH_OK)
            left -= bytes;
        else
            wait_for_obstacle(scheduler);
        chores_run(scheduler);
    }
}

void scheduler_trim(struct scheduler *scheduler)
{
    empty_cache(scheduler, &scheduler->composites);
    for (memory_id id = 0; id < scheduler_memory_count(scheduler); id++) {
        empty_cache(scheduler, &scheduler->memories[id]);
        if (is_device_memory(id)) {
            scheduler_unlock(scheduler);
            memory_trim_resource(scheduler, &scheduler->memories[id]);
            scheduler_lock(scheduler);
        }
    }
}

static uint64_t with_movers(const struct scheduler *scheduler)
{
    return scheduler->devices || !scheduler->gpus ? scheduler->devices : BIT(0);
}

/* Copies that only served an eviction belong to no job, so nothing else waits for them. */
static void drain_streams(struct scheduler *scheduler)
{
    struct stamp all = stamp_make(with_movers(scheduler), BIT(LANES) - 1, scheduler->tick);
    while (stamp_check_on_host(scheduler, all) != BERTH_OK)
        wait_for_obstacle(scheduler);
}

static void free_groups(struct scheduler *scheduler)
{
    for (struct link *link = scheduler->groups.first, *next; link; link = next) {
        berth_group *group = CONTAINER(link, berth_group, link);
        next = link->next;
        failure_drop(group->failure);
        failure_drop(group->unreported);
        free(group);
    }
}

berth_status scheduler_destroy(struct scheduler *scheduler)
{
    scheduler_lock(scheduler);
    drain_streams(scheduler);
    automatic_forget(scheduler);
    scheduler->stopping = true;
    scheduler_unlock(scheduler);
    workshop_close(scheduler);
    workers_stop(scheduler);
    io_threads_stop(scheduler);
    EACH_BIT(device, with_movers(scheduler))
        device_threads_stop(&scheduler->gpus[device]);
    courier_destroy(scheduler->courier);
    scheduler->courier = NULL;
    EACH_BIT(device, scheduler->devices)
        gpu_quiesce(&scheduler->gpus[device]);
    if (scheduler->fault)
        communicators_abort(&scheduler->communicators);
    communicators_destroy(&scheduler->communicators);

    scheduler_lock(scheduler);
    if (scheduler->workers.all)
        scheduler_trim(scheduler);
    scheduler_unlock(scheduler);
    berth_status traced = trace_close(scheduler);
    EACH_BIT(device, scheduler->devices)
        gpu_close(&scheduler->gpus[device]);

    for (unsigned id = 0; scheduler->memories && id < scheduler_memory_count(scheduler); id++) {
        berth_resource_release(scheduler->memories[id].resource);
        ranking_destroy(&scheduler->memories[id].victims.expected);
    }
    ranking_destroy(&scheduler->composites.victims.expected);
    outline_destroy(&scheduler->agenda.outline);
    annexes_destroy(&scheduler->annexes);
    status_words_destroy(scheduler);
    free_groups(scheduler);
    failure_drop(scheduler->unreported);
    failure_drop(scheduler->fault);
    struct pool *pools[] = {
        &scheduler->ops,      &scheduler->markers,         &scheduler->instances,
        &scheduler->replicas, &scheduler->regions,         &scheduler->boxes,
        &scheduler->shelves,  &scheduler->doubted_writers, &scheduler->private_copies};
    for (size_t i = 0; i < sizeof pools / sizeof(struct pool *); i++)
        pool_destroy(pools[i]);
    inbox_destroy(&scheduler->inbox);
    free(scheduler->workers.all);
    free(scheduler->gpus);
    free(scheduler->memories);
    free(scheduler->link_bytes);
    return traced;
}

uint64_t scheduler_devices_reaching(const struct scheduler *scheduler, uint64_t targets)
{
    uint64_t reaching = 0;
    EACH_BIT(device, scheduler->devices)
        if (!(targets & ~scheduler->machine->devices[device].reaches))
            reaching |= BIT(device);
    return reaching;
}
