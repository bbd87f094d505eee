#include "scheduler/replay/refrains.h"

#include "scheduler/replay/likeness.h"
#include "scheduler/replay/seating.h"
#include "scheduler/replay/studio.h"
#include "scheduler/scheduler.h"

#include <math.h>
#include <string.h>

/* Above the hint that rules a task out, since a timing includes waiting for the device. */
static const double LONGEST_MEAN_SECONDS = 80e-6;

enum {
    FEWEST_STEPS = 4, /* below which launching a graph saves nothing */
    MOST_STEPS_AT_ONCE = 2048,
    WINDOW_SHARE = 4
};

static void forget(struct scheduler *scheduler, struct refrain *refrain)
{
    struct refrains *refrains = &scheduler->automatic.refrains;
    refrains->steps -= refrain->segment->steps.count;
    segment_drop(scheduler, refrain->segment);
    struct refrain *end = &refrains->all[--refrains->count];
    memmove(refrain, refrain + 1, (size_t)(end - refrain) * sizeof *refrain);
}

static void forget_stalest(struct scheduler *scheduler)
{
    struct refrains *refrains = &scheduler->automatic.refrains;
    struct refrain *stalest = refrains->all;
    for (struct refrain *each = stalest; each < refrains->all + refrains->count; each++)
        if (each->used_at < stalest->used_at)
            stalest = each;
    forget(scheduler, stalest);
}

static bool names(const struct segment *segment, const berth_data *data)
{
    VECTOR_EACH(cell, &segment->cells)
        if (cell->data == data)
            return true;
    return false;
}

void refrains_forget(struct scheduler *scheduler, const berth_data *data)
{
    struct refrains *refrains = &scheduler->automatic.refrains;
    for (unsigned index = refrains->count; index--;)
        if (!data || names(refrains->all[index].segment, data))
            forget(scheduler, &refrains->all[index]);
    if (data)
        return;
    workshop_drop_studio(scheduler, refrains->studio);
    refrains->studio = NULL;
}

static bool are_alike(const struct segment *a, const struct segment *b)
{
    bool alike = a->steps.count == b->steps.count;
    for (uint32_t index = 0; alike && index < a->steps.count; index++)
        alike = tasks_are_alike(a->steps.items[index].task, b->steps.items[index].task);
    return alike;
}

/* Long kernels hide their launches anyway, and gain more from being planned one by one. */
static bool is_worth_keeping(struct scheduler *scheduler, const struct segment *segment)
{
    const struct refrains *refrains = &scheduler->automatic.refrains;
    double seconds = 0;
    VECTOR_EACH(step, &segment->steps) {
        float quickest = costs_quickest(&scheduler->costs, cost_class_of(step->task));
        seconds += isfinite(quickest) ? quickest : 0;
    }
    if (segment->steps.count < FEWEST_STEPS ||
        seconds > LONGEST_MEAN_SECONDS * segment->steps.count ||
        segment_room(scheduler, segment) > scheduler->smallest_budget / 2)
        return false;
    for (unsigned index = 0; index < refrains->count; index++)
        if (are_alike(refrains->all[index].segment, segment))
            return false;
    return true;
}

static void keep(struct scheduler *scheduler, struct segment *segment)
{
    struct refrains *refrains = &scheduler->automatic.refrains;
    while (refrains->count == MOST_REFRAINS ||
           refrains->steps + segment->steps.count > MOST_REFRAIN_STEPS)
        forget_stalest(scheduler);
    segment->automatic = true;
    segment->studio = studio_share(refrains->studio);
    refrains->steps += segment->steps.count;
    refrains->all[refrains->count++] =
        (struct refrain){segment, task_signature(segment->steps.items->task), ++refrains->clock};
}

void refrains_learn(struct scheduler *scheduler, struct step *steps, uint32_t count)
{
    struct refrains *refrains = &scheduler->automatic.refrains;
    uint64_t most = max_u64(min_u64(MOST_STEPS_AT_ONCE, scheduler->window / WINDOW_SHARE), 1);
    if (count < FEWEST_STEPS || steps_seat(scheduler, steps, count) != BERTH_OK ||
        (!refrains->studio && !(refrains->studio = studio_new(scheduler))))
        return;
    for (uint32_t done = 0; done < count;) {
        struct segment_request request = {steps + done,
                                          .count = (uint32_t)min_u64(count - done, most)};
        struct segment *segment = NULL;
        if (segment_plan(scheduler, &request, &segment) != BERTH_OK)
            break;
        done += segment ? segment->steps.count : 1;
        if (segment && is_worth_keeping(scheduler, segment))
            keep(scheduler, segment);
        else
            segment_drop(scheduler, segment);
    }
}

static bool opens(const struct refrain *refrain, const berth_task *task, uint32_t signature)
{
    return refrain->opening == signature && refrain->segment->culprit == NO_INDEX &&
           tasks_are_alike(refrain->segment->steps.items->task, task);
}

struct refrain *refrains_find(struct refrains *refrains, const berth_task *task, uint32_t signature)
{
    struct refrain *best = NULL;
    for (struct refrain *each = refrains->all; each < refrains->all + refrains->count; each++) {
        if (!opens(each, task, signature))
            continue;
        if (each == &refrains->all[refrains->expected] && each->used_at)
            return each;
        if (!best || each->used_at > best->used_at)
            best = each;
    }
    return best;
}

void refrains_note(struct refrains *refrains, struct refrain *refrain, bool kept)
{
    refrain->used_at = kept ? ++refrains->clock : 0;
    refrains->expected = kept ? (unsigned)(refrain - refrains->all + 1) % MOST_REFRAINS : 0;
}
