#include "scheduler/victims.h"

#include "scheduler/instances.h"
#include "scheduler/regions.h"
#include "scheduler/scheduler.h"

enum {
    MOST_ACCESSES_AHEAD = 64,
    /* The farthest is often the very one that was just used, and its successor would have to wait
     * for that task, and for its download, before it could even be fetched. */
    GRACE = 3,
    /* A few that long work is using are spared until it ends, within a share of the room. */
    MOST_SPARED = 16,
    SPARED_SHARE = 16
};

static const double LONG_SECONDS = 10e-3;

/* In place of a turn. */
static const uint64_t UNFORESEEN = UINT64_MAX - 1;
static const uint64_t WORTHLESS = UINT64_MAX;

static struct victims *victims_of(const struct instance *instance)
{
    return &instance->shelf->sort.memory->victims;
}

static struct list *list_for(struct victims *victims, enum standing standing)
{
    struct list *lists[] = {[KEPT] = &victims->kept,
                            [PINNED] = &victims->pinned,
                            [RECENT] = &victims->recent,
                            [SPENT] = &victims->spent,
                            [IDLE] = &victims->idle};
    return lists[standing];
}

static void file_as(struct instance *instance, enum standing standing, uint64_t turn)
{
    struct victims *victims = victims_of(instance);
    if (instance->standing == EXPECTED)
        ranking_remove(&victims->expected, &instance->place);
    else if (instance->standing != UNFILED)
        list_remove(list_for(victims, instance->standing), &instance->link);
    if (instance->standing == KEPT)
        victims->kept_bytes -= instance->shelf->sort.bytes;
    if (standing == KEPT)
        victims->kept_bytes += instance->shelf->sort.bytes;
    instance->standing = (uint8_t)standing;
    if (standing == EXPECTED)
        ranking_add(&victims->expected, &instance->place, turn);
    else if (standing != UNFILED)
        list_append(list_for(victims, standing), &instance->link);
}

void victims_file(struct instance *instance)
{
    if (!instance_devices(instance))
        return;
    enum standing live = instance->kept ? KEPT : RECENT;
    file_as(instance, instance->data ? live : UNFILED, 0);
    instance->used_at = victims_of(instance)->clock;
}

void victims_note_unpinned(struct instance *instance)
{
    file_as(instance, RECENT, 0);
}

void victims_welcome(struct instance *instance)
{
    victims_file(instance);
    berth_data *data = instance->data;
    if (!data->evicted_idle || !instance_devices(instance))
        return;
    struct victims *victims = victims_of(instance);
    int32_t gap = (int32_t)(victims->clock - data->idle_since);
    victims->patience = (uint32_t)max_u64(gap > 0 ? 2 * (uint64_t)gap : 0,
                                          victims->patience - victims->patience / 16);
    data->evicted_idle = false;
}

void victims_note_evicted(const struct instance *instance)
{
    instance->data->evicted_idle = instance->standing == IDLE;
    instance->data->idle_since = instance->used_at;
}

static bool overwrites_all(const struct access *access)
{
    const berth_task *task = access_task(access);
    return access->mode == BERTH_WRITE && !access->box && !access->joint && !task->repeats &&
           task->job.type == JOB_COMPUTE;
}

bool value_is_doomed(const berth_data *data)
{
    const struct access *next = CONTAINER(data->accesses.first, struct access, link);
    return next && overwrites_all(next) && !access_task(next)->tick;
}

static bool may_use(const struct access *access, const struct instance *instance)
{
    const berth_task *task = access_task(access);
    if (access->memory != MEMORY_OF_TASK)
        return access->memory == instance->memory;
    return task->device == ON_ANY_DEVICE ? !memory_annex(instance->memory)
                                         : device_memory(task->device) == instance->memory;
}

static bool holds_some_value(const struct instance *instance)
{
    EACH_REGION_IN(region, instance->data, NULL)
        if (region_is_valid_in(region, instance->memory))
            return true;
    return false;
}

/* Readers may go in any order, so this looks as far as the next write of the whole datum. */
static uint64_t next_use(const struct instance *instance)
{
    if (!holds_some_value(instance) || value_is_doomed(instance->data))
        return WORTHLESS;
    uint64_t soonest = UNFORESEEN;
    unsigned seen = 0;
    LIST_EACH(access, &instance->data->accesses, struct access, link) {
        bool far = ++seen == MOST_ACCESSES_AHEAD;
        if (far || may_use(access, instance))
            soonest = min_u64(soonest, access_task(access)->job.turn);
        if (far || (access_writes(access) && !access->box))
            break;
    }
    return soonest;
}

