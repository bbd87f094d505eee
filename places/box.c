#include "places/box.h"

#include "places/array.h"
#include "support/bits.h"
#include "support/descriptor.h"

#include <inttypes.h>

/* Sizes saturate, so that one which overflows fails the check of its bounds. */
static uint64_t times(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static uint64_t offset_of(const struct box_end *end, uint64_t x, uint64_t y, uint64_t z)
{
    return add_saturating(x, add_saturating(times(y, end->pitch), times(z, end->slice_pitch)));
}

uint64_t box_span(const struct box *box, const struct box_end *end)
{
    return offset_of(end, box->width, box->height - 1, box->depth - 1);
}

struct box_copy box_as_copy(const struct box *box)
{
    struct box_copy copy = {.to = box->to.corner, .from = box->from.corner, .width = box->width};
    copy_add_axis(&copy, (struct copy_axis){box->height, box->to.pitch, box->from.pitch});
    copy_add_axis(&copy,
                  (struct copy_axis){box->depth, box->to.slice_pitch, box->from.slice_pitch});
    return copy;
}

static berth_status fit_array(const char *name, const berth_copy_source *given,
                              uint64_t element_size, const struct box *box, struct box_end *end)
{
    const berth_array_info *info = &given->array->info;
    if (given->view.address || given->view.bytes || given->pitch || given->slice_pitch)
        return FAIL(BERTH_ERROR_INVALID, "the %s is an array, so it takes no view or pitch", name);
    if (info->element_size != element_size)
        return FAIL(BERTH_ERROR_INVALID, "the %s's elements have %" PRIu32 " bytes, not %" PRIu64,
                    name, info->element_size, element_size);
    *end = (struct box_end){
        .array = given->array, .x = times(given->x, element_size), .y = given->y, .z = given->z};
    if (add_saturating(end->x, box->width) > info->width * element_size ||
        add_saturating(end->y, box->height) > info->height ||
        add_saturating(end->z, box->depth) > max_u64(info->depth, 1))
        return FAIL(BERTH_ERROR_INVALID,
                    "the box reaches outside the %s, an array of %" PRIu64 " x %" PRIu64
                    " x %" PRIu64,
                    name, info->width, info->height, max_u64(info->depth, 1));
    return BERTH_OK;
}

static berth_status fit_view(const char *name, const berth_copy_source *given,
                             uint64_t element_size, const struct box *box, struct box_end *end)
{
    TRY(pointer_check_view(name, given->view));
    uint64_t x = times(given->x, element_size);
    uint64_t row_end = add_saturating(x, box->width);
    end->pitch = given->pitch ? given->pitch : box->width;
    end->slice_pitch = given->slice_pitch ? given->slice_pitch : times(end->pitch, box->height);
    if (row_end > end->pitch)
        return FAIL(BERTH_ERROR_INVALID,
                    "the box's rows end at byte %" PRIu64 ", past the %s's pitch of %" PRIu64,
                    row_end, name, end->pitch);
    uint64_t slice_end = offset_of(end, row_end, add_saturating(given->y, box->height - 1), 0);
    if ((box->depth > 1 || given->z || given->slice_pitch) && slice_end > end->slice_pitch)
        return FAIL(BERTH_ERROR_INVALID,
                    "the box's slices end at byte %" PRIu64
                    ", past the %s's slice pitch of %" PRIu64,
                    slice_end, name, end->slice_pitch);
    uint64_t corner = offset_of(end, x, given->y, given->z);
    uint64_t needed = add_saturating(corner, box_span(box, end));
    if (needed > given->view.bytes)
        return FAIL(BERTH_ERROR_INVALID,
                    "the %s has %" PRIu64 " bytes, too few for a box that ends at byte %" PRIu64,
                    name, given->view.bytes, needed);
    end->corner = (char *)given->view.address + corner;
    return BERTH_OK;
}

static berth_status fit_end(const char *name, const berth_copy_source *given, uint64_t element_size,
                            const struct box *box, struct box_end *end)
{
    return (given->array ? fit_array : fit_view)(name, given, element_size, box, end);
}

static berth_status settle_extents(berth_copy_desc *desc)
{
    const berth_array *array = desc->from.array ? desc->from.array : desc->to.array;
    TRY(switch_check(desc->whole_array, "whole_array"));
    if (!desc->element_size)
        desc->element_size = array ? array->info.element_size : 1;
    if (desc->whole_array != BERTH_ON)
        return BERTH_OK;
    if (!array || desc->width || desc->height || desc->depth)
        return FAIL(BERTH_ERROR_INVALID, "`whole_array` needs an array, and takes no extents");
    desc->width = array->info.width;
    desc->height = array->info.height;
    desc->depth = array->info.depth;
    return BERTH_OK;
}

berth_status box_read(const berth_copy_desc *desc, struct box *box)
{
    berth_copy_desc full = *desc;
    TRY(settle_extents(&full));
    *box = (struct box){
        .width = times(full.width, full.element_size),
        .height = max_u64(full.height, 1),
        .depth = max_u64(full.depth, 1),
    };
    if (box->width == 0)
        return BERTH_OK;
    const berth_copy_target *to = &full.to;
    berth_copy_source target = {
        berth_view_const(to->view), to->array, to->pitch, to->slice_pitch, to->x, to->y, to->z};
    TRY(fit_end("destination", &target, full.element_size, box, &box->to));
    return fit_end("source", &full.from, full.element_size, box, &box->from);
}
