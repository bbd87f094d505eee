/* A context and a grid of all the devices, for programs that spread their work over a node. Each
 * function exits on any failure. */
#ifndef EXAMPLES_COMMON_FLEET_H
#define EXAMPLES_COMMON_FLEET_H

#include <berth/berth.h>

#include "examples/common/report.h"

typedef struct fleet {
    berth_machine *machine;
    berth_context *context;
    berth_exec grid;
    uint32_t members;
    uint32_t device_split;
    bool simulated;
    char driver[16];
    berth_counters counters; /* the totals, once it is closed */
} fleet;

/* The members are on the host if there is no GPU, or if it is real and the program has no `cuda`
 * bodies. */
fleet fleet_open(bool has_cuda_bodies);
fleet fleet_open_with(bool has_cuda_bodies, berth_context_desc settings);

berth_exec fleet_member(const fleet *node, uint32_t index);

/* Whatever the simulator has found is a failure. */
void fleet_close(fleet *node);

/* These are for a fleet that is closed. The first says where the program ran. */
void report_fleet(report *out, const fleet *node);
void report_seconds(report *out, const char *key, double seconds, const fleet *node);

/* Ends the report with the bytes moved and the verdict, and fails if that is bad. */
void report_verdict(report *out, const fleet *node, bool matches_serial_run);

#endif
