#include "tests/places/services/mock_nccl.h"

struct mock_nccl mock_nccl;

int ncclCommInitAll(void **communicators, int count, const int *devices);
int ncclCommDestroy(void *communicator);
int ncclCommAbort(void *communicator);
int ncclGroupStart(void);
int ncclGroupEnd(void);
const char *ncclGetErrorString(int result);

static void set_device(int gpu)
{
    if (mock_nccl.set_device)
        mock_nccl.set_device(gpu);
}

int ncclCommInitAll(void **communicators, int count, const int *devices)
{
    for (int rank = 0; rank < count; rank++) {
        set_device(devices[rank]);
        communicators[rank] = &mock_nccl.live[devices[rank]];
        mock_nccl.live[devices[rank]] += mock_nccl.result == 0;
    }
    return mock_nccl.result;
}

int ncclCommDestroy(void *communicator)
{
    atomic_int *live = communicator;
    set_device((int)(live - mock_nccl.live));
    --*live;
    return 0;
}

int ncclCommAbort(void *communicator)
{
    mock_nccl.aborts++;
    mock_nccl.ungrouped_aborts += !mock_nccl.open_groups;
    return ncclCommDestroy(communicator);
}

int ncclGroupStart(void)
{
    mock_nccl.open_groups++;
    return 0;
}

int ncclGroupEnd(void)
{
    set_device(1);
    mock_nccl.open_groups--;
    mock_nccl.ended_groups++;
    return mock_nccl.result;
}

const char *ncclGetErrorString(int result)
{
    return result ? "the mock's reason" : "no error";
}
