/* Virtual time, and the operations that streams run in it.
 *
 * Whatever lets time pass may drop the lock, so only streams and devices are sure to outlast it. */
#ifndef BERTH_PLACES_SIM_TIMELINE_H
#define BERTH_PLACES_SIM_TIMELINE_H

#include "places/sim/kernels.h"
#include "places/sim/state.h"

enum operation_kind {
    OPERATION_WAIT,
    OPERATION_STAMP, /* gives a timed event its time */
    OPERATION_ALLOCATE,
    OPERATION_FREE,
    OPERATION_TWIN,
    OPERATION_COPY,
    OPERATION_GRAPH,
    OPERATION_EMPTY
};

enum {
    ROUTE_CHANNELS = 4
};

struct route {
    struct channel *channels[ROUTE_CHANNELS + 1]; /* up to the first null */
};

/* Rows of bytes. A prefetch is a copy of no rows, and a fill one with a word for its source. */
struct copy {
    char *to;
    const char *from;
    size_t width, rows, to_pitch, from_pitch;
    size_t more_slices, to_slice, from_slice; /* only a graph's node has several slices */
    size_t word_bytes;
    char word[4];
    bool between_contexts;
    bool of_array;
};

/* A twin's place in a collective. */
struct part {
    struct rank *rank; /* null for any other operation, and once the collective is over */
    uint64_t turn;
    char name[NAME_BYTES];
};

struct graph_launch {
    struct sim_executable *executable;
    struct cast *cast;
    bool barred; /* it would touch bad memory, so its nodes take their turns but do not run */
    bool unfolded;
};

struct operation {
    enum operation_kind kind;
    double work; /* bytes of a copy, or seconds of a twin */
    struct route route;
    union {
        struct point awaited;
        CUevent stamped;
        struct block *freed;
        struct twin twin; /* its `run` may be null */
        struct copy copy;
        struct graph_launch launch;
    };
    struct part part;
    struct demand demand; /* of a twin */

    struct node node;
    uint64_t serial;
    double arrival;
};

static inline struct operation *sim_head(const struct stream *stream)
{
    return CONTAINER(stream->operations.first, struct operation, node);
}

static inline void sim_set_phase(struct stream *stream, enum phase phase, double due)
{
    stream->phase = phase;
    stream->due = due;
}

/* Does the real work of a twin or copy, with the lock dropped. */
void sim_perform(struct sim *sim, const struct stream *stream, const struct operation *operation);

/* Gives the device its sticky error. It may drop the lock. */
void sim_fault(struct sim *sim, struct sim_device *device);

void sim_drop_head(struct stream *stream);

/* A copy of `plan` on the heap, or null. */
struct operation *sim_operation_create(struct operation plan);

/* Takes over the operation, and returns the point just after it. Lets no time pass. */
struct point sim_enqueue(struct sim *sim, struct stream *stream, struct operation *operation);

/* The same for an idle runner, whose operation is its own. */
void sim_hand_to_runner(struct sim *sim, struct stream *runner, struct operation *operation,
                        double arrival);

static inline struct point sim_stream_end(struct stream *stream)
{
    return (struct point){stream, stream->enqueued};
}

static inline bool sim_reached(struct point point)
{
    return !point.stream || point.stream->finished >= point.count;
}

/* Makes the next change on any device, if one is due by the deadline. */
bool sim_step(struct sim *sim, double deadline);

/* Whether letting time pass would change anything. */
bool sim_anything_due(const struct sim *sim);

void sim_spend(struct sim *sim, double seconds);
void sim_wait_for(struct sim *sim, struct point point);

/* Waits until the stream can take another launch. */
void sim_wait_for_room(struct sim *sim, struct stream *stream);

/* Waits for the work now queued on all streams. The checker gives no credit for it. */
void sim_drain(struct sim *sim);

void sim_seed(struct sim *sim, uint64_t seed);

/* A number in [0, 1) drawn from the seed; always zero for seed zero. */
double sim_chance(struct sim *sim);

#endif
