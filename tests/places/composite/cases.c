#include "tests/places/composite/cases.h"

#include "support/random.h"

static void draw_rules(struct test_case *c, uint64_t *random)
{
    uint32_t grid_axis = (uint32_t)random_below(random, BERTH_GRID_AXES);
    uint32_t step = random_below(random, 2) ? 1 : BERTH_GRID_AXES - 1;
    for (unsigned axis = 0, named = 0; axis < c->shape.rank && named < BERTH_GRID_AXES; axis++) {
        berth_rule rule = (berth_rule)random_below(random, 4);
        if (rule == BERTH_WHOLE)
            continue;
        uint64_t tile = random_below(random, 16) ? 1 + random_below(random, 6) : UINT64_MAX / 2 + 2;
        c->partition.axis[axis] = (berth_axis_rule){
            rule, (grid_axis + step * named++) % BERTH_GRID_AXES, rule == BERTH_TILED ? tile : 0};
    }
}

struct test_case case_draw(uint64_t *random)
{
    struct test_case c = {.elements = 1, .members = 1};
    c.shape.element_size = 1 + random_below(random, 13);
    c.shape.rank = (uint32_t)random_below(random, random_below(random, 4) ? 4 : BERTH_MAX_RANK + 1);
    for (unsigned axis = 0; axis < c.shape.rank; axis++) {
        uint64_t extent = 1 + random_below(random, c.shape.rank < 4 ? 30 : 4);
        c.shape.extent[axis] = c.elements * extent <= CASE_ELEMENTS ? extent : 1;
        c.elements *= c.shape.extent[axis];
    }
    c.grid.rank = 1 + (uint32_t)random_below(random, BERTH_GRID_AXES);
    for (unsigned axis = 0; axis < c.grid.rank; axis++)
        c.members *= c.grid.extent[axis] = 1 + (uint32_t)random_below(random, 4);
    if (random_below(random, 8))
        draw_rules(&c, random);
    return c;
}

void case_coordinates(const struct test_case *c, uint64_t element, uint64_t *coordinates)
{
    for (unsigned axis = 0; axis < c->shape.rank; axis++) {
        coordinates[axis] = element % c->shape.extent[axis];
        element /= c->shape.extent[axis];
    }
}

static uint64_t position_under(berth_axis_rule rule, uint64_t c, uint64_t n, uint64_t p)
{
    if (rule.rule == BERTH_BLOCKED)
        return c / ((n + p - 1) / p);
    return (rule.rule == BERTH_CYCLIC ? c : c / rule.tile) % p;
}

static uint32_t default_owner(const struct test_case *c, const uint64_t *coordinates)
{
    for (unsigned axis = c->shape.rank; axis-- > 0;)
        if (c->shape.extent[axis] > 1)
            return (uint32_t)position_under((berth_axis_rule){.rule = BERTH_BLOCKED},
                                            coordinates[axis], c->shape.extent[axis], c->members);
    return 0;
}

uint32_t case_owner(void *user, const uint64_t *coordinates, const berth_shape *shape,
                    const berth_grid_shape *grid)
{
    const struct test_case *c = user;
    uint64_t position[BERTH_GRID_AXES] = {0};
    bool has_rules = false;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        berth_axis_rule rule = c->partition.axis[axis];
        has_rules |= rule.rule != BERTH_WHOLE;
        if (rule.rule != BERTH_WHOLE && rule.grid_axis < grid->rank)
            position[rule.grid_axis] = position_under(rule, coordinates[axis], shape->extent[axis],
                                                      grid->extent[rule.grid_axis]);
    }
    uint64_t member = 0;
    for (unsigned axis = grid->rank; axis-- > 0;)
        member = member * grid->extent[axis] + position[axis];
    return has_rules ? (uint32_t)member : default_owner(c, coordinates);
}

uint32_t case_owner_of_element(struct test_case *c, uint64_t element)
{
    uint64_t coordinates[BERTH_MAX_RANK] = {0};
    case_coordinates(c, element, coordinates);
    return case_owner(c, coordinates, &c->shape, &c->grid);
}
