/* The race checker: which accesses conflict, and whether anything orders them.
 *
 * It remembers an access only while a later one could race with it: until the host has seen it
 * finish, or another that is ordered after it covers the same bytes as strongly. */
#ifndef BERTH_PLACES_SIM_CHECKER_H
#define BERTH_PLACES_SIM_CHECKER_H

#include "places/sim/state.h"

struct access {
    struct interval range;
    struct footprint bytes;
    bool writes;
    bool by_copy;   /* or by a fill, and not by a kernel */
    bool unmapped;  /* by a peer copy, which needs no access to the memory */
    bool pageable;  /* by a graph's copy, of what was pageable memory when its node was made */
    bool entrusted; /* by the host, and in the hands of a body or a caller */
    struct sim_device *device; /* of a graph's node, whose access has no end until it is launched */
    struct point end;          /* of its operation; of no stream for the host's */
    const void *owner;         /* of a host access */
    uint64_t team;             /* unless zero, it races with no other of the same */
    uint64_t heir;             /* the team of a later access that would have replaced it, or zero */
    char name[NAME_BYTES];
    struct link siblings; /* of the same stream or owner */
};

/* Null for the host. */
static inline const struct sim_device *sim_accessor(const struct access *access)
{
    return access->device || !access->end.stream ? access->device : access->end.stream->device;
}

/* The lowest interval of a tree that overlaps [begin, end), or null. */
struct interval *sim_range_at(struct interval *root, uintptr_t begin, uintptr_t end);

struct access sim_access(const char *name, const struct footprint *bytes, bool writes);

/* Words such as `"axpy" (stream 2, device 0) writes 64 bytes at 0x1000`. */
struct description {
    char text[NAME_BYTES + 128];
};
struct description sim_describe(const struct access *access);

/* Whether the point comes before a stream's next operation or, for no stream, the host's code. */
bool sim_ordered(struct point point, const struct stream *before);

/* Whether the two race, unless something orders them. */
bool sim_conflict(const struct access *a, const struct access *b);

/* Whether `old` may be forgotten, given an access that is ordered after it. */
bool sim_supersede(struct access *old, const struct access *new);

/* Checks and remembers an access by the operation that was last enqueued on its stream. */
void sim_stream_accesses(struct sim *sim, const struct access *access);

/* Checks and remembers an access that lasts until its owner is done. */
void sim_host_accesses(struct sim *sim, const struct access *access);
void sim_host_done(struct sim *sim, const void *owner);

/* The hooks of these names. */
void sim_host_entrusts(const void *owner);
void sim_serve_caller(bool begins);

/* Forgets the accesses to memory that a stream, or else the host, is freeing. Returns false if one
 * may still be under way, and copies it to `unfinished`. */
bool sim_forget_range(struct sim *sim, const struct interval *range, const struct stream *stream,
                      struct access *unfinished);

/* An access to the range by a stream, which the host has not seen finish, or null. */
const struct access *sim_stream_access_within(const struct sim *sim, const struct interval *range);

/* The host has seen the point pass, or all that a clock counts. */
void sim_host_sees(struct sim *sim, struct point point);
void sim_host_sees_clock(struct sim *sim, const struct clock *clock);

void sim_checker_close(struct sim *sim);

#endif
