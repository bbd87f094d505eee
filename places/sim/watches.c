#include "places/sim/watches.h"

#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/timeline.h"
#include "places/sim/zones.h"

#include <stdlib.h>

enum {
    MOST_PADDING = 255 /* that an instance's own block has after it */
};

/* Where in a stream a watch begins or ends. It is no operation, so it takes no time. */
struct post {
    struct node node;
    uint64_t count;
    struct watch *watch;
};

struct watch {
    const char *name;
    bool *team_is_watched;
    struct queue zones;
    struct interval *pledged; /* a tree of those of that kind */
    bool writes;

    bool in_stream;
    int gpu;
    CUstream handle;
    struct stream *stream; /* or null, while the legacy stream has never been used */
    struct post start, end;
};

void sim_note_writer(struct sim *sim, const struct stream *stream)
{
    if (sim->lone_watch && (!stream || stream != sim->lone_watch->stream))
        sim->lone_watch = NULL;
    sim->many_writers |= sim->threaded || (sim->writer && sim->writer != sim_thread());
    sim->writer = sim_thread();
}

static bool add_zone(struct watch *watch, enum zone_kind kind, const struct pledge *box)
{
    struct zone *zone = zone_create(kind, box);
    if (!zone)
        return false;
    queue_push(&watch->zones, &zone->node);
    if (kind == ZONE_PLEDGED)
        interval_insert(&watch->pledged, &zone->range);
    watch->writes |= zone_is_writable(zone);
    return true;
}

static bool add_border(struct watch *watch, struct pledge face, unsigned axis, int64_t steps)
{
    face.first += steps * (int64_t)face.axes[axis].stride;
    face.axes[axis].origin += steps;
    face.axes[axis].extent = 1;
    return add_zone(watch, ZONE_BORDER, &face);
}

/* A resource may carve a block up, and what follows the instance is then somebody else's. */
static bool add_overhang(const struct sim *sim, struct watch *watch, const struct pledge *pledge)
{
    const struct block *block = sim_block_at(sim, (uintptr_t)pledge->instance);
    if (!block || block->range.begin != (uintptr_t)pledge->instance || !sim_is_allocation(block) ||
        block->bytes - pledge->instance_bytes > MOST_PADDING)
        return true;
    char *end = pledge->instance + pledge->instance_bytes;
    struct pledge rest = {
        .datum = pledge->datum, .first = end, .element_size = block->range.end - (uintptr_t)end};
    return add_zone(watch, ZONE_OVERHANG, &rest);
}

static bool add_surroundings(const struct sim *sim, struct watch *watch,
                             const struct pledge *pledge)
{
    for (unsigned axis = 0; axis < pledge->rank; axis++) {
        const struct pledged_axis *along = &pledge->axes[axis];
        if ((along->more_before && !add_border(watch, *pledge, axis, -1)) ||
            (along->more_after && !add_border(watch, *pledge, axis, (int64_t)along->extent)))
            return false;
    }
    return !pledge->instance || add_overhang(sim, watch, pledge);
}

static void watch_free(struct watch *watch)
{
    for (struct zone *zone; (zone = QUEUE_POP(&watch->zones, struct zone, node));)
        free(zone);
    free(watch);
}

/* Short of memory a task goes unwatched, but the simulated program runs on. */
static struct watch *watch_create(const struct sim *sim, const struct pledges *pledges)
{
    struct watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    watch->name = pledges->name;
    watch->team_is_watched = pledges->team_is_watched;
    for (uint32_t index = 0; index < pledges->count; index++) {
        struct pledge pledge;
        if (!pledges->describe(pledges->task, index, &pledge))
            continue;
        if (!add_zone(watch, ZONE_PLEDGED, &pledge) ||
            (!sim->many_writers && !add_surroundings(sim, watch, &pledge))) {
            watch_free(watch);
            return NULL;
        }
    }
    return watch;
}

/* Of a team, the first member to run poisons for all. */
static bool starts_poisoned(const struct watch *watch, const struct zone *zone)
{
    return zone->kind == ZONE_PLEDGED && zone->box.kind == PLEDGE_OVERWRITES &&
           !(zone->box.joint && *watch->team_is_watched) &&
           !zone_is_also_read(zone, watch->pledged);
}

static bool must_stay(const struct sim *sim, const struct watch *watch, const struct zone *zone)
{
    return zone->kind == ZONE_PLEDGED ? !zone_is_writable(zone) : watch == sim->lone_watch;
}

