#include "runtime/data.h"

#include "runtime/cluster/calls.h"
#include "runtime/family.h"
#include "runtime/home.h"
#include "runtime/post.h"
#include "runtime/reduce.h"
#include "runtime/replay/record.h"
#include "runtime/shape.h"
#include "scheduler/body.h"
#include "scheduler/chores.h"
#include "scheduler/deadlock.h"
#include "scheduler/reduction.h"
#include "scheduler/waiter.h"
#include "support/descriptor.h"
#include "support/heap.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static berth_status check_desc(const berth_context *context, const berth_data_desc *desc,
                               uint64_t bytes)
{
    if (desc->reserved)
        return FAIL(BERTH_ERROR_INVALID, "a `reserved` field is not zero");
    TRY(context_check_rank(context, desc->owner));
    TRY(switch_check(desc->read_only, "read_only"));
    TRY(switch_check(desc->write_back, "write_back"));
    TRY(switch_check(desc->pin, "pin"));
    TRY(switch_check(desc->has_length, "has_length"));
    if (desc->has_length == BERTH_ON && desc->shape.rank != 1)
        return FAIL(BERTH_ERROR_INVALID, "only data of one axis can have a length");
    if (desc->read_only == BERTH_ON && !desc->memory && bytes &&
        desc->owner == berth_context_rank(context))
        return FAIL(BERTH_ERROR_INVALID, "it is read-only, but wraps no memory");
    return BERTH_OK;
}

/* A temporary is made on one thread and freed on another, which would contend for the heap's lock.
 * So its record goes round through the inbox, as a task's does. */
static berth_data *record_new(berth_context *context, size_t size, bool may_be_temporary)
{
    uint8_t size_class = SIZE_CLASSES;
    berth_data *data;
    if (may_be_temporary) {
        lock_take(&context->submission);
        data = inbox_new_block(&context->scheduler.inbox, size, &size_class);
        lock_drop(&context->submission);
        if (data)
            memset(data, 0, size);
    } else {
        data = heap_allocate(size);
    }
    if (data) {
        data->context = context;
        data->is_pooled = size_class < SIZE_CLASSES;
        data->size_class = size_class;
    }
    return data;
}

static void record_free(berth_data *data)
{
    struct scheduler *scheduler = &data->context->scheduler;
    if (!data->is_pooled) {
        free(data);
        return;
    }
    scheduler_lock(scheduler);
    inbox_return_block(&scheduler->inbox, data, data->size_class);
    scheduler_unlock(scheduler);
}

static berth_data *data_new(berth_context *context, const berth_data_desc *desc, uint64_t bytes,
                            bool may_be_temporary)
{
    const berth_shape *shape = &desc->shape;
    size_t name_size = strlen(desc->name) + 1;
    size_t options_size = (desc->has_length == BERTH_ON ? sizeof(uint64_t) : 0) +
                          (desc->release ? sizeof(struct callback) : 0) +
                          (desc->pin == BERTH_ON ? sizeof(struct pinning) : 0);
    size_t size = sizeof(berth_data) + shape->rank * sizeof(struct axis) + options_size + name_size;
    berth_data *data = record_new(context, size, may_be_temporary);
    if (!data)
        return NULL;
    data->bytes = bytes;
    data->element_size = shape->element_size;
    data->dtype = shape->dtype;
    data->rank = (uint8_t)shape->rank;
    data->home_memory = NO_MEMORY;
    data->read_only = desc->read_only == BERTH_ON;
    data->writes_back = desc->memory && bytes && !data->read_only && desc->write_back != BERTH_OFF;
    data->has_length = desc->has_length == BERTH_ON;
    if (data->has_length)
        *datum_length(data) = shape->extent[0];
    data->has_pinning = desc->pin == BERTH_ON;
    data->slow_release = data->has_pinning;
    data->pin = data->has_pinning ? PIN_WANTED : PIN_NONE;
    data->has_callback = desc->release != NULL;
    if (desc->release)
        *datum_callback(data) = (struct callback){desc->release, desc->user};
    for (unsigned axis = 0; axis < shape->rank; axis++)
        data->axes[axis] = (struct axis){shape->extent[axis], shape->stride[axis]};
    memcpy(datum_name(data), desc->name, name_size);
    return data;
}

