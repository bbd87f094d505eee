#include "places/sim/checker.h"

#include "places/sim/call.h"
#include "places/sim/timeline.h"
#include "places/sim/watches.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct owner {
    struct interval address;
    struct list accesses;
};

/* A count, since a twin that runs during one such call may make another. */
static _Thread_local int callers_served;

static bool any(const struct interval *found, const struct interval *probe)
{
    (void)found, (void)probe;
    return true;
}

struct interval *sim_range_at(struct interval *root, uintptr_t begin, uintptr_t end)
{
    return interval_find(root, &(struct interval){.begin = begin, .end = end}, any);
}

struct access sim_access(const char *name, const struct footprint *bytes, bool writes)
{
    struct access access = {.bytes = *bytes, .writes = writes};
    access.range.begin = (uintptr_t)bytes->base;
    if (__builtin_add_overflow(access.range.begin, footprint_span(bytes), &access.range.end))
        access.range.end = UINTPTR_MAX;
    sim_copy_name(access.name, name);
    return access;
}

struct description sim_describe(const struct access *access)
{
    const struct stream *stream = access->end.stream;
    char where[48] = "host";
    if (access->device)
        (void)snprintf(where, sizeof where, "graph node, device %d", access->device->ordinal);
    else if (stream)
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
        return a->range.begin <= b->range.begin && b->range.end <= a->range.end;
    size_t axes = a->bytes.rank * sizeof *a->bytes.extent;
    return a->bytes.base == b->bytes.base && a->bytes.width == b->bytes.width &&
           a->bytes.rank == b->bytes.rank && memcmp(a->bytes.extent, b->bytes.extent, axes) == 0 &&
           memcmp(a->bytes.stride, b->bytes.stride, axes) == 0;
}

static struct interval **tree_of(struct sim *sim, const struct access *access)
{
    return access->writes ? &sim->writes : &sim->reads;
}

static struct owner *find_owner(const struct sim *sim, const void *owner)
{
    uintptr_t address = (uintptr_t)owner;
    return CONTAINER(sim_range_at(sim->owners, address, address + 1), struct owner, address);
}

static struct list *siblings_of(const struct sim *sim, const struct access *access)
{
    struct stream *stream = access->end.stream;
    return stream ? &stream->history : &find_owner(sim, access->owner)->accesses;
}

/* Short of memory the checker can miss a race, but the simulated program runs on. */
static void remember(struct sim *sim, const struct access *access)
{
    struct access *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = *access;
    interval_insert(tree_of(sim, copy), &copy->range);
    list_append(siblings_of(sim, copy), &copy->siblings);
}

static void forget(struct sim *sim, struct list *list, struct access *access)
{
    list_remove(list, &access->siblings);
    interval_remove(tree_of(sim, access), &access->range);
    free(access);
}

static void forget_through(struct sim *sim, struct list *list, uint64_t count)
{
    for (struct link *link = list->first, *next; link; link = next) {
        struct access *old = CONTAINER(link, struct access, siblings);
        if (old->end.count > count)
            break;
        next = link->next;
        forget(sim, list, old);
    }
}

struct sweep {
    struct interval probe;
    struct sim *sim;
    const struct access *access;
    struct list replaced;
};

/* Whether all that could race with `old` must now race with something newer. An access of a team
 * hides nothing from its teammates, so it takes two of different teams to stand in for `old`. */
bool sim_supersede(struct access *old, const struct access *new)
{
    if ((old->writes && !new->writes) || !covers(new, old))
        return false;
    if (!new->team || new->team == old->team || (old->heir && old->heir != new->team))
        return true;
    old->heir = new->team;
    return false;
}

static bool are_partners(const struct access *a, const struct access *b)
{
    bool same_owner = !sim_accessor(a) && !sim_accessor(b) && a->owner == b->owner;
    return same_owner || (a->team && a->team == b->team);
}

bool sim_conflict(const struct access *a, const struct access *b)
{
    return (a->writes || b->writes) && !are_partners(a, b) &&
           footprints_overlap(&a->bytes, &b->bytes);
}

