/* What a caller can ask of one datum, in task order. */
#include "runtime/data_requests.h"

#include "places/algebra/kinds.h"
#include "runtime/cluster/calls.h"
#include "runtime/data.h"
#include "runtime/family.h"
#include "runtime/place.h"
#include "runtime/post.h"
#include "runtime/replay/record.h"
#include "runtime/replicas.h"
#include "runtime/upkeep.h"
#include "scheduler/chores.h"
#include "scheduler/instances.h"
#include "support/heap.h"

/* A tile's discard counts as a write, so it must not reach a parent that has no value. Call it with
 * the submission lock. */
static bool concerns_value(const berth_data *data, enum job_type type)
{
    if (type == JOB_DISCARD && data->is_tile)
        return family_of(data)->parent->defined;
    return type != JOB_KEEP;
}

/* On success the caller holds the submission lock. */
static berth_status begin_request(berth_data *data, enum job_type type, berth_mode mode,
                                  memory_id memory, berth_task **task)
{
    berth_context *context = data->context;
    TRY(context_check_usable(context));
    lock_take(&context->submission);
    bool in_window = type == JOB_PREFETCH || type == JOB_DISCARD;
    berth_status status = in_window ? post_make_room(context, true) : BERTH_OK;
    if (status == BERTH_OK && concerns_value(data, type))
        status = upkeep_before_use(data, &(struct intent){.mode = mode, .memory = memory});
    if (status == BERTH_OK && !(*task = post_new_chore(data, type, mode, memory)))
        status = NO_HEAP("a task");
    if (status != BERTH_OK)
        lock_drop(&context->submission);
    return status;
}

berth_status berth_data_wait(berth_data *data)
{
    REQUIRE(data);
    TRY(check_may_wait(data->context, __func__));
    return data->sharing ? cluster_wait_for_datum(data) : data_wait_here(data);
}

berth_status data_wait_here(berth_data *data)
{
    berth_task *task;
    TRY(begin_request(data, JOB_WRITE_BACK, BERTH_READ, NO_MEMORY, &task));
    return post_and_wait(data->context, &task->job, NULL);
}

berth_status data_discard(berth_data *data, bool keeps_room)
{
    berth_task *task;
    TRY(begin_request(data, JOB_DISCARD, BERTH_WRITE, NO_MEMORY, &task));
    task->job.keeps_room = keeps_room;
    if (concerns_value(data, JOB_DISCARD))
        data_note_discard(data);
    post_in_window(data->context, task);
    return BERTH_OK;
}

berth_status berth_data_discard(berth_data *data)
{
    REQUIRE(data);
    if (data->read_only)
        return FAIL(BERTH_ERROR_INVALID, "datum \"%s\" is read-only, so it cannot be discarded",
                    datum_name(data));
    berth_recording *recording = recording_here(data->context);
    if (recording)
        return record_request(recording, LINE_DISCARD, BERTH_TASK(BERTH_DEPS(berth_write(data))));
    return data->sharing ? cluster_discard(data) : data_discard(data, false);
}

static berth_status record_prefetch(berth_recording *recording, berth_data *data, berth_place place)
{
    return record_request(recording, LINE_PREFETCH,
                          BERTH_TASK(BERTH_DEPS(berth_at(berth_read(data), place))));
}

static berth_status broadcast(berth_data *data, uint64_t devices)
{
    berth_context *context = data->context;
    TRY(context_check_usable(context));
    lock_take(&context->submission);
    berth_task *task = NULL;
    berth_status status = post_make_room(context, true);
    struct intent intent = {BERTH_READ, .memory = device_memory((int)lowest_bit(devices))};
    if (status == BERTH_OK)
        status = upkeep_before_use(data, &intent);
    if (status == BERTH_OK && !(task = replicas_new_broadcast(data, NULL, devices)))
        status = NO_HEAP("a task");
    if (task)
        post_in_window(context, task);
    else
        lock_drop(&context->submission);
    return status;
}

