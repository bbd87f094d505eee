#include "tests/runtime/lookahead/tiles.h"

struct tile wrap_tile(struct rig *rig, enum memory_kind kind, uint32_t value)
{
    return (struct tile){wrap_array(rig, kind, value).data, value};
}

void wrap_tiles(struct rig *rig, berth_data **tiles, size_t count, uint64_t bytes)
{
    for (size_t i = 0; i < count; i++)
        tiles[i] =
            WRAP_MEMORY(rig, caller_allocate(rig, MEMORY_PINNED, 0, WORDS_IN(bytes)), 0).data;
}

struct tile fill_tile(struct rig *rig, int device, const char *name, uint64_t bytes, uint32_t value)
{
    struct tile tile = {new_array_of(rig, name, bytes), value};
    EXPECT_OK(berth_data_fill(tile.data, berth_const_view_of(&value, sizeof value),
                              &(berth_operation_desc){.on = berth_exec_device(device)}));
    return tile;
}

static berth_status add_product(berth_task *task)
{
    const uint32_t *left = berth_task_data(task, 0), *right = berth_task_data(task, 1);
    uint32_t *sum = berth_task_data(task, 2);
    for (uint64_t i = 0; i < WORDS; i++)
        sum[i] += left[i] * right[i];
    return BERTH_OK;
}

void accumulate(struct rig *rig, berth_exec on, struct tile *sum, struct tile left,
                struct tile right, double seconds)
{
    static const berth_kind product = {.name = "product", .cuda = job_on_cuda, .cpu = add_product};
    ADD(rig, 0, .kind = rig_is_real(rig) ? &job_kind : &product, .on = on, .cost.seconds = seconds,
        BERTH_DEPS(berth_read(left.data), berth_read(right.data), berth_update(sum->data)));
    sum->value += rig_is_real(rig) ? left.value + right.value : left.value * right.value;
}

void expect_on_first_gpu(struct rig *rig, const struct tile *tiles, size_t count)
{
    struct tile total = fill_tile(rig, 0, "total", BYTES, 0);
    for (size_t i = 0; i < count; i++) {
        ADD(rig, 0, .on = FIRST_GPU,
            BERTH_DEPS(berth_read(tiles[i].data), berth_update(total.data)));
        total.value += tiles[i].value;
    }
    EXPECT_VALUE(total.data, total.value);
    berth_data_destroy(total.data);
}

void expect_tiles(const struct tile *tiles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        EXPECT_VALUE(tiles[i].data, tiles[i].value);
}

void pass_time(struct rig *rig, double seconds)
{
    berth_data *token = new_token(rig);
    IDLE(rig, .on = berth_exec_host(), BERTH_DEPS(berth_write(token)), .cost.seconds = seconds);
    EXPECT_OK(berth_data_unwrap(token));
}

berth_status try_to_overwrite(struct rig *rig, berth_data *data)
{
    berth_group *group = new_group(rig);
    berth_status status = BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = FIRST_GPU,
                                       BERTH_DEPS(berth_write(data)), .group = group);
    return status == BERTH_OK ? berth_group_wait(group) : status;
}
