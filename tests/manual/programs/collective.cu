/* Runs on: gpu */
#include "tests/manual/programs/expect.h"

#include <nccl.h>

static berth_status sum_cuda(berth_task *task)
{
    double *own = (double *)berth_task_data(task, 0) + berth_task_share(task, 0).axis[0].begin;
    ncclResult_t result =
        ncclAllReduce(own, own, 1, ncclDouble, ncclSum, (ncclComm_t)berth_task_communicator(task),
                      berth_task_stream(task));
    if (result != ncclSuccess)
        return berth_task_fail(task, "%s", ncclGetErrorString(result));
    return BERTH_OK;
}

static const berth_kind sum = {.name = "sum", .cuda = sum_cuda, .collective = BERTH_ON};

int main()
{
    berth_context *context = new_context();
    berth_exec gpus;
    EXPECT(berth_grid_of_devices(NULL, NULL, 0, &gpus) == BERTH_OK);
    const uint32_t members = berth_grid_size(gpus);
    berth_data *terms = filled(context, BERTH_SHAPE(double, members), 2);

    static const berth_reach own_share = {}; /* here, one element for each GPU */
    BERTH_SUBMIT(context, .kind = &sum, .on = gpus,
                 BERTH_DEPS(berth_reaching(berth_update(terms), &own_share)));

    for (uint32_t member = 0; member < members; member++)
        EXPECT(element(terms, member) == 2.0 * members);
    finish(context);
}
