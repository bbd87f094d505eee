/* Requests that Berth makes of a datum on a caller's behalf. */
#ifndef BERTH_RUNTIME_DATA_REQUESTS_H
#define BERTH_RUNTIME_DATA_REQUESTS_H

#include "runtime/context.h"

/* berth_data_discard, which may leave the instances for the datum's next value. */
berth_status data_discard(berth_data *data, bool keeps_room);

/* This rank's part of berth_data_wait. */
berth_status data_wait_here(berth_data *data);

#endif
