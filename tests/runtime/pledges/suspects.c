#include "tests/runtime/pledges/suspects.h"

const berth_box middle = {.rank = 2, .origin = {4, 3}, .extent = {4, 3}};

struct array new_matrix(struct rig *rig)
{
    return WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PINNED, CELLS, FIRST_VALUE), .name = "m",
                       .shape = BERTH_SHAPE(uint32_t, ROWS, COLUMNS));
}

berth_tiling *split_matrix(berth_data *matrix, uint64_t halo)
{
    const berth_cut cut = {.count = 3, .halo = halo};
    berth_tiling *tiling;
    EXPECT_OK(berth_data_split(matrix, &(berth_tiling_desc){.axis = {cut, cut}}, &tiling));
    return tiling;
}

berth_exec exec_at(const struct rig *rig, int index)
{
    return index == 2 ? berth_exec_host() : berth_exec_device(index * (rig->devices - 1));
}

uint32_t *element_at(const berth_task *task, struct aim aim)
{
    return (uint32_t *)berth_task_data(task, aim.dep) +
           aim.row * (int64_t)berth_task_stride(task, aim.dep, 0) +
           aim.column * (int64_t)berth_task_stride(task, aim.dep, 1);
}

static berth_status stray(berth_task *task)
{
    const struct aim *aim = berth_task_args(task);
    if (berth_task_member(task).index == aim->member)
        *element_at(task, *aim) ^= 0x100;
    return BERTH_OK;
}

const berth_kind stray_kind = {"stray", stray, stray, .replayable = BERTH_ON};

void restart_after_finding(struct rig *rig)
{
    rig_stop(rig);
    caller_close(rig);
    EXPECT_STATUS(berth_machine_destroy(rig->machine), BERTH_ERROR_CHECK);
    rig_open(rig, rig->backend);
}
