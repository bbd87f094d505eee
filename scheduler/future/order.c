#include "scheduler/future/order.h"

#include "scheduler/future/traffic.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_HALVINGS = 6,
    SHORTEST_STRETCH = 32,
    MOST_GROWTH = 2 /* in the peak of memory, over that of the order of submission */
};

/* Uploads are worth ordering for once they take this share of the time that the work does. */
static const double TELLING_UPLOADS = 1. / 16;
/* A path counts as critical from this share of the longest on. */
static const double NEARLY_LONGEST = 0.97;

/* A pass that carries values along the dependencies among some steps. */
struct flow {
    uint32_t begin, end;
    bool backward; /* from each step to those that it follows */
    bool timed;    /* a step adds its seconds to what it passes on */
};

static void flow_begin(struct outline *outline, struct flow flow)
{
    for (uint32_t use = outline->steps[flow.begin].first_use;
         use < outline->steps[flow.end].first_use; use++) {
        struct outline_item *item = &outline->items[outline->uses[use].item];
        item->writer = item->readers = -INFINITY;
    }
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

/* Raises each step's value to the greatest that reaches it. */
static void flow_run(struct outline *outline, struct flow flow, double *values)
{
    flow_begin(outline, flow);
    for (uint32_t nth = 0; nth < flow.end - flow.begin; nth++) {
        uint32_t step = flow.backward ? flow.end - 1 - nth : flow.begin + nth;
        double value = values[step];
        EACH_USE(use, outline, step)
        {
            const struct outline_item *item = &outline->items[use->item];
            value = larger(value, use->writes ? larger(item->writer, item->readers) : item->writer);
        }
        values[step] = value;
        value += flow.timed ? outline->steps[step].seconds : 0;
        EACH_USE(use, outline, step)
        {
            struct outline_item *item = &outline->items[use->item];
            *(use->writes ? &item->writer : &item->readers) =
                use->writes ? value : larger(value, item->readers);
        }
    }
}

static void order_as_submitted(struct outline *outline)
{
    for (uint32_t step = 0; step < outline->step_count; step++)
        outline->order[step] = step;
}

/* A goal is a step that writes a datum for the last time, or that is run for some other effect.
 * Gives each goal its own number, negated. Other steps get that of the last, or if they are awaited
 * that of the last such step. */
static void mark_goals(struct outline *outline, struct flow stretch)
{
    flow_begin(outline, stretch);
    uint32_t last_awaited = 0;
    for (uint32_t step = stretch.end; step-- > stretch.begin;) {
        bool awaited = outline->steps[step].awaited;
        if (awaited && step > last_awaited)
            last_awaited = step;
        uint32_t deadline = awaited ? last_awaited : stretch.end - 1;
        bool writes = false;
        bool final = outline->steps[step].exported;
        EACH_USE(use, outline, step)
        {
            struct outline_item *item = &outline->items[use->item];
            if (!use->writes)
                continue;
            writes = true;
            final |= item->writer < 0 && !item->temporary;
            item->writer = 0;
        }
        outline->values[step] = -(double)(final || !writes ? step : deadline);
    }
}

/* Within each stretch of `length` steps: by the earliest goal that a step feeds. */
static void order_by_demand(struct outline *outline, uint32_t length)
{
    uint32_t count = outline->step_count;
    for (uint32_t begin = 0; begin < count; begin += length) {
        struct flow stretch = {begin, (uint32_t)min_u64(begin + length, count), .backward = true};
        mark_goals(outline, stretch);
        flow_run(outline, stretch, outline->values);
    }

    uint32_t *starts = memset(outline->tally, 0, (count + 1) * sizeof *starts);
    for (uint32_t step = 0; step < count; step++)
        starts[(uint32_t)-outline->values[step] + 1]++;
    for (uint32_t goal = 0; goal < count; goal++)
        starts[goal + 1] += starts[goal];
    for (uint32_t step = 0; step < count; step++)
        outline->order[starts[(uint32_t)-outline->values[step]]++] = step;
}

/* Demand makes a wavefront as deep as its stretch, which gains nothing once that outgrows the room.
 * So shorter stretches are tried too, and any must beat the order of submission. */
static void order_for_least_traffic(struct outline *outline, uint64_t room)
{
    order_as_submitted(outline);
    uint64_t least = traffic_of_order(outline, room);
    uint32_t best = 1;
    for (uint32_t parts = 1; parts <= BIT(MOST_HALVINGS); parts *= 2) {
        uint32_t length = (uint32_t)divide_up(outline->step_count, parts);
        if (parts > 1 && length < SHORTEST_STRETCH)
            break;
        order_by_demand(outline, length);
        uint64_t traffic = traffic_of_order(outline, room);
        if (traffic >= least && best > 1)
            break;
        if (traffic < least) {
            least = traffic;
            best = length;
        }
    }
    order_by_demand(outline, best);
}

/* Demand may keep every temporary alive to the end, so its stretches are cut until it does not. */
static void order_for_early_start(struct outline *outline)
{
    order_as_submitted(outline);
    uint64_t peak = peak_of_order(outline);
    for (uint32_t length = outline->step_count;; length /= 2) {
        order_by_demand(outline, length);
        if (length == 1 || peak_of_order(outline) / MOST_GROWTH <= peak)
            return;
    }
}

/* Returns the seconds of the longest path. It leaves in `values` those that follow each step, and
 * in `more_values` those that precede it. */
static double measure_paths(struct outline *outline)
{
    uint32_t count = outline->step_count;
    memset(outline->values, 0, count * sizeof(double));
    memset(outline->more_values, 0, count * sizeof(double));
    flow_run(outline, (struct flow){0, count, .backward = true, .timed = true}, outline->values);
    flow_run(outline, (struct flow){0, count, .timed = true}, outline->more_values);
    double longest = 0;
    for (uint32_t step = 0; step < count; step++)
        longest = larger(longest, outline->values[step] + outline->steps[step].seconds);
    return longest;
}

/* Urgency means something only while there is other work to go before. */
static void mark_critical_path(struct outline *outline, double longest, double work)
{
    double critical = 0;
    for (uint32_t index = 0; index < outline->step_count; index++) {
        struct outline_step *step = &outline->steps[index];
        step->urgent = outline->more_values[index] + step->seconds + outline->values[index] >=
                           NEARLY_LONGEST * longest &&
                       outline->values[index] > 0;
        critical += step->urgent ? step->seconds : 0;
    }
    for (uint32_t index = 0; critical > work / 4 && index < outline->step_count; index++)
        outline->steps[index].urgent = false;
}

/* When each step would start in the order so far; but early enough for the path that follows it to
 * be over by `end`. Returns whether any had to move. */
static bool fill_slots(struct outline *outline, double end, double concurrent_tasks)
{
    bool moved = false;
    double start = 0;
    for (uint32_t turn = 0; turn < outline->step_count; turn++) {
        uint32_t step = outline->order[turn];
        double seconds = outline->steps[step].seconds;
        double latest = end - outline->values[step] - seconds;
        moved |= latest < start;
        outline->slots[turn] =
            (struct outline_slot){.start = latest < start ? latest : start, .step = step};
        start += seconds / concurrent_tasks;
    }
    return moved;
}

/* A priority above zero passes to all that the task waits for. Returns whether any step has one
 * that is not zero. */
static bool inherit_priorities(struct outline *outline)
{
    bool any = false;
    for (uint32_t step = 0; step < outline->step_count; step++) {
        int32_t priority = outline->steps[step].priority;
        outline->values[step] = priority > 0 ? (double)priority : -INFINITY;
        any |= priority != 0;
    }
    if (!any)
        return false;
    flow_run(outline, (struct flow){0, outline->step_count, .backward = true}, outline->values);
    for (struct outline_slot *slot = outline->slots; slot < outline->slots + outline->step_count;
         slot++) {
        struct outline_step *step = &outline->steps[slot->step];
        slot->priority = step->priority =
            (int32_t)larger(step->priority, outline->values[slot->step]);
    }
    return true;
}

static int compare_slots(const void *left, const void *right)
{
    const struct outline_slot *a = left;
    const struct outline_slot *b = right;
    if (a->priority != b->priority)
        return a->priority > b->priority ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->step < b->step ? -1 : 1;
}

static bool slots_are_sorted(const struct outline *outline)
{
    for (uint32_t turn = 1; turn < outline->step_count; turn++)
        if (compare_slots(&outline->slots[turn - 1], &outline->slots[turn]) > 0)
            return false;
    return true;
}

struct totals {
    uint64_t bytes, uploads;
    double work;
};

static struct totals add_up(const struct outline *outline)
{
    struct totals totals = {0};
    for (uint32_t index = 0; index < outline->item_count; index++) {
        const struct outline_item *item = &outline->items[index];
        uint64_t bytes = item->needs_room ? item->bytes : 0;
        totals.bytes = add_saturating(totals.bytes, bytes);
        totals.uploads = add_saturating(totals.uploads, item->uploaded ? bytes : 0);
    }
    for (uint32_t step = 0; step < outline->step_count; step++)
        totals.work += outline->steps[step].seconds;
    return totals;
}

bool order_choose(struct outline *outline, struct resources resources)
{
    struct totals totals = add_up(outline);
    bool crowded = totals.bytes > resources.room;
    double span = totals.work / resources.concurrent_tasks;
    if (crowded)
        order_for_least_traffic(outline, resources.room);
    else if ((double)totals.uploads > TELLING_UPLOADS * span * resources.upload_speed)
        order_for_early_start(outline);
    else
        order_as_submitted(outline);

    double longest = measure_paths(outline);
    mark_critical_path(outline, longest, totals.work);
    bool moved =
        fill_slots(outline, crowded ? INFINITY : larger(longest, span), resources.concurrent_tasks);
    if ((inherit_priorities(outline) || moved) && !slots_are_sorted(outline)) {
        qsort(outline->slots, outline->step_count, sizeof(struct outline_slot), compare_slots);
        for (uint32_t turn = 0; turn < outline->step_count; turn++)
            outline->order[turn] = outline->slots[turn].step;
    }
    return crowded;
}