berth_data *data_new_tile(const berth_data *parent, const struct span *box, const char *name)
{
    berth_data_desc desc = {.name = name, .shape = datum_shape(parent)};
    for (unsigned axis = 0; axis < parent->rank; axis++) {
        desc.shape.extent[axis] = box[axis].end - box[axis].begin;
        desc.shape.stride[axis] = parent->axes[axis].home_stride;
    }
    berth_data *tile = data_new(parent->context, &desc, datum_box_bytes(parent, box), false);
    if (!tile)
        return NULL;
    for (unsigned axis = 0; axis < parent->rank; axis++) {
        tile->parent_goes_on[BEFORE] |= (uint8_t)((box[axis].begin > 0) << axis);
        tile->parent_goes_on[AFTER] |=
            (uint8_t)((box[axis].end < parent->axes[axis].extent) << axis);
    }
    tile->is_tile = true;
    tile->upkeep = UPKEEP_TILES;
    tile->read_only = parent->read_only;
    tile->writes_back = parent->writes_back;
    tile->home_is_closed = parent->home_is_closed;
    if (parent->home.address) {
        datum_set_home(tile, spot_of(&parent->home, box).address, parent->home_memory);
        tile->home_replica.valid = false;
    }
    return tile;
}

static berth_status examine(berth_context *context, berth_data_desc *desc, uint64_t *bytes,
                            struct home *home)
{
    uint64_t span;
    TRY(shape_resolve(&desc->shape, bytes, &span));
    TRY(check_desc(context, desc, *bytes));
    /* It could not take a copy. */
    if (desc->read_only == BERTH_ON && desc->owner != berth_context_rank(context))
        desc->memory = NULL;
    bool wraps = desc->memory && *bytes;
    if (wraps)
        TRY(home_locate(context, desc->memory, span, home));
    /* The gaps of strided memory may be another's. */
    if (!wraps || home->memory != MEMORY_PAGEABLE || span != *bytes || !context->scheduler.devices)
        desc->pin = BERTH_OFF;
    return desc->pin == BERTH_ON ? io_threads_start(&context->scheduler) : BERTH_OK;
}

/* `desc` has a name. */
static berth_status define_here(berth_context *context, berth_data_desc desc, bool token,
                                berth_data **data)
{
    uint64_t bytes = 0;
    struct home home = {.memory = MEMORY_PAGEABLE};
    berth_status status = examine(context, &desc, &bytes, &home);
    if (status != BERTH_OK)
        return FAIL(status, "datum \"%s\": %s", desc.name, berth_last_error());

    berth_data *made = data_new(context, &desc, token ? 0 : bytes, !desc.memory);
    if (!made)
        return NO_HEAP("a datum");
    made->token = token;
    made->home_is_closed = home.is_closed;
    /* With no bytes, a nominal home is where the order of its tasks is kept. */
    if (desc.memory || !made->bytes)
        datum_set_home(made, made->bytes ? desc.memory : NULL, home.memory);
    if (made->bytes && desc.owner != berth_context_rank(context))
        made->defined = made->home_replica.valid = false;
    status = claims_add(&context->claims, made);
    if (status != BERTH_OK) {
        record_free(made);
        return status;
    }
    lock_take(&context->submission);
    list_append(&context->data, &made->registered);
    lock_drop(&context->submission);
    *data = made;
    return BERTH_OK;
}

/* For one that nothing has used. */
static void take_back(berth_data *data)
{
    berth_context *context = data->context;
    lock_take(&context->submission);
    list_remove(&context->data, &data->registered);
    lock_drop(&context->submission);
    claims_remove(&context->claims, data);
    sharing_free(data->sharing);
    record_free(data);
}

static berth_status define(berth_context *context, berth_data_desc desc, bool token,
                           berth_data **data)
{
    REQUIRE(context);
    REQUIRE(data);
    TRY(context_check_usable(context));
    char number[24];
    (void)snprintf(number, sizeof number, "#%" PRIu64, ++context->data_defined);
    if (!desc.name)
        desc.name = number;
    berth_data *made = NULL;
    TRY(define_here(context, desc, token, &made));
    berth_status status = context->cluster ? cluster_share(made, desc.owner) : BERTH_OK;
    if (status == BERTH_OK)
        *data = made;
    else
        take_back(made);
    return status;
}

berth_status data_define_own(berth_context *context, const char *name, berth_shape shape,
                             berth_data **data)
{
    bool token = !shape.element_size;
    shape.element_size += token;
    berth_data_desc desc = {name, shape, .owner = berth_context_rank(context)};
    return define_here(context, desc, token, data);
}

berth_status berth_data_define_sized(berth_context *context, const berth_data_desc *desc,
                                     size_t desc_size, berth_data **data)
{
    REQUIRE(desc);
    berth_data_desc full;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_data_desc"));
    return define(context, full, false, data);
}

berth_status berth_data_wrap(berth_context *context, void *memory, berth_shape shape,
                             berth_data **data)
{
    uint64_t bytes;
    uint64_t span;
    TRY(shape_resolve(&shape, &bytes, &span));
    if (bytes)
        REQUIRE(memory);
    return define(context, (berth_data_desc){.shape = shape, .memory = memory}, false, data);
}

berth_status berth_data_create(berth_context *context, berth_shape shape, berth_data **data)
{
    return define(context, (berth_data_desc){.shape = shape}, false, data);
}

