/* Random partitioned arrays, and their owners worked out the plain way. */
#ifndef BERTH_TESTS_PLACES_COMPOSITE_CASES_H
#define BERTH_TESTS_PLACES_COMPOSITE_CASES_H

#include "tests/fixtures/runner.h"

#define GRID(...) \
    ((berth_grid_shape){sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), {__VA_ARGS__}})

enum {
    CASE_MEMBERS = 256, /* at most */
    CASE_ELEMENTS = 2000
};

struct test_case {
    berth_partition partition;
    berth_shape shape;
    berth_grid_shape grid;
    uint64_t elements;
    uint32_t members;
};

struct test_case case_draw(uint64_t *random);

void case_coordinates(const struct test_case *c, uint64_t element, uint64_t *coordinates);

/* From the formulas of berth/partition.h. It serves as an `owner`, with the case as its `user`. */
uint32_t case_owner(void *user, const uint64_t *coordinates, const berth_shape *shape,
                    const berth_grid_shape *grid);

uint32_t case_owner_of_element(struct test_case *c, uint64_t element);

#endif
