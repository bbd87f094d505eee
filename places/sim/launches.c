/* Launching a graph: what is settled as it is enqueued. */
#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/executables.h"
#include "places/sim/streams.h"

static CUresult check_job(struct sim *sim, const struct sim_executable *executable,
                          const struct sim_job *job)
{
    const struct site *site = &job->site;
    if (job->block) {
        bool unfreed = job->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC && !job->block->dormant;
        return unfreed && !executable->frees_on_launch ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
    }
    if (!site->device)
        return CUDA_SUCCESS;
    if (site->device->retains == 0 || (site->green && site->green->destroyed))
        return REFUSE(sim, CUDA_ERROR_CONTEXT_IS_DESTROYED,
                      "stale handle: cuGraphLaunch of a node whose context on device %d is gone",
                      site->device->ordinal);
    return sim_sticky_error(site->device);
}

/* The job still holds the block, so it does not retire here. */
static void free_block(struct sim *sim, struct block *block, const struct stream *stream)
{
    sim_block_free(sim, block, "cuGraphLaunch", stream);
    block->holders--;
}

static void allocate_blocks(struct sim *sim, const struct sim_executable *executable)
{
    for (uint32_t step = 0; executable->exclusive && step < executable->count; step++) {
        const struct sim_job *job = executable->cast->jobs[step];
        if (job->type != CU_GRAPH_NODE_TYPE_MEM_ALLOC)
            continue;
        if (!job->block->dormant)
            free_block(sim, job->block, executable->last.stream);
        job->block->dormant = false;
        job->block->holders++;
        job->block->birth = executable->last;
    }
}

static void free_blocks(struct sim *sim, const struct sim_executable *executable)
{
    for (uint32_t step = 0; executable->exclusive && step < executable->count; step++) {
        const struct sim_job *job = executable->cast->jobs[step];
        if (job->type != CU_GRAPH_NODE_TYPE_MEM_FREE)
            continue;
        if (job->block->dormant)
            sim_report(sim, "bad free: cuGraphLaunch frees %p, which is not allocated",
                       (void *)job->block->range.begin);
        else
            free_block(sim, job->block, executable->last.stream);
    }
}

/* Whether all of them are to good memory. */
static bool declare_accesses(struct sim *sim, const struct sim_executable *executable)
{
    bool sound = true;
    for (size_t i = 0; i < executable->touch_count; i++) {
        struct touch touch = executable->touches[i];
        struct access access = executable->cast->jobs[touch.step]->accesses[touch.index];
        access.end = executable->last;
        if (sim_can_access(sim, &access, access.pageable))
            sim_stream_accesses(sim, &access);
        else
            sound = false;
    }
    return sound;
}

static CUresult prepare(struct sim *sim, const char *call, CUgraphExec handle,
                        CUstream stream_handle, struct sim_executable **executable,
                        struct stream **stream)
{
    CU_TRY(sim_find_executable(sim, call, handle, executable));
    CU_TRY(sim_use_stream(sim, call, stream_handle, stream));
    CU_TRY(sim_refuse_capture(*stream));
    return sim_order_after(sim, *stream, (*executable)->last, &(*executable)->clock);
}

static CUresult enqueue(struct sim *sim, struct sim_executable *executable, struct stream *stream,
                        struct operation plan, struct operation **operation)
{
    if (!sim_clock_widen(&executable->clock, stream->clock.width))
        return CUDA_ERROR_OUT_OF_MEMORY;
    *operation = sim_operation_create(plan);
    if (!*operation)
        return CUDA_ERROR_OUT_OF_MEMORY;
    executable->last = sim_enqueue(sim, stream, *operation);
    sim_clock_join(&executable->clock, &stream->clock);
    return CUDA_SUCCESS;
}

static CUresult launch(CUgraphExec handle, CUstream stream_handle)
{
    ENTER(CALL_ENQUEUE, COST_GRAPH_LAUNCH);
    struct sim_executable *executable;
    struct stream *stream;
    struct operation *operation;
    CU_TRY(prepare(sim, "cuGraphLaunch", handle, stream_handle, &executable, &stream));
    for (uint32_t step = 0; step < executable->count; step++)
        CU_TRY(check_job(sim, executable, executable->cast->jobs[step]));
    if (!executable->checked && !sim_check_steps(sim, executable))
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct operation plan = {.kind = OPERATION_GRAPH,
                             .launch = {.executable = executable, .cast = executable->cast}};
    CU_TRY(enqueue(sim, executable, stream, plan, &operation));
    executable->references++;
    executable->cast->references++;
    allocate_blocks(sim, executable);
    operation->launch.barred = !declare_accesses(sim, executable);
    free_blocks(sim, executable);
    sim_wait_for_room(sim, stream);
    return CUDA_SUCCESS;
}

/* It takes its turn among the launches, and does nothing. */
static CUresult upload(CUgraphExec handle, CUstream stream_handle)
{
    ENTER(CALL_ENQUEUE, COST_GRAPH_LAUNCH);
    struct sim_executable *executable;
    struct stream *stream;
    struct operation *operation;
    CU_TRY(prepare(sim, "cuGraphUpload", handle, stream_handle, &executable, &stream));
    return enqueue(sim, executable, stream, (struct operation){.kind = OPERATION_EMPTY},
                   &operation);
}

void sim_launch_release(struct sim *sim, const struct graph_launch *launch)
{
    sim_cast_release(sim, launch->cast, launch->executable->count);
    sim_executable_release(sim, launch->executable);
}

void sim_install_launches(struct driver *driver)
{
    driver->GraphLaunch = launch;
    driver->GraphUpload = upload;
}
