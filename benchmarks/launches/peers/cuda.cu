/* The empty kernels, which are the same for every contender, and the raw loop of launches. */
#include "benchmarks/harness/cuda_errors.h"
#include "benchmarks/launches/launch_kit.h"

#include <vector>

struct raw_member {
    lane where;
    /* By the round's parity: a neighbour that launches later still needs that of the last round. */
    cudaEvent_t done[2];
};

struct raw_grid {
    std::vector<raw_member> members;
    int current_device;
};

namespace
{

template <typename... Pointers> __global__ void empty(Pointers...)
{
}

const void *const kernels[MOST_POINTERS + 1] = {(const void *)empty<>, (const void *)empty<void *>,
                                                (const void *)empty<void *, void *>};

const char *find_kernel(uint32_t pointers, const void **kernel)
{
    cudaKernel_t handle = nullptr;
    const char *error = cuda_error(cudaGetKernel(&handle, kernels[pointers]));
    *kernel = handle;
    return error;
}

void enqueue(uint32_t pointers, void *const *values, cudaStream_t stream)
{
    const void *parameters[MOST_POINTERS] = {&values[0], &values[1]};
    cudaLaunchKernel(kernels[pointers], 1, 1, const_cast<void **>(parameters), 0, stream);
}

const char *launch(uint32_t pointers, void *const *values, cudaStream_t stream)
{
    enqueue(pointers, values, stream);
    return cuda_error(cudaGetLastError());
}

/* The parts of one GPU need no switch, so they pay for none. */
void enter(raw_grid *raw, const raw_member &member)
{
    if (raw->current_device != member.where.cuda_device)
        cudaSetDevice(raw->current_device = member.where.cuda_device);
}

void close_raw(raw_grid *raw)
{
    for (const raw_member &member : raw->members)
        for (cudaEvent_t event : member.done)
            if (event)
                cudaEventDestroy(event);
    delete raw;
}

const char *open_raw(const lane *lanes, uint32_t members, raw_grid **opened)
{
    auto *raw = new raw_grid{std::vector<raw_member>(members), -1};
    for (raw_member &member : raw->members) {
        member.where = *lanes++;
        enter(raw, member);
        for (cudaEvent_t &event : member.done)
            cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    }
    const char *error = cuda_error(cudaGetLastError());
    if (error)
        close_raw(raw);
    else
        *opened = raw;
    return error;
}

void follow_others(const raw_grid *raw, size_t own, coupling order, unsigned parity)
{
    for (size_t other = 0; other < raw->members.size(); other++)
        if (order == WITH_ALL ? other != own : other + 1 == own || other == own + 1)
            cudaStreamWaitEvent(raw->members[own].where.stream, raw->members[other].done[parity]);
}

const char *run_raw(raw_grid *raw, uint32_t pointers, coupling order, uint64_t rounds)
{
    void *const values[MOST_POINTERS] = {};
    bool needs_events = order != UNCOUPLED && raw->members.size() > 1;
    for (uint64_t round = 0; round < rounds; round++) {
        for (size_t own = 0; own < raw->members.size(); own++) {
            const raw_member &member = raw->members[own];
            enter(raw, member);
            if (needs_events && round > 0)
                follow_others(raw, own, order, (round - 1) % 2);
            enqueue(pointers, values, member.where.stream);
            if (needs_events)
                cudaEventRecord(member.done[round % 2], member.where.stream);
        }
    }
    for (const raw_member &member : raw->members)
        cudaStreamSynchronize(member.where.stream);
    return cuda_error(cudaGetLastError());
}

} // namespace

extern "C" const launch_kit exported = {find_kernel, launch, open_raw, run_raw, close_raw};