/* After a fault, memory is freed with no regard for what streams have yet to do. */
static bool is_blind(const struct sim *sim, const struct watch *watch)
{
    for (int ordinal = 0; watch->in_stream && ordinal < sim->model.devices; ordinal++)
        if (sim->devices[ordinal].faulted)
            return true;
    return false;
}

static void start(struct sim *sim, struct watch *watch)
{
    sim_note_writer(sim, NULL);
    if (!sim->many_writers && sim->writing_watches == 0)
        sim->lone_watch = watch;
    sim->writing_watches += watch->writes;
    if (is_blind(sim, watch))
        return;
    QUEUE_EACH(zone, &watch->zones, struct zone, node)
        if (starts_poisoned(watch, zone))
            zone_poison(zone);
    QUEUE_EACH(zone, &watch->zones, struct zone, node)
        if (must_stay(sim, watch, zone))
            zone_save(zone);
    if (watch->team_is_watched)
        *watch->team_is_watched = true;
}

/* Returns whether the task wrote only what it may. A halo is also a border of its tile, so the
 * account is of the most telling zone. */
static bool judge(struct sim *sim, const struct watch *watch, struct account *account)
{
    const struct zone *broken = NULL;
    QUEUE_EACH(zone, &watch->zones, struct zone, node) {
        if (!must_stay(sim, watch, zone) || (broken && zone->kind >= broken->kind))
            continue;
        const char *change = zone_first_change(zone, watch->pledged);
        if (change) {
            broken = zone;
            *account = zone_account(zone, change);
        }
    }
    if (broken)
        sim_report(sim, "undeclared write: task \"%s\" %s", watch->name, account->text);
    return !broken;
}

static bool end(struct sim *sim, struct watch *watch, struct account *account)
{
    bool kept = is_blind(sim, watch) || judge(sim, watch, account);
    sim->writing_watches -= watch->writes;
    if (sim->lone_watch == watch)
        sim->lone_watch = NULL;
    watch_free(watch);
    return kept;
}

void sim_pass_posts(struct sim *sim, struct stream *stream)
{
    while (stream->posts.first &&
           CONTAINER(stream->posts.first, struct post, node)->count <= stream->finished) {
        const struct post *post = QUEUE_POP(&stream->posts, struct post, node);
        struct account account;
        if (post == &post->watch->start)
            start(sim, post->watch);
        else
            end(sim, post->watch, &account);
    }
}

/* Returns false, and sets none, unless the watch has a stream with work left to do. */
static bool set_post(const struct sim *sim, struct watch *watch, struct post *post)
{
    if (watch->in_stream && !watch->stream)
        watch->stream = stream_is_default(watch->handle)
                            ? sim->devices[watch->gpu].legacy
                            : sim_handles_find(&sim->stream_handles, watch->handle);
    if (!watch->stream || sim_reached(sim_stream_end(watch->stream)))
        return false;
    *post = (struct post){.count = watch->stream->enqueued, .watch = watch};
    queue_push(&watch->stream->posts, &post->node);
    return true;
}

static struct watch *watch_now(const struct pledges *pledges)
{
    LOCK(driver_called);
    struct watch *watch = watch_create(sim, pledges);
    if (watch)
        start(sim, watch);
    return watch;
}

static struct watch *watch_stream(const struct pledges *pledges, CUdevice gpu, CUstream stream)
{
    LOCK(driver_called);
    struct watch *watch = watch_create(sim, pledges);
    if (!watch)
        return NULL;
    watch->in_stream = true;
    watch->gpu = gpu;
    watch->handle = stream;
    if (!set_post(sim, watch, &watch->start))
        start(sim, watch);
    return watch;
}

static berth_status end_watch(struct watch *watch)
{
    LOCK(driver_called);
    struct account account;
    if (set_post(sim, watch, &watch->end) || end(sim, watch, &account))
        return BERTH_OK;
    return FAIL(BERTH_ERROR_CHECK, "it %s", account.text);
}

void sim_install_watches(struct driver *driver)
{
    driver->hooks.watch_now = watch_now;
    driver->hooks.watch_stream = watch_stream;
    driver->hooks.end_watch = end_watch;
}

void sim_watches_close(struct sim *sim)
{
    for (uint32_t index = 0; index < sim->stream_count; index++)
        for (struct post *post; (post = QUEUE_POP(&sim->streams[index]->posts, struct post, node));)
            if (post == &post->watch->end)
                watch_free(post->watch);
}
