#include "scheduler/trace/lineage.h"

#include "scheduler/shipment.h"
#include "scheduler/team.h"

#include <stdlib.h>
#include <string.h>

/* Of a datum's writers, and of its readers. Older ones are forgotten once there are as many again.
 */
enum {
    USES_KEPT = 1024
};

/* An access, or a part of one that no later write has covered. */
struct use {
    uint64_t node;
    struct activity *activity;
    struct span *box;
    uint64_t team;        /* whose members do not follow it, or zero */
    uint64_t replaced_by; /* a team that has begun to overwrite it; only its members follow it */
};

struct uses {
    VECTOR(struct use) list;
};

struct history {
    struct uses writers, readers;
};

/* What an access does to its datum. That may be less than the scheduler orders it for. */
struct effect {
    const berth_data *data;
    const struct span *box;
    uint64_t team;
    bool takes_value, writes;
};

static struct effect effect_of(const berth_task *task, const struct access *access)
{
    struct effect effect = {access->data, access->box, .takes_value = access_reads(access),
                            .writes = access_writes(access)};
    if (access->joint) {
        effect.team = task_team(task)->number;
        effect.takes_value &= !task_team(task)->overwrites[access->index];
    } else if (task->job.type == JOB_COPY) {
        const struct shipment *shipment = task_shipment(task);
        bool is_source = access == task->accesses;
        effect.box = is_source ? shipment->from_box : shipment->to_box;
        effect.takes_value = is_source == (shipment->cargo == CARGO_VALUE);
    }
    return effect;
}

static bool comes_before(const struct use *use, const struct effect *effect)
{
    return (!use->team || use->team != effect->team) &&
           (!use->replaced_by || use->replaced_by == effect->team) &&
           boxes_overlap(effect->data, use->box, effect->box);
}

static berth_status find_among(struct lineage *lineage, const struct uses *uses,
                               const struct effect *effect, bool give_value)
{
    VECTOR_EACH(use, &uses->list)
        if (comes_before(use, effect))
            TRY(VECTOR_PUSH(&lineage->found,
                            (struct forebear){use->node, use->activity, give_value}));
    return BERTH_OK;
}

static int by_node_with_values_first(const void *left, const void *right)
{
    const struct forebear *a = left;
    const struct forebear *b = right;
    return a->node == b->node ? b->gave_value - a->gave_value : a->node < b->node ? -1 : 1;
}

static void drop_repeats(struct lineage *lineage)
{
    struct forebear *found = lineage->found.items;
    if (lineage->found.count < 2)
        return;
    qsort(found, lineage->found.count, sizeof *found, by_node_with_values_first);
    uint32_t kept = 1;
    for (uint32_t index = 1; index < lineage->found.count; index++)
        if (found[index].node != found[kept - 1].node)
            found[kept++] = found[index];
    lineage->found.count = kept;
}

berth_status lineage_find(struct lineage *lineage, const berth_task *task)
{
    lineage->found.count = 0;
    EACH_ACCESS(access, task) {
        const struct history *history = map_find(&lineage->histories, (uintptr_t)access->data);
        struct effect effect = effect_of(task, access);
        if (history)
            TRY(find_among(lineage, &history->writers, &effect, effect.takes_value));
        if (history && effect.writes)
            TRY(find_among(lineage, &history->readers, &effect, false));
    }
    drop_repeats(lineage);
    return BERTH_OK;
}

static void use_drop(const struct use *use)
{
    activity_drop(use->activity);
    free(use->box);
}

/* Keeps a copy of the box, which may be null. */
static berth_status add_use(struct uses *uses, struct use use, const berth_data *data,
                            const struct span *box)
{
    TRY(VECTOR_RESERVE(&uses->list, 1));
    size_t box_bytes = box ? data->rank * sizeof *box : 0;
    use.box = box_bytes ? heap_allocate(box_bytes) : NULL;
    if (box_bytes && !use.box)
        return NO_HEAP("a trace");
    if (box_bytes)
        memcpy(use.box, box, box_bytes);
    activity_share(use.activity);
    uses->list.items[uses->list.count++] = use;
    return BERTH_OK;
}

