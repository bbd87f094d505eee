/* Making a context on a network, and what each rank gets of its node. */
#include "tests/runtime/ranks/owned.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

RANKS_TEST(if_one_rank_cannot_make_its_context_none_can, ON_TROUPES, 3)
{
    EXPECT_OK(rig_stop(rig));
    for (int culprit = 0; culprit < 3; culprit++) {
        berth_context_desc desc = {rig->machine, .streams = my_rank(rig) == culprit ? 99 : 0};
        berth_status status = rig->world->create_context(rig, &desc);
        if (my_rank(rig) == culprit)
            EXPECT_ERROR(status, BERTH_ERROR_INVALID, "99");
        EXPECT(status != BERTH_OK && !rig->context);
    }
}

TEST(a_network_that_is_malformed_is_refused_and_never_called, ON_NONE)
{
    struct ether *ether = ether_create(1, 1);
    berth_network networks[8];
    for (size_t i = 0; i < COUNT_OF(networks); i++)
        networks[i] = ether_network(ether, 0);
    networks[0].ranks = 0;
    networks[1].rank = 1;
    networks[2].rank = -1;
    networks[3].join = NULL;
    networks[4].poll = NULL;
    networks[5].close = NULL;
    networks[6].cores = (berth_node_share){2, 2};
    networks[7].devices = (berth_node_share){1, 0};
    berth_context_desc desc = {.machine = rig->machine};
    berth_context *context = NULL;
    for (size_t i = 0; i < COUNT_OF(networks); i++)
        EXPECT_STATUS(berth_network_context_create(&networks[i], &desc, &context),
                      BERTH_ERROR_INVALID);
    EXPECT_STATUS(berth_network_context_create(NULL, &desc, &context), BERTH_ERROR_INVALID);
    EXPECT(!context);
    ether_destroy(ether);
}

static void start_with_shares(struct rig *rig, berth_context_desc desc)
{
    EXPECT_OK(rig_stop(rig));
    berth_network network = troupe_network(rig);
    network.cores = network.devices =
        (berth_node_share){(uint32_t)network.rank, (uint32_t)network.ranks};
    desc.machine = rig->machine;
    EXPECT_OK(berth_network_context_create(&network, &desc, &rig->context));
}

/* As a set. */
static uint64_t usable_devices(struct rig *rig)
{
    uint64_t usable = 0;
    for (int rank = 0; rank < rig->world->ranks; rank++) {
        for (int device = 0; device < rig->devices; device++) {
            ADD(rig, 0, .kind = &idle_kind, .on = berth_exec_device(device), BERTH_ON_RANK(rank));
            if (berth_context_wait(rig->context) == BERTH_OK && rank == my_rank(rig))
                usable |= UINT64_C(1) << device;
        }
    }
    return usable;
}

RANKS_TEST(ranks_of_one_node_share_out_its_devices, ON_H100X8, 3)
{
    start_with_shares(rig, (berth_context_desc){0});
    uint64_t usable = usable_devices(rig);
    uint64_t count = (uint64_t)__builtin_popcountll(usable);
    EXPECT(count == 2 || count == 3);
    EXPECT_EQ(sum_over_ranks(rig, count), 8);
    EXPECT_EQ(sum_over_ranks(rig, usable), 0xff);

    start_with_shares(rig, (berth_context_desc){.devices = (int[]){4}, .device_count = 1});
    EXPECT_EQ(usable_devices(rig), 1 << 4);
}

RANKS_TEST(ranks_that_share_a_device_each_have_a_part_of_its_memory, ON_H100X1, 4)
{
    berth_device_info info;
    EXPECT_OK(berth_device_query(rig->machine, 0, &info));
    start_with_shares(rig, (berth_context_desc){0});
    EXPECT_EQ(usable_devices(rig), 1);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(0),
                           .scratch_bytes = info.memory_bytes / 3, BERTH_ON_RANK(3)));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_OUT_OF_MEMORY, "rank 3",
                 "never fit");
}

static berth_status note_worker(berth_task *task)
{
    **(pthread_t *const *)berth_task_args(task) = pthread_self();
    usleep(1000);
    return BERTH_OK;
}

RANKS_TEST(ranks_of_one_node_share_out_its_cores, ON_NONE, 2)
{
    static const berth_kind kind = {.name = "note", .cpu = note_worker};
    berth_machine_info info;
    EXPECT_OK(berth_machine_query(rig->machine, &info));
    start_with_shares(rig, (berth_context_desc){0});
    pthread_t workers[2][64];
    for (int i = 0; i < 128; i++) {
        pthread_t *slot = &workers[i % 2][i / 2];
        EXPECT_OK(
            BERTH_SUBMIT(rig->context, .kind = &kind, BERTH_ARGS(slot), BERTH_ON_RANK(i % 2)));
    }
    EXPECT_OK(berth_context_wait(rig->context));
    const pthread_t *own = workers[my_rank(rig)];
    uint64_t distinct = 0;
    for (int i = 0; i < 64; i++) {
        int first = 0;
        while (!pthread_equal(own[first], own[i]))
            first++;
        distinct += first == i;
    }
    EXPECT_AT_MOST(distinct, (info.cores + 1) / 2);
}

/* Removes the file. */
static bool file_mentions(const char *path, const char *word)
{
    char text[16384] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        FAIL_TEST("there is no file %s", path);
    EXPECT_AT_LEAST(fread(text, 1, sizeof text - 1, file), 1);
    fclose(file);
    EXPECT_EQ(unlink(path), 0);
    return strstr(text, word);
}

RANKS_TEST(each_rank_has_a_trace_of_its_own, ON_TROUPES, 2)
{
    static const berth_kind kind = JOB_KIND("soloist", .hybrid = BERTH_DEFAULT);
    char folder[] = "/tmp/berth.ranks.XXXXXX";
    char trace[64], dot[64];
    EXPECT(mkdtemp(folder));
    snprintf(trace, sizeof trace, "%s/run.json", folder);
    snprintf(dot, sizeof dot, "%s/graph", folder);
    RIG_START(rig, .trace = trace, .dot = dot);
    ADD(rig, 0, .kind = &kind, BERTH_DEPS(berth_read(owned_by(rig, 0, "x", 1))), BERTH_ON_RANK(1));
    EXPECT_OK(rig_stop(rig));

    snprintf(trace, sizeof trace, "%s/run.rank%d.json", folder, my_rank(rig));
    snprintf(dot, sizeof dot, "%s/graph.rank%d", folder, my_rank(rig));
    EXPECT_EQ(file_mentions(trace, "soloist"), my_rank(rig) == 1);
    EXPECT_EQ(file_mentions(dot, "soloist"), my_rank(rig) == 1);
    EXPECT_EQ(rmdir(folder), 0);
}