berth_status berth_data_prefetch(berth_data *data, berth_place place)
{
    REQUIRE(data);
    if (place.kind == BERTH_PLACE_AFFINE)
        return FAIL(BERTH_ERROR_INVALID, "a prefetch runs nowhere, so it has no affine place");
    berth_recording *recording = recording_here(data->context);
    if (place_kind(place) == BERTH_PLACE_REPLICATED) {
        const struct grid *grid = place_grid(place);
        TRY(place_check_machine(data->context->scheduler.machine, place));
        TRY(context_check_devices(data->context, grid->devices));
        if (grid_replica_devices(grid) && data->bytes)
            return recording ? record_prefetch(recording, data, place)
                             : broadcast(data, grid_replica_devices(grid));
        place = seat_place(grid->seats);
    }
    memory_id memory;
    berth_task *task;
    bool to_some_device = place.kind == BERTH_PLACE_AUTO && data->context->scheduler.devices;
    TRY(place_resolve(data, place, to_some_device ? ON_ANY_DEVICE : ON_HOST, &memory));
    if (recording)
        return record_prefetch(recording, data, place);
    TRY(begin_request(data, JOB_PREFETCH, BERTH_READ, memory, &task));
    post_in_window(data->context, task);
    return BERTH_OK;
}

static berth_status resolve_fixed_place(const berth_data *data, berth_place place,
                                        memory_id *memory)
{
    if (place.kind == BERTH_PLACE_AFFINE || place.kind == BERTH_PLACE_AUTO)
        return FAIL(BERTH_ERROR_INVALID,
                    "an instance is at a place that is resolved, not the affine or auto one");
    return place_resolve(data, place, ON_HOST, memory);
}

berth_status berth_data_keep(berth_data *data, berth_place place, void **address)
{
    REQUIRE(data);
    REQUIRE(address);
    TRY(check_may_wait(data->context, __func__));
    memory_id memory;
    berth_task *task;
    TRY(resolve_fixed_place(data, place, &memory));
    TRY(begin_request(data, JOB_KEEP, BERTH_READ, memory, &task));
    return post_and_wait(data->context, &task->job, address);
}

berth_status berth_data_let_go(berth_data *data, berth_place place)
{
    REQUIRE(data);
    memory_id memory;
    TRY(resolve_fixed_place(data, place, &memory));
    struct scheduler *scheduler = &data->context->scheduler;
    if (memory == MEMORY_OF_HOST)
        memory = scheduler->devices ? MEMORY_PINNED : MEMORY_PAGEABLE;

    scheduler_lock(scheduler);
    struct instance *instance = datum_instance(data, memory);
    bool kept = instance && instance->kept;
    if (kept)
        instance_set_kept(scheduler, instance, false);
    scheduler_unlock(scheduler);
    chores_delegate(scheduler);
    if (!kept)
        return FAIL(BERTH_ERROR_INVALID, "datum \"%s\" is not kept in %s", datum_name(data),
                    memory_name(memory));
    return BERTH_OK;
}

berth_status berth_data_translate(berth_data *data, const void *address, berth_place place,
                                  void **translated)
{
    REQUIRE(data);
    REQUIRE(translated);
    memory_id memory;
    TRY(resolve_fixed_place(data, place, &memory));
    struct scheduler *scheduler = &data->context->scheduler;
    scheduler_lock(scheduler);
    if (memory == MEMORY_OF_HOST)
        memory = datum_instance(data, MEMORY_PINNED) ? MEMORY_PINNED : MEMORY_PAGEABLE;
    const struct instance *to = data->bytes ? datum_instance(data, memory) : NULL;
    void *found = NULL;
    for (const struct instance *from = data->instances; to && from && !found; from = from->next)
        found = datum_translate(from, address, to);
    scheduler_unlock(scheduler);

    if (!to)
        return FAIL(BERTH_ERROR_INVALID, "datum \"%s\" has no instance in %s", datum_name(data),
                    memory_name(memory));
    if (!found)
        return FAIL(BERTH_ERROR_INVALID, "%p is in no instance of datum \"%s\"", address,
                    datum_name(data));
    *translated = found;
    return BERTH_OK;
}
