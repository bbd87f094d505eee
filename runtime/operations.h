/* What the ready-made tasks share. */
#ifndef BERTH_RUNTIME_OPERATIONS_H
#define BERTH_RUNTIME_OPERATIONS_H

#include "runtime/context.h"

#include <berth/operations.h>

/* Sets the fields of `task` that the caller chooses. */
berth_status operation_describe(const berth_operation_desc *desc, size_t desc_size,
                                berth_task_desc *task);

/* Copies its first dependency to its second, which has the same extents. */
extern const berth_kind copy_kind;

#endif
