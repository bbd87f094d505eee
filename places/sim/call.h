/* What every call into the simulator shares: the lock, its cost, injected failures, findings. */
#ifndef BERTH_PLACES_SIM_CALL_H
#define BERTH_PLACES_SIM_CALL_H

#include "places/sim/state.h"

enum call_kind {
    CALL_RELEASE, /* never fails on demand */
    CALL_PLAIN,
    CALL_ENQUEUE, /* in a turn, its time is the turn's and not the machine's */
    CALL_ALLOCATION
};

#define CU_TRY(call)                    \
    do {                                \
        CUresult try_result = (call);   \
        if (try_result != CUDA_SUCCESS) \
            return try_result;          \
    } while (0)

/* Declares `sim`, the driver's machine, locked until the scope ends. */
#define LOCK(driver) struct sim *sim __attribute__((cleanup(sim_unlock))) = sim_lock(driver)

/* Opens a driver function: locks `sim`, spends the time, and returns an injected failure. */
#define ENTER(kind, seconds) \
    LOCK(driver_called);     \
    CU_TRY(sim_begin_call(sim, kind, seconds))

struct sim *sim_lock(struct driver *driver);
void sim_unlock(struct sim **sim);
CUresult sim_begin_call(struct sim *sim, enum call_kind kind, double seconds);

/* Charges the caller, or its turn, for enqueueing. */
void sim_spend_enqueueing(struct sim *sim, double seconds);

/* The time for the calling thread, which in a turn may be ahead of the machine's. */
double sim_caller_time(const struct sim *sim);

/* The hooks of these names. */
void sim_begin_turn(void);
double sim_end_turn(void);

/* Counts a finding, and keeps its words if it is the first. */
void sim_report(struct sim *sim, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));

/* For `return REFUSE(sim, result, ...)`: a finding that also fails the call. */
#define REFUSE(sim, result, ...) (sim_report(sim, __VA_ARGS__), (result))

/* Cuts it short if need be. */
void sim_copy_name(char copy[NAME_BYTES], const char *name);

/* Of user objects that have expired. The caller does not hold the lock. */
void sim_run_destructors(struct queue objects);
bool sim_in_destructor(void);

/* Identifies the calling thread. Unlike a pthread_t, it is never reused. */
uint64_t sim_thread(void);

static inline CUresult sim_sticky_error(const struct sim_device *device)
{
    return device->faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

/* Each fills in its file's share of the table. */
void sim_install_devices(struct driver *driver);
void sim_install_contexts(struct driver *driver);
void sim_install_green(struct driver *driver);
void sim_install_streams(struct driver *driver);
void sim_install_events(struct driver *driver);
void sim_install_memory(struct driver *driver);
void sim_install_physical(struct driver *driver);
void sim_install_mappings(struct driver *driver);
void sim_install_registrations(struct driver *driver);
void sim_install_pools(struct driver *driver);
void sim_install_copies(struct driver *driver);
void sim_install_fills(struct driver *driver);
void sim_install_arrays(struct driver *driver);
void sim_install_hooks(struct driver *driver);
void sim_install_communicators(struct driver *driver);
void sim_install_captures(struct driver *driver);
void sim_install_capture_modes(struct driver *driver);
void sim_install_graphs(struct driver *driver);
void sim_install_children(struct driver *driver);
void sim_install_executables(struct driver *driver);
void sim_install_launches(struct driver *driver);
void sim_install_loops(struct driver *driver);
void sim_install_switches(struct driver *driver);
void sim_install_user_objects(struct driver *driver);

void sim_report_leaked_graphs(struct sim *sim);
void sim_report_leaked_objects(struct sim *sim);

/* Each frees what its file still holds as the machine closes. */
void sim_events_close(struct sim *sim);
void sim_arrays_close(struct sim *sim);
void sim_pools_close(struct sim *sim);
void sim_hooks_close(struct sim *sim);
void sim_graphs_close(struct sim *sim);
void sim_objects_close(struct sim *sim);

#endif
