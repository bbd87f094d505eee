#include "support/map.h"

#include "support/random.h"

#include <criterion/criterion.h>

enum {
    KEYS = 300
};

static void forget(void *present)
{
    *(bool *)present = false;
}

Test(map, agrees_with_an_array_as_keys_come_and_go)
{
    static bool present[KEYS];
    struct map map = {0};
    uint64_t random = 1;
    for (int step = 0; step < 100000; step++) {
        uint64_t key = random_below(&random, KEYS);
        cr_assert_eq(map_find(&map, key), present[key] ? &present[key] : NULL);
        if (random_below(&random, 2)) {
            cr_assert_eq(map_take(&map, key), present[key] ? &present[key] : NULL);
            present[key] = false;
        } else if (!present[key]) {
            cr_assert_eq(map_reserve(&map), BERTH_OK);
            map_add(&map, key, &present[key]);
            present[key] = true;
        }
    }
    map_destroy(&map, forget);
    for (int key = 0; key < KEYS; key++)
        cr_assert_not(present[key]);
}
