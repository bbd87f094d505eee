/* Copying a box from one datum to another, and resizing, which is that too. */
#include "runtime/box_copy.h"

#include "runtime/cluster/calls.h"
#include "runtime/data.h"
#include "runtime/family.h"
#include "runtime/operations.h"
#include "runtime/place.h"
#include "runtime/replay/record.h"
#include "runtime/shape.h"
#include "runtime/shipping.h"
#include "runtime/working_set.h"
#include "scheduler/coherence.h"
#include "scheduler/device_threads.h"
#include "support/heap.h"

#include <inttypes.h>

static berth_status read_side(struct side *side, const berth_box *box)
{
    static const berth_box all = {0};
    if (side->data->has_length)
        return FAIL(BERTH_ERROR_INVALID, "a datum that has a length takes no box");
    if (side->data->token)
        return FAIL(BERTH_ERROR_INVALID, "a token has no bytes to copy");
    TRY(box_check(side->data, box ? box : &all));
    bool whole = box_to_spans(side->data, box ? box : &all, side->spans) == BOX_WHOLE;
    side->box = whole ? NULL : side->spans;
    side->given = box;
    return BERTH_OK;
}

static berth_status check_alike(const berth_data *data, unsigned rank, uint64_t element_size)
{
    if (data->rank != rank || data->element_size != element_size)
        return FAIL(BERTH_ERROR_INVALID,
                    "rank %d with elements of %" PRIu64
                    " bytes cannot become rank %u with %" PRIu64,
                    data->rank, data->element_size, rank, element_size);
    return BERTH_OK;
}

static berth_status check_sides(const struct side *to, const struct side *from)
{
    if (to->data->context != from->data->context)
        return FAIL(BERTH_ERROR_INVALID, "they belong to two contexts");
    if (to->data->read_only)
        return FAIL(BERTH_ERROR_INVALID, "the destination is read-only");
    TRY(check_alike(from->data, to->data->rank, to->data->element_size));
    for (unsigned axis = 0; axis < to->data->rank; axis++) {
        uint64_t room = to->spans[axis].end - to->spans[axis].begin;
        uint64_t extent = from->spans[axis].end - from->spans[axis].begin;
        if (room != extent)
            return FAIL(BERTH_ERROR_INVALID,
                        "along axis %u the source's box has %" PRIu64
                        " elements, and the destination's %" PRIu64,
                        axis, extent, room);
    }
    if (to->data == from->data && datum_box_bytes(to->data, to->box) &&
        boxes_overlap(to->data, to->box, from->box))
        return FAIL(BERTH_ERROR_INVALID, "the two boxes overlap");
    return BERTH_OK;
}

static berth_status check_fit(const berth_data *to, int device, memory_id memory)
{
    uint64_t needed = most_device_room(to, memory);
    uint64_t budget = scheduler_device_memory(&to->context->scheduler, (unsigned)device)->budget;
    if (needed > budget)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "it can never fit: the whole destination needs %" PRIu64
                    " bytes on device %d, where %" PRIu64 " are available",
                    needed, device, budget);
    return BERTH_OK;
}

static berth_status choose_memory(const berth_data *to, const berth_task_desc *desc,
                                  memory_id *memory)
{
    if (desc->group && desc->group->context != to->context)
        return FAIL(BERTH_ERROR_INVALID, "its group belongs to another context");
    switch (desc->on.kind) {
    case BERTH_EXEC_AUTO:
        *memory = MEMORY_OF_TASK;
        return BERTH_OK;
    case BERTH_EXEC_HOST:
        *memory = host_memory_for_cpu(to);
        return BERTH_OK;
    case BERTH_EXEC_DEVICE:
        TRY(place_resolve(to, berth_place_device(desc->on.device), desc->on.device, memory));
        return check_fit(to, desc->on.device, *memory);
    default:
        return FAIL(BERTH_ERROR_INVALID, "it is `on` the host or a device, if anywhere");
    }
}

/* Posts a shipment that has been described. If this fails, that is taken back. */
static berth_status dispatch(berth_task *task)
{
    const struct access *to = &task->accesses[1];
    berth_status status = upkeep_before_task(task);
    if (status != BERTH_OK) {
        shipping_take_back(to->data->context, task);
        return status;
    }
    data_note_write(to->data, to->box, NO_MEMORY);
    shipping_post(to->data->context, task);
    return BERTH_OK;
}

/* Call it with the submission lock. */
static berth_status post_copy(const struct side *to, const struct side *from,
                              const berth_task_desc *desc, memory_id memory)
{
    TRY(post_make_room(to->data->context, true));
    if (!from->data->defined)
        return coherence_refuse_unwritten(from->data);
    berth_task *task = shipping_new(to->data, to->box, from->data, from->box);
    if (!task)
        return NO_HEAP("a task");
    task->group = desc->group;
    task->job.priority = desc->priority;
    task->fenced = true;
    task_shipment(task)->cargo = CARGO_VALUE;
    task_shipment(task)->wanted = memory;
    task_shipment(task)->callers = true;
    return dispatch(task);
}

