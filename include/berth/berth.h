/* The core of Berth. It needs no CUDA header. See also berth/sim.h and berth/cuda_libraries.h. */
#ifndef BERTH_BERTH_H
#define BERTH_BERTH_H

#include <berth/base.h>
#include <berth/body.h>
#include <berth/buffer.h>
#include <berth/context.h>
#include <berth/copy.h>
#include <berth/data.h>
#include <berth/group.h>
#include <berth/machine.h>
#include <berth/place.h>
#include <berth/pointer.h>
#include <berth/resource.h>
#include <berth/shape.h>
#include <berth/stream.h>
#include <berth/task.h>

#endif
