#include "scheduler/costs.h"

#include "support/random.h"

#include <math.h>
#include <string.h>

static const float FORGETTING = 1.02F;

enum {
    MOST_USED = COST_SLOTS * 3 / 4,
    ENOUGH_SAMPLES = 3
};

static float unhinted_size(const berth_task *task, const berth_kernel *kernel)
{
    float size = 1;
    EACH_ACCESS(access, task)
        size +=
            (float)(access->box ? datum_box_bytes(access->data, access->box) : access->data->bytes);
    if (kernel)
        size += (float)kernel->grid[0] * (float)kernel->grid[1] * (float)kernel->grid[2];
    return size;
}

static struct cost_class classify(const berth_task *task, uintptr_t code, float hint, bool on_host)
{
    float size = hint > 0 ? hint : unhinted_size(task, on_host ? NULL : task->kernel);
    uint64_t variant = (uint64_t)ilogbf(size) << 2 | (hint > 0 ? 2U : 0U) | on_host;
    /* Kinds may share a body, as those of a language binding do. */
    uint64_t kind = scramble(code) + (uintptr_t)task->name;
    return (struct cost_class){scramble(scramble(kind) + variant) | BIT(63), size};
}

struct cost_class cost_class_of(const berth_task *task)
{
    uintptr_t code = task->kernel ? (uintptr_t)task->kernel->function : (uintptr_t)task->body;
    return classify(task, code, task->seconds, task->device == ON_HOST);
}

struct cost_class cost_class_on_host(const berth_task *task)
{
    return classify(task, (uintptr_t)task->extras->host_body, task->extras->host_seconds, true);
}

/* Where the key is, or else the empty slot where it would go. */
static unsigned slot_of(const struct costs *costs, uint64_t key)
{
    unsigned slot = key % COST_SLOTS;
    while (costs->records[slot].key && costs->records[slot].key != key)
        slot = (slot + 1) % COST_SLOTS;
    return slot;
}

/* Keys come from addresses. Beginning again, unlike replacing a neighbour, does not depend on
 * them, so a seed still fixes a simulated schedule. */
static struct cost_record *record_for(struct costs *costs, uint64_t key)
{
    struct cost_record *record = &costs->records[slot_of(costs, key)];
    if (record->key)
        return record;
    if (costs->used == MOST_USED) {
        memset(costs->records, 0, sizeof costs->records);
        costs->used = 0;
        costs->overflows++;
        record = &costs->records[slot_of(costs, key)];
    }
    costs->used++;
    record->key = key;
    return record;
}

double costs_estimate(const struct costs *costs, struct cost_class category)
{
    return (double)costs->records[slot_of(costs, category.key)].rate * category.size;
}

bool costs_want_samples(const struct costs *costs, struct cost_class category)
{
    return costs->records[slot_of(costs, category.key)].samples < ENOUGH_SAMPLES;
}

/* Sorts the values. */
static float lower_median(float *values, unsigned count)
{
    for (unsigned sorted = 1; sorted < count; sorted++) {
        float value = values[sorted];
        unsigned place = sorted;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
    return values[(count - 1) / 2];
}

void costs_note(struct costs *costs, struct cost_class category, int device, double seconds)
{
    struct cost_record *record = record_for(costs, category.key);
    if (device != ON_HOST && !(record->warm & BIT(device))) {
        record->warm |= BIT(device);
        return;
    }
    memmove(record->rates + 1, record->rates, sizeof record->rates - sizeof *record->rates);
    record->rates[0] = (float)(seconds / category.size);
    if (record->samples < COST_SAMPLES)
        record->samples++;
    if (record->samples < 2)
        return;
    float rates[COST_SAMPLES];
    memcpy(rates, record->rates, sizeof rates);
    record->rate = lower_median(rates, record->samples);
}

float costs_quickest(const struct costs *costs, struct cost_class category)
{
    float rate = costs->records[slot_of(costs, category.key)].quickest;
    return rate > 0 ? rate * category.size : INFINITY;
}

void costs_note_quickest(struct costs *costs, struct cost_class category, float seconds)
{
    float least = fminf(seconds, FORGETTING * costs_quickest(costs, category));
    record_for(costs, category.key)->quickest = least / category.size;
}

bool costs_grant_trial(struct costs *costs, struct cost_class category)
{
    struct cost_record *record = record_for(costs, category.key);
    if (record->trials == ENOUGH_SAMPLES)
        return false;
    record->trials++;
    return true;
}
