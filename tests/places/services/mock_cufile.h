/* A stand-in for libcufile, for simulated device memory, which the host can address. */
#ifndef BERTH_TESTS_PLACES_SERVICES_MOCK_CUFILE_H
#define BERTH_TESTS_PLACES_SERVICES_MOCK_CUFILE_H

#include "places/direct_io.h"

/* Zeroed, it is a cuFile that works and is direct. */
struct mock_cufile {
    int start_error, register_error;
    bool compatibility_mode, may_fall_back;
    size_t most_bytes;   /* that one transfer moves */
    int transfer_result; /* if negative, returned with `transfer_errno` */
    int transfer_errno;

    atomic_int starts, handles, transfers;
    /* The fixture's: whether this is memory of the device that is current. */
    bool (*is_reachable)(const void *address, size_t bytes);
};

/* Makes simulated machines use the mock, afresh, until direct_use(NULL). Its files need no support
 * for O_DIRECT's alignment. */
struct mock_cufile *mock_cufile_use(berth_machine *machine);

/* What that passes to direct_use. */
extern const struct direct_source mock_cufile_source;

#endif
