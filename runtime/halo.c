#include "runtime/halo.h"

berth_status halo_check(UNUSED struct draft *draft, const berth_dep *dep)
{
    TRY(switch_check(dep->halo, "halo"));
    return dep->halo == BERTH_ON ? FAIL(BERTH_ERROR_INVALID, "it is no tile, so it has no halo")
                                 : BERTH_OK;
}

berth_status halo_add_accesses(UNUSED const struct draft *draft, UNUSED berth_task *task)
{
    return BERTH_OK;
}
