#include "places/sim/checker.h"

#include "places/sim/call.h"
#include "places/sim/timeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct owner {
    struct interval key; /* first; the owner's address */
    struct accesses accesses;
};

void sim_access_name(struct access *access, const char *name)
{
    *stpncpy(access->name, name ? name : "unnamed", NAME_BYTES - 1) = '\0';
}

struct access sim_access(const char *name, const struct footprint *bytes, bool writes)
{
    struct access access = {.bytes = *bytes, .writes = writes};
    access.range.start = (uintptr_t)bytes->base;
    if (__builtin_add_overflow(access.range.start, footprint_span(bytes), &access.range.end))
        access.range.end = UINTPTR_MAX;
    sim_access_name(&access, name);
    return access;
}

struct description sim_describe(const struct access *access)
{
    const struct stream *stream = access->end.stream;
    char where[48] = "host";
    if (stream)
        (void)snprintf(where, sizeof where, "stream %" PRIu32 ", device %d", stream->index,
                       stream->device->ordinal);
    struct description description;
    (void)snprintf(description.text, sizeof description.text,
                   "\"%s\" (%s) %s %" PRIu64 " bytes at %p", access->name, where,
                   access->writes ? "writes" : "reads", footprint_bytes(&access->bytes),
                   (void *)access->bytes.base);
    return description;
}

bool sim_ordered(struct point point, const struct stream *before)
{
    if (!point.stream || point.count <= point.stream->known || point.stream == before)
        return true;
    return before && point.count <= sim_clock_read(&before->clock, point.stream->index);
}

static bool finishes_before(const struct access *access, const struct stream *stream)
{
    return access->end.stream && sim_ordered(access->end, stream);
}

static bool covers(const struct access *a, const struct access *b)
{
    if (a->bytes.rank == 0)
        return a->range.start <= b->range.start && b->range.end <= a->range.end;
    size_t axes = a->bytes.rank * sizeof *a->bytes.extent;
    return a->bytes.base == b->bytes.base && a->bytes.width == b->bytes.width &&
           a->bytes.rank == b->bytes.rank && memcmp(a->bytes.extent, b->bytes.extent, axes) == 0 &&
           memcmp(a->bytes.stride, b->bytes.stride, axes) == 0;
}

static struct intervals *set_of(struct sim *sim, const struct access *access)
{
    return access->writes ? &sim->writes : &sim->reads;
}

static struct access *next_within(const struct intervals *set, const struct interval *after,
                                  const struct interval *range)
{
    return (struct access *)sim_intervals_next(set, after, range->start, range->end);
}

static struct owner *find_owner(const struct sim *sim, const void *address)
{
    uintptr_t key = (uintptr_t)address;
    return (struct owner *)sim_intervals_next(&sim->owners, NULL, key, key + 1);
}

/* Short of memory the checker can miss a race, but the simulated program runs on. */
static void remember(struct sim *sim, struct accesses *list, const struct access *access)
{
    struct access *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = *access;
    sim_intervals_insert(set_of(sim, copy), &copy->range, access->range.start, access->range.end);
    TAILQ_INSERT_TAIL(list, copy, siblings);
}

static void forget(struct sim *sim, struct access *access)
{
    struct stream *stream = access->end.stream;
    struct accesses *list = stream ? &stream->history : &find_owner(sim, access->owner)->accesses;
    TAILQ_REMOVE(list, access, siblings);
    sim_intervals_remove(set_of(sim, access), &access->range);
    free(access);
}

static void forget_through(struct sim *sim, struct accesses *list, uint64_t count)
{
    for (struct access *old = TAILQ_FIRST(list), *next; old && old->end.count <= count;
         old = next) {
        next = TAILQ_NEXT(old, siblings);
        forget(sim, old);
    }
}

static void compare(struct sim *sim, struct access *old, const struct access *new)
{
    if (finishes_before(old, new->end.stream)) {
        if ((new->writes || !old->writes) && covers(new, old))
            forget(sim, old);
        return;
    }
    bool same_owner = !old->end.stream && !new->end.stream && old->owner == new->owner;
    if ((old->writes || new->writes) && !same_owner && footprints_overlap(&old->bytes, &new->bytes))
        sim_report(sim, "race: %s, and %s, with nothing to order them", sim_describe(old).text,
                   sim_describe(new).text);
}

static void compare_all(struct sim *sim, const struct intervals *set, const struct interval *after,
                        const struct interval *range, const struct access *new)
{
    for (struct access *old = next_within(set, after, range), *next; old; old = next) {
        next = next_within(set, &old->range, range);
        compare(sim, old, new);
    }
}

static void check(struct sim *sim, const struct access *access)
{
    compare_all(sim, &sim->writes, NULL, &access->range, access);
    if (access->writes) {
        compare_all(sim, &sim->reads, NULL, &access->range, access);
    } else if (access->end.stream) {
        /* A read races with no read, so look only for ones to replace: those that start with it. */
        struct interval first_byte = {.start = access->range.start, .end = access->range.start + 1};
        compare_all(sim, &sim->reads, &first_byte, &first_byte, access);
    }
}

void sim_stream_accesses(struct sim *sim, const struct access *access)
{
    check(sim, access);
    remember(sim, &access->end.stream->history, access);
}

void sim_host_accesses(struct sim *sim, const struct access *access)
{
    check(sim, access);
    struct owner *owner = find_owner(sim, access->owner);
    if (!owner) {
        owner = malloc(sizeof *owner);
        if (!owner)
            return;
        uintptr_t key = (uintptr_t)access->owner;
        TAILQ_INIT(&owner->accesses);
        sim_intervals_insert(&sim->owners, &owner->key, key, key + 1);
    }
    remember(sim, &owner->accesses, access);
}

void sim_host_done(struct sim *sim, const void *owner)
{
    struct owner *found = find_owner(sim, owner);
    if (!found)
        return;
    forget_through(sim, &found->accesses, UINT64_MAX);
    sim_intervals_remove(&sim->owners, &found->key);
    free(found);
}

bool sim_forget_range(struct sim *sim, const struct interval *range, const struct stream *stream,
                      struct access *unfinished)
{
    bool finished = true;
    for (struct access *old; (old = next_within(&sim->reads, NULL, range)) ||
                             (old = next_within(&sim->writes, NULL, range));) {
        if (!finishes_before(old, stream)) {
            *unfinished = *old;
            finished = false;
        }
        forget(sim, old);
    }
    return finished;
}

void sim_host_sees(struct sim *sim, struct point point)
{
    if (sim_ordered(point, NULL))
        return;
    point.stream->known = point.count;
    forget_through(sim, &point.stream->history, point.count);
}

void sim_host_sees_clock(struct sim *sim, const struct clock *clock)
{
    for (uint32_t index = 0; index < clock->width; index++)
        sim_host_sees(sim, (struct point){sim->streams[index], clock->counts[index]});
}

void sim_checker_close(struct sim *sim)
{
    for (uint32_t index = 0; index < sim->stream_count; index++)
        sim_host_sees(sim, sim_stream_end(sim->streams[index]));
    while (sim->owners.root)
        sim_host_done(sim, (const void *)sim->owners.root->start);
}
