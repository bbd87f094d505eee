#include "support/lull.h"

#include <criterion/criterion.h>

Test(lull, lasts_from_the_first_look_at_a_count)
{
    struct lull lull = {0};
    cr_expect(lull_seconds(&lull, 3, 10) == 0);
    cr_expect(lull_seconds(&lull, 3, 12) == 2);
    cr_expect(lull_seconds(&lull, 3, 17) == 7);
}

Test(lull, ends_with_any_change)
{
    struct lull lull = {0};
    lull_seconds(&lull, 3, 10);
    cr_expect(lull_seconds(&lull, 4, 20) == 0);
    cr_expect(lull_seconds(&lull, 3, 30) == 0);
    cr_expect(lull_seconds(&lull, 3, 31) == 1);
}
