#include "benchmarks/replicas/trial.h"

#include <inttypes.h>
#include <string.h>

#include "examples/common/command.h"
#include "examples/common/memory_limit.h"
#include "examples/common/noise.h"

enum {
    WINDOW_BYTES = 8 << 20
};

void trial_open(trial *self)
{
    /* A simulated device's memory is the host's. */
    double copies = self->node.simulated ? 1 + self->node.members : 1;
    require_memory(copies * (double)self->bytes, "the benchmark");
    void *memory;
    command_check(berth_place_allocate(self->node.machine, berth_place_host(),
                                       WINDOW_BYTES + self->bytes, NULL, &memory));
    self->window = memory;
    self->source = self->window + WINDOW_BYTES;
}

void trial_close(trial *self)
{
    command_check(berth_place_deallocate(self->node.machine, berth_place_host(), self->window,
                                         WINDOW_BYTES + self->bytes, NULL));
}

void trial_renew_source(trial *self)
{
    fill_with_noise(self->source, self->bytes, ++self->runs);
}

void trial_check_copy(const trial *self, const void *copy, uint32_t device)
{
    for (uint64_t done = 0; done < self->bytes; done += WINDOW_BYTES) {
        uint64_t bytes = self->bytes - done < WINDOW_BYTES ? self->bytes - done : WINDOW_BYTES;
        command_check(berth_copy(self->node.machine, berth_view_of(self->window, bytes),
                                 berth_const_view_of((const char *)copy + done, bytes)));
        if (memcmp(self->window, self->source + done, bytes) != 0)
            command_fail("the copy on device %" PRIu32 " is wrong", device);
    }
}

figure trial_measure(const trial *self, sampler *take, void *subject)
{
    /* A virtual clock has no noise to average out. */
    uint64_t repeats = self->node.simulated && !self->repeats ? 1 : self->repeats;
    return figure_measure_or_exit(take, subject, repeats);
}
