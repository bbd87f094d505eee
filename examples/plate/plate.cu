#include "examples/plate/plate.h"

namespace
{

constexpr unsigned threads = 256;

/* A block for each row. */
__global__ void diffuse(plate sheet, const double *now, double *next, berth_range columns,
                        uint64_t first_row)
{
    uint64_t y = first_row + blockIdx.x;
    for (uint64_t x = columns.begin + threadIdx.x; x < columns.end; x += threads)
        next[y * sheet.size + x] = plate_next(sheet, now, x, y);
}

__global__ void linger()
{
    for (int i = 0; i < WARMING_MICROSECONDS; i++)
        __nanosleep(1000);
}

__global__ void warm(double *cells, uint64_t width)
{
    for (uint64_t x = threadIdx.x; x < width; x += threads)
        cells[blockIdx.x * width + x] += 1;
}

} // namespace

berth_status diffuse_on_cuda(berth_task *task)
{
    berth_share own = berth_task_member(task).share;
    auto rows = static_cast<unsigned>(berth_range_count(own.axis[1]));
    if (rows == 0)
        return BERTH_OK;
    diffuse<<<rows, threads, 0, berth_task_stream(task)>>>(
        *static_cast<const plate *>(berth_task_args(task)),
        static_cast<const double *>(berth_task_data(task, 0)),
        static_cast<double *>(berth_task_data(task, 1)), own.axis[0], own.axis[1].begin);
    return launch_status(task);
}

berth_status warm_on_cuda(berth_task *task)
{
    auto rows = static_cast<unsigned>(berth_task_extent(task, 0, 1));
    linger<<<1, 1, 0, berth_task_stream(task)>>>();
    warm<<<rows, threads, 0, berth_task_stream(task)>>>(
        static_cast<double *>(berth_task_data(task, 0)), berth_task_extent(task, 0, 0));
    return launch_status(task);
}
