#ifndef BERTH_TESTS_EXAMPLES_SECOND_FILE_H
#define BERTH_TESTS_EXAMPLES_SECOND_FILE_H

#include <berth/cuda_libraries.h>

#ifdef __cplusplus
extern "C" {
#endif

berth_status cublas_from_second_file(berth_task *task, cublasHandle_t *handle);

#ifdef __cplusplus
}
#endif

#endif
