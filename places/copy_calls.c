/* The front end of copies: checks a caller's request, and hands it to the engine. */
#include "places/array.h"
#include "support/bits.h"
#include "support/descriptor.h"

#include <inttypes.h>

/* One end of a copy, which is gone through in order of address. */
struct cursor {
    const char *name;
    const char *end;
    const char *seam; /* the next one, or the end; `info` holds until there */
    berth_pointer_info info;
};

static struct cursor cursor_on(const char *name, const struct footprint *bytes)
{
    return (struct cursor){
        .name = name, .end = bytes->base + footprint_span(bytes), .seam = bytes->base};
}

/* `room` is the distance to the next seam. */
static berth_status cursor_move(const berth_machine *machine, struct cursor *cursor,
                                const char *address, uint64_t *room)
{
    if (address >= cursor->seam) {
        berth_const_view rest = berth_const_view_of(address, (uint64_t)(cursor->end - address));
        TRY(pointer_describe_piece(machine, cursor->name, rest, &cursor->info, room));
        cursor->seam = address + *room;
    }
    *room = (uint64_t)(cursor->seam - address);
    return BERTH_OK;
}

static berth_status copy_seamless(struct passage passage, const struct box_copy *copy,
                                  const struct cursor *to, const struct cursor *from)
{
    TRY(passage_open(&passage, &to->info, &from->info));
    struct driver *driver = passage.machine->driver;
    CUresult result = CUDA_SUCCESS;
    if (!passage.context)
        copy_on_host(passage.machine, copy);
    else if (passage_crosses_contexts(&passage))
        result = copy_across_async(driver, copy, passage.to_context, passage.from_context,
                                   passage.stream);
    else
        result = copy_async(driver, copy, passage.stream);
    return passage_close(&passage, result, "copying");
}

/* How many rows end within `room`, given that the first does. */
static uint64_t rows_within(uint64_t room, uint64_t width, uint64_t stride)
{
    return (room - width) / stride + 1;
}

/* Each piece is some whole rows, or a part of a row that has a seam in it. */
static berth_status copy_between_seams(struct passage passage, struct plane plane,
                                       struct cursor *to, struct cursor *from)
{
    for (uint64_t done = 0; done < plane.rows.extent * plane.width;) {
        uint64_t row = done / plane.width;
        uint64_t column = done % plane.width;
        struct box_copy piece = {.to = plane.to + row * plane.rows.to_stride + column,
                                 .from = plane.from + row * plane.rows.from_stride + column};
        uint64_t to_room;
        uint64_t from_room;
        TRY(cursor_move(passage.machine, to, piece.to, &to_room));
        TRY(cursor_move(passage.machine, from, piece.from, &from_room));
        piece.width = min_u64(plane.width - column, min_u64(to_room, from_room));
        if (piece.width == plane.width) {
            struct copy_axis rows = plane.rows;
            rows.extent = min_u64(rows.extent - row,
                                  min_u64(rows_within(to_room, plane.width, rows.to_stride),
                                          rows_within(from_room, plane.width, rows.from_stride)));
            copy_add_axis(&piece, rows);
        }
        TRY(copy_seamless(passage, &piece, to, from));
        done += copy_bytes(&piece);
    }
    return BERTH_OK;
}

static berth_status copy_linear_ends(struct passage passage, const struct box_copy *copy)
{
    struct footprint written = copy_footprint(copy, true);
    struct footprint read = copy_footprint(copy, false);
    if (footprints_overlap(&written, &read))
        return FAIL(BERTH_ERROR_INVALID, "the destination at %p overlaps the source at %p",
                    (void *)copy->to, (const void *)copy->from);
    struct cursor to = cursor_on("destination", &written);
    struct cursor from = cursor_on("source", &read);
    uint64_t room;
    TRY(machine_or_default(&passage.machine));
    TRY(cursor_move(passage.machine, &to, copy->to, &room));
    TRY(cursor_move(passage.machine, &from, copy->from, &room));
    if (to.seam == to.end && from.seam == from.end)
        return copy_seamless(passage, copy, &to, &from);
    for (uint64_t index = 0, count = copy_plane_count(copy); index < count; index++)
        TRY(copy_between_seams(passage, copy_plane(copy, index), &to, &from));
    return BERTH_OK;
}

static berth_status copy_view(struct passage passage, berth_view to, berth_const_view from)
{
    TRY(pointer_check_view("destination", berth_view_const(to)));
    TRY(pointer_check_view("source", from));
    if (to.bytes < from.bytes)
        return FAIL(BERTH_ERROR_INVALID,
                    "the destination has %" PRIu64 " bytes, too few for the source's %" PRIu64,
                    to.bytes, from.bytes);
    struct box_copy copy = {.to = to.address, .from = from.address, .width = from.bytes};
    return from.bytes ? copy_linear_ends(passage, &copy) : BERTH_OK;
}

berth_status berth_copy(berth_machine *machine, berth_view to, berth_const_view from)
{
    return copy_view((struct passage){.machine = machine, .blocking = true}, to, from);
}

berth_status berth_copy_async(berth_machine *machine, berth_view to, berth_const_view from,
                              berth_stream stream)
{
    return copy_view((struct passage){.machine = machine, .stream = stream}, to, from);
}

static berth_status copy_box(struct passage passage, const berth_copy_desc *desc, size_t desc_size)
{
    REQUIRE(desc);
    berth_copy_desc full;
    struct box box;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_copy_desc"));
    TRY(box_read(&full, &box));
    if (box.width == 0)
        return BERTH_OK;
    if (box.to.array || box.from.array)
        return array_copy(passage, &box);
    struct box_copy copy = box_as_copy(&box);
    return copy_linear_ends(passage, &copy);
}

berth_status berth_copy_box_sized(berth_machine *machine, const berth_copy_desc *desc,
                                  size_t desc_size)
{
    return copy_box((struct passage){.machine = machine, .blocking = true}, desc, desc_size);
}

berth_status berth_copy_box_async_sized(berth_machine *machine, const berth_copy_desc *desc,
                                        size_t desc_size, berth_stream stream)
{
    return copy_box((struct passage){.machine = machine, .stream = stream}, desc, desc_size);
}
