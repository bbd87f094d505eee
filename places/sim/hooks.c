/* What CUDA has no call for: twins, the host's accesses and the clock. */
#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/collectives.h"
#include "places/sim/launch_limits.h"
#include "places/sim/streams.h"
#include "places/sim/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Bytes that a twin will touch. They go by thread too, as threads may share a stream. */
struct declaration {
    uint64_t thread;
    CUstream stream;
    struct access access;
    struct link link;
};

static void twin_touches(CUstream stream, const struct footprint *bytes, bool writes, uint64_t team)
{
    LOCK(driver_called);
    struct declaration *declaration = bytes->width ? malloc(sizeof *declaration) : NULL;
    if (!declaration)
        return;
    declaration->thread = sim_thread();
    declaration->stream = stream;
    declaration->access = sim_access(NULL, bytes, writes);
    declaration->access.team = team;
    list_append(&sim->declarations, &declaration->link);
}

static struct list take_declarations(struct sim *sim, CUstream stream)
{
    struct list taken = {0};
    for (struct link *link = sim->declarations.first, *next; link; link = next) {
        const struct declaration *each = CONTAINER(link, struct declaration, link);
        next = link->next;
        if (each->thread == sim_thread() && each->stream == stream) {
            list_remove(&sim->declarations, link);
            list_append(&taken, link);
        }
    }
    return taken;
}

static void free_declarations(struct list declarations)
{
    for (struct link *link = declarations.first, *next; link; link = next) {
        next = link->next;
        free(CONTAINER(link, struct declaration, link));
    }
}

void sim_hooks_close(struct sim *sim)
{
    free_declarations(sim->declarations);
}

static CUresult capture_twin(struct sim *sim, struct stream *stream, const struct twin *twin,
                             const struct operation *plan, struct list declared)
{
    char name[NAME_BYTES];
    sim_copy_name(name, twin->name);
    if (twin->communicator || (*name && strcmp(name, sim->uncapturable) == 0))
        return sim_refuse_capture(stream);
    size_t count = 0;
    for (const struct link *link = declared.first; link; link = link->next)
        count++;
    struct sim_job *job = sim_job_create(CU_GRAPH_NODE_TYPE_KERNEL, sim_site_of(stream), count);
    if (job) {
        job->operation = *plan;
        LIST_EACH(each, &declared, struct declaration, link) {
            sim_copy_name(each->access.name, name);
            sim_job_touches(job, &each->access);
        }
    }
    return sim_capture_job(sim, name, stream, job);
}

/* Like a real launch, it succeeds whatever the kernel will touch. A twin that would touch bad
 * memory takes its turn but does not run. */
static CUresult enqueue_twin(struct sim *sim, CUstream handle, const struct twin *twin,
                             struct list declared)
{
    struct stream *stream;
    struct demand demand = sim_demand_of(&sim->calibrations, twin);
    /* The device starts on a body's first launch while the host makes the others. */
    double until_first = fmax(fmin(demand.host, COST_LAUNCH), demand.host - demand.alone);
    CU_TRY(sim_begin_call(sim, CALL_ENQUEUE, until_first));
    CU_TRY(sim_use_current_stream(sim, twin->name ? twin->name : "a launch", handle, &stream));
    struct operation plan = {
        .kind = OPERATION_TWIN,
        .work = demand.crowded,
        .demand = demand,
        .route = {{&stream->device->processors, stream->green ? &stream->green->processors : NULL}},
        .twin = {.run = twin->run, .argument = twin->argument},
    };
    if (stream->capture)
        return capture_twin(sim, stream, twin, &plan, declared);
    struct rank *rank = NULL;
    if (twin->communicator)
        CU_TRY(sim_find_rank(sim, twin, stream, &rank));
    struct operation *operation = sim_operation_create(plan);
    if (!operation)
        return CUDA_ERROR_OUT_OF_MEMORY;

    if (rank)
        sim_enlist(sim, stream, operation, rank, twin->name);
    struct point end = sim_enqueue(sim, stream, operation);
    LIST_EACH(each, &declared, struct declaration, link) {
        each->access.end = end;
        sim_copy_name(each->access.name, twin->name);
        if (sim_can_access(sim, &each->access, false))
            sim_stream_accesses(sim, &each->access);
        else
            operation->twin.run = NULL;
    }
    if (demand.host > until_first)
        sim_spend_enqueueing(sim, demand.host - until_first);
    sim_wait_for_room(sim, stream);
    return CUDA_SUCCESS;
}

static CUresult launch_twin(CUstream stream, const struct twin *twin)
{
    LOCK(driver_called);
    struct list declared = take_declarations(sim, stream);
    CUresult result = enqueue_twin(sim, stream, twin, declared);
    free_declarations(declared);
    return result;
}

// NOLINTBEGIN(misc-unused-parameters): the signature is CUDA's
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
static CUresult launch_kernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                              unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                              unsigned shared_bytes, CUstream stream, void **parameters,
                              void **extra)
{
    ENTER(CALL_PLAIN, COST_CALL);
    return CUDA_ERROR_NOT_SUPPORTED;
}
#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

static void host_touches(const void *owner, const char *name, const struct footprint *bytes,
                         bool writes, uint64_t team)
{
    LOCK(driver_called);
    struct access access = sim_access(name, bytes, writes);
    access.owner = owner;
    access.team = team;
    if (bytes->width > 0 && sim_can_access(sim, &access, true))
        sim_host_accesses(sim, &access);
}

static void host_done(const void *owner)
{
    LOCK(driver_called);
    sim_host_done(sim, owner);
}

/* Between two readings by real threads, at least as much time passes as really did. */
static double now(void)
{
    LOCK(driver_called);
    if (sim->threaded) {
        struct timespec time;
        clock_gettime(CLOCK_MONOTONIC, &time);
        double real_time = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
        if (sim->real_time > 0)
            sim->now += real_time - sim->real_time;
        sim->real_time = real_time;
    }
    return sim_caller_time(sim);
}

/* An operation that finished after a query said "not ready" counts as finishing here. Otherwise
 * the caller would sleep through it, or take an idle machine for a deadlock. */
static bool pass_time(double deadline)
{
    LOCK(driver_called);
    uint64_t finished = sim->polled ? sim->finished_at_poll : sim->operations_finished;
    sim->polled = false;
    while (sim->operations_finished == finished) {
        if (sim_step(sim, deadline))
            continue;
        if (deadline < INFINITY) {
            sim->now = fmax(sim->now, deadline);
            break;
        }
        if (!sim->busy.first)
            return false;
        sim_await_progress(sim);
    }
    return true;
}

void sim_install_hooks(struct driver *driver)
{
    driver->LaunchKernel = launch_kernel;
    driver->hooks = (struct driver_hooks){
        .twin_touches = twin_touches,
        .launch_twin = launch_twin,
        .check_launch = sim_check_launch,
        .host_touches = host_touches,
        .host_done = host_done,
        .host_entrusts = sim_host_entrusts,
        .serve_caller = sim_serve_caller,
        .now = now,
        .pass_time = pass_time,
        .begin_turn = sim_begin_turn,
        .end_turn = sim_end_turn,
    };
}
