#include "places/algebra/kinds.h"
#include "support/bits.h"

#include <berth/replicated.h>

/* Copies are numbered as members are, but over the replicated axes alone. */
uint32_t replicated_instance_of(const struct replicated *replicated, uint32_t member)
{
    const berth_grid_shape *shape = &replicated->grid->shape;
    uint32_t instance = 0;
    uint32_t weight = 1;
    for (uint32_t axis = 0; axis < shape->rank; member /= shape->extent[axis++]) {
        if (replicated->axes & BIT(axis)) {
            instance += weight * (member % shape->extent[axis]);
            weight *= shape->extent[axis];
        }
    }
    return instance;
}

static uint32_t first_member(const struct replicated *replicated, uint32_t instance)
{
    const berth_grid_shape *shape = &replicated->grid->shape;
    uint32_t member = 0;
    uint32_t weight = 1;
    for (uint32_t axis = 0; axis < shape->rank; weight *= shape->extent[axis++]) {
        if (replicated->axes & BIT(axis)) {
            member += weight * (instance % shape->extent[axis]);
            instance /= shape->extent[axis];
        }
    }
    return member;
}

const struct seat *replicated_seat(const struct replicated *replicated, uint32_t instance)
{
    return &replicated->grid->seats[first_member(replicated, instance)];
}

static berth_status check_sharing(const struct replicated *replicated)
{
    const struct seat *seats = replicated->grid->seats;
    for (uint32_t member = 0; member < replicated->grid->count; member++) {
        uint32_t first = first_member(replicated, replicated_instance_of(replicated, member));
        if (!seats_share_memory(&seats[first], &seats[member]))
            return FAIL(BERTH_ERROR_INVALID,
                        "members %u (%s) and %u (%s) would share a copy, but share no memory",
                        first, exec_name(seats[first].exec).text, member,
                        exec_name(seats[member].exec).text);
    }
    return BERTH_OK;
}

berth_status berth_place_replicated(berth_machine *machine, berth_exec grid, uint32_t axes,
                                    berth_place *place)
{
    REQUIRE(place);
    if (axes >= BIT(BERTH_GRID_AXES))
        return FAIL(BERTH_ERROR_INVALID, "`axes` is 0x%x, but a grid has at most %d axes", axes,
                    BERTH_GRID_AXES);
    TRY(machine_or_default(&machine));
    struct replicated draft = {.count = 1};
    TRY(grid_find(machine, grid, &draft.grid));
    for (uint32_t axis = 0; axis < draft.grid->shape.rank; axis++) {
        uint32_t extent = draft.grid->shape.extent[axis];
        if (extent > 1 && (axes == BERTH_ALL_AXES || axes & BIT(axis))) {
            draft.axes |= 1U << axis;
            draft.count *= extent;
        }
    }
    TRY(check_sharing(&draft));
    if (draft.count == 1) {
        *place = seat_place(&draft.grid->seats[0]);
        return BERTH_OK;
    }
    const struct replicated *replicated;
    TRY(replicated_intern(draft.grid, draft.axes, draft.count, &replicated));
    *place = (berth_place){BERTH_PLACE_REPLICATED, 0, replicated};
    return BERTH_OK;
}

/* Gives null for a place that has one copy. */
static berth_status find_copies(berth_place place, const struct replicated **replicated)
{
    berth_place_kind kind = place_kind(place);
    if (kind == BERTH_PLACE_INVALID)
        return FAIL(BERTH_ERROR_INVALID, "the invalid place has no instances");
    if (kind == BERTH_PLACE_DEFERRED)
        return FAIL(BERTH_ERROR_INVALID,
                    "the deferred place has no instances until a task binds it");
    *replicated = kind == BERTH_PLACE_REPLICATED ? place.detail : NULL;
    return BERTH_OK;
}

berth_status berth_place_instance_count(berth_place place, uint32_t *count)
{
    REQUIRE(count);
    const struct replicated *replicated;
    TRY(find_copies(place, &replicated));
    *count = replicated ? replicated->count : 1;
    return BERTH_OK;
}

berth_status berth_place_instance(berth_place place, uint32_t instance, berth_place *own)
{
    REQUIRE(own);
    const struct replicated *replicated;
    TRY(find_copies(place, &replicated));
    uint32_t count = replicated ? replicated->count : 1;
    if (instance >= count)
        return FAIL(BERTH_ERROR_INVALID, "there is no instance %u: the place has %u", instance,
                    count);
    *own = replicated ? seat_place(replicated_seat(replicated, instance)) : place;
    return BERTH_OK;
}

berth_status berth_place_instance_of(berth_place place, uint32_t member, uint32_t *instance)
{
    REQUIRE(instance);
    const struct replicated *replicated;
    TRY(find_copies(place, &replicated));
    /* A plain place may be what a whole grid's copies came to, and does not recall which grid. */
    uint32_t members = place_grid(place) ? place_grid(place)->count : BERTH_MAX_MEMBERS;
    if (member >= members)
        return FAIL(BERTH_ERROR_INVALID, "there is no member %u: the place serves at most %u",
                    member, members);
    *instance = replicated ? replicated_instance_of(replicated, member) : 0;
    return BERTH_OK;
}
