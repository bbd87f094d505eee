/* Splitting a place into its devices, domains, green contexts or streams. */
#include "places/algebra/grid.h"
#include "support/bits.h"

#include <berth/green.h>
#include <berth/grid.h>

struct splitting {
    berth_machine *machine;
    uint32_t amount;
    uint64_t devices_seen;
    struct lineup parts;
};

static berth_status into_device(struct splitting *splitting, const struct seat *seat)
{
    if (splitting->devices_seen & BIT(seat->device))
        return BERTH_OK;
    splitting->devices_seen |= BIT(seat->device);
    return lineup_add(&splitting->parts, splitting->machine, berth_exec_device(seat->device));
}

/* Any other member would come out with SMs that were not its own. */
static berth_status require_whole_device(const struct seat *seat, const char *parts)
{
    bool is_whole_domain = seat->exec.kind == BERTH_EXEC_DOMAIN && !seat->site;
    if (seat->exec.kind == BERTH_EXEC_DEVICE || is_whole_domain)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_INVALID, "only a whole device splits into %s, not %s", parts,
                exec_name(seat->exec).text);
}

static berth_status into_domains(struct splitting *splitting, const struct seat *seat)
{
    if (seat->exec.kind == BERTH_EXEC_DOMAIN)
        return lineup_seat(&splitting->parts, seat);
    TRY(require_whole_device(seat, "domains"));
    uint32_t count;
    TRY(berth_device_domain_count(splitting->machine, seat->device, &count));
    for (uint32_t i = 0; i < count; i++)
        TRY(lineup_add(&splitting->parts, splitting->machine, berth_exec_domain(seat->device, i)));
    return BERTH_OK;
}

static berth_status into_green_contexts(struct splitting *splitting, const struct seat *seat)
{
    if (seat->exec.kind == BERTH_EXEC_GREEN)
        return lineup_seat(&splitting->parts, seat);
    TRY(require_whole_device(seat, "green contexts"));
    uint32_t count;
    TRY(berth_device_green_count(splitting->machine, seat->device, splitting->amount, &count));
    if (!count)
        return FAIL(BERTH_ERROR_INVALID, "device %d has no green context of %u SMs", seat->device,
                    splitting->amount);
    for (uint32_t i = 0; i < count; i++) {
        berth_exec green;
        TRY(berth_exec_green(splitting->machine, seat->device, splitting->amount, i, &green));
        TRY(lineup_add(&splitting->parts, splitting->machine, green));
    }
    return BERTH_OK;
}

static berth_status into_streams(struct splitting *splitting, const struct seat *seat)
{
    if (seat->exec.kind == BERTH_EXEC_STREAM)
        return lineup_seat(&splitting->parts, seat);
    if (seat->exec.kind == BERTH_EXEC_CUDA_CONTEXT)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "a stream of %s cannot be an execution place",
                    exec_name(seat->exec).text);
    struct device *device = &splitting->machine->devices[seat->device];
    for (uint32_t i = 0; i < splitting->amount; i++) {
        CUstream stream;
        TRY(site_kept_stream(device, seat->site, FIRST_SPLIT_STREAM + i, &stream));
        TRY(lineup_add(&splitting->parts, splitting->machine, berth_exec_stream(stream)));
    }
    return BERTH_OK;
}

static berth_status (*const splitters[])(struct splitting *, const struct seat *) = {
    [BERTH_SCOPE_DEVICE] = into_device,
    [BERTH_SCOPE_DOMAIN] = into_domains,
    [BERTH_SCOPE_GREEN] = into_green_contexts,
    [BERTH_SCOPE_STREAM] = into_streams,
};

/* Before any stream is made. */
static berth_status check_request(const struct grid *grid, berth_scope scope, uint32_t amount)
{
    if ((unsigned)scope > BERTH_SCOPE_STREAM)
        return FAIL(BERTH_ERROR_INVALID, "`scope` is %d, which is no berth_scope", (int)scope);
    if (scope >= BERTH_SCOPE_GREEN && !amount)
        return FAIL(BERTH_ERROR_INVALID, "`amount` is zero, but counts SMs or streams");
    if (grid->has_host)
        return FAIL(BERTH_ERROR_INVALID, "the host cannot be split, so nor can %s",
                    exec_name(grid_exec(grid)).text);
    uint64_t streams = 0;
    for (uint32_t i = 0; scope == BERTH_SCOPE_STREAM && i < grid->count; i++)
        streams += grid->seats[i].exec.kind == BERTH_EXEC_STREAM ? 1 : amount;
    return grid_check_count(max_u64(streams, 1));
}

berth_status berth_exec_split(berth_machine *machine, berth_exec exec, berth_scope scope,
                              uint32_t amount, berth_exec *parts)
{
    REQUIRE(parts);
    TRY(machine_or_default(&machine));
    if (exec.kind == BERTH_EXEC_AUTO)
        TRY(berth_grid_of_devices(machine, NULL, 0, &exec));
    const struct grid *grid;
    TRY(grid_find(machine, exec, &grid));
    TRY(check_request(grid, scope, amount));
    struct splitting splitting = {.machine = machine, .amount = amount};
    berth_status status = BERTH_OK;
    for (uint32_t i = 0; i < grid->count && status == BERTH_OK; i++)
        status = splitters[scope](&splitting, &grid->seats[i]);
    return lineup_finish(&splitting.parts, status, machine, NULL, parts);
}
