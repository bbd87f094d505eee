#include "runtime/draft.h"
#include "runtime/draft_places.h"
#include "runtime/halo.h"
#include "runtime/reach.h"
#include "runtime/reduce.h"
#include "runtime/shape.h"
#include "runtime/working_set.h"

#include <inttypes.h>
#include <math.h>

static const uint64_t MOST_ARGS_BYTES = BIT(30);

berth_status draft_refuse(const struct draft *draft, berth_status status)
{
    if (draft->lease)
        return FAIL(status, "acquiring datum \"%s\": %s", datum_name(draft->desc->deps->data),
                    berth_last_error());
    return FAIL(status, "task \"%s\": %s", draft->name, berth_last_error());
}

berth_status draft_refuse_dep(size_t index, const berth_data *data, berth_status status)
{
    return FAIL(status, "dependency %zu, on datum \"%s\": %s", index, datum_name(data),
                berth_last_error());
}

static berth_status check_counts(const struct draft *draft)
{
    const berth_task_desc *desc = draft->desc;
    if (desc->rank_plus_one)
        TRY(context_check_rank(draft->context, (int64_t)desc->rank_plus_one - 1));
    if (desc->dep_count && !desc->deps)
        return FAIL(BERTH_ERROR_INVALID, "`dep_count` is not zero, but `deps` is null");
    if (desc->dep_count > MOST_DEPS)
        return FAIL(BERTH_ERROR_INVALID, "`dep_count` is %" PRIu64 ", but the most is %d",
                    desc->dep_count, MOST_DEPS);
    return BERTH_OK;
}

berth_status draft_read(struct draft *draft, const berth_task_desc *desc, berth_task_sizes sizes)
{
    draft->sizes = sizes;
    draft->name = "unnamed";
    if (sizes.desc != sizeof *desc) {
        TRY(descriptor_read(&draft->converted_desc, sizeof *desc, desc, sizes.desc,
                            "berth_task_desc"));
        desc = &draft->converted_desc;
    }
    draft->desc = desc;
    draft->kind = desc->kind;
    if (!desc->kind || sizes.kind != sizeof(berth_kind)) {
        TRY(descriptor_read(&draft->converted_kind, sizeof(berth_kind), desc->kind, sizes.kind,
                            "berth_kind"));
        draft->kind = &draft->converted_kind;
    }
    if (draft->kind->name)
        draft->name = draft->kind->name;
    if (sizes.dep != sizeof(berth_dep) && desc->dep_count)
        TRY(descriptor_check_size(sizes.dep, "berth_dep"));
    return check_counts(draft);
}

static berth_status read_kernel(struct draft *draft)
{
    const berth_task_desc *desc = draft->desc;
    draft->kernel.function = NULL;
    if (!desc->kernel)
        return BERTH_OK;
    TRY(descriptor_read(&draft->kernel, sizeof(berth_kernel), desc->kernel, draft->sizes.kernel,
                        "berth_kernel"));
    return draft->kernel.takes_member ? switch_check(draft->kernel.takes_member, "takes_member")
                                      : BERTH_OK;
}

static bool is_amount(double value)
{
    return value >= 0 && value < INFINITY;
}

static berth_status check_fields(const struct draft *draft)
{
    const berth_task_desc *desc = draft->desc;
    if (draft->kind->status_word != BERTH_DEFAULT)
        TRY(switch_check(draft->kind->status_word, "status_word"));
    if (draft->kind->collective != BERTH_DEFAULT)
        TRY(switch_check(draft->kind->collective, "collective"));
    if (draft->kind->hybrid != BERTH_DEFAULT)
        TRY(switch_check(draft->kind->hybrid, "hybrid"));
    if (draft->kind->replayable != BERTH_DEFAULT)
        TRY(switch_check(draft->kind->replayable, "replayable"));
    if (desc->dep_count > MOST_KERNEL_DEPS && (desc->kernel || draft_is_on_grid(draft)))
        return FAIL(BERTH_ERROR_INVALID,
                    "`dep_count` is %" PRIu64 ", but with a kernel or on a grid the most is %d",
                    desc->dep_count, MOST_KERNEL_DEPS);
    if (desc->args_size && !desc->args)
        return FAIL(BERTH_ERROR_INVALID, "`args_size` is not zero, but `args` is null");
    if (desc->args_size > MOST_ARGS_BYTES)
        return FAIL(BERTH_ERROR_INVALID, "`args_size` is %" PRIu64 ", but the most is 1 GiB",
                    desc->args_size);
    if (desc->scratch_bytes > PTRDIFF_MAX)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY,
                    "%" PRIu64 " bytes of scratch exceed the address space", desc->scratch_bytes);
    if (!is_amount(desc->cost.flops) || !is_amount(desc->cost.bytes) ||
        !is_amount(desc->cost.seconds))
        return FAIL(BERTH_ERROR_INVALID, "its cost is negative, infinite or not a number");
    if (desc->group && desc->group->context != draft->context)
        return FAIL(BERTH_ERROR_INVALID, "its group belongs to another context");
    return BERTH_OK;
}

