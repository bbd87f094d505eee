/* Ways of getting the same bytes from pinned host memory to every GPU. Each is timed with its
 * memory already allocated, is given new bytes for every run, and exits if a copy is wrong. */
#ifndef BENCHMARKS_REPLICAS_TRIAL_H
#define BENCHMARKS_REPLICAS_TRIAL_H

#include "benchmarks/harness/figure.h"
#include "benchmarks/harness/outcome.h"
#include "examples/common/fleet.h"

typedef struct trial {
    fleet node;
    uint64_t bytes;
    uint64_t repeats;
    uint64_t runs; /* so far, of all contenders */
    char *source;
    char *window; /* through which copies are checked */
} trial;

/* Allocate and free the host memory. */
void trial_open(trial *self);
void trial_close(trial *self);

void trial_renew_source(trial *self);
void trial_check_copy(const trial *self, const void *copy, uint32_t device);

/* In seconds on the machine's clock. */
figure trial_measure(const trial *self, sampler *take, void *subject);

typedef struct peer_results {
    figure one_upload, flat, nccl;
    outcome nccl_turn;
} peer_results;

peer_results broadcast_by_hand(trial *self);

typedef struct berth_results {
    figure time;
    figure second_read;                         /* the task alone, with nothing left to move */
    uint64_t bytes_up, bytes_peer, allocations; /* of the last run */
    uint64_t second_read_bytes;
} berth_results;

berth_results broadcast_by_berth(trial *self);

#endif
