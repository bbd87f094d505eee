/* Threads submit tasks on shared and private data, while data, groups, leases and the threads
 * themselves come and go. Every result must be exact, and resident memory must level off.
 *
 *   BERTH_TEST_SOAK   how many tasks to run, such as 1e8 */
#include "support/random.h"
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A sanitizer holds on to freed memory. It finds leaks in its own way. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MOST_GROWTH (UINT64_MAX / 2)
#else
#define MOST_GROWTH (4 * MIB)
#endif

enum {
    THREADS = 4,
    WINDOW = 2048,
    SHIFTS = 50,
    WARM_SHIFTS = 10,
    CHAINS = 3,
    MOST_LINKS = 64
};

/* How each shared counter is added to. */
static const berth_mode modes[] = {BERTH_UPDATE, BERTH_COMMUTE, BERTH_REDUCE};

struct soak {
    struct rig *rig;
    berth_data *one; /* holds 1, and is never rewritten */
    struct array counters[COUNT_OF(modes)];
    _Atomic uint32_t counted[COUNT_OF(modes)];
    _Atomic int64_t tasks_due; /* in this shift */
};

/* What one thread after another works with. */
struct post {
    struct soak *soak;
    pthread_t thread;
    uint64_t random;
    struct array total;
    uint32_t added;
};

static struct array wrap_zero(struct rig *rig, enum memory_kind kind)
{
    return WRAP_MEMORY(rig, filled_memory(rig, kind, 1, 0), 0);
}

static berth_exec draw_exec(struct post *post)
{
    uint64_t devices = (uint64_t)post->soak->rig->devices;
    uint64_t lot = random_below(&post->random, 4);
    if (devices == 0 || lot < 2)
        return berth_exec_host();
    return lot == 2 ? berth_exec_auto()
                    : berth_exec_device((int)random_below(&post->random, devices));
}

static void expect_word(berth_data *data, uint32_t value)
{
    berth_lease *lease = acquire(data, BERTH_READ);
    EXPECT_EQ(*(const uint32_t *)berth_lease_data(lease), value);
    EXPECT_OK(berth_lease_release(lease));
}

static void count_by_hand(struct soak *soak, size_t which)
{
    berth_lease *lease = acquire(soak->counters[which].data, BERTH_UPDATE);
    ++*(uint32_t *)berth_lease_data(lease);
    EXPECT_OK(berth_lease_release(lease));
    soak->counted[which]++;
}

/* Most rounds end with no wait, so that the window fills. */
static void end_round(struct post *post, berth_data *chain, uint32_t links, berth_group *group)
{
    switch (random_below(&post->random, 32)) {
    case 0:
        expect_word(chain, links);
        break;
    case 1:
        expect_word(post->total.data, post->added);
        break;
    case 2:
        EXPECT_OK(berth_group_wait(group));
        break;
    case 3:
        count_by_hand(post->soak, random_below(&post->random, COUNT_OF(modes)));
        break;
    default:
        break;
    }
}

/* Counts up in new data, and adds each to the thread's total and to a shared counter. Returns how
 * many tasks that took. */
static int64_t run_round(struct post *post)
{
    struct soak *soak = post->soak;
    struct rig *rig = soak->rig;
    berth_exec on = draw_exec(post);
    berth_group *group = new_group(rig);
    berth_data *chains[CHAINS];
    for (int nth = 0; nth < CHAINS; nth++)
        chains[nth] = new_array_of(rig, "chain", sizeof(uint32_t));

    uint32_t links = 1 + (uint32_t)random_below(&post->random, MOST_LINKS);
    for (uint32_t link = 0; link < links; link++)
        for (int nth = 0; nth < CHAINS; nth++)
            ADD(rig, 0, .on = on, .group = group,
                BERTH_DEPS(berth_read(soak->one),
                           link ? berth_update(chains[nth]) : berth_write(chains[nth])));
    for (int nth = 0; nth < CHAINS; nth++) {
        size_t which = random_below(&post->random, COUNT_OF(modes));
        berth_dep shared = {soak->counters[which].data, .mode = modes[which]};
        ADD(rig, 0, .on = on,
            BERTH_DEPS(berth_read(chains[nth]), berth_update(post->total.data), shared));
        post->added += links;
        soak->counted[which] += links;
    }

    end_round(post, chains[0], links, group);
    berth_group_destroy(group);
    for (int nth = 0; nth < CHAINS; nth++)
        berth_data_destroy(chains[nth]);
    return CHAINS * ((int64_t)links + 1);
}