static berth_status choose_body(struct draft *draft)
{
    const struct scheduler *scheduler = &draft->context->scheduler;
    const berth_kind *kind = draft->kind;
    bool has_twin = scheduler->runs_twins && (kind->cpu || !scheduler->machine->timing_only);
    bool runs_cpu_body = draft->device == ON_HOST || has_twin;
    if (!kind->cpu && !kind->cuda && !draft->desc->kernel)
        return FAIL(BERTH_ERROR_INVALID, "it has no body and no kernel");
    if (scheduler->runs_twins && draft->desc->kernel && draft->device != ON_HOST)
        TRY(HOOK(scheduler->machine->driver, check_launch)(&draft->kernel, draft->desc->args_size));
    if (!runs_cpu_body) {
        if (draft->desc->kernel && !draft->kernel.function)
            return FAIL(BERTH_ERROR_INVALID, "its kernel's `function` is null");
        draft->body = draft->kernel.function ? NULL : kind->cuda;
        if (!draft->body && !draft->kernel.function)
            return FAIL(BERTH_ERROR_INVALID,
                        "it is to run on a device, but has no `cuda` body or kernel");
        return BERTH_OK;
    }
    draft->body = kind->cpu;
    draft->kernel.function = NULL;
    if (kind->cpu)
        return BERTH_OK;
    if (draft->device != ON_HOST)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "it has no `cpu` body for the simulator to run");
    if (draft->desc->on.kind == BERTH_EXEC_AUTO)
        return FAIL(BERTH_ERROR_NO_DEVICE, "it has no `cpu` body, and there is no GPU: %s",
                    scheduler->machine->no_device);
    return FAIL(BERTH_ERROR_INVALID, "it is to run on the host, but has no `cpu` body");
}

/* What the dependencies add up to. */
struct tally {
    uint64_t device_bytes; /* an upper bound for any one device */
    memory_id written_memory;
    bool writes_several_memories;
};

static bool is_mode(berth_mode mode)
{
    return (mode >= BERTH_READ && mode <= BERTH_UPDATE) || mode == BERTH_COMMUTE ||
           mode == BERTH_REDUCE;
}

berth_status draft_check_use(const struct draft *draft, const berth_dep *dep)
{
    const berth_data *data = dep->data;
    if (!is_mode(dep->mode))
        return FAIL(BERTH_ERROR_INVALID, "its mode is %d", (int)dep->mode);
    if (data->context != draft->context)
        return FAIL(BERTH_ERROR_INVALID, "it belongs to another context");
    if (data->read_only && dep->mode != BERTH_READ)
        return FAIL(BERTH_ERROR_INVALID, "it is read-only, and would be written");
    return BERTH_OK;
}

static berth_status check_dep(struct draft *draft, const berth_dep *dep, struct tally *tally)
{
    const berth_data *data = dep->data;
    memory_id memory;
    TRY(draft_check_use(draft, dep));
    if (dep->mode == BERTH_REDUCE)
        TRY(reduce_check(draft, dep));
    if (dep->place.kind == BERTH_PLACE_AFFINE)
        TRY(draft_resolve(draft, dep, &memory));
    else
        TRY(draft_check_place(draft, dep, &memory));
    draft->has_lengths |= data->has_length;
    if (dep->box && data->has_length)
        return FAIL(BERTH_ERROR_INVALID, "it has a length, so it takes no box");
    if (dep->reach)
        TRY(reach_check(dep));
    if (dep->halo)
        TRY(halo_check(draft, dep));
    if (dep->box) {
        TRY(box_check(data, dep->box));
        draft->span_count += data->rank;
    }

    uint64_t room =
        dep->mode == BERTH_REDUCE ? block_bytes(data->bytes) : most_device_room(data, memory);
    tally->device_bytes = add_saturating(tally->device_bytes, room);
    if (dep->mode != BERTH_READ) {
        draft->turn_count += dep->mode == BERTH_COMMUTE;
        tally->writes_several_memories |=
            tally->written_memory != NO_MEMORY && tally->written_memory != memory;
        tally->written_memory = memory;
    }
    return BERTH_OK;
}

static berth_status check_deps(struct draft *draft, struct tally *tally)
{
    for (size_t index = 0; index < draft->desc->dep_count; index++) {
        berth_dep spare;
        const berth_dep *dep = NULL;
        TRY(draft_checked_dep(draft, index, &spare, &dep));
        berth_status status = check_dep(draft, dep, tally);
        if (status != BERTH_OK)
            return draft->lease ? status : draft_refuse_dep(index, dep->data, status);
    }
    return BERTH_OK;
}

/* For a task whose place to run is known. */
static berth_status check_work(struct draft *draft)
{
    draft->body = NULL;
    draft->span_count = draft->halo_accesses = draft->turn_count = 0;
    draft->has_lengths = draft->has_replicas = draft->reduces = false;
    if (draft->type == JOB_COMPUTE)
        TRY(choose_body(draft));

    struct tally tally = {.written_memory = NO_MEMORY};
    if (draft->device != ON_HOST)
        tally.device_bytes = block_bytes(draft->desc->scratch_bytes);
    TRY(check_deps(draft, &tally));
    if (tally.writes_several_memories)
        TRY(working_set_check_writes(draft));
    if (tally.device_bytes > draft->context->scheduler.smallest_budget)
        TRY(working_set_check_fit(draft));
    return BERTH_OK;
}

static berth_status check_all(struct draft *draft, const berth_task_desc *desc,
                              berth_task_sizes sizes)
{
    TRY(draft_read(draft, desc, sizes));
    TRY(read_kernel(draft));
    TRY(check_fields(draft));
    TRY(draft_choose_seat(draft));
    if (draft->grid)
        return BERTH_OK;
    berth_status status = check_work(draft);
    if (status != BERTH_ERROR_OUT_OF_MEMORY || !draft->hybrid)
        return status;
    return draft_check_member(draft, &(struct seat){.device = ON_HOST, .node = NO_NODE});
}

berth_status draft_check(struct draft *draft, const berth_task_desc *desc, berth_task_sizes sizes)
{
    TRY(context_check_usable(draft->context));
    berth_status status = check_all(draft, desc, sizes);
    return status == BERTH_OK ? status : draft_refuse(draft, status);
}

berth_status draft_check_member(struct draft *draft, const struct seat *seat)
{
    TRY(draft_take_seat(draft, seat));
    return check_work(draft);
}
