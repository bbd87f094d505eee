#include "places/sim/sim.h"

#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/channels.h"
#include "places/sim/collectives.h"
#include "places/sim/contexts.h"
#include "places/sim/kernels.h"
#include "places/sim/physical.h"
#include "places/sim/streams.h"
#include "places/sim/watches.h"

#include <inttypes.h>
#include <stdlib.h>

#define STALL_PATIENCE 10.0

static berth_status verdict(const struct sim *sim)
{
    if (sim->findings == 0)
        return BERTH_OK;
    if (sim->findings == 1)
        return FAIL(BERTH_ERROR_CHECK, "%s", sim->first_finding);
    return FAIL(BERTH_ERROR_CHECK, "%s (the first of %" PRIu64 " findings)", sim->first_finding,
                sim->findings);
}

/* Work that is still queued never runs: what its twins point to may be gone. */
static berth_status close_sim(struct driver *driver)
{
    struct sim *sim = (struct sim *)driver;
    sim_report_leaked_graphs(sim);
    sim_report_leaked_objects(sim);
    sim_contexts_close(sim);
    sim_report_leaked_physical(sim);
    sim_report_leaked_communicators(sim);
    berth_status status = verdict(sim);
    sim_hooks_close(sim);
    sim_watches_close(sim);
    sim_calibrations_close(&sim->calibrations);
    sim_communicators_close(sim);
    sim_graphs_close(sim);
    sim_objects_close(sim);
    sim_checker_close(sim);
    sim_blocks_close(sim);
    sim_physical_close(sim);
    sim_arrays_close(sim);
    sim_pools_close(sim);
    sim_events_close(sim);
    sim_streams_close(sim);
    for (struct sim_device *context; (context = QUEUE_POP(&sim->created, struct sim_device, node));)
        free(context);
    for (struct sim_green *green; (green = QUEUE_POP(&sim->greens, struct sim_green, node));)
        free(green);
    pthread_cond_destroy(&sim->progress);
    pthread_mutex_destroy(&sim->lock);
    sim_model_close(&sim->model);
    free(sim);
    return status;
}

static void fill_table(struct driver *driver)
{
    sim_install_devices(driver);
    sim_install_contexts(driver);
    sim_install_green(driver);
    sim_install_streams(driver);
    sim_install_events(driver);
    sim_install_memory(driver);
    sim_install_physical(driver);
    sim_install_mappings(driver);
    sim_install_registrations(driver);
    sim_install_pools(driver);
    sim_install_copies(driver);
    sim_install_fills(driver);
    sim_install_arrays(driver);
    sim_install_hooks(driver);
    sim_install_communicators(driver);
    sim_install_captures(driver);
    sim_install_capture_modes(driver);
    sim_install_graphs(driver);
    sim_install_children(driver);
    sim_install_executables(driver);
    sim_install_launches(driver);
    sim_install_loops(driver);
    sim_install_switches(driver);
    sim_install_user_objects(driver);
    driver->close = close_sim;
}

berth_status sim_open(const struct sim_options *options, struct driver **driver)
{
    struct model model;
    TRY(sim_model_open(options->preset, &model));
    sim_model_set_host_links(&model, 1e9 * (double)options->link, 1e9 * (double)options->link_both);
    struct sim *sim = malloc(sizeof *sim + (size_t)model.devices * sizeof *sim->devices);
    if (!sim) {
        sim_model_close(&model);
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "no host memory for the simulated machine");
    }
    *sim = (struct sim){
        .model = model,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .progress = PTHREAD_COND_INITIALIZER,
        .threaded = options->threaded,
        .timing_only = options->timing_only,
        .stream_handles = sim_handles_make(true),
        .event_handles = sim_handles_make(false),
        .pool_handles = sim_handles_make(false),
        .array_handles = sim_handles_make(false),
        .physical_handles = sim_handles_make(false),
        .rank_handles = sim_handles_make(false),
        .graph_handles = sim_handles_make(false),
        .node_handles = sim_handles_make(false),
        .executable_handles = sim_handles_make(false),
        .object_handles = sim_handles_make(false),
        .file = -1,
        .stall_patience = STALL_PATIENCE,
    };
    for (int ordinal = 0; ordinal < model.devices; ordinal++)
        sim->devices[ordinal] = (struct sim_device){.ordinal = ordinal};
    sim_seed(sim, options->seed);
    sim_channels_init(sim);
    fill_table(&sim->driver);
    if (!sim->timing_only)
        sim_install_watches(&sim->driver);
    sim->driver.hooks.wiring = model.wiring;
    *driver = &sim->driver;
    return BERTH_OK;
}

berth_status sim_check(struct driver *driver)
{
    LOCK(driver);
    return verdict(sim);
}

void sim_fail_call(struct driver *driver, uint64_t nth)
{
    LOCK(driver);
    sim->calls_to_failure = nth;
}

void sim_fail_allocation(struct driver *driver, uint64_t nth)
{
    LOCK(driver);
    sim->allocations_to_failure = nth;
}

bool sim_failure_pending(struct driver *driver)
{
    LOCK(driver);
    return sim->calls_to_failure > 0 || sim->allocations_to_failure > 0;
}

void sim_fault_device(struct driver *driver, int device)
{
    LOCK(driver);
    if (sim_valid_device(sim, device) == CUDA_SUCCESS)
        sim->devices[device].doomed = true;
    sim_recall_parts(sim, sim->now);
}

void sim_stall_device(struct driver *driver, int device, double seconds)
{
    LOCK(driver);
    sim->devices[device].stall += seconds;
}