/* Accepts nothing, so that the search goes on to every access under the probe. */
static bool compare(const struct interval *found, const struct interval *probe)
{
    struct sweep *sweep = CONTAINER(probe, struct sweep, probe);
    struct access *old = CONTAINER(found, struct access, range);
    const struct access *new = sweep->access;
    if (finishes_before(old, new->end.stream)) {
        if (sim_supersede(old, new)) {
            list_remove(siblings_of(sweep->sim, old), &old->siblings);
            list_append(&sweep->replaced, &old->siblings);
        }
    } else if (sim_conflict(old, new) && !(old->entrusted && callers_served > 0)) {
        sim_report(sweep->sim, "race: %s, and %s, with nothing to order them",
                   sim_describe(old).text, sim_describe(new).text);
    }
    return false;
}

static void check(struct sim *sim, const struct access *access)
{
    struct sweep sweep = {.probe = access->range, .sim = sim, .access = access};
    interval_find(sim->writes, &sweep.probe, compare);
    /* A read races with no read, and one byte is enough to find those that it repeats. */
    if (!access->writes)
        sweep.probe.end = sweep.probe.begin + 1;
    interval_find(sim->reads, &sweep.probe, compare);
    forget_through(sim, &sweep.replaced, UINT64_MAX);
}

void sim_stream_accesses(struct sim *sim, const struct access *access)
{
    check(sim, access);
    remember(sim, access);
}

void sim_host_accesses(struct sim *sim, const struct access *access)
{
    if (access->writes)
        sim_note_writer(sim, NULL);
    check(sim, access);
    if (!find_owner(sim, access->owner)) {
        struct owner *owner = malloc(sizeof *owner);
        if (!owner)
            return;
        uintptr_t address = (uintptr_t)access->owner;
        *owner = (struct owner){.address = {.begin = address, .end = address + 1}};
        interval_insert(&sim->owners, &owner->address);
    }
    remember(sim, access);
}

void sim_host_done(struct sim *sim, const void *owner)
{
    struct owner *found = find_owner(sim, owner);
    if (!found)
        return;
    forget_through(sim, &found->accesses, UINT64_MAX);
    interval_remove(&sim->owners, &found->address);
    free(found);
}

void sim_host_entrusts(const void *owner)
{
    LOCK(driver_called);
    const struct owner *found = find_owner(sim, owner);
    if (found)
        LIST_EACH(access, &found->accesses, struct access, siblings)
            access->entrusted = true;
}

void sim_serve_caller(bool begins)
{
    callers_served += begins ? 1 : -1;
}

static struct access *access_within(const struct sim *sim, const struct interval *range,
                                    bool (*accept)(const struct interval *,
                                                   const struct interval *))
{
    struct interval *found = interval_find(sim->reads, range, accept);
    return CONTAINER(found ? found : interval_find(sim->writes, range, accept), struct access,
                     range);
}

static bool by_stream(const struct interval *found, const struct interval *probe)
{
    (void)probe;
    return CONTAINER(found, struct access, range)->end.stream;
}

const struct access *sim_stream_access_within(const struct sim *sim, const struct interval *range)
{
    return access_within(sim, range, by_stream);
}

static bool shares_bytes(const struct interval *found, const struct interval *probe)
{
    struct footprint bytes = footprint_linear((void *)probe->begin, probe->end - probe->begin);
    return footprints_overlap(&CONTAINER(found, struct access, range)->bytes, &bytes);
}

bool sim_forget_range(struct sim *sim, const struct interval *range, const struct stream *stream,
                      struct access *unfinished)
{
    bool finished = true;
    for (struct access *old; (old = access_within(sim, range, shares_bytes));) {
        if (!finishes_before(old, stream)) {
            *unfinished = *old;
            finished = false;
        }
        forget(sim, siblings_of(sim, old), old);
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
    while (sim->owners)
        sim_host_done(sim, (const void *)sim->owners->begin);
}
