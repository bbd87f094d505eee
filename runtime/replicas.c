#include "runtime/replicas.h"

#include "places/algebra/kinds.h"
#include "runtime/post.h"
#include "runtime/shape.h"

berth_task *replicas_new_broadcast(berth_data *data, const berth_box *box, uint64_t devices)
{
    size_t count = (size_t)__builtin_popcountll(devices);
    berth_task *task =
        post_new_chore_with(data, JOB_PREFETCH, device_memory((int)lowest_bit(devices)),
                            count * sizeof(struct access) + data->rank * sizeof(struct span));
    if (!task)
        return NULL;
    struct span *spans = (struct span *)&task->accesses[count];
    bool whole = !box || box_to_spans(data, box, spans) == BOX_WHOLE;
    EACH_BIT(device, devices) {
        task->accesses[task->access_count] =
            (struct access){.data = data,
                            .box = whole ? NULL : spans,
                            .memory = device_memory((int)device),
                            .index = task->access_count % MAX_DEVICES,
                            .mode = BERTH_READ,
                            .gates = true};
        task->access_count++;
    }
    if (whole)
        data->broadcast_to |= devices;
    return task;
}

static uint64_t audience(const berth_dep *dep, const struct grid *readers)
{
    if (dep->place.kind == BERTH_PLACE_REPLICATED)
        return grid_replica_devices(place_grid(dep->place));
    bool own = dep->place.kind == BERTH_PLACE_AFFINE || dep->place.kind == BERTH_PLACE_DEFERRED;
    return own && readers ? grid_replica_devices(readers) : 0;
}

void replicas_send(const berth_dep *dep, const struct grid *readers)
{
    berth_data *data = dep->data;
    struct span spans[BERTH_MAX_RANK];
    uint64_t devices = dep->mode == BERTH_READ && data->bytes ? audience(dep, readers) : 0;
    if (!(devices & ~data->broadcast_to) || is_one_bit(devices) ||
        block_bytes(data->bytes) > data->context->scheduler.smallest_budget ||
        (dep->box && box_to_spans(data, dep->box, spans) == BOX_EMPTY))
        return;
    berth_task *task = replicas_new_broadcast(data, dep->box, devices);
    if (task)
        post_job(data->context, &task->job);
}

void replicas_send_all(const struct draft *draft)
{
    for (size_t index = 0; index < draft->desc->dep_count; index++) {
        berth_dep spare;
        replicas_send(draft_dep(draft, index, &spare), NULL);
    }
}
