#include <nccl.h>

#include "benchmarks/replicas/nccl_kit.h"

static const char *broadcast(void *buffer, uint64_t bytes, void *communicator, berth_stream stream)
{
    ncclResult_t result = ncclBroadcast(buffer, buffer, bytes, ncclUint8, 0, communicator, stream);
    return result == ncclSuccess ? NULL : ncclGetErrorString(result);
}

const nccl_kit exported = {broadcast};
