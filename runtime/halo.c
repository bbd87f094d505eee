#include "runtime/halo.h"

#include "runtime/shape.h"
#include "scheduler/frame.h"
#include "support/heap.h"

#include <inttypes.h>

/* Of a tile and one that it or its halo overlaps. Most have a margin, of some hundreds of bytes. */
static const uint64_t MOST_PAIRS = BIT(26);

static uint64_t pairs_along(const uint64_t *edges, uint64_t count, uint64_t halo)
{
    uint64_t pairs = count;
    for (uint64_t tile = 0, first = 0; tile < count; tile++) {
        while (first < tile && edges[tile] - edges[first + 1] >= halo)
            first++;
        pairs += 2 * (tile - first);
    }
    return pairs;
}

berth_status halo_check_tiling(const berth_tiling_desc *desc, const berth_tiling *tiling)
{
    uint64_t pairs = 1; /* at most the square of the tiles, so it cannot overflow */
    for (unsigned axis = 0; axis < tiling->rank; axis++)
        pairs *= pairs_along(tiling->edges[axis], tiling->along[axis], desc->axis[axis].halo);
    if (pairs > MOST_PAIRS)
        return FAIL(BERTH_ERROR_INVALID,
                    "with their halos its tiles overlap %" PRIu64
                    " tiles in all, but the most is %" PRIu64,
                    pairs, MOST_PAIRS);
    return BERTH_OK;
}

/* A tile and its surroundings, in the parent's coordinates. */
struct vicinity {
    const berth_data *parent;
    const struct tile *tile;
    bool corners;
    uint64_t halo[BERTH_MAX_RANK];
    struct span inner[BERTH_MAX_RANK], outer[BERTH_MAX_RANK];
};

static bool is_margin(const struct vicinity *vicinity, const struct span *neighbour)
{
    unsigned axes_beyond = 0;
    for (unsigned axis = 0; axis < vicinity->parent->rank; axis++)
        axes_beyond += neighbour[axis].begin != vicinity->inner[axis].begin;
    return axes_beyond == 1 || (axes_beyond && vicinity->corners);
}

/* Where an instance holds an element of the parent, in bytes. */
static uint64_t offset_in_frame(const struct vicinity *vicinity, const struct span *box)
{
    const berth_data *data = vicinity->tile->data;
    uint64_t elements = 0;
    for (unsigned axis = data->rank; axis--;)
        elements = elements * data->frame->extent[axis] +
                   (box[axis].begin + vicinity->halo[axis] - vicinity->inner[axis].begin);
    return elements * data->element_size;
}

static void describe_margin(const struct vicinity *vicinity, const struct tile *neighbour,
                            const struct span *box, struct margin *margin)
{
    margin->neighbour = neighbour->data;
    box_intersect(vicinity->parent, box, vicinity->outer, margin->box);
    margin->offset = offset_in_frame(vicinity, margin->box);
    for (unsigned axis = 0; axis < vicinity->parent->rank; axis++) {
        margin->box[axis].begin -= box[axis].begin;
        margin->box[axis].end -= box[axis].begin;
    }
}

/* Returns how many there are. `margins` may be null. */
static uint64_t list_margins(const struct vicinity *vicinity, struct margin *margins)
{
    struct tile_walk walk;
    uint64_t count = 0;
    EACH_TILE_IN(neighbour, &walk, vicinity->tile->tiling, vicinity->outer) {
        struct span box[BERTH_MAX_RANK];
        if (!is_margin(vicinity, tile_box(neighbour, box)))
            continue;
        if (margins)
            describe_margin(vicinity, neighbour, box, &margins[count]);
        count++;
    }
    return count;
}

berth_status halo_frame_tile(const berth_data *parent, const berth_tiling_desc *desc,
                             const struct tile *tile)
{
    struct vicinity vicinity = {parent, tile, .corners = desc->corners != BERTH_OFF};
    /* There is room at the parent's edge too, so that equal tiles can reuse each other's blocks. */
    berth_shape room = {.element_size = parent->element_size, .rank = parent->rank};
    tile_box(tile, vicinity.inner);
    for (unsigned axis = 0; axis < parent->rank; axis++) {
        struct span inner = vicinity.inner[axis];
        uint64_t rest = parent->axes[axis].extent - inner.end;
        uint64_t halo = min_u64(desc->axis[axis].halo, max_u64(inner.begin, rest));
        vicinity.halo[axis] = halo;
        vicinity.outer[axis] = (struct span){inner.begin - min_u64(halo, inner.begin),
                                             inner.end + min_u64(halo, rest)};
        room.extent[axis] = add_saturating(inner.end - inner.begin, 2 * halo);
    }
    uint64_t count = list_margins(&vicinity, NULL);
    if (!count)
        return BERTH_OK;

    berth_data *data = tile->data;
    uint64_t span;
    TRY(shape_resolve(&room, &data->bytes, &span));
    if (!(data->frame = heap_allocate(sizeof *data->frame + count * sizeof(struct margin))))
        return NO_HEAP("a tile");
    memcpy(data->frame->extent, room.extent, sizeof room.extent);
    data->frame->origin = offset_in_frame(&vicinity, vicinity.inner);
    data->frame->margin_count = list_margins(&vicinity, frame_margins(data->frame));
    return BERTH_OK;
}

static uint64_t margin_count(const berth_dep *dep)
{
    return dep->halo == BERTH_ON && dep->data->frame ? dep->data->frame->margin_count : 0;
}

berth_status halo_check(struct draft *draft, const berth_dep *dep)
{
    TRY(switch_check(dep->halo, "halo"));
    if (dep->halo == BERTH_OFF)
        return BERTH_OK;
    if (!dep->data->is_tile)
        return FAIL(BERTH_ERROR_INVALID, "it is no tile, so it has no halo");
    if (dep->box || draft->grid)
        return FAIL(BERTH_ERROR_INVALID, "with a halo it takes no box, and no task on a grid");
    draft->halo_accesses += margin_count(dep);
    if (draft->desc->dep_count + draft->halo_accesses > MOST_DEPS)
        return FAIL(BERTH_ERROR_INVALID, "with its halos the task would reach more than %d data",
                    MOST_DEPS);
    return BERTH_OK;
}

berth_status halo_add_accesses(const struct draft *draft, berth_task *task)
{
    task->extras->halo_accesses = (uint32_t)draft->halo_accesses;
    for (uint32_t index = 0; index < draft->desc->dep_count; index++) {
        berth_dep spare;
        const berth_dep *dep = draft_dep(draft, index, &spare);
        for (uint64_t nth = 0; nth < margin_count(dep); nth++) {
            struct margin *margin = &frame_margins(dep->data->frame)[nth];
            if (!margin->neighbour->defined && !draft->model)
                return FAIL(BERTH_ERROR_UNINITIALIZED,
                            "the halo of dependency %u reads datum \"%s\", which was never "
                            "written, or was discarded",
                            index, datum_name(margin->neighbour));
            task->accesses[task->access_count] = margin_access(margin, index, task->access_count);
            task->access_count++;
        }
    }
    return BERTH_OK;
}
