/* Another translation unit, in another language, that must see the same handles. */
#include "tests/examples/second_file.h"

berth_status cublas_from_second_file(berth_task *task, cublasHandle_t *handle)
{
    return berth_task_cublas(task, handle);
}
