/* Gives a device, for good, to each step whose task is `on` auto: that of what it writes, or else
 * of its largest input. Large data that are on no device are dealt out in runs. */
#ifndef BERTH_SCHEDULER_REPLAY_SEATING_H
#define BERTH_SCHEDULER_REPLAY_SEATING_H

#include "scheduler/replay/segment.h"

/* Sets `device` in all the steps. Call it with the lock. */
berth_status steps_seat(const struct scheduler *scheduler, struct step *steps, uint32_t count);

/* A device that has the datum's home or some of its value; else ON_ANY_DEVICE. Needs the lock. */
int datum_device(const berth_data *data);

#endif
