/* For a build without cuBLAS and cuSOLVER. The kinds keep a `cuda` body so that the scheduler still
 * places them on the simulator's devices, which run the `cpu` one. */
#include "examples/tiled/bodies.h"

const bool have_cuda_bodies = false;

static berth_status lacks(berth_task *task, const char *library)
{
    return berth_task_fail(task, "this program was built without %s", library);
}

berth_status potrf_cuda(berth_task *task)
{
    return lacks(task, "cuSOLVER");
}

berth_status trsm_cuda(berth_task *task)
{
    return lacks(task, "cuBLAS");
}

berth_status syrk_cuda(berth_task *task)
{
    return lacks(task, "cuBLAS");
}

berth_status gemm_cuda(berth_task *task)
{
    return lacks(task, "cuBLAS");
}
