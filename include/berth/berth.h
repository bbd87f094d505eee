/* The core of Berth, which needs no CUDA header. It leaves out berth/sim.h, mpi.h and network.h,
 * and cuda_check.h and cuda_libraries.h, which do need those. */
#ifndef BERTH_BERTH_H
#define BERTH_BERTH_H

#include <berth/array.h>
#include <berth/assignment.h>
#include <berth/base.h>
#include <berth/body.h>
#include <berth/buffer.h>
#include <berth/composite.h>
#include <berth/context.h>
#include <berth/copy.h>
#include <berth/data.h>
#include <berth/fill.h>
#include <berth/foreign_context.h>
#include <berth/green.h>
#include <berth/grid.h>
#include <berth/group.h>
#include <berth/interrupter.h>
#include <berth/log.h>
#include <berth/machine.h>
#include <berth/member.h>
#include <berth/operations.h>
#include <berth/partition.h>
#include <berth/place.h>
#include <berth/place_algebra.h>
#include <berth/place_memory.h>
#include <berth/pointer.h>
#include <berth/ranks.h>
#include <berth/reduction.h>
#include <berth/registration.h>
#include <berth/replay.h>
#include <berth/replicated.h>
#include <berth/resource.h>
#include <berth/settings.h>
#include <berth/shape.h>
#include <berth/stream.h>
#include <berth/task.h>
#include <berth/tiling.h>
#include <berth/topology.h>

#endif
