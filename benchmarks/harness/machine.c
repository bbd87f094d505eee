#include "benchmarks/harness/machine.h"

#include <string.h>

#include "examples/common/command.h"

berth_machine_info real_machine(void)
{
    berth_machine_info info;
    command_check(berth_machine_query(NULL, &info));
    if (strcmp(info.driver, "sim") == 0)
        command_fail("benchmarks measure real hardware, but BERTH_DRIVER is sim");
    return info;
}

berth_machine_info real_gpu_machine(void)
{
    berth_machine_info info = real_machine();
    if (info.no_device)
        command_fail("this benchmark needs a GPU, but %s", info.no_device);
    return info;
}

void report_machine(report *out, const berth_machine_info *info)
{
    report_text(out, "driver", info->driver);
    report_count(out, "cores", (uint64_t)info->cores);
}

berth_status create_context(berth_context_desc desc, berth_context **context)
{
    berth_machine_info info;
    berth_status status = berth_machine_query(desc.machine, &info);
    if (status != BERTH_OK)
        return status;
    static const int first = 0;
    if (info.devices > 0) {
        desc.devices = &first;
        desc.device_count = 1;
    }
    return berth_context_create(&desc, context);
}
