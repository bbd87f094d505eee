/* Turns a device's planned operations into driver calls. */
#ifndef BERTH_SCHEDULER_ISSUE_H
#define BERTH_SCHEDULER_ISSUE_H

#include "scheduler/scheduler.h"

/* Issues the outbox as far as it can go, letting go of the lock. Returns whether any was. */
bool issue_outbox(struct gpu *gpu);

/* For whoever carries out an operation in place of issue_outbox. The first two are called without
 * the lock, and a launch with its device current. One that returns a failure has lost the device.
 * `seconds`, unless it is null, gets the time that the launch took. */
berth_status issue_launch(struct stream *stream, berth_task *task, double *seconds,
                          struct failure **failure);
void issue_declare_fault(struct scheduler *scheduler);
void issue_note_done(struct gpu *gpu, struct op *op);

/* These go round such calls, without the lock. The first makes the device current, and returns
 * false if that has lost it. */
bool issue_begin(struct gpu *gpu, bool *visiting);
void issue_end(struct gpu *gpu, bool visiting);

/* Call these without the lock, with the device current. Where CUDA refuses an event, they keep the
 * order by waiting on the host instead, so a failure means that the device is lost. */
berth_status marker_record(struct device *device, struct marker *marker, CUstream stream);
berth_status marker_await(struct device *device, const struct marker *marker, CUstream stream);

#endif
