/* Which ranks of a node see the same hardware. */
#ifndef MPI_SHARES_H
#define MPI_SHARES_H

#include <berth/network.h>

#include <mpi.h>

/* Every rank calls it. It sets the network's `cores` and `devices`. */
berth_status find_shares(MPI_Comm communicator, berth_machine *machine, berth_network *network);

#endif
