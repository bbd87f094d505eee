#include "tests/runtime/places/fields.h"

#include <inttypes.h>
#include <string.h>

static const struct lane alone = {0, 1};

const berth_reach own_share = {0}, one_row = {.halo = {0, 1}};

static struct field define_field(struct rig *rig, struct memory home, uint64_t width,
                                 uint64_t height, uint64_t pitch)
{
    berth_shape shape = berth_shape_matrix(sizeof(uint32_t), width, height, pitch);
    return (struct field){WRAP_MEMORY(rig, home, .name = "field", .shape = shape).data,
                          width,
                          height,
                          width * height * sizeof(uint32_t),
                          home,
                          pitch,
                          caller_allocate(rig, MEMORY_PAGEABLE, 0, pitch * height).words};
}

struct field new_field(struct rig *rig, uint64_t width, uint64_t height)
{
    return define_field(rig, (struct memory){0}, width, height, width);
}

struct field wrap_field(struct rig *rig, enum memory_kind kind, uint64_t width, uint64_t height,
                        uint64_t pitch)
{
    struct memory home = caller_allocate(rig, kind, 0, pitch * height);
    struct field field = define_field(rig, home, width, height, pitch);
    for (uint64_t i = 0; i < home.count; i++)
        field.model[i] = (uint32_t)i * 0x9e3779b1U;
    caller_store(rig, home, field.model);
    for (uint64_t y = 1; y < height && pitch > width; y++)
        memmove(field.model + y * width, field.model + y * pitch, width * sizeof(uint32_t));
    return field;
}

struct field wrap_rows(struct rig *rig, enum memory_kind kind, uint64_t bytes)
{
    return wrap_field(rig, kind, ROW_WORDS, ROWS_IN(bytes), ROW_WORDS);
}

struct field small_field(struct rig *rig)
{
    return wrap_field(rig, MEMORY_PINNED, 37, 31, 37);
}

static struct sweep sweep_of_task(const berth_task *task)
{
    struct sweep sweep = *(const struct sweep *)berth_task_args(task);
    sweep.to = (struct plane){berth_task_data(task, 0), berth_task_stride(task, 0, 1)};
    sweep.from = (struct plane){berth_task_data(task, 1), berth_task_stride(task, 1, 1)};
    return sweep;
}

static berth_status sweep_on_cuda(berth_task *task)
{
    struct sweep sweep = sweep_of_task(task);
    berth_share share = berth_task_share(task, 0);
    EXPECT_EQ(sweep_kernels->launch_sweep(berth_task_stream(task), &sweep, &share), 0);
    return BERTH_OK;
}

static berth_status sweep_on_cpu(berth_task *task)
{
    struct sweep sweep = sweep_of_task(task);
    berth_share share = berth_task_share(task, 0);
    sweep_do(&sweep, &share, alone, alone);
    return BERTH_OK;
}

static void sweep_model(struct sweep sweep, const struct pass *pass)
{
    berth_share all = {{{0, sweep.width, 1, 1}, {0, sweep.height, 1, 1}}};
    sweep.to = (struct plane){pass->to->model, sweep.width};
    sweep.from = (struct plane){pass->from ? pass->from->model : NULL, sweep.width};
    sweep_do(&sweep, &all, alone, alone);
}

berth_status submit_pass(struct rig *rig, struct pass pass)
{
    static const berth_kind kind = {.name = "sweep", .cuda = sweep_on_cuda, .cpu = sweep_on_cpu};
    struct sweep sweep = {pass.to->width, pass.to->height, 1, !pass.from && !pass.overwrites,
                          .reach = pass.from_reach ? *pass.from_reach : own_share};
    berth_dep deps[] = {
        {pass.to->data, sweep.keeps ? BERTH_UPDATE : BERTH_WRITE, .place = pass.to_at,
         .reach = pass.to_reach},
        {pass.from ? pass.from->data : NULL, BERTH_READ, .place = pass.from_at,
         .reach = pass.from_reach},
    };
    berth_status status = (pass.submit ? pass.submit : berth_task_submit)(
        rig->context, BERTH_TASK(.kind = &kind, .on = pass.on, BERTH_ARGS(sweep), .deps = deps,
                                 .dep_count = pass.from ? 2 : 1, .cost.seconds = pass.seconds,
                                 .group = pass.group, .partition = pass.partition));
    if (status == BERTH_OK)
        sweep_model(sweep, &pass);
    return status;
}

void add_to_rows(struct rig *rig, const struct field *field, berth_exec on, berth_place at,
                 berth_range rows, double seconds)
{
    berth_box box = {2, {0, rows.begin}, {field->width, rows.end - rows.begin}};
    ADD(rig, 1, BERTH_DEPS(berth_within(berth_at(berth_update(field->data), at), &box)), .on = on,
        .cost.seconds = seconds);
    for (uint64_t i = rows.begin * field->width; i < rows.end * field->width; i++)
        field->model[i]++;
}

berth_task *hold_row(struct rig *rig, const struct field *field, uint64_t row)
{
    berth_task *task;
    berth_box box = {2, {0, row}, {field->width, 1}};
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_host(),
                          BERTH_DEPS(berth_within(berth_update(field->data), &box))));
    return task;
}

uint32_t field_checksum(const struct field *field)
{
    return checksum_of(field->model, field->width * field->height, alone);
}

void expect_field(struct assertion assertion, const struct field *field)
{
    berth_lease *lease = acquire(field->data, BERTH_READ);
    const uint32_t *row = berth_lease_data(lease), *model = field->model;
    for (uint64_t y = 0; y < field->height; y++, row += berth_lease_stride(lease, 1))
        for (uint64_t x = 0; x < field->width; x++, model++)
            if (row[x] != *model)
                fail_at(assertion, "(%" PRIu64 ", %" PRIu64 ") is %u, expected %u", x, y, row[x],
                        *model);
    EXPECT_OK(berth_lease_release(lease));
}
