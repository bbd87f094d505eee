/* What broadcast-nccl.so exports. */
#ifndef BENCHMARKS_REPLICAS_NCCL_KIT_H
#define BENCHMARKS_REPLICAS_NCCL_KIT_H

#include <berth/base.h>

typedef struct nccl_kit {
    /* From rank 0, in place. Returns null, or NCCL's error. */
    const char *(*broadcast)(void *buffer, uint64_t bytes, void *communicator, berth_stream stream);
} nccl_kit;

#endif