berth_status data_define_token(berth_context *context, berth_data_desc desc, berth_data **data)
{
    desc.shape.element_size = 1;
    return define(context, desc, true, data);
}

berth_status berth_data_create_token(berth_context *context, berth_data **data)
{
    return data_define_token(context, (berth_data_desc){0}, data);
}

static void hand_back_home(berth_data *data)
{
    const berth_machine *machine = data->context->scheduler.machine;
    claims_remove(&data->context->claims, data);
    /* The caller may now do anything with the memory, so the simulator should see that it can. */
    if (machine_checks_accesses(machine) && data->home.address &&
        !is_device_memory(data->home_memory)) {
        struct footprint home = datum_home_footprint(data);
        machine_host_touches(machine, data, "the owner of released memory", &home,
                             !data->read_only);
        machine_host_done(machine, data);
    }
}

void data_forget(berth_data *data)
{
    if (data->is_private_copy) {
        reduction_forget_copy(&data->context->scheduler, data);
        return;
    }
    if (data->reduction)
        reduce_forget(data);
    /* A tile's home is its parent's to hand back. */
    if (!data->is_tile)
        hand_back_home(data);
    free(data->frame);
    sharing_free(data->sharing);
    if (data->has_callback) {
        callback_depth++;
        datum_callback(data)->release(datum_callback(data)->user);
        callback_depth--;
    }
    berth_context *context = data->context;
    if (!context->closing) {
        record_free(data);
    } else if (!data->is_pooled) { /* a pooled one lasts as long as the inbox */
        lock_take(&context->submission);
        queue_push(&context->graveyard, &data->farewell.node);
        lock_drop(&context->submission);
    }
}

void data_free_all(berth_context *context)
{
    for (berth_data *data; (data = QUEUE_POP(&context->graveyard, berth_data, farewell.node));)
        free(data);
    tilings_free_all(context);
}

static void unregister(berth_context *context, berth_data *data)
{
    if (data->upkeep)
        upkeep_before_release(data);
    if (data->recorded)
        recordings_lose(data);
    list_remove(&context->data, &data->registered);
    data_settle(data);
    data->farewell = (struct job){.type = JOB_RELEASE};
}

void data_release(berth_data *data)
{
    berth_context *context = data->context;
    struct family *family = data->is_tile ? NULL : data->family;
    unregister(context, data);
    post_job(context, &data->farewell);
    family_destroy(family);
}

void data_destroy_here(berth_data *data)
{
    berth_context *context = data->context;
    lock_take(&context->submission);
    data_release(data);
    lock_drop(&context->submission);
    chores_delegate(&context->scheduler);
}

void berth_data_destroy(berth_data *data)
{
    if (!data || data->is_tile || data->context->closing)
        return;
    berth_recording *recording = recording_here(data->context);
    if (data->sharing)
        cluster_destroy_datum(data);
    else if (!recording || !record_farewell(recording, data))
        data_destroy_here(data);
}

void data_destroy_all(berth_context *context)
{
    lock_take(&context->submission);
    context->closing = true;
    while (context->data.first) {
        berth_data *data = CONTAINER(context->data.first, berth_data, registered);
        data_release(data->is_tile ? family_of(data)->parent : data);
    }
    lock_drop(&context->submission);
}

/* Whether a wait of this thread's may turn out to be a deadlock. */
static bool holds_anything(struct scheduler *scheduler)
{
    scheduler_lock(scheduler);
    bool holds = deadlock_check_nothing_held(scheduler) != BERTH_OK;
    scheduler_unlock(scheduler);
    return holds;
}

berth_status berth_data_unwrap(berth_data *data)
{
    REQUIRE(data);
    TRY(check_may_wait(data->context, __func__));
    if (data->is_tile)
        return FAIL(BERTH_ERROR_INVALID, "datum \"%s\" is a tile: unwrap its parent",
                    datum_name(data));
    return data->sharing ? cluster_unwrap(data) : data_unwrap_here(data);
}

berth_status data_unwrap_here(berth_data *data)
{
    berth_context *context = data->context;
    lock_take(&context->submission);
    struct family *family = data->family;
    if (family)
        family_send_ahead(family);
    /* If the call may fail, the tiles must keep their values even where no home wants them. */
    if (family && holds_anything(&context->scheduler))
        family_recall_all(family, true);
    unregister(context, data);
    berth_status status = post_and_wait(context, &data->farewell, NULL);

    lock_take(&context->submission);
    if (status == BERTH_ERROR_DEADLOCK) {
        data->unsettled = (struct link){0};
        list_append(&context->data, &data->registered);
        data_unsettle(data);
        if (data->recorded)
            recordings_regain(data);
    } else if (family) {
        family_destroy(family);
        chores_delegate(&context->scheduler);
    }
    lock_drop(&context->submission);
    return status;
}
