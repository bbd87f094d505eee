/* Threads that add to one array in every way at once: through it, and through shared tilings. */
#include "support/random.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/runtime/reductions/totals.h"

#include <pthread.h>

enum {
    THREADS = 4,
    LEVELS = 3, /* the parent, its halves and its quarters */
    QUARTERS = 4
};

struct ledger {
    struct rig *rig;
    berth_data *parts[LEVELS][QUARTERS];
    _Atomic uint32_t added[QUARTERS];
    _Atomic uint64_t seed;
};

struct share {
    struct ledger *ledger;
    berth_data *data;
    uint64_t first, quarters;
};

static void note_added(struct share share)
{
    for (uint64_t nth = 0; nth < share.quarters; nth++)
        share.ledger->added[share.first + nth]++;
}

static berth_status add_from_a_body(berth_task *task)
{
    const struct share *share = berth_task_args(task);
    berth_status status = SUBMIT_ADD(share->ledger->rig, 1, BERTH_DEPS(berth_reduce(share->data)));
    if (status == BERTH_OK)
        note_added(*share);
    return status;
}

static void add_in_open_task(struct share share, berth_dep dep)
{
    berth_task *task;
    EXPECT_OK(
        BERTH_BEGIN(share.ledger->rig->context, &task, .on = berth_exec_host(), BERTH_DEPS(dep)));
    uint32_t *words = berth_task_data(task, 0);
    for (uint64_t index = 0; index < berth_task_extent(task, 0, 0); index++)
        words[index]++;
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    note_added(share);
}

static void do_anything(struct share share, uint64_t *random)
{
    static const berth_kind spawner = {.name = "spawner", .cpu = add_from_a_body};
    static const berth_mode modes[] = {BERTH_UPDATE, BERTH_COMMUTE, BERTH_REDUCE, BERTH_REDUCE};
    struct rig *rig = share.ledger->rig;
    berth_dep dep = {.data = share.data, .mode = modes[random_below(random, COUNT_OF(modes))]};
    berth_scalar scalar = random_below(random, 2) ? BERTH_UINT32 : BERTH_INT32;
    switch (random_below(random, 12)) {
    case 0:
        add_in_open_task(share, dep);
        break;
    case 1:
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &spawner, BERTH_ARGS(share)));
        break;
    case 2:
        EXPECT_OK(berth_data_reduce_by(share.data, BERTH_REDUCE_SUM, scalar));
        break;
    case 3:
        EXPECT_OK(berth_data_wait(share.data));
        break;
    case 4:
        EXPECT_OK(berth_context_wait(rig->context));
        break;
    default:
        ADD(rig, 1, .on = nth_exec(rig, (unsigned)random_below(random, 64)), BERTH_DEPS(dep));
        note_added(share);
    }
}

static void *keep_adding(void *argument)
{
    struct ledger *ledger = argument;
    uint64_t random = ledger->seed++;
    for (uint64_t step = 0; step < scaled(150); step++) {
        uint64_t level = random_below(&random, LEVELS);
        uint64_t part = random_below(&random, UINT64_C(1) << level);
        uint64_t quarters = QUARTERS >> level;
        do_anything((struct share){ledger, ledger->parts[level][part], part * quarters, quarters},
                    &random);
    }
    return NULL;
}

static void share_out(struct ledger *ledger, berth_data *parent)
{
    ledger->parts[0][0] = summed(parent);
    for (unsigned level = 1; level < LEVELS; level++) {
        berth_tiling *tiling;
        berth_tiling_desc desc = {.axis = {{.count = 1U << level, .halo = level - 1}}};
        EXPECT_OK(berth_data_split(parent, &desc, &tiling));
        for (uint64_t part = 0; part < berth_tiling_count(tiling); part++)
            ledger->parts[level][part] = summed(berth_tiling_tile(tiling, part));
    }
}

TEST(threads_and_bodies_add_to_a_parent_and_its_tiles_in_every_mode, ON_REAL_THREADS)
{
    heap_watch(false);
    berth_data *parents[] = {wrap_array(rig, MEMORY_PINNED, 0).data, new_array(rig, "sum")};
    for (size_t which = 0; which < 2; which++) {
        struct ledger ledger = {rig, .seed = 1 + which * THREADS};
        pthread_t threads[THREADS];
        ADD(rig, 0, BERTH_DEPS(berth_write(parents[which])));
        share_out(&ledger, parents[which]);
        for (int nth = 0; nth < THREADS; nth++)
            EXPECT_EQ(pthread_create(&threads[nth], NULL, keep_adding, &ledger), 0);
        for (int nth = 0; nth < THREADS; nth++)
            pthread_join(threads[nth], NULL);
        EXPECT_OK(berth_context_wait(rig->context));

        berth_lease *lease = acquire(parents[which], BERTH_READ);
        const uint32_t *words = berth_lease_data(lease);
        for (uint64_t index = 0; index < WORDS; index++)
            EXPECT_EQ(words[index], ledger.added[index * QUARTERS / WORDS]);
        EXPECT_OK(berth_lease_release(lease));
    }
    heap_watch(true);
}
