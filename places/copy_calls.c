/* The front end of copies: checks a caller's request, and hands it to the engine. */
#include "places/array.h"
#include "support/descriptor.h"

#include <inttypes.h>

static berth_status copy_linear_ends(struct passage passage, const struct box_copy *copy)
{
    struct footprint written = copy_footprint(copy, true);
    struct footprint read = copy_footprint(copy, false);
    if (footprints_overlap(&written, &read))
        return FAIL(BERTH_ERROR_INVALID, "the destination at %p overlaps the source at %p",
                    (void *)copy->to, (const void *)copy->from);
    berth_pointer_info to;
    berth_pointer_info from;
    TRY(machine_or_default(&passage.machine));
    TRY(pointer_describe_range(passage.machine, "destination",
                               berth_const_view_of(copy->to, footprint_span(&written)), &to));
    TRY(pointer_describe_range(passage.machine, "source",
                               berth_const_view_of(copy->from, footprint_span(&read)), &from));

    TRY(passage_open(&passage, &to, &from));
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

static berth_status copy_box(struct passage passage, const berth_box_desc *desc, size_t desc_size)
{
    REQUIRE(desc);
    berth_box_desc full;
    struct box box;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_box_desc"));
    TRY(box_read(&full, &box));
    if (box.width == 0)
        return BERTH_OK;
    if (box.to.array || box.from.array)
        return array_copy(passage, &box);
    struct box_copy copy = box_as_copy(&box);
    return copy_linear_ends(passage, &copy);
}

berth_status berth_copy_box_sized(berth_machine *machine, const berth_box_desc *desc,
                                  size_t desc_size)
{
    return copy_box((struct passage){.machine = machine, .blocking = true}, desc, desc_size);
}

berth_status berth_copy_box_async_sized(berth_machine *machine, const berth_box_desc *desc,
                                        size_t desc_size, berth_stream stream)
{
    return copy_box((struct passage){.machine = machine, .stream = stream}, desc, desc_size);
}