static berth_status record_copy(berth_recording *recording, const struct side *to,
                                const struct side *from, berth_task_desc desc)
{
    const berth_dep deps[] = {berth_within(berth_read(from->data), from->given),
                              berth_within(berth_write(to->data), to->given)};
    desc.deps = deps;
    desc.dep_count = 2;
    return record_request(recording, LINE_COPY, &desc);
}

berth_status box_copy_here(const struct side *to, const struct side *from,
                           const berth_task_desc *desc)
{
    berth_context *context = to->data->context;
    memory_id memory = NO_MEMORY;
    TRY(choose_memory(to->data, desc, &memory));
    if (!datum_box_bytes(to->data, to->box))
        return BERTH_OK;
    berth_recording *recording = recording_here(context);
    if (recording)
        return record_copy(recording, to, from, *desc);
    TRY(device_threads_need_mover(&context->scheduler));
    lock_take(&context->submission);
    berth_status status = post_copy(to, from, desc, memory);
    lock_drop(&context->submission);
    return status;
}

berth_status box_copy_refuse(const berth_data *to, const berth_data *from, berth_status status)
{
    return FAIL(status, "copying from datum \"%s\" to \"%s\": %s", datum_name(from), datum_name(to),
                berth_last_error());
}

berth_status berth_data_copy_box_sized(berth_data *to, const berth_box *to_box, berth_data *from,
                                       const berth_box *from_box, const berth_operation_desc *desc,
                                       size_t desc_size)
{
    REQUIRE(to);
    REQUIRE(from);
    berth_task_desc task = {0};
    TRY(operation_describe(desc, desc_size, &task));
    TRY(context_check_usable(to->context));
    struct side destination = {.data = to};
    struct side source = {.data = from};
    berth_status status = read_side(&destination, to_box);
    if (status == BERTH_OK)
        status = read_side(&source, from_box);
    if (status == BERTH_OK)
        status = check_sides(&destination, &source);
    if (status == BERTH_OK && to->sharing && datum_box_bytes(to, destination.box))
        return cluster_copy_box(&destination, &source, &task);
    if (status == BERTH_OK)
        status = box_copy_here(&destination, &source, &task);
    return status == BERTH_OK ? BERTH_OK : box_copy_refuse(to, from, status);
}

/* Call it with the submission lock. */
static berth_status post_carry_over(berth_data *to, berth_data *from)
{
    TRY(post_make_room(to->context, true));
    if (from->upkeep & UPKEEP_TILES)
        return FAIL(BERTH_ERROR_INVALID, "it %s", from->is_tile ? "is a tile" : "has tiles");
    struct span common[BERTH_MAX_RANK];
    for (unsigned axis = 0; axis < to->rank; axis++)
        common[axis] = (struct span){0, min_u64(to->axes[axis].extent, from->axes[axis].extent)};
    if (!from->defined || !to->bytes || !from->bytes)
        return BERTH_OK;
    berth_task *task = shipping_new(to, common, from, common);
    if (!task)
        return NO_HEAP("a task");
    task->accesses[1].box = NULL;
    task->fenced = true;
    task_shipment(task)->cargo = CARGO_VALUE;
    task_shipment(task)->completes = true;
    return dispatch(task);
}

berth_status box_carry_over_here(berth_data *to, berth_data *from)
{
    lock_take(&to->context->submission);
    berth_status status = post_carry_over(to, from);
    lock_drop(&to->context->submission);
    return status;
}

static berth_status resize(berth_data *old, berth_shape shape, berth_data **resized)
{
    berth_context *context = old->context;
    TRY(check_not_recording(context, "resizing"));
    if (old->has_length || old->token)
        return FAIL(BERTH_ERROR_INVALID, "it %s", old->token ? "is a token" : "has a length");
    TRY(check_alike(old, shape.rank, shape.element_size));
    TRY(device_threads_need_mover(&context->scheduler));
    berth_data *made;
    berth_data_desc desc = {datum_name(old), shape, .owner = berth_data_owner(old)};
    TRY(berth_data_define(context, &desc, &made));
    berth_status status = (old->sharing ? cluster_carry_over : box_carry_over_here)(made, old);
    berth_data_destroy(status == BERTH_OK ? old : made);
    if (status == BERTH_OK)
        *resized = made;
    return status;
}

berth_status berth_data_resize(berth_data **data, berth_shape shape)
{
    REQUIRE(data);
    REQUIRE(*data);
    berth_status status = resize(*data, shape, data);
    if (status != BERTH_OK)
        return FAIL(status, "resizing datum \"%s\": %s", datum_name(*data), berth_last_error());
    return BERTH_OK;
}
