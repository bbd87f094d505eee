#include "mpi/shares.h"

#include <berth/topology.h>

#include <limits.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "mpi/errors.h"

enum {
    MOST_CPUS = 8192 /* that Linux can be built for */
};

static uint64_t mix_in(uint64_t digest, const void *memory, size_t bytes)
{
    for (const unsigned char *byte = memory; bytes > 0; bytes--) {
        digest = (digest + *byte++ + 1) * UINT64_C(0x9e3779b97f4a7c15);
        digest ^= digest >> 32;
    }
    return digest;
}

static uint64_t digest_of_cores(void)
{
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE] = {0};
    (void)sched_getaffinity(getpid(), sizeof mask, mask);
    return mix_in(0, mask, sizeof mask);
}

/* Whatever order CUDA_VISIBLE_DEVICES gives them. A machine that cannot be made has no devices.
 * Making the context then says why. */
static uint64_t digest_of_devices(berth_machine *machine)
{
    berth_machine_info info = {0};
    (void)berth_machine_query(machine, &info);
    uint64_t digest = 0;
    berth_device_info device;
    for (int ordinal = 0; ordinal < info.devices; ordinal++)
        if (berth_device_query(machine, ordinal, &device) == BERTH_OK)
            digest += mix_in(0, device.bus_id, strlen(device.bus_id) + 1);
    return digest;
}

/* Ranks whose digests agree only by chance would each use less than they could. */
static berth_status share_among_alike(MPI_Comm node, uint64_t digest, berth_node_share *share)
{
    MPI_Comm alike = MPI_COMM_NULL;
    berth_status status = CALL(MPI_Comm_split, node, (int)(digest & INT_MAX), 0, &alike);
    if (status != BERTH_OK)
        return status;
    int index = 0, count = 1;
    (void)MPI_Comm_rank(alike, &index);
    (void)MPI_Comm_size(alike, &count);
    *share = (berth_node_share){.index = (uint32_t)index, .count = (uint32_t)count};
    return CALL(MPI_Comm_free, &alike);
}

berth_status find_shares(MPI_Comm communicator, berth_machine *machine, berth_network *network)
{
    MPI_Comm node = MPI_COMM_NULL;
    berth_status status =
        CALL(MPI_Comm_split_type, communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    if (status != BERTH_OK)
        return status;
    status = share_among_alike(node, digest_of_cores(), &network->cores);
    if (status == BERTH_OK)
        status = share_among_alike(node, digest_of_devices(machine), &network->devices);
    (void)MPI_Comm_free(&node);
    return status;
}
