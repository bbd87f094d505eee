/* Ranks whose calls differ. Each must be told where, and none may hang or read a wrong value. */
#include "tests/runtime/ranks/owned.h"

#include <berth/reduction.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_CALLS = 4, /* the context and three data */
    LAST_TASKS = 20
};

enum deviation {
    OTHER_KIND,
    OTHER_DATUM,
    OTHER_MODE,
    OTHER_RANK,
    OTHER_OWNER,
    OTHER_SHAPE,
    OTHER_REDUCER,
    OTHER_GATHER,
    OTHER_WAIT,
    MISSING_TASK,
    EXTRA_TASK,
    EXTRA_DISCARD,
    EXTRA_DESTRUCTION,
    EXTRA_ACQUIRE,
    EXTRA_WAIT,
    EARLY_END,
    DEVIATIONS
};

struct scene {
    struct rig *rig;
    berth_data *x, *y, *spare;
};

/* A rank may hear of it at any call from the deviation on. */
#define ATTEMPT(call) attempt(SITE(#call), call)

static bool attempt(struct assertion assertion, berth_status status)
{
    if (status != BERTH_OK)
        expect_status(assertion, status, BERTH_ERROR_DIVERGED, (const char *[]){"rank", NULL});
    return status == BERTH_OK;
}

static void submit_the_pivot(struct scene *scene, enum deviation deviation)
{
    static const berth_kind pivot = JOB_KIND("pivot", .hybrid = BERTH_DEFAULT);
    static const berth_kind impostor = JOB_KIND("impostor", .hybrid = BERTH_DEFAULT);
    berth_dep input = berth_read(deviation == OTHER_DATUM ? scene->spare : scene->x);
    berth_dep output = {scene->y, .mode = deviation == OTHER_MODE ? BERTH_WRITE : BERTH_UPDATE};
    for (int count = deviation == EXTRA_TASK ? 2 : deviation != MISSING_TASK; count > 0; count--)
        ATTEMPT(SUBMIT_ADD(scene->rig, 0, .kind = deviation == OTHER_KIND ? &impostor : &pivot,
                           BERTH_DEPS(input, output), BERTH_ON_RANK(deviation != OTHER_RANK)));
}

static void make_the_other_calls(struct scene *scene, enum deviation deviation)
{
    berth_context *context = scene->rig->context;
    berth_data *late;
    berth_lease *lease;
    berth_data_desc desc = {"late", BERTH_SHAPE(uint32_t, WORDS + (deviation == OTHER_SHAPE)),
                            .owner = deviation == OTHER_OWNER};
    if (ATTEMPT(berth_data_define(context, &desc, &late))) {
        ATTEMPT(SUBMIT_ADD(scene->rig, 1, BERTH_DEPS(berth_write(late))));
        ATTEMPT(berth_data_gather(late, deviation == OTHER_GATHER ? 2 : BERTH_EVERY_RANK));
    }
    berth_reduce_op op = deviation == OTHER_REDUCER ? BERTH_REDUCE_MAX : BERTH_REDUCE_SUM;
    ATTEMPT(berth_data_reduce_by(scene->spare, op, BERTH_UINT32));
    if (deviation == EXTRA_DISCARD)
        ATTEMPT(berth_data_discard(scene->spare));
    if (deviation == EXTRA_DESTRUCTION)
        berth_data_destroy(scene->spare);
    if (deviation == EXTRA_WAIT)
        EXPECT_STATUS(berth_context_wait(context), BERTH_ERROR_DIVERGED);
    if (deviation == EXTRA_ACQUIRE &&
        ATTEMPT(berth_data_acquire(scene->x, berth_place_host(), BERTH_READ, &lease)))
        ATTEMPT(berth_lease_release(lease));
}

/* The first call that differs, counted from the pivot, and what some rank must say of it. */
static const struct {
    int call;
    const char *phrase;
} places[DEVIATIONS] = {
    [OTHER_KIND] = {0, "task \"impostor\""},
    [OTHER_DATUM] = {0, "task \"pivot\""},
    [OTHER_MODE] = {0, "task \"pivot\""},
    [OTHER_RANK] = {0, "task \"pivot\""},
    [MISSING_TASK] = {0, "task \"pivot\""},
    [EARLY_END] = {0, "destroyed the context"},
    [EXTRA_TASK] = {1, "task \"pivot\""},
    [OTHER_OWNER] = {1, "defined datum \"late\""},
    [OTHER_SHAPE] = {1, "defined datum \"late\""},
    [OTHER_GATHER] = {3, "gathered datum \"late\""},
    [OTHER_REDUCER] = {4, "reducer of datum \"spare\""},
    [EXTRA_DISCARD] = {5, "discarded datum \"spare\""},
    [EXTRA_DESTRUCTION] = {5, "destroyed datum \"spare\""},
    [EXTRA_ACQUIRE] = {5, "acquired datum \"x\""},
    [EXTRA_WAIT] = {5, "waited for the context"},
    [OTHER_WAIT] = {5 + LAST_TASKS, "waited for datum \"x\""},
};

