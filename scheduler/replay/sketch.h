/* Drawing a CUDA graph, a node at a time. Call these without the scheduler's lock.
 *
 * While any stream is being captured, CUDA refuses a cudaDeviceSynchronize on every thread. So
 * kernels and copies are added directly, and only a body is captured. Beginning a capture takes
 * time in proportion to the graph, so one lasts for all bodies, and each is told what it follows.
 */
#ifndef BERTH_SCHEDULER_REPLAY_SKETCH_H
#define BERTH_SCHEDULER_REPLAY_SKETCH_H

#include "places/copy.h"
#include "scheduler/replay/studio.h"

/* The nodes that the next is to follow. None is null, and none comes twice. */
struct leaders {
    CUgraphNode *nodes;
    size_t count;
};

/* The bodies that use the state in one of the studio's venues must not overlap. */
struct state_turn {
    CUgraphNode last;
    float free_at; /* by estimate */
};

struct sketch {
    struct scheduler *scheduler;
    struct studio *studio; /* whose lock is held; or else `origin` is a caller's stream */
    CUgraph graph;         /* null once CUDA has destroyed it, as it does if a capture breaks */
    CUstream origin;       /* of the capture, while there is one */
    int origin_device;
    uint8_t joined[MAX_DEVICES]; /* the lanes that are in the capture */
    struct state_turn turns[MAX_DEVICES][ORDINARY_LANES];

    /* Of the latest task. */
    const berth_task *task;
    unsigned lane;
    bool used_state;
    bool at_fault; /* it failed, or broke the capture */
};

/* `sketch` starts zeroed but for `scheduler` and `studio`. After this succeeds it must be finished.
 */
berth_status sketch_begin(struct sketch *sketch);

/* Ends any capture, and passes on `status` and its message if that is a failure. `*graph` is then
 * the caller's to destroy, unless it is null. */
berth_status sketch_finish(struct sketch *sketch, berth_status status, CUgraph *graph);

/* These give the one node that stands for the end of what they add, which may be null if that and
 * `leaders` are empty. A task has its addresses, and its venue is the studio's for that lane. */
berth_status sketch_task(struct sketch *sketch, berth_task *task, unsigned lane,
                         struct leaders leaders, CUgraphNode *end);
berth_status sketch_copy(struct sketch *sketch, const struct box_copy *copy, int device,
                         struct leaders leaders, CUgraphNode *end);
berth_status sketch_junction(struct sketch *sketch, struct leaders leaders, CUgraphNode *end);

/* Whether sketch_task would add the task's kernel directly. */
bool sketch_adds_directly(const struct scheduler *scheduler, const berth_task *task);

/* That of the body which the calling thread is capturing, if any. */
extern _Thread_local struct sketch *sketch_in_hand;

/* For a body that asks for its state: what it enqueues from now on follows the state's last user.
 */
berth_status sketch_await_state(struct sketch *sketch);

/* Making state is no part of the graph, so the capture is put aside meanwhile. */
berth_status sketch_create_state(struct sketch *sketch, const berth_state_kind *kind,
                                 berth_task *task, void **state);

#endif
