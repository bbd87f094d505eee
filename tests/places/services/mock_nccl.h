/* A stand-in for libnccl, which a test finds in it as `mock_nccl`. */
#ifndef BERTH_TESTS_PLACES_SERVICES_MOCK_NCCL_H
#define BERTH_TESTS_PLACES_SERVICES_MOCK_NCCL_H

#include <stdatomic.h>

/* Its communicator for a GPU is the address of that GPU's `live`. */
struct mock_nccl {
    int result; /* of making communicators and of ending a group */
    atomic_int live[8], aborts, open_groups, ended_groups, ungrouped_aborts;
    void (*set_device)(int gpu); /* called where NCCL changes the current context, unless null */
};

#endif
