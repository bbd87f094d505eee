#include "tests/runtime/reductions/totals.h"

berth_data *summed(berth_data *data)
{
    EXPECT_OK(berth_data_reduce_by(data, BERTH_REDUCE_SUM, BERTH_UINT32));
    return data;
}

berth_exec nth_exec(const struct rig *rig, unsigned nth)
{
    int device = (int)(nth % ((unsigned)rig->devices + 1));
    return device < rig->devices ? berth_exec_device(device) : berth_exec_host();
}

uint32_t add_from_everywhere(struct rig *rig, berth_data *total)
{
    uint32_t count = (uint32_t)rig->devices + 1;
    for (unsigned nth = 0; nth < count; nth++)
        ADD(rig, 1, .on = nth_exec(rig, nth), BERTH_DEPS(berth_reduce(total)));
    return count;
}
