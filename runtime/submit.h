/* Submitting Berth's own tasks. */
#ifndef BERTH_RUNTIME_SUBMIT_H
#define BERTH_RUNTIME_SUBMIT_H

#include "runtime/context.h"

/* Its `cpu` body runs on an I/O thread, and may be given device memory. */
berth_status submit_io(berth_context *context, const berth_task_desc *desc);

/* On this rank, whatever the others do. */
berth_status submit_here(berth_context *context, const berth_task_desc *desc,
                         berth_task_sizes sizes);

#endif
