#include "scheduler/legs.h"

#include "places/context_resource.h"
#include "scheduler/memory.h"
#include "scheduler/scheduler.h"

struct walk {
    const struct instance *to, *from;
    leg_visitor *visit;
    void *state;
};

/* The addresses, at one end of a copy, that a leg keeps to. */
struct window {
    bool of_destination;
    uintptr_t low, high;
};

static void cut(const struct walk *walk, const struct leg *leg);

static void advance(struct box_copy *copy, struct copy_axis axis, uint64_t steps)
{
    copy->to += steps * axis.to_stride;
    copy->from += steps * axis.from_stride;
}

/* Passes on what lies in the window, as at most two boxes for each axis and one more. The depth of
 * the recursion is bounded by the rank. */
// NOLINTNEXTLINE(misc-no-recursion)
static void clip(const struct walk *walk, struct leg leg, struct window window)
{
    struct box_copy *copy = &leg.copy;
    struct footprint bytes = copy_footprint(copy, window.of_destination);
    uintptr_t start = (uintptr_t)bytes.base;
    uintptr_t end = start + footprint_span(&bytes);
    if (end <= window.low || start >= window.high)
        return;
    if (start >= window.low && end <= window.high) {
        cut(walk, &leg);
        return;
    }
    uint64_t skipped = max_u64(start, window.low) - start;
    uint64_t kept_end = min_u64(end, window.high) - start;
    if (!copy->rank) {
        advance(copy, (struct copy_axis){1, 1, 1}, skipped);
        copy->width = kept_end - skipped;
        cut(walk, &leg);
        return;
    }

    struct copy_axis outer = copy->axes[--copy->rank];
    uint64_t stride = window.of_destination ? outer.to_stride : outer.from_stride;
    uint64_t first = skipped / stride;
    uint64_t last = (kept_end - 1) / stride;
    struct leg between = leg;
    advance(copy, outer, first);
    clip(walk, leg, window);
    if (last > first + 1) {
        advance(&between.copy, outer, first + 1);
        copy_add_axis(&between.copy,
                      (struct copy_axis){last - first - 1, outer.to_stride, outer.from_stride});
        cut(walk, &between);
    }
    advance(copy, outer, last - first);
    if (last > first)
        clip(walk, leg, window);
}

/* Cuts at the tesserae of an end that is still composite, if there is one. */
// NOLINTNEXTLINE(misc-no-recursion)
static void cut(const struct walk *walk, const struct leg *leg)
{
    bool of_destination = is_composite_memory(leg->to.memory);
    if (!of_destination && !is_composite_memory(leg->from.memory)) {
        walk->visit(walk->state, leg);
        return;
    }
    const struct instance *instance = of_destination ? walk->to : walk->from;
    const struct mosaic *mosaic = instance->shelf->sort.composite->mosaic;
    struct footprint bytes = copy_footprint(&leg->copy, of_destination);
    uint64_t start = (uint64_t)(bytes.base - instance->address);
    uint64_t end = start + footprint_span(&bytes);

    struct leg part = *leg;
    for (const struct tessera *tessera = mosaic->tesserae;
         tessera < mosaic->tesserae + mosaic->count && tessera->offset < end; tessera++) {
        if (tessera->offset + tessera->bytes <= start)
            continue;
        uintptr_t low = (uintptr_t)instance->address + tessera->offset;
        (of_destination ? &part.to : &part.from)->memory =
            tessera->device < 0 ? MEMORY_PINNED : device_memory(tessera->device);
        clip(walk, part, (struct window){of_destination, low, low + tessera->bytes});
    }
}

static struct terminal terminal_of(struct scheduler *scheduler, const struct instance *instance)
{
    const berth_data *data = instance->data;
    bool registered = instance == &data->home && data->pin == PIN_HELD;
    const struct annex *annex = annex_of(&scheduler->annexes, instance->memory);
    return (struct terminal){
        .memory = memory_base(instance->memory),
        .reached_by = route_reached_by(scheduler, instance->memory),
        .staged = memory_base(instance->memory) == MEMORY_PAGEABLE && !registered,
        .closed = datum_is_closed_in(data, instance->memory),
        .foreign = annex && annex->foreign ? context_resource_context(annex->resource) : NULL,
    };
}

static struct box_end end_of(struct spot spot)
{
    return (struct box_end){spot.instance->data, spot.instance->memory, spot.address};
}

void legs_visit(struct scheduler *scheduler, struct spot to, struct spot from,
                const struct span *box, leg_visitor *visit, void *state)
{
    struct leg whole = {.to = terminal_of(scheduler, to.instance),
                        .from = terminal_of(scheduler, from.instance)};
    datum_describe_copy(end_of(to), end_of(from), box, &whole.copy);
    cut(&(struct walk){to.instance, from.instance, visit, state}, &whole);
}
