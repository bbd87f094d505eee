/* Which data wrap which bytes, so that no two give the same memory different histories. */
#ifndef BERTH_RUNTIME_CLAIMS_H
#define BERTH_RUNTIME_CLAIMS_H

#include "scheduler/datum.h"

struct claims {
    struct lock lock;
    struct interval *root;
};

/* Claims the home of a datum, if it has one with any bytes. */
berth_status claims_add(struct claims *claims, berth_data *data);
void claims_remove(struct claims *claims, berth_data *data);

#endif
