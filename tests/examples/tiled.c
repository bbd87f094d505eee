/* The tiled matrix, its factorisation on CPUs, and whether the check of a factor can fail. */
#include "examples/tiled/check.h"
#include "examples/tiled/cholesky.h"

#include <criterion/criterion.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static berth_machine *machine;
static berth_context *context;
static tiled_matrix matrix;
static factor_check *check;
static factor_quality quality;
static failure why;

static void set_up(void)
{
    cr_assert_eq(berth_machine_create(&(berth_machine_desc){.driver = "none"}, &machine), BERTH_OK);
    cr_assert_eq(berth_context_create(&(berth_context_desc){.machine = machine}, &context),
                 BERTH_OK);
}

static void tear_down(void)
{
    factor_check_destroy(check);
    tiled_matrix_destroy(&matrix);
    berth_context_destroy(context);
    berth_machine_destroy(machine);
}

TestSuite(tiled, .init = set_up, .fini = tear_down);

static void generate(uint64_t n, uint64_t tile)
{
    tiled_matrix_destroy(&matrix);
    cr_assert(tiled_matrix_create(machine, n, tile, &matrix, &why), "%s", why.message);
    tiled_matrix_generate(&matrix);
}

static void factor_and_check(void)
{
    factor_check_destroy(check);
    cr_assert(factor_check_create(&matrix, &check, &why), "%s", why.message);
    cr_assert(cholesky_factor(context, &matrix, &why), "%s", why.message);
    cr_assert(factor_check_run(check, &matrix, &quality, &why), "%s", why.message);
}

static void expect_wrong_factor(void)
{
    cr_assert_not(factor_check_run(check, &matrix, &quality, &why));
    cr_assert(strstr(why.message, "the factor is wrong"), "%s", why.message);
}

Test(tiled, tiles_fill_the_allocation_exactly)
{
    for (uint64_t tile = 1; tile <= 13; tile++) {
        generate(12, tile);
        double *next = matrix.values;
        for (uint64_t j = 0; j < matrix.side; j++) {
            for (uint64_t i = j; i < matrix.side; i++) {
                cr_assert_eq(tiled_matrix_tile(&matrix, i, j), next);
                next += tiled_matrix_extent(&matrix, i) * tiled_matrix_extent(&matrix, j);
            }
        }
        cr_assert_eq(next, matrix.values + matrix.bytes / sizeof(double));
    }
}

Test(tiled, the_factor_is_lapacks_for_any_tile_size)
{
    enum {
        N = 30
    };
    double dense[N][N];
    for (int j = 0; j < N; j++)
        for (int i = j; i < N; i++)
            dense[j][i] = 1.0 / (1 + i - j) + (i == j ? N : 0);
    cr_assert_eq(LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', N, dense[0], N), 0);

    for (uint64_t tile = 1; tile <= N + 1; tile++) {
        generate(N, tile);
        factor_and_check();
        for (int j = 0; j < N; j++)
            for (int i = j; i < N; i++)
                cr_assert_float_eq(*tiled_matrix_element(&matrix, i, j), dense[j][i], 1e-14);
    }
}

Test(tiled, the_check_sees_a_small_error_in_any_element)
{
    generate(10, 4);
    factor_and_check();
    for (int j = 0; j < 10; j++) {
        for (int i = j; i < 10; i++) {
            double *element = tiled_matrix_element(&matrix, i, j);
            double right = *element;
            *element = right + 1e-11;
            expect_wrong_factor();
            *element = NAN;
            expect_wrong_factor();
            *element = right;
        }
    }
}

/* The corner tile is the smallest, so its share of the last update is the easiest to miss. */
Test(tiled, the_check_sees_one_lost_update)
{
    enum {
        N = 1024,
        TILE = 32
    };
    generate(N, TILE);
    factor_and_check();
    for (int j = N - 2 * TILE; j < N - TILE; j++)
        for (int i = N - TILE; i < N; i++)
            for (int k = 0; k < TILE; k++)
                *tiled_matrix_element(&matrix, i, j) += *tiled_matrix_element(&matrix, i, k) *
                                                        *tiled_matrix_element(&matrix, j, k) /
                                                        *tiled_matrix_element(&matrix, j, j);
    expect_wrong_factor();
}

/* Equal elements round the same way, so their errors add up rather than cancel. */
Test(tiled, the_check_passes_a_dense_and_nearly_singular_matrix_at_any_scale)
{
    const double scales[] = {0.1, 1e-290, 1e290};
    for (size_t s = 0; s < sizeof scales / sizeof *scales; s++) {
        generate(700, 96);
        for (uint64_t j = 0; j < matrix.n; j++)
            for (uint64_t i = j; i < matrix.n; i++)
                *tiled_matrix_element(&matrix, i, j) = scales[s] * (i == j ? 1 + 1e-9 : 1);
        factor_and_check();
    }
}

Test(tiled, a_failure_names_the_leading_minor_and_leaves_the_context_usable)
{
    for (int order = 2; order <= 10; order++) {
        generate(10, 4);
        *tiled_matrix_element(&matrix, order - 1, 0) = 100;
        cr_assert_not(cholesky_factor(context, &matrix, &why));
        char phrase[80];
        snprintf(phrase, sizeof phrase, "not positive definite: its leading minor of order %d ",
                 order);
        cr_assert(strstr(why.message, phrase), "%s", why.message);
    }
    generate(10, 4);
    factor_and_check();
}
