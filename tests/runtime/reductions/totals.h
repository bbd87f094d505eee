/* What the tests of reductions share. */
#ifndef BERTH_TESTS_RUNTIME_REDUCTIONS_TOTALS_H
#define BERTH_TESTS_RUNTIME_REDUCTIONS_TOTALS_H

#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

/* Has the datum's words summed, and returns it. */
berth_data *summed(berth_data *data);

/* Each device in turn, and then the host. */
berth_exec nth_exec(const struct rig *rig, unsigned nth);

/* Adds one to the total from each of those. Returns how many that is. */
uint32_t add_from_everywhere(struct rig *rig, berth_data *total);

#endif