static void classify(struct instance *instance)
{
    uint64_t turn = next_use(instance);
    enum standing needed = turn == UNFORESEEN ? IDLE : EXPECTED;
    file_as(instance, turn == WORTHLESS ? SPENT : needed, turn);
}

/* Empty if there are none. */
static struct stamp unsettled_uses(const struct scheduler *scheduler,
                                   const struct instance *instance)
{
    struct stamp uses = {0};
    EACH_REGION_IN(region, instance->data, NULL) {
        const struct replica *replica = region_replica(region, instance->memory);
        if (replica && !stamp_settled(scheduler, replica_uses(replica)))
            uses = stamp_join(uses, replica_uses(replica));
    }
    return uses;
}

/* Of the work in a caller's stream nothing is known. */
static bool may_last_long(const struct scheduler *scheduler, struct stamp uses)
{
    EACH_BIT(device, uses.devices)
        EACH_BIT(lane, stamp_lanes(uses)) {
            const struct stream *stream = &scheduler->gpus[device].streams[lane];
            if (lane >= LANE_GUEST ? lane != LANE_MOVER : stream->load > LONG_SECONDS)
                return true;
        }
    return false;
}

static void classify_recent(const struct scheduler *scheduler, struct memory *memory,
                            uint32_t grace)
{
    struct victims *victims = &memory->victims;
    uint64_t spare = grace ? memory_room(memory) / SPARED_SHARE : 0;
    for (struct link *link = victims->recent.first, *next; link; link = next) {
        next = link->next;
        struct instance *instance = CONTAINER(link, struct instance, link);
        if (instance->pins) {
            file_as(instance, PINNED, 0);
            continue;
        }
        struct stamp uses = unsettled_uses(scheduler, instance);
        if (uses.devices && victims->clock - instance->used_at < grace)
            continue;
        uint64_t bytes = max_u64(instance->shelf->sort.bytes,
                                 memory_room(memory) / SPARED_SHARE / MOST_SPARED + 1);
        if (bytes <= spare && may_last_long(scheduler, uses))
            spare -= bytes;
        else
            classify(instance);
    }
}

static struct instance *farthest_expected(const struct victims *victims)
{
    return CONTAINER(ranking_top(&victims->expected).place, struct instance, place);
}

/* Data that come round in a cycle longer than the view are best evicted newest first. Those that
 * are long overdue are not coming. */
static struct instance *choose_idle(const struct victims *victims)
{
    struct instance *oldest = CONTAINER(victims->idle.first, struct instance, link);
    bool overdue = victims->clock - oldest->used_at >= victims->patience;
    return overdue ? oldest : CONTAINER(victims->idle.last, struct instance, link);
}

/* The best victim as things stood when each was filed, and its next use then. */
static struct instance *best_on_file(const struct victims *victims, uint64_t *turn)
{
    if (victims->spent.first) {
        *turn = WORTHLESS;
        return CONTAINER(victims->spent.first, struct instance, link);
    }
    if (victims->idle.first) {
        *turn = UNFORESEEN;
        return choose_idle(victims);
    }
    if (!victims->expected.count)
        return NULL;
    *turn = ranking_top(&victims->expected).key;
    return farthest_expected(victims);
}

static struct instance *choose_classified(struct victims *victims)
{
    uint64_t turn;
    for (struct instance *instance; (instance = best_on_file(victims, &turn));) {
        /* Tasks may have come or gone since it was filed. */
        if (next_use(instance) == turn)
            return instance;
        classify(instance);
    }
    return NULL;
}

/* There are few composites, and those of all devices are in one list. */
static struct instance *choose_composite(const struct victims *victims, int device)
{
    struct instance *best = NULL;
    LIST_EACH(instance, &victims->recent, struct instance, link)
        if (!instance->pins && (instance_devices(instance) & BIT(device)) &&
            (!best || next_use(instance) > next_use(best)))
            best = instance;
    return best;
}

struct instance *victims_choose(struct scheduler *scheduler, const struct job *job,
                                struct memory *memory)
{
    if (!is_device_memory(memory->id))
        return NULL;
    struct victims *victims = &memory->victims;
    victims->clock += victims->last_asker != job->serial;
    victims->last_asker = job->serial;
    while (victims->edition != scheduler->agenda.edition && victims->expected.count)
        file_as(farthest_expected(victims), RECENT, 0);
    victims->edition = scheduler->agenda.edition;

    struct instance *victim = NULL;
    for (uint32_t grace = GRACE + 1; !victim && grace--;) {
        classify_recent(scheduler, memory, grace);
        victim = choose_classified(victims);
    }
    /* A composite goes last: it leaves every member, and is slow to map again. */
    return victim ? victim
                  : choose_composite(&scheduler->composites.victims, memory_device(memory->id));
}
