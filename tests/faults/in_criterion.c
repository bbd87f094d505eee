/* Planted faults. Each must fail a run of the tests, which .ci/faults checks. */
#include <criterion/criterion.h>
#include <limits.h>
#include <signal.h>

/* Volatile, so that the compiler can neither see a fault nor remove it. */
static char *volatile block;
static volatile int largest = INT_MAX;

Test(fault, assertion)
{
    cr_assert_lt(largest, 0);
}

Test(fault, crash)
{
    cr_assert_eq(raise(SIGKILL), 0);
}

static void fail_in_teardown(void)
{
    cr_assert_lt(largest, 0);
}

Test(fault, teardown, .fini = fail_in_teardown)
{
    cr_assert_gt(largest, 0);
}

Test(fault, overrun)
{
    block = malloc(8);
    cr_assert_not_null(block);
    block[8] = 1;
}

Test(fault, leak)
{
    /* Several, since a stale copy of one pointer may be left on the stack. */
    for (int i = 0; i < 8; i++) {
        block = malloc(8);
        cr_assert_not_null(block);
    }
}

Test(fault, overflow)
{
    volatile int sum = largest + 1;
    cr_assert_neq(sum, 0);
}
