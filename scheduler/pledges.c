#include "scheduler/pledges.h"

#include "scheduler/frame.h"
#include "scheduler/team.h"

static enum pledge_kind kind_of(const struct access *access)
{
    const berth_task *task = access_task(access);
    /* Teammates may write what a member only reads. */
    if (access->joint)
        return task_team(task)->overwrites[access->index] ? PLEDGE_OVERWRITES : PLEDGE_UPDATES;
    if (!access_writes(access))
        return access_needs_instance(access) ? PLEDGE_READS : PLEDGE_READS_HALO;
    /* Acquiring the home to write is also how a caller says that it holds the value already. */
    bool claims_home = task->lease && access->memory == access->data->home_memory;
    return access_reads(access) || claims_home ? PLEDGE_UPDATES : PLEDGE_OVERWRITES;
}

/* Whether an instance goes on beyond the datum: into the parent at home, and else into a margin. */
static bool is_surrounded(const struct access *access, unsigned axis, enum tile_side side)
{
    const berth_data *data = access->data;
    if (access->memory == data->home_memory)
        return data->parent_goes_on[side] & BIT(axis);
    return data->frame && data->frame->extent[axis] > data->axes[axis].extent;
}

static void describe_surroundings(const struct access *access, struct pledge *pledge)
{
    const berth_data *data = access->data;
    for (unsigned axis = 0; axis < data->rank; axis++) {
        struct span span = box_span(data, access->box, axis);
        pledge->axes[axis].more_before = span.begin > 0 || is_surrounded(access, axis, BEFORE);
        pledge->axes[axis].more_after =
            span.end < data->axes[axis].extent || is_surrounded(access, axis, AFTER);
    }
    if (access->memory != data->home_memory) {
        pledge->instance = pledge->first - datum_offset(data, access->memory, access->box);
        pledge->instance_bytes = data->bytes;
    }
}

static bool describe_access(const struct access *access, struct pledge *pledge)
{
    const berth_data *data = access->data;
    if (!access->mode || !data->bytes)
        return false;
    bool is_margin = !access_needs_instance(access);
    const struct access *holder = is_margin ? margin_tile_access(access) : access;
    *pledge = (struct pledge){
        .datum = datum_name(data),
        .kind = kind_of(access),
        .joint = access->joint,
        .first = is_margin ? margin_footprint(access).base : access_box_address(access),
        .element_size = data->element_size,
        .rank = data->rank,
    };
    for (unsigned axis = 0; axis < data->rank; axis++) {
        struct span span = box_span(data, access->box, axis);
        pledge->axes[axis] = (struct pledged_axis){
            .origin = (int64_t)span.begin,
            .extent = span.end - span.begin,
            .stride = datum_stride(holder->data, holder->memory, axis) * data->element_size};
    }
    if (!is_margin)
        describe_surroundings(access, pledge);
    return true;
}

static bool describe_scratch(const struct extras *extras, struct pledge *pledge)
{
    if (!extras || !extras->scratch_bytes)
        return false;
    *pledge = (struct pledge){.kind = PLEDGE_OVERWRITES,
                              .first = extras->scratch,
                              .element_size = extras->scratch_bytes,
                              .instance = extras->scratch,
                              .instance_bytes = extras->scratch_bytes};
    return true;
}

static bool describe(const void *subject, uint32_t index, struct pledge *pledge)
{
    const berth_task *task = subject;
    return index < task->access_count ? describe_access(&task->accesses[index], pledge)
                                      : describe_scratch(task->extras, pledge);
}

static struct pledges pledges_of(const berth_task *task)
{
    struct team *team = task_team(task);
    return (struct pledges){task->name, task, task->access_count + 1, describe,
                            team ? &team->is_watched : NULL};
}

struct watch *pledges_watch_now(struct driver *driver, const berth_task *task)
{
    if (!driver || !driver->hooks.watch_now)
        return NULL;
    struct pledges pledges = pledges_of(task);
    return HOOK(driver, watch_now)(&pledges);
}

struct watch *pledges_watch_stream(const struct device *device, const berth_task *task)
{
    if (!device->driver->hooks.watch_stream)
        return NULL;
    struct pledges pledges = pledges_of(task);
    return HOOK(device->driver, watch_stream)(&pledges, device->handle, task->venue->stream);
}
