#include "support/interval_tree.h"
#include "support/random.h"

#include <criterion/criterion.h>

enum {
    COUNT = 200
};

static int visits;

static bool count_and_refuse(const struct interval *found, const struct interval *probe)
{
    cr_assert(found->begin < probe->end && probe->begin < found->end);
    visits++;
    return false;
}

static struct interval draw(uint64_t *seed)
{
    uintptr_t begin = random_below(seed, 1000);
    return (struct interval){.begin = begin, .end = begin + 1 + random_below(seed, 40)};
}

Test(interval_tree, a_search_visits_exactly_the_intervals_that_overlap)
{
    static struct interval intervals[COUNT];
    bool present[COUNT] = {0};
    struct interval *root = NULL;
    uint64_t seed = 2;
    for (int step = 0; step < 5000; step++) {
        uint64_t chosen = random_below(&seed, COUNT);
        if (!present[chosen])
            intervals[chosen] = draw(&seed);
        (present[chosen] ? interval_remove : interval_insert)(&root, &intervals[chosen]);
        present[chosen] = !present[chosen];

        struct interval probe = draw(&seed);
        int expected = 0;
        for (int i = 0; i < COUNT; i++)
            expected +=
                present[i] && intervals[i].begin < probe.end && probe.begin < intervals[i].end;
        visits = 0;
        cr_assert_null(interval_find(root, &probe, count_and_refuse));
        cr_assert_eq(visits, expected, "step %d", step);
    }
}
