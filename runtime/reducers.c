/* Giving a datum its reducer. */
#include "places/fold.h"
#include "runtime/cluster/calls.h"
#include "runtime/reduce.h"
#include "runtime/replay/record.h"
#include "scheduler/reduction.h"
#include "support/heap.h"

#include <inttypes.h>
#include <stdlib.h>

static berth_status check_built_in(const berth_data *data, berth_reducer *reducer)
{
    if (reducer->identity_cuda || reducer->identity_cpu || reducer->combine_cuda ||
        reducer->combine_cpu || reducer->args_size)
        return FAIL(BERTH_ERROR_INVALID, "it has an `op`, so it takes no bodies or arguments");
    if ((unsigned)reducer->scalar > BERTH_FLOAT64)
        return FAIL(BERTH_ERROR_INVALID, "its `scalar` is %d", (int)reducer->scalar);
    berth_scalar stated = scalar_of(data->dtype);
    if (stated && reducer->scalar && reducer->scalar != stated)
        return FAIL(BERTH_ERROR_INVALID,
                    "its `scalar` contradicts the shape's `dtype`, which has code %d and %d bits",
                    data->dtype.code, data->dtype.bits);
    if (!reducer->scalar && !(reducer->scalar = stated))
        return FAIL(BERTH_ERROR_INVALID,
                    "it has no `scalar`, and the shape's `dtype` is none that Berth can reduce");
    uint64_t bytes = scalar_bytes(reducer->scalar);
    if (data->element_size % bytes || (uintptr_t)data->home.address % bytes)
        return FAIL(BERTH_ERROR_INVALID,
                    "its scalars have %" PRIu64 " bytes, but the elements have %" PRIu64
                    ", or are not aligned to that",
                    bytes, data->element_size);
    return BERTH_OK;
}

static berth_status check_custom(const berth_data *data, const berth_reducer *reducer)
{
    const struct scheduler *scheduler = &data->context->scheduler;
    if (!reducer->identity_cuda != !reducer->combine_cuda ||
        !reducer->identity_cpu != !reducer->combine_cpu ||
        (!reducer->combine_cuda && !reducer->combine_cpu))
        return FAIL(BERTH_ERROR_INVALID,
                    "it needs an `op`, or an identity and a combiner for `cuda`, `cpu` or both");
    if (reducer->scalar)
        return FAIL(BERTH_ERROR_INVALID, "it has a `scalar`, but no `op`");
    if (reducer->args_size > BERTH_MAX_REDUCER_ARGS || (reducer->args_size && !reducer->args))
        return FAIL(BERTH_ERROR_INVALID,
                    "`args_size` is %" PRIu64 ", but the most is %d, or `args` is null",
                    reducer->args_size, BERTH_MAX_REDUCER_ARGS);
    if (reducer_runs_on_host(reducer))
        return BERTH_OK;
    if (!reducer_runs_on_devices(reducer, scheduler))
        return FAIL(scheduler->devices ? BERTH_ERROR_UNSUPPORTED : BERTH_ERROR_NO_DEVICE,
                    "it has no `cpu` bodies, and there is no real GPU");
    if (block_bytes(data->bytes) > scheduler->smallest_budget / 2)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "it has no `cpu` bodies, and two copies of %" PRIu64
                    " bytes can never fit the budget of %" PRIu64,
                    data->bytes, scheduler->smallest_budget);
    return BERTH_OK;
}

static berth_status read_reducer(const berth_data *data, berth_reducer desc,
                                 struct reducer *reducer)
{
    static const char *const names[] = {"reducer", "sum", "min", "max"};
    if (data->token || data->read_only || data->has_length)
        return FAIL(BERTH_ERROR_INVALID, "the datum %s",
                    data->token       ? "is a token"
                    : data->read_only ? "is read-only"
                                      : "has a length");
    if ((unsigned)desc.op > BERTH_REDUCE_MAX)
        return FAIL(BERTH_ERROR_INVALID, "its `op` is %d", (int)desc.op);
    TRY(desc.op ? check_built_in(data, &desc) : check_custom(data, &desc));
    if (desc.args_size)
        memcpy(reducer->args, desc.args, desc.args_size);
    desc.args = NULL;
    desc.name = desc.name ? desc.name : names[desc.op];
    reducer->desc = desc;
    reducer->machine = data->context->scheduler.machine;
    return BERTH_OK;
}

static bool are_same(const struct reducer *a, const struct reducer *b)
{
    return memcmp(&a->desc, &b->desc, sizeof a->desc) == 0 &&
           memcmp(a->args, b->args, sizeof a->args) == 0;
}

static berth_status attach(berth_data *data, const struct reducer *reducer)
{
    size_t benches = (size_t)reducer->machine->device_count + 1;
    size_t name_size = strlen(datum_name(data)) + 1;
    struct reduction *reduction = heap_allocate(sizeof *reduction + benches * sizeof(struct bench));
    berth_data *stand_in = reduction ? heap_allocate(sizeof *stand_in + name_size) : NULL;
    if (!stand_in) {
        free(reduction);
        return NO_HEAP("a reducer");
    }
    *reduction = (struct reduction){*reducer, .target = data, .stand_in = stand_in};
    stand_in->context = data->context;
    stand_in->element_size = 1;
    stand_in->token = stand_in->only_orders = stand_in->stands_in = true;
    stand_in->reduction = reduction;
    memcpy(datum_name(stand_in), datum_name(data), name_size);
    datum_set_home(stand_in, NULL, MEMORY_PAGEABLE);
    if (data->reduction)
        reduce_detach(data);
    if (data->recorded)
        recordings_outdate(data);
    data->reduction = reduction;
    return BERTH_OK;
}

berth_status berth_data_set_reducer_sized(berth_data *data, const berth_reducer *reducer,
                                          size_t reducer_size)
{
    REQUIRE(data);
    REQUIRE(reducer);
    TRY(context_check_usable(data->context));
    berth_reducer desc;
    struct reducer checked = {0};
    TRY(descriptor_read(&desc, sizeof desc, reducer, reducer_size, "berth_reducer"));
    berth_status status = read_reducer(data, desc, &checked);
    if (status != BERTH_OK)
        return FAIL(status, "the reducer of datum \"%s\": %s", datum_name(data),
                    berth_last_error());
    if (data->sharing)
        TRY(cluster_note_reducer(data, (uint64_t)checked.desc.op << 8 | checked.desc.scalar));
    const berth_recording *recording = recording_here(data->context);
    lock_take(&data->context->submission);
    bool changes = !data->reduction || !are_same(&data->reduction->reducer, &checked);
    if (changes && recording && recording_reduces_into(recording, data))
        status = FAIL(BERTH_ERROR_INVALID,
                      "the reducer of datum \"%s\" cannot change within a recording that has "
                      "already reduced into it",
                      datum_name(data));
    else if (changes)
        status = attach(data, &checked);
    lock_drop(&data->context->submission);
    return status;
}