static void expect_on_some_rank(struct rig *rig, const char *phrase)
{
    if (sum_over_ranks(rig, strstr(berth_last_error(), phrase) != NULL) == 0)
        FAIL_TEST("no rank was told \"%s\"; this one \"%s\"", phrase, berth_last_error());
}

/* The odd rank deviates after so many rounds in which all agree. */
static void diverge(struct rig *rig, enum deviation deviation, int odd_rank, int rounds)
{
    if (my_rank(rig) == 0)
        test_note("deviation %d on rank %d, after %d rounds", deviation, odd_rank, rounds);
    RIG_START(rig, .workers = 1, .window = odd_rank == 1 ? 2 : 0);
    struct scene scene = {.rig = rig};
    scene.x = bulky_on(rig, 0, "x", 1);
    scene.y = owned_by(rig, 1, "y", 2);
    scene.spare = bulky_on(rig, 2, "spare", 50);
    sum_over_ranks(rig, 0); /* or a slow rank might hear of it while still defining those */
    for (int i = 0; i < rounds; i++)
        ATTEMPT(SUBMIT_ADD(rig, 0, .kind = &idle_kind, BERTH_ON_RANK(i % 3)));

    char place[32];
    snprintf(place, sizeof place, "at call %d ", FIRST_CALLS + rounds + places[deviation].call);
    enum deviation own = my_rank(rig) == odd_rank ? deviation : DEVIATIONS;
    if (own != EARLY_END) {
        submit_the_pivot(&scene, own);
        make_the_other_calls(&scene, own);
        for (int i = 0; i < LAST_TASKS; i++)
            ATTEMPT(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(scene.y)), BERTH_ON_RANK(i % 3)));
        EXPECT_ERROR(berth_data_wait(own == OTHER_WAIT ? scene.x : scene.y), BERTH_ERROR_DIVERGED,
                     place);
        EXPECT_STATUS(SUBMIT_ADD(rig, 0, .kind = &idle_kind), BERTH_ERROR_DIVERGED);
    }
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_DIVERGED, place);
    expect_on_some_rank(rig, places[deviation].phrase);
}

RANKS_TEST(every_rank_is_told_where_their_calls_diverged, ON_TROUPES, 3)
{
    for (enum deviation deviation = 0; deviation < DEVIATIONS; deviation++)
        for (int odd_rank = 0; odd_rank < 3; odd_rank++)
            diverge(rig, deviation, odd_rank, 0);
}

RANKS_TEST(divergence_is_placed_far_into_a_long_run, ON_NONE, 3)
{
    diverge(rig, OTHER_KIND, 2, 100000);
    diverge(rig, MISSING_TASK, 0, 100001);
}

RANKS_TEST(divergence_is_placed_long_before_the_next_wait, ON_NONE, 2)
{
    static const berth_kind impostor = JOB_KIND("impostor", .hybrid = BERTH_DEFAULT);
    ATTEMPT(SUBMIT_ADD(rig, 0, .kind = my_rank(rig) == 1 ? &impostor : &job_kind));
    for (int i = 0; i < 200000 && ATTEMPT(BERTH_SUBMIT(rig->context, .kind = &idle_kind));)
        i++;
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_DIVERGED, "at call 1 ");
    expect_on_some_rank(rig, "impostor");
}

/* The two data are alike but for their values, so that the wrong one would fit. */
RANKS_TEST(a_rank_is_never_given_another_datum_than_it_asked_for, ON_TROUPES, 2)
{
    berth_data *a = owned_by(rig, 0, "a", 1);
    berth_data *b = owned_by(rig, 0, "b", 2);
    berth_lease *lease;
    berth_data *wanted = my_rank(rig) == 0 ? a : b;
    if (ATTEMPT(berth_data_acquire(wanted, berth_place_host(), BERTH_READ, &lease))) {
        EXPECT_EQ(*(uint32_t *)berth_lease_data(lease), wanted == a ? 1 : 2);
        ATTEMPT(berth_lease_release(lease));
    }
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DIVERGED);
}

RANKS_TEST(copy_budgets_must_agree, ON_TROUPES, 3)
{
    EXPECT_OK(rig_stop(rig));
    berth_context_desc desc = {rig->machine, .copy_budget = my_rank(rig) == 1 ? MIB : 0};
    berth_status status = rig->world->create_context(rig, &desc);
    EXPECT_ERROR(status == BERTH_OK ? rig_stop(rig) : status, BERTH_ERROR_DIVERGED, "budget");
}
