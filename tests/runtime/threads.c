/* Many threads in one context. */
#include "support/random.h"
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <pthread.h>
#include <unistd.h>

enum {
    THREADS = 8,
    COUNTERS = 4
};

struct team {
    struct rig *rig;
    uint64_t rounds;
    berth_data *one; /* holds 1 */
    struct array counters[COUNTERS];
    _Atomic uint32_t expected[COUNTERS];
};

struct member {
    pthread_t thread;
    struct team *team;
    uint64_t index;
};

static struct array wrap_word(struct rig *rig, enum memory_kind kind, uint32_t value)
{
    return WRAP_MEMORY(rig, filled_memory(rig, kind, 1, value), 0);
}

/* Runs the threads, and expects each counter to end at what they said they added. */
static void run_team(struct rig *rig, uint64_t rounds, void *(*run)(void *member))
{
    struct team team = {rig, rounds, .one = wrap_word(rig, MEMORY_PAGEABLE, 1).data};
    for (int i = 0; i < COUNTERS; i++)
        team.counters[i] = wrap_word(rig, i % MEMORY_KINDS, 0);
    struct member members[THREADS];
    for (uint64_t i = 0; i < THREADS; i++) {
        members[i] = (struct member){.team = &team, .index = i};
        EXPECT_EQ(pthread_create(&members[i].thread, NULL, run, &members[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(members[i].thread, NULL);

    EXPECT_OK(berth_context_wait(rig->context));
    for (int i = 0; i < COUNTERS; i++)
        EXPECT_MEMORY(rig, team.counters[i].memory, team.expected[i]);
}

static void *count_in_opposite_orders(void *argument)
{
    const struct member *member = argument;
    struct team *team = member->team;
    berth_data *first = team->counters[member->index % 2].data;
    berth_data *second = team->counters[1 - member->index % 2].data;
    for (uint64_t round = 0; round < team->rounds; round++)
        ADD(team->rig, 0,
            BERTH_DEPS(berth_update(first), berth_read(team->one), berth_update(second)));
    team->expected[0] += (uint32_t)team->rounds;
    team->expected[1] += (uint32_t)team->rounds;
    return NULL;
}

TEST(threads_that_list_shared_counters_in_opposite_orders_count_exactly, ON_REAL_THREADS)
{
    run_team(rig, scaled(rig->backend & ON_THREADED ? 500 : 10000), count_in_opposite_orders);
}

static berth_exec draw_exec(const struct rig *rig, uint64_t *random)
{
    uint64_t choice = random_below(random, (uint64_t)rig->devices + 2);
    if (choice < 2)
        return choice == 0 ? berth_exec_host() : berth_exec_auto();
    return berth_exec_device((int)choice - 2);
}

static void add_through_a_temporary(struct team *team, berth_data *counter, uint64_t *random)
{
    struct rig *rig = team->rig;
    berth_data *temporary = new_array_of(rig, "temporary", sizeof(uint32_t));
    ADD(rig, 0, BERTH_DEPS(berth_read(team->one), berth_write(temporary)),
        .on = draw_exec(rig, random));
    ADD(rig, 0, BERTH_DEPS(berth_read(temporary), berth_update(counter)),
        .on = draw_exec(rig, random));
    berth_data_destroy(temporary);
}

static void add_under_a_lease(berth_data *counter)
{
    berth_lease *lease = acquire(counter, BERTH_UPDATE);
    ++*(uint32_t *)berth_lease_data(lease);
    EXPECT_OK(berth_lease_release(lease));
}

static void add_in_an_open_task(struct rig *rig, berth_data *counter)
{
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_host(),
                          BERTH_DEPS(berth_update(counter))));
    ++*(uint32_t *)berth_task_data(task, 0);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
}

static void add_from_the_stack(struct rig *rig, berth_data *counter, uint64_t *random)
{
    uint32_t word = 0;
    berth_data *local = WRAP_MEMORY(rig, ((struct memory){.words = &word, .count = 1}), 0).data;
    ADD(rig, 1, BERTH_DEPS(berth_update(local)), .on = draw_exec(rig, random));
    ADD(rig, 0, BERTH_DEPS(berth_read(local), berth_update(counter)), .on = draw_exec(rig, random));
    EXPECT_OK(berth_data_unwrap(local));
    EXPECT_EQ(word, 1);
}

/* Adds one to the counter, in any of the ways there are. */
static void add_somehow(struct team *team, berth_data *counter, berth_group *group,
                        uint64_t *random)
{
    switch (random_below(random, 10)) {
    case 0:
        add_through_a_temporary(team, counter, random);
        break;
    case 1:
        add_under_a_lease(counter);
        break;
    case 2:
        add_in_an_open_task(team->rig, counter);
        break;
    case 3:
        add_from_the_stack(team->rig, counter, random);
        break;
    default:
        ADD(team->rig, 1, BERTH_DEPS(berth_update(counter)), .on = draw_exec(team->rig, random),
            .group = group, .scratch_bytes = 100 * random_below(random, 2));
    }
}

/* Changes no value. */
static void meddle(struct rig *rig, berth_data *counter, berth_group *group, uint64_t *random)
{
    switch (random_below(random, 24)) {
    case 0:
        EXPECT_OK(berth_context_wait(rig->context));
        break;
    case 1:
        EXPECT_OK(berth_data_wait(counter));
        break;
    case 2:
        EXPECT_OK(berth_group_wait(group));
        break;
    case 3:
        EXPECT_OK(berth_data_prefetch(counter, berth_place_managed()));
        break;
    case 4:
        EXPECT_OK(berth_context_trim(rig->context));
        break;
    case 5:
        EXPECT_EQ(rig_counters(rig).tasks_failed, 0);
        break;
    default:
        break;
    }
}

static void *do_anything(void *argument)
{
    const struct member *member = argument;
    struct team *team = member->team;
    uint64_t random = member->index;
    berth_group *group = new_group(team->rig);
    for (uint64_t round = 0; round < team->rounds; round++) {
        uint64_t chosen = random_below(&random, COUNTERS);
        add_somehow(team, team->counters[chosen].data, group, &random);
        team->expected[chosen]++;
        meddle(team->rig, team->counters[chosen].data, group, &random);
    }
    berth_group_destroy(group);
    return NULL;
}

TEST(threads_that_do_everything_at_once_count_exactly, ON_REAL_THREADS)
{
    run_team(rig, scaled(150), do_anything);
    RIG_START(rig, .window = 6, .streams = 2, .device_budget = 3 * 256);
    run_team(rig, scaled(150), do_anything);
}

static void *fail_or_succeed(void *argument)
{
    const struct member *member = argument;
    struct rig *rig = member->team->rig;
    static const berth_kind kinds[] = {JOB_KIND("thread one", .status_word = BERTH_ON),
                                       JOB_KIND("thread two", .status_word = BERTH_ON)};
    berth_group *group = new_group(rig);
    for (uint64_t round = 0; round < member->team->rounds; round++) {
        if (member->index < COUNT_OF(kinds)) {
            const berth_kind *kind = &kinds[member->index];
            SUBMIT_LATE_FAILURE(rig, .kind = kind, .group = group);
            EXPECT_ERROR(berth_group_wait(group), BERTH_ERROR_TASK, kind->name);
        } else {
            ADD(rig, 0, .group = group);
            EXPECT_OK(berth_group_wait(group));
        }
    }
    return NULL;
}

TEST(one_threads_failure_is_not_anothers, ON_REAL_THREADS)
{
    run_team(rig, scaled(50), fail_or_succeed);
}

struct holder {
    berth_data *data;
    pthread_barrier_t holding;
};

static void *hold_for_a_while(void *argument)
{
    struct holder *holder = argument;
    berth_lease *lease = acquire(holder->data, BERTH_UPDATE);
    pthread_barrier_wait(&holder->holding);
    usleep((useconds_t)(SLOW * 1e6));
    ++*(uint32_t *)berth_lease_data(lease);
    EXPECT_OK(berth_lease_release(lease));
    return NULL;
}

TEST(waiting_behind_another_threads_lease_is_no_deadlock, ON_ALL)
{
    struct array counter = wrap_word(rig, MEMORY_PAGEABLE, 0);
    struct holder holder = {.data = counter.data};
    pthread_t thread;
    pthread_barrier_init(&holder.holding, NULL, 2);
    EXPECT_EQ(pthread_create(&thread, NULL, hold_for_a_while, &holder), 0);
    pthread_barrier_wait(&holder.holding);

    ADD(rig, 10, BERTH_DEPS(berth_update(counter.data)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, counter.memory, 11);
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&holder.holding);
}

static void *release_the_lease(void *lease)
{
    EXPECT_OK(berth_lease_release(lease));
    return NULL;
}

TEST(a_lease_may_be_released_by_another_thread, ON_ALL)
{
    struct gate gate = gate_shut(rig);
    berth_data *x = new_array(rig, "x");
    ADD(rig, 3, BERTH_DEPS(berth_read(gate.token), berth_write(x)));
    pthread_t thread;
    EXPECT_EQ(pthread_create(&thread, NULL, release_the_lease, gate.lease), 0);
    pthread_join(thread, NULL);
    EXPECT_VALUE(x, 3);
}

static void *use_a_context_of_ones_own(void *argument)
{
    const struct member *member = argument;
    struct rig own = *member->team->rig;
    own.context = NULL;
    for (uint64_t round = 0; round < member->team->rounds; round++) {
        RIG_START(&own, .workers = 1);
        berth_data *x = new_array(&own, "x");
        ADD(&own, 1, BERTH_DEPS(berth_write(x)), .on = berth_exec_host());
        ADD(&own, 1, BERTH_DEPS(berth_update(x)));
        EXPECT_VALUE(x, 2);
    }
    EXPECT_OK(rig_stop(&own));
    return NULL;
}

TEST(threads_create_and_destroy_contexts_on_one_machine, ON_REAL_THREADS)
{
    run_team(rig, scaled(3), use_a_context_of_ones_own);
}
