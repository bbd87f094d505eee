/* Copy and fill, as tasks. */
#include "runtime/operations.h"

#include "support/descriptor.h"

#include <berth/fill.h>

#include <inttypes.h>

berth_status operation_describe(const berth_operation_desc *desc, size_t desc_size,
                                berth_task_desc *task)
{
    berth_operation_desc full;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_operation_desc"));
    if (full.on.kind == BERTH_EXEC_GRID)
        return FAIL(BERTH_ERROR_INVALID,
                    "a copy, a fill or file I/O is one task, so it cannot be `on` a grid");
    if (full.reserved)
        return FAIL(BERTH_ERROR_INVALID, "a `reserved` field is not zero");
    task->on = full.on;
    task->group = full.group;
    task->priority = full.priority;
    return BERTH_OK;
}

static berth_machine *machine_of(const berth_task *task)
{
    return task->accesses->data->context->scheduler.machine;
}

/* Between the task's first dependency and its last, which may be the same. */
static struct box_copy task_as_copy(const berth_task *task)
{
    const struct access *from = task->accesses;
    const struct access *to = &task->accesses[task->access_count - 1];
    struct box_copy copy;
    datum_describe_copy((struct box_end){to->data, to->memory, to->address},
                        (struct box_end){from->data, from->memory, from->address}, to->box, &copy);
    return copy;
}

typedef berth_status row_action(berth_task *task, berth_view to, const char *from);

static berth_status each_row(berth_task *task, row_action *act)
{
    struct box_copy copy = task_as_copy(task);
    for (uint64_t index = 0; copy.to && index < copy_plane_count(&copy); index++) {
        struct plane plane = copy_plane(&copy, index);
        for (uint64_t row = 0; row < plane.rows.extent; row++)
            TRY(act(task, berth_view_of(plane.to + row * plane.rows.to_stride, plane.width),
                    plane.from + row * plane.rows.from_stride));
    }
    return BERTH_OK;
}

static berth_status copy_row(UNUSED berth_task *task, berth_view to, const char *from)
{
    memcpy(to.address, from, to.bytes);
    return BERTH_OK;
}

static berth_status copy_on_cpu(berth_task *task)
{
    return each_row(task, copy_row);
}

static berth_status copy_on_cuda(berth_task *task)
{
    struct box_copy copy = task_as_copy(task);
    struct driver *driver = machine_of(task)->driver;
    return copy.to
               ? driver_check(driver, copy_async(driver, &copy, berth_task_stream(task)), "copying")
               : BERTH_OK;
}

const berth_kind copy_kind = {.name = "copy", .cuda = copy_on_cuda, .cpu = copy_on_cpu};

/* Data that are split to fit a budget may still be filled or copied whole: then on the host. */
static berth_status submit(berth_kind kind, berth_task_desc task, const berth_operation_desc *desc,
                           size_t desc_size)
{
    berth_context *context = task.deps->data->context;
    uint64_t room = 0;
    for (const berth_dep *dep = task.deps; dep < task.deps + task.dep_count; dep++)
        if (!is_device_memory(dep->data->home_memory))
            room = add_saturating(room, block_bytes(dep->data->bytes));
    kind.hybrid = room > context->scheduler.smallest_budget ? BERTH_ON : BERTH_OFF;
    task.kind = &kind;
    TRY(operation_describe(desc, desc_size, &task));
    return berth_task_submit(context, &task);
}

static berth_status check_copy(const berth_data *to, const berth_data *from)
{
    if (to == from)
        return FAIL(BERTH_ERROR_INVALID, "they are the same");
    if (to->has_length || from->has_length)
        return FAIL(BERTH_ERROR_INVALID, "neither may have a length");
    if (to->token != from->token)
        return FAIL(BERTH_ERROR_INVALID, "only one is a token");
    if (to->element_size != from->element_size)
        return FAIL(BERTH_ERROR_INVALID, "their elements have %" PRIu64 " and %" PRIu64 " bytes",
                    from->element_size, to->element_size);
    if (to->rank != from->rank)
        return FAIL(BERTH_ERROR_INVALID, "they have %d and %d axes", from->rank, to->rank);
    for (unsigned axis = 0; axis < to->rank; axis++)
        if (to->axes[axis].extent != from->axes[axis].extent)
            return FAIL(BERTH_ERROR_INVALID,
                        "they have %" PRIu64 " and %" PRIu64 " elements along axis %u",
                        from->axes[axis].extent, to->axes[axis].extent, axis);
    return BERTH_OK;
}

berth_status berth_data_copy_sized(berth_data *to, berth_data *from,
                                   const berth_operation_desc *desc, size_t desc_size)
{
    REQUIRE(to);
    REQUIRE(from);
    if (check_copy(to, from) != BERTH_OK)
        return FAIL(BERTH_ERROR_INVALID, "datum \"%s\" cannot be copied to \"%s\": %s",
                    datum_name(from), datum_name(to), berth_last_error());
    const berth_dep deps[] = {berth_read(from), berth_write(to)};
    berth_task_desc task = {.deps = deps, .dep_count = 2, .cost.bytes = 2 * (double)to->bytes};
    return submit(copy_kind, task, desc, desc_size);
}

static berth_status fill_row(berth_task *task, berth_view to, UNUSED const char *from)
{
    char *row = to.address;
    uint64_t filled = task->accesses->data->element_size;
    memcpy(row, task->args, filled);
    for (; filled < to.bytes; filled *= 2)
        memcpy(row + filled, row, min_u64(filled, to.bytes - filled));
    return BERTH_OK;
}

static berth_status fill_row_in_stream(berth_task *task, berth_view to, UNUSED const char *from)
{
    berth_const_view element = berth_const_view_of(task->args, task->accesses->data->element_size);
    return berth_fill_async(machine_of(task), to, element, berth_task_stream(task));
}

static berth_status fill_on_cpu(berth_task *task)
{
    return each_row(task, fill_row);
}

static berth_status fill_on_cuda(berth_task *task)
{
    return each_row(task, fill_row_in_stream);
}

berth_status berth_data_fill_sized(berth_data *data, berth_const_view element,
                                   const berth_operation_desc *desc, size_t desc_size)
{
    static const berth_kind kind = {.name = "fill", .cuda = fill_on_cuda, .cpu = fill_on_cpu};
    REQUIRE(data);
    REQUIRE(element.address);
    if (element.bytes != data->element_size)
        return FAIL(BERTH_ERROR_INVALID,
                    "filling datum \"%s\": its elements have %" PRIu64
                    " bytes, but `element` has %" PRIu64,
                    datum_name(data), data->element_size, element.bytes);
    const berth_dep dep = berth_write(data);
    berth_task_desc task = {.args = element.address,
                            .args_size = element.bytes,
                            .deps = &dep,
                            .dep_count = 1,
                            .cost.bytes = (double)data->bytes};
    return submit(kind, task, desc, desc_size);
}
