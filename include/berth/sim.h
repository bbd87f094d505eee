/* The simulator's verdict, measured times for its kernels, and faults on demand. On a machine that
 * is not simulated, the functions that would change it return BERTH_ERROR_UNSUPPORTED. */
#ifndef BERTH_SIM_H
#define BERTH_SIM_H

#include <berth/machine.h>
#include <berth/task.h>

/* BERTH_ERROR_CHECK, with the first finding as its message, if the simulator has seen a race, a
 * misuse of memory or of a handle, or a task that wrote what it had not declared. BERTH_OK on a
 * machine that is not simulated. */
BERTH_API berth_status berth_sim_check(berth_machine *machine);

/* What a task of one size was measured to take on a whole GPU, in seconds. This struct never
 * grows. */
typedef struct berth_sim_sample {
    berth_cost cost BERTH_ZERO; /* the hint that such a task is submitted with */
    double host BERTH_ZERO;     /* for its body to return */
    double alone BERTH_ZERO;    /* on an idle GPU */
    /* Apiece, with enough side by side to fill the GPU; by default as `alone`. */
    double crowded BERTH_ZERO;
    /* Not a time: how often it waits behind other streams' kernels. One, or zero, for a single
     * launch; for a body that makes many, up to their number. */
    double turns BERTH_ZERO;
} berth_sim_sample;

/* From now on, GPU tasks of this name take the time that the samples imply for their hints. The
 * scheduler still sees only the hints. The samples are in order of rising cost, and are copied.
 * They replace any that the name had, and a count of zero forgets it. */
BERTH_API berth_status berth_sim_calibrate(berth_machine *machine, const char *name,
                                           const berth_sim_sample *samples, uint64_t count);

/* Makes the n-th driver call from now fail, once; 1 is the next. Zero disarms. Calls that only
 * release something, or that restore the caller's context, are not counted. */
BERTH_API berth_status berth_sim_fail_call(berth_machine *machine, uint64_t nth);

/* The same, counting only calls that allocate memory or create a stream, event or pool. They
 * report that memory has run out. */
BERTH_API berth_status berth_sim_fail_allocation(berth_machine *machine, uint64_t nth);

/* Whether a failure asked for above is still to come. A loop over n ends when it is. */
BERTH_API bool berth_sim_failure_pending(berth_machine *machine);

/* The device's next kernel faults, as on an illegal address: a sticky error. */
BERTH_API berth_status berth_sim_fault_device(berth_machine *machine, int device);

/* As the device's next kernel is about to start, all its kernels stand still for so long, once.
 * Copies go on. */
BERTH_API berth_status berth_sim_stall_device(berth_machine *machine, int device, double seconds);

/* From now on the device's memory is one flat heap, and an allocation takes the first hole that it
 * fits. So it can fail while enough bytes are free. What is allocated already is packed first. */
BERTH_API berth_status berth_sim_fragment_device(berth_machine *machine, int device);

#endif