static void *work_a_shift(void *argument)
{
    struct post *post = argument;
    while (post->soak->tasks_due > 0)
        post->soak->tasks_due -= run_round(post);
    return NULL;
}

static void run_shift(struct soak *soak, struct post posts[THREADS], uint64_t tasks)
{
    soak->tasks_due += (int64_t)tasks;
    for (struct post *post = posts; post < posts + THREADS; post++)
        EXPECT_EQ(pthread_create(&post->thread, NULL, work_a_shift, post), 0);
    for (struct post *post = posts; post < posts + THREADS; post++)
        pthread_join(post->thread, NULL);
}

static uint64_t resident_bytes(void)
{
    char line[128], *resident;
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(file && fgets(line, sizeof line, file));
    fclose(file);
    EXPECT_AT_LEAST(strtoull(line, &resident, 10), 1);
    return strtoull(resident, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

TEST(a_long_run_from_several_threads_is_exact_and_levels_off,
     ON_NONE | ON_H100X1_THREADED | ON_EVERY_REAL)
{
    uint64_t usual = rig_is_simulated(rig) ? 10000 : 500000;
    uint64_t tasks = number_from_environment("BERTH_TEST_SOAK", scaled(usual));
    RIG_START(rig, .window = WINDOW);
    struct soak soak = {rig,
                        .one = WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PAGEABLE, 1, 1), 0).data};
    for (size_t which = 0; which < COUNT_OF(modes); which++) {
        soak.counters[which] = wrap_zero(rig, which % 2 ? MEMORY_PAGEABLE : MEMORY_PINNED);
        EXPECT_OK(berth_data_reduce_by(soak.counters[which].data, BERTH_REDUCE_SUM, BERTH_UINT32));
    }
    struct post posts[THREADS];
    for (uint64_t nth = 0; nth < THREADS; nth++)
        posts[nth] = (struct post){&soak, .random = nth, .total = wrap_zero(rig, MEMORY_PINNED)};

    uint64_t warm_bytes = 0;
    for (int shift = 1; shift <= SHIFTS; shift++) {
        test_note("in shift %d of %d", shift, SHIFTS);
        run_shift(&soak, posts, (tasks + SHIFTS - 1) / SHIFTS);
        if (shift == WARM_SHIFTS)
            warm_bytes = resident_bytes();
    }
    uint64_t last_bytes = resident_bytes();

    EXPECT_OK(berth_context_wait(rig->context));
    for (size_t which = 0; which < COUNT_OF(modes); which++)
        EXPECT_MEMORY(rig, soak.counters[which].memory, soak.counted[which]);
    for (const struct post *post = posts; post < posts + THREADS; post++)
        EXPECT_MEMORY(rig, post->total.memory, post->added);
    berth_counters counters = rig_counters(rig);
    printf("# %" PRIu64 " tasks, %" PRIu64 " bodies on devices, %" PRIu64 " events; %" PRIu64
           " KiB resident when warm, and %" PRIu64 " at the end\n",
           counters.tasks_submitted, counters.tasks_on_device, counters.events, warm_bytes / KIB,
           last_bytes / KIB);
    EXPECT_AT_LEAST(counters.tasks_submitted, tasks);
    EXPECT_AT_MOST(last_bytes, warm_bytes + MOST_GROWTH);
}