/* Adds the parts of the use that lie outside the write, as uses of their own. */
static berth_status add_remains(struct uses *uses, struct use use, const struct effect *write)
{
    const berth_data *data = write->data;
    struct span rest[BERTH_MAX_RANK];
    struct span hole[BERTH_MAX_RANK];
    box_intersect(data, use.box, NULL, rest);
    box_intersect(data, use.box, write->box, hole);
    for (unsigned axis = 0; axis < data->rank; axis++) {
        struct span sides[] = {{rest[axis].begin, hole[axis].begin},
                               {hole[axis].end, rest[axis].end}};
        for (size_t side = 0; side < 2; side++) {
            rest[axis] = sides[side];
            if (rest[axis].begin < rest[axis].end)
                TRY(add_use(uses, use, data, rest));
        }
        rest[axis] = hole[axis];
    }
    return BERTH_OK;
}

static berth_status overwrite(struct uses *uses, const struct effect *write)
{
    for (uint32_t index = 0, count = uses->list.count; write->box && index < count; index++) {
        struct use use = uses->list.items[index];
        if (!use.replaced_by && comes_before(&use, write))
            TRY(add_remains(uses, use, write));
    }
    uint64_t team = write->team;
    uint32_t kept = 0;
    VECTOR_EACH(use, &uses->list) {
        bool is_hit = comes_before(use, write);
        if (use->replaced_by ? use->replaced_by != team : is_hit && !team) {
            use_drop(use);
            continue;
        }
        if (is_hit)
            use->replaced_by = team;
        uses->list.items[kept++] = *use;
    }
    uses->list.count = kept;
    return BERTH_OK;
}

static void forget_old_uses(struct uses *uses)
{
    if (uses->list.count < 2 * USES_KEPT)
        return;
    uint32_t old = uses->list.count - USES_KEPT;
    for (uint32_t index = 0; index < old; index++)
        use_drop(&uses->list.items[index]);
    memmove(uses->list.items, uses->list.items + old, USES_KEPT * sizeof(struct use));
    uses->list.count = USES_KEPT;
}

static berth_status add_effect(struct history *history, struct effect effect, struct use use)
{
    forget_old_uses(&history->writers);
    forget_old_uses(&history->readers);
    if (effect.writes) {
        TRY(overwrite(&history->writers, &effect));
        TRY(overwrite(&history->readers, &effect));
    }
    use.team = effect.team;
    return add_use(effect.writes ? &history->writers : &history->readers, use, effect.data,
                   effect.box);
}

berth_status lineage_add(struct lineage *lineage, const berth_task *task, uint64_t node,
                         struct activity *activity)
{
    EACH_ACCESS(access, task) {
        struct history *history =
            map_ensure(&lineage->histories, (uintptr_t)access->data, sizeof *history);
        if (!history)
            return NO_HEAP("a trace");
        TRY(add_effect(history, effect_of(task, access),
                       (struct use){.node = node, .activity = activity}));
    }
    return BERTH_OK;
}

static void uses_destroy(const struct uses *uses)
{
    VECTOR_EACH(use, &uses->list)
        use_drop(use);
    free(uses->list.items);
}

static void history_destroy(void *value)
{
    struct history *history = value;
    uses_destroy(&history->writers);
    uses_destroy(&history->readers);
    free(history);
}

void lineage_forget(struct lineage *lineage, const berth_data *data)
{
    struct history *history = map_take(&lineage->histories, (uintptr_t)data);
    if (history)
        history_destroy(history);
}

void lineage_destroy(struct lineage *lineage)
{
    map_destroy(&lineage->histories, history_destroy);
    free(lineage->found.items);
}
