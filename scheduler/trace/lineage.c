#include "scheduler/trace/lineage.h"

#include "scheduler/team.h"

#include <stdlib.h>
#include <string.h>

/* Of a datum's writers, and of its readers. At that many, the older half is forgotten. */
enum {
    MOST_USES = 2048
};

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

static uint64_t team_of(const struct access *access)
{
    return access->joint ? task_team(access_task(access))->number : 0;
}

static bool comes_before(const struct use *use, const struct access *access)
{
    uint64_t team = team_of(access);
    return (!use->team || use->team != team) && (!use->replaced_by || use->replaced_by == team) &&
           boxes_overlap(access->data, use->box, access->box);
}

static berth_status find_among(struct lineage *lineage, const struct uses *uses,
                               const struct access *access, bool give_value)
{
    VECTOR_EACH(use, &uses->list)
        if (comes_before(use, access))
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
        if (history)
            TRY(find_among(lineage, &history->writers, access, access_reads(access)));
        if (history && access_writes(access))
            TRY(find_among(lineage, &history->readers, access, false));
    }
    drop_repeats(lineage);
    return BERTH_OK;
}

static void use_drop(const struct use *use)
{
    activity_drop(use->activity);
    free(use->box);
}

static void overwrite(struct uses *uses, const struct access *write)
{
    uint64_t team = team_of(write);
    uint32_t kept = 0;
    VECTOR_EACH(use, &uses->list) {
        bool is_covered = box_covers(write->data, write->box, use->box);
        if (use->replaced_by ? use->replaced_by != team : is_covered && !team) {
            use_drop(use);
            continue;
        }
        if (is_covered && use->team != team)
            use->replaced_by = team;
        uses->list.items[kept++] = *use;
    }
    uses->list.count = kept;
}

static void forget_older_half(struct uses *uses)
{
    for (uint32_t index = 0; index < MOST_USES / 2; index++)
        use_drop(&uses->list.items[index]);
    uses->list.count = MOST_USES / 2;
    memcpy(uses->list.items, uses->list.items + MOST_USES / 2, MOST_USES / 2 * sizeof(struct use));
}

static berth_status add_use(struct uses *uses, const struct access *access, struct use use)
{
    if (uses->list.count == MOST_USES)
        forget_older_half(uses);
    TRY(VECTOR_RESERVE(&uses->list, 1));
    size_t box_bytes = access->box ? access->data->rank * sizeof(struct span) : 0;
    if (box_bytes && !(use.box = heap_allocate(box_bytes)))
        return NO_HEAP("a trace");
    if (box_bytes)
        memcpy(use.box, access->box, box_bytes);
    activity_share(use.activity);
    uses->list.items[uses->list.count++] = use;
    return BERTH_OK;
}

berth_status lineage_add(struct lineage *lineage, const berth_task *task, uint64_t node,
                         struct activity *activity)
{
    EACH_ACCESS(access, task) {
        struct history *history =
            map_ensure(&lineage->histories, (uintptr_t)access->data, sizeof *history);
        if (!history)
            return NO_HEAP("a trace");
        if (access_writes(access)) {
            overwrite(&history->writers, access);
            overwrite(&history->readers, access);
        }
        TRY(add_use(access_writes(access) ? &history->writers : &history->readers, access,
                    (struct use){.node = node, .activity = activity, .team = team_of(access)}));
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
