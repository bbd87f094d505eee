/* What the serial run knows of each element: its value, whether it has one, and its taints. */
#include "tests/runtime/random/program.h"

bool is_token(const struct datum *datum)
{
    return datum->extent[0] == 0;
}

berth_shape datum_packed_shape(const struct datum *datum)
{
    berth_shape shape = {.element_size = sizeof(uint32_t) * (datum->last_word + 1),
                         .rank = datum->rank};
    for (unsigned axis = 0; axis < datum->rank; axis++)
        shape.extent[axis] = datum->extent[axis];
    return shape;
}

/* With room all round for a tile's halo. */
uint64_t datum_bytes(const struct datum *datum)
{
    uint64_t bytes = sizeof(uint32_t) * (datum->last_word + 1);
    for (unsigned axis = 0; axis < WORK_AXES; axis++)
        bytes *= datum->extent[axis] + (datum->tiling ? 2 * datum->tiling->halo[axis] : 0);
    return bytes;
}

bool has_margins(const struct datum *datum)
{
    const struct tiling *tiling = datum->tiling;
    return tiling && (tiling->halo[0] || tiling->halo[1] || tiling->halo[2]);
}

struct datum *whole_of(struct datum *datum)
{
    return datum->tiling ? datum->tiling->parent : datum;
}

/* The access's box within one of the arrays of its datum's contents. */
struct view packed_view(const struct access *access, uint32_t *elements)
{
    struct datum *datum = access->datum;
    struct view view = {.base = elements};
    uint32_t stride = 1;
    for (unsigned axis = 0; axis < WORK_AXES; axis++) {
        view.base += (datum->origin[axis] + access->box.origin[axis]) * stride;
        view.extent[axis] =
            axis < access->box.rank ? (uint32_t)access->box.extent[axis] : datum->extent[axis];
        view.stride[axis] = stride;
        stride *= whole_of(datum)->extent[axis];
    }
    return view;
}

struct view taint_view(const struct access *access)
{
    if (is_token(access->datum))
        return (struct view){access->datum->contents->taints, .extent = {1, 1, 1}};
    return packed_view(access, access->datum->contents->taints);
}

void view_fill(struct view view, uint32_t value)
{
    for (uint32_t i = 0; i < view_size(&view); i++)
        *view_at(&view, i) = value;
}

void view_copy(struct view to, struct view from)
{
    for (uint32_t i = 0; i < view_size(&to); i++)
        *view_at(&to, i) = *view_at(&from, i);
}

bool is_written(const struct access *access)
{
    struct view written = packed_view(access, access->datum->contents->written);
    for (uint32_t i = 0; i < view_size(&written); i++)
        if (!*view_at(&written, i))
            return false;
    return true;
}

bool margins_are_written(const struct access *access)
{
    struct view written =
        view_framed(packed_view(access, access->datum->contents->written), &access->approach);
    for (uint32_t i = 0; i < view_size(&written); i++)
        if (is_in_margin(&written, &access->approach, i) && !*view_at(&written, i))
            return false;
    return true;
}

taints datum_taints(struct datum *datum)
{
    struct view tainted = taint_view(&(struct access){.datum = datum});
    taints all = 0;
    for (uint32_t i = 0; i < view_size(&tainted); i++)
        all |= *view_at(&tainted, i);
    return all;
}

taints margin_taints(const struct access *access)
{
    struct view tainted = view_framed(taint_view(access), &access->approach);
    taints all = 0;
    for (uint32_t i = 0; access->has_halo && i < view_size(&tainted); i++)
        all |= is_in_margin(&tainted, &access->approach, i) ? *view_at(&tainted, i) : 0;
    return all;
}

void datum_taint(struct datum *datum, taints more)
{
    struct view tainted = taint_view(&(struct access){.datum = datum});
    for (uint32_t i = 0; more && i < view_size(&tainted); i++)
        *view_at(&tainted, i) |= more;
}

void datum_clear_taints(struct datum *datum)
{
    view_fill(taint_view(&(struct access){.datum = datum}), 0);
}

/* The caller taints the box itself. With no memory to tell that from the rest, a writer that fails
 * may spoil more. */
void note_written(const struct access *access, taints result)
{
    struct contents *contents = access->datum->contents;
    view_fill(packed_view(access, contents->written), true);
    contents->is_blank = false;
    datum_taint(access->datum, result & STARVED);
}
