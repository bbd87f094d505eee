#include "examples/histogram/histogram.h"

#include <string.h>

static berth_status count_on_cpu(berth_task *task)
{
    const unsigned char *bytes = berth_task_data(task, 0);
    uint64_t *counts = berth_task_data(task, 1);
    for (uint64_t i = 0, length = berth_task_length(task, 0); i < length; i++)
        counts[bytes[i]]++;
    return BERTH_OK;
}

#ifdef HAVE_KERNELS
static berth_status count_on_cuda(berth_task *task)
{
    const char *error = histogram_launch(berth_task_data(task, 0), berth_task_length(task, 0),
                                         berth_task_data(task, 1), berth_task_stream(task));
    return error ? berth_task_fail(task, "%s", error) : BERTH_OK;
}
#else
#define count_on_cuda NULL
#endif

const berth_kind histogram_kind = {.name = "histogram", .cuda = count_on_cuda, .cpu = count_on_cpu};

berth_exec histogram_exec(const berth_machine_info *machine)
{
    /* A simulated device runs the CPU body, so it needs no kernel. */
    return strcmp(machine->driver, "sim") == 0 ? berth_exec_device(0) : berth_exec_auto();
}
