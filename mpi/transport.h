/* The functions of a berth_network, on MPI. */
#ifndef MPI_TRANSPORT_H
#define MPI_TRANSPORT_H

#include "mpi/traffic.h"

/* Every rank calls it, and if one fails, all do. It fills in all but the shares. On success the
 * channels are the network's, until that is closed. */
berth_status transport_open(channels over, berth_network *network);

#endif
