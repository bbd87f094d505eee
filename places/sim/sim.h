/* The simulated driver, as the rest of the library sees it. */
#ifndef BERTH_PLACES_SIM_SIM_H
#define BERTH_PLACES_SIM_SIM_H

#include "places/driver.h"

struct sim_options {
    const char *preset; /* or the path of an hwloc XML file */
    uint64_t seed;
    uint64_t link, link_both; /* GB/s to the host, one way and both; zero for the machine's own */
    /* Real threads will poll and never call `pass_time`, so polling must move the clock on. */
    bool threaded;
    bool timing_only; /* no twin runs, and no memory is touched */
};

/* BERTH_ERROR_INVALID, naming BERTH_SIM_MACHINE and the cause, if that describes no machine. */
berth_status sim_open(const struct sim_options *options, struct driver **driver);

/* The contracts of these are in berth/sim.h. */
berth_status sim_check(struct driver *driver);
void sim_fail_call(struct driver *driver, uint64_t nth);
void sim_fail_allocation(struct driver *driver, uint64_t nth);
bool sim_failure_pending(struct driver *driver);
void sim_fault_device(struct driver *driver, int device);
void sim_stall_device(struct driver *driver, int device, double seconds);
void sim_fragment_device(struct driver *driver, int device);

/* From now on, capturing a twin of this name invalidates the capture, as a body that synchronised
 * its stream would. Outside a capture the twin runs as usual. One name at a time; null for none. */
void sim_break_captures_of(struct driver *driver, const char *name);

#endif
