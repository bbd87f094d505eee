#include "scheduler/future/traffic.h"

static const uint32_t NEVER = UINT32_MAX;

struct model {
    struct outline *outline;
    uint64_t held, moved;
};

#define EACH_DEVICE_USE(item, outline, step) \
    EACH_USE(item, outline, step)            \
    if ((item)->needs_room)

static void find_next_uses(struct outline *outline)
{
    for (uint32_t index = 0; index < outline->item_count; index++) {
        struct outline_item *item = &outline->items[index];
        item->next = NEVER;
        item->place = 0;
        item->held = item->dirty = false;
    }
    for (uint32_t turn = outline->step_count; turn--;) {
        EACH_DEVICE_USE(use, outline, outline->order[turn])
        use->next = outline->items[use->item].next;
        EACH_DEVICE_USE(use, outline, outline->order[turn])
        outline->items[use->item].next = turn;
    }
}

static void hold(struct model *model, struct outline_item *item)
{
    item->held = true;
    model->held = add_saturating(model->held, item->bytes);
}

static void let_go(struct model *model, struct outline_item *item)
{
    model->held -= item->held ? item->bytes : 0;
    item->held = item->dirty = false;
}

static void evict_farthest(struct model *model)
{
    struct ranked top = ranking_top(&model->outline->ranking);
    struct outline_item *item = CONTAINER(top.place, struct outline_item, place);
    ranking_remove(&model->outline->ranking, top.place);
    if (item->dirty && (top.key != NEVER || !item->temporary))
        model->moved += item->bytes;
    let_go(model, item);
}

static void run_step(struct model *model, uint32_t step, uint64_t room)
{
    struct outline *outline = model->outline;
    EACH_DEVICE_USE(use, outline, step)
    {
        struct outline_item *item = &outline->items[use->item];
        if (item->place)
            ranking_remove(&outline->ranking, &item->place);
        if (!item->held) {
            hold(model, item);
            model->moved += use->reads ? item->bytes : 0;
        }
        item->dirty |= use->writes;
    }
    while (model->held > room && outline->ranking.count)
        evict_farthest(model);
    EACH_DEVICE_USE(use, outline, step)
    if (!outline->items[use->item].place)
        ranking_add(&outline->ranking, &outline->items[use->item].place, use->next);
}

uint64_t traffic_of_order(struct outline *outline, uint64_t room)
{
    struct model model = {.outline = outline};
    find_next_uses(outline);
    for (struct outline_item *item = outline->items; item < outline->items + outline->item_count;
         item++)
        if (item->resident && item->needs_room) {
            hold(&model, item);
            ranking_add(&outline->ranking, &item->place, item->next);
        }
    for (uint32_t turn = 0; turn < outline->step_count; turn++)
        run_step(&model, outline->order[turn], room);
    while (outline->ranking.count)
        evict_farthest(&model);
    return model.moved;
}

uint64_t peak_of_order(struct outline *outline)
{
    struct model model = {.outline = outline};
    uint64_t peak = 0;
    find_next_uses(outline);
    for (uint32_t turn = 0; turn < outline->step_count; turn++) {
        EACH_DEVICE_USE(use, outline, outline->order[turn])
        if (!outline->items[use->item].held)
            hold(&model, &outline->items[use->item]);
        peak = max_u64(peak, model.held);
        EACH_DEVICE_USE(use, outline, outline->order[turn])
        if (use->next == NEVER && outline->items[use->item].temporary)
            let_go(&model, &outline->items[use->item]);
    }
    return peak;
}
