#include "tests/places/sites/probes.h"

uint32_t green_count(struct rig *rig, int device, uint32_t sms)
{
    uint32_t count;
    EXPECT_OK(berth_device_green_count(rig->machine, device, sms, &count));
    return count;
}

berth_exec green_exec(struct rig *rig, int device, uint32_t sms, uint32_t index)
{
    berth_exec exec;
    EXPECT_OK(berth_exec_green(rig->machine, device, sms, index, &exec));
    return exec;
}

uint32_t sm_count(struct rig *rig, berth_exec exec)
{
    uint32_t sms;
    EXPECT_OK(berth_exec_sm_count(rig->machine, exec, &sms));
    return sms;
}

berth_stream stream_at(struct rig *rig, berth_exec exec)
{
    const struct site *site = exec.detail;
    if (exec.kind == BERTH_EXEC_DOMAIN)
        EXPECT_OK(
            site_of_domain(rig->machine, exec.device, (uint32_t)(uintptr_t)exec.detail, &site));
    berth_stream stream;
    EXPECT_OK(site_kept_stream(&rig->machine->devices[exec.device], site, 0, &stream));
    return stream;
}

void present_domains(struct rig *rig, uint32_t domains)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    desc.domains = domains;
    rig_remake(rig, &desc);
}

CUcontext context_now(struct rig *rig)
{
    CUcontext context;
    EXPECT_CU(rig, CtxGetCurrent, &context);
    return context;
}
