/* What a kernel asks of the host and of its device. */
#ifndef BERTH_PLACES_SIM_KERNELS_H
#define BERTH_PLACES_SIM_KERNELS_H

#include "places/driver.h"
#include "support/list.h"

/* As berth_sim_sample, with the hint in seconds. */
struct demand {
    double hint;
    double host, alone, crowded, turns;
};

/* The device time that it gets at each turn. Streams of one priority take turns, so this is also
 * its weight among them. */
double sim_slice_of(const struct demand *demand);

/* The most of its device that it can use, while less urgent kernels with slices of up to
 * `hindrance` are running. */
double sim_width_of(const struct demand *demand, double hindrance);

/* The measurements of one kind of task, by rising hint. It and its name are one heap block. */
struct calibration {
    struct link link;
    const char *name;
    uint64_t count;
    struct demand samples[];
};

/* Takes over the calibration. */
void sim_calibrate(struct driver *driver, struct calibration *calibration);

/* With no calibration, a twin fills its device for as long as its hint, and its turns are zero. */
struct demand sim_demand_of(const struct list *calibrations, const struct twin *twin);

void sim_calibrations_close(struct list *calibrations);

#endif
