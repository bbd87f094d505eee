/* What is copied, along which link, and above all what is not. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#define EXPECT_MOVED(rig, up, down)                    \
    do {                                               \
        EXPECT_OK(berth_context_wait((rig)->context)); \
        EXPECT_EQ(rig_counters(rig).bytes_up, up);     \
        EXPECT_EQ(rig_counters(rig).bytes_down, down); \
    } while (0)

static void run_on(struct rig *rig, int device, berth_dep dep)
{
    ADD(rig, 1, BERTH_DEPS(dep), .on = device < 0 ? berth_exec_host() : berth_exec_device(device));
}

TEST(nothing_moves_twice, ON_GPUS)
{
    struct array input = wrap_array(rig, MEMORY_PAGEABLE, 2);
    struct array total = wrap_array(rig, MEMORY_PINNED, 0);
    struct gate gate = gate_shut(rig);
    for (int i = 0; i < 50; i++)
        ADD(rig, 0, .on = berth_exec_device(0),
            BERTH_DEPS(berth_read(input.data), berth_update(total.data), berth_read(gate.token)));
    gate_open(gate);
    EXPECT_MOVED(rig, 2 * BYTES, BYTES);
    EXPECT_MEMORY(rig, total.memory, 100);
    EXPECT_EQ(rig_counters(rig).copies, 3);
    EXPECT_EQ(rig_link_bytes(rig, berth_place_host(), berth_place_device(0)), 2 * BYTES);
    EXPECT_EQ(rig_link_bytes(rig, berth_place_device(0), berth_place_host()), BYTES);
}

TEST(readers_that_start_together_share_one_upload, ON_GPUS)
{
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 2).data;
    for (int i = 0; i < 20; i++)
        run_on(rig, 0, berth_read(x));
    EXPECT_MOVED(rig, BYTES, 0);
}

TEST(a_write_does_not_fetch_the_old_value, ON_GPUS)
{
    run_on(rig, 0, berth_write(wrap_array(rig, MEMORY_PAGEABLE, 2).data));
    EXPECT_MOVED(rig, 0, BYTES);
}

TEST(device_copies_stay_valid_across_waits_and_read_leases, ON_GPUS)
{
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    run_on(rig, 0, berth_update(x));
    EXPECT_MOVED(rig, BYTES, BYTES);
    EXPECT_OK(berth_data_wait(x));
    EXPECT_VALUE(x, 1);
    run_on(rig, -1, berth_read(x));
    run_on(rig, 0, berth_read(x));
    EXPECT_MOVED(rig, BYTES, BYTES);

    EXPECT_OK(berth_lease_release(acquire(x, BERTH_UPDATE)));
    run_on(rig, 0, berth_read(x));
    EXPECT_MOVED(rig, 2 * BYTES, BYTES);
}

TEST(only_a_box_moves, ON_GPUS)
{
    enum {
        ROW_BYTES = 32 * sizeof(uint32_t)
    };
    berth_data *matrix = WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PAGEABLE, WORDS, 0),
                                     .shape = BERTH_SHAPE(uint32_t, 32, 32))
                             .data;
    berth_box band = {2, {0, 8}, {32, 4}};
    berth_box corner = {2, {4, 9}, {2, 3}};
    run_on(rig, 0, berth_within(berth_read(matrix), &band));
    EXPECT_MOVED(rig, 4 * ROW_BYTES, 0);
    run_on(rig, 0, berth_within(berth_update(matrix), &corner));
    EXPECT_MOVED(rig, 4 * ROW_BYTES, 6 * sizeof(uint32_t));
    run_on(rig, 0, berth_read(matrix));
    EXPECT_MOVED(rig, BYTES, 6 * sizeof(uint32_t));
}

TEST(wrapped_memory_is_used_in_place, ON_GPUS)
{
    const berth_place homes[MEMORY_KINDS] = {berth_place_host(), berth_place_host(),
                                             berth_place_managed(), berth_place_device(0)};
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        struct array x = wrap_array(rig, kind, 1);
        if (kind != MEMORY_DEVICE)
            run_on(rig, -1, berth_at(berth_update(x.data), homes[kind]));
        if (kind != MEMORY_PAGEABLE)
            run_on(rig, 0, berth_at(berth_update(x.data), homes[kind]));
        EXPECT_OK(berth_data_unwrap(x.data));
    }
    EXPECT_EQ(rig_counters(rig).copies, 0);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 0);
}

TEST(a_kernel_is_given_a_pinned_copy_of_pageable_memory, ON_GPUS)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    run_on(rig, 0, berth_at(berth_update(x.data), berth_place_host()));
    EXPECT_MOVED(rig, 0, 0);
    EXPECT_EQ(rig_counters(rig).bytes_host, 2 * BYTES);
    EXPECT_MEMORY(rig, x.memory, 2);
}

TEST(with_no_gpu_nothing_moves, ON_NONE)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    run_on(rig, -1, berth_at(berth_update(x.data), berth_place_managed()));
    run_on(rig, -1, berth_at(berth_update(x.data), berth_place_host()));
    EXPECT_VALUE(x.data, 3);
    EXPECT_EQ(rig_counters(rig).copies, 0);
}

TEST(results_that_nobody_wants_do_not_travel_home, ON_GPUS)
{
    struct memory memory = filled_memory(rig, MEMORY_PINNED, WORDS, 1);
    berth_data *unwanted = WRAP_MEMORY(rig, memory, .write_back = BERTH_OFF).data;
    berth_data *discarded = wrap_array(rig, MEMORY_PINNED, 1).data;
    berth_data *temporary = new_array(rig, "temporary");
    struct gate gate = gate_shut(rig);
    ADD(rig, 2, .on = berth_exec_device(0),
        BERTH_DEPS(berth_read(gate.token), berth_write(unwanted), berth_write(discarded),
                   berth_write(temporary)));
    EXPECT_OK(berth_data_discard(discarded));
    gate_open(gate);

    EXPECT_MOVED(rig, 0, 0);
    EXPECT_OK(berth_data_wait(temporary));
    EXPECT_OK(berth_data_unwrap(unwanted));
    EXPECT_OK(berth_data_unwrap(discarded));
    EXPECT_MOVED(rig, 0, 0);
}

TEST(a_prefetch_makes_the_copy_that_a_task_would_have, ON_GPUS)
{
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    EXPECT_OK(berth_data_prefetch(x, berth_place_device(0)));
    EXPECT_MOVED(rig, BYTES, 0);
    EXPECT_OK(berth_data_prefetch(x, berth_place_device(0)));
    run_on(rig, 0, berth_read(x));
    EXPECT_MOVED(rig, BYTES, 0);
}

TEST(a_tile_passes_between_peers_without_the_host, ON_PEERS)
{
    berth_data *tile = new_array(rig, "tile");
    run_on(rig, 0, berth_write(tile));
    for (int device = 1; device < rig->devices; device++)
        run_on(rig, device, berth_update(tile));
    EXPECT_MOVED(rig, 0, 0);
    EXPECT_EQ(rig_counters(rig).bytes_peer, 7 * BYTES);
    EXPECT_EQ(rig_link_bytes(rig, berth_place_device(2), berth_place_device(3)), BYTES);
    EXPECT_EQ(rig_link_bytes(rig, berth_place_device(3), berth_place_device(2)), 0);
    EXPECT_VALUE(tile, 8);
}

TEST(a_peer_is_a_cheaper_source_than_the_host, ON_PEERS)
{
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    run_on(rig, 0, berth_read(x));
    EXPECT_MOVED(rig, BYTES, 0);
    run_on(rig, 1, berth_read(x));
    EXPECT_MOVED(rig, BYTES, 0);
    EXPECT_EQ(rig_counters(rig).bytes_peer, BYTES);
}

TEST(without_peers_a_tile_goes_through_the_host_once, ON_NO_PEERS)
{
    berth_data *tile = new_array(rig, "tile");
    run_on(rig, 0, berth_write(tile));
    for (int device = 1; device < rig->devices; device++)
        run_on(rig, device, berth_read(tile));
    EXPECT_MOVED(rig, 3 * BYTES, BYTES);
    EXPECT_EQ(rig_counters(rig).bytes_peer, 0);
    EXPECT_EQ(rig_link_bytes(rig, berth_place_device(0), berth_place_device(1)), 0);
}

TEST(a_task_reaches_another_devices_memory_only_if_it_is_a_peer, ON_PEERS | ON_NO_PEERS)
{
    berth_data *x = new_array(rig, "remote");
    run_on(rig, 1, berth_write(x));
    berth_dep remote = berth_at(berth_update(x), berth_place_device(1));
    berth_status status = SUBMIT_ADD(rig, 1, BERTH_DEPS(remote), .on = berth_exec_device(0));
    if (rig->backend & ON_PEERS)
        EXPECT_OK(status);
    else
        EXPECT_ERROR(status, BERTH_ERROR_UNSUPPORTED, "remote", "peer");
    EXPECT_MOVED(rig, 0, 0);
    EXPECT_EQ(rig_counters(rig).copies, 0);
    EXPECT_VALUE(x, rig->backend & ON_PEERS ? 2 : 1);
}

TEST(a_chain_left_to_the_scheduler_stays_with_its_data, ON_PEERS | ON_NO_PEERS)
{
    berth_data *x = new_array_of(rig, "x", MIB);
    run_on(rig, 3, berth_write(x));
    for (int i = 0; i < 20; i++)
        ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    EXPECT_MOVED(rig, 0, 0);
    EXPECT_EQ(rig_counters(rig).copies, 0);
}
