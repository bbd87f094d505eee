#include "runtime/reach.h"

#include "support/status.h"

berth_status reach_check(const berth_dep *dep)
{
    unsigned rank = dep->data->rank;
    if (dep->box)
        return FAIL(BERTH_ERROR_INVALID, "it has both a reach and a box");
    bool stray = dep->reach->periodic >> rank;
    for (unsigned axis = rank; axis < BERTH_MAX_RANK; axis++)
        stray |= dep->reach->halo[axis] != 0;
    if (stray)
        return FAIL(BERTH_ERROR_INVALID, "its reach names an axis beyond the datum's %u", rank);
    return BERTH_OK;
}

bool reach_has_halo(const berth_reach *reach)
{
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++)
        if (reach->halo[axis])
            return true;
    return false;
}

/* Only an axis that is divided can wrap round, and it then does so at one end. */
size_t reach_most_boxes(const berth_reach *reach)
{
    return BIT(min_u64((uint64_t)__builtin_popcountll(reach->periodic), BERTH_GRID_AXES));
}

/* Gives the span with its halo, and what wraps round, which may be empty. */
static void widen(struct span *span, struct span *wrapped, uint64_t extent, uint64_t halo,
                  bool periodic)
{
    uint64_t before = span->begin;
    uint64_t after = extent - span->end;
    *wrapped = (struct span){0, 0};
    if (periodic && halo >= (before + after + 1) / 2) {
        *span = (struct span){0, extent};
        return;
    }
    if (periodic && halo > before)
        *wrapped = (struct span){extent - (halo - before), extent};
    if (periodic && halo > after)
        *wrapped = (struct span){0, halo - after};
    *span = (struct span){span->begin - min_u64(halo, before), span->end + min_u64(halo, after)};
}

static void set_axis(berth_box *box, unsigned axis, struct span span)
{
    box->origin[axis] = span.begin;
    box->extent[axis] = span.end - span.begin;
}

size_t reach_boxes(const berth_data *data, const berth_share *share, const berth_reach *reach,
                   berth_box *boxes)
{
    size_t count = 1;
    boxes[0] = (berth_box){.rank = data->rank};
    for (unsigned axis = 0; axis < data->rank; axis++)
        if (share->axis[axis].begin >= share->axis[axis].end)
            return count;

    for (unsigned axis = 0; axis < data->rank; axis++) {
        struct span span = {share->axis[axis].begin, share->axis[axis].end};
        struct span wrapped;
        widen(&span, &wrapped, data->axes[axis].extent, reach->halo[axis],
              reach->periodic & BIT(axis));
        for (size_t index = 0; index < count; index++) {
            set_axis(&boxes[index], axis, span);
            if (wrapped.end) {
                boxes[count + index] = boxes[index];
                set_axis(&boxes[count + index], axis, wrapped);
            }
        }
        count *= wrapped.end ? 2 : 1;
    }
    return count;
}
