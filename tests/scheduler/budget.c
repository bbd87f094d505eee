/* Device memory: the budget, eviction, caches and kept instances. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

static berth_status overwrite_on_first_device(struct rig *rig, berth_data *data)
{
    return BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(0),
                        BERTH_DEPS(berth_write(data)));
}

TEST(a_task_that_can_never_fit_is_refused_at_once_with_the_figures, ON_GPUS)
{
    RIG_START(rig, .device_budget = 8 * MIB);
    berth_data *huge = new_array_of(rig, "huge", 16 * MIB);
    berth_dep three[3];
    for (int i = 0; i < 3; i++)
        three[i] = berth_write(new_array_of(rig, "third", 3 * MIB));

    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_write(huge))), BERTH_ERROR_OUT_OF_MEMORY,
                 "16777216", "8388608");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, .deps = three, .dep_count = 3), BERTH_ERROR_OUT_OF_MEMORY,
                 "9437184", "8388608");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, .deps = three, .dep_count = 2, .scratch_bytes = 3 * MIB),
                 BERTH_ERROR_OUT_OF_MEMORY, "9437184", "8388608");
    berth_lease *lease;
    void *address;
    EXPECT_STATUS(berth_data_acquire(huge, berth_place_device(0), BERTH_WRITE, &lease),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_STATUS(berth_data_keep(huge, berth_place_device(0), &address),
                  BERTH_ERROR_OUT_OF_MEMORY);

    berth_data *small = new_array_of(rig, "small", MIB);
    ADD(rig, 5, BERTH_DEPS(berth_write(small)));
    EXPECT_VALUE(small, 5);
}

TEST(a_task_larger_than_the_device_is_an_error_with_no_budget_set, ON_GPUS)
{
    berth_status status = overwrite_on_first_device(rig, new_array_of(rig, "vast", MIB * MIB));
    EXPECT_STATUS(status == BERTH_OK ? berth_context_wait(rig->context) : status,
                  BERTH_ERROR_OUT_OF_MEMORY);
    berth_data *small = new_array(rig, "small");
    ADD(rig, 5, BERTH_DEPS(berth_write(small)));
    EXPECT_VALUE(small, 5);
}

TEST(only_berths_own_device_memory_counts_and_each_datum_once, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    berth_data *wrapped = wrap_array(rig, MEMORY_DEVICE, 1).data;
    berth_data *on_host = wrap_array(rig, MEMORY_PINNED, 10).data;
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 100).data;
    ADD(rig, 0, .on = berth_exec_device(0),
        BERTH_DEPS(berth_read(wrapped), berth_at(berth_read(on_host), berth_place_host()),
                   berth_read(x), berth_write(x)));
    EXPECT_VALUE(x, 111);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, BYTES);
}

/* Creates, writes, reads and destroys data of half the budget, over and over with no wait. */
static void churn_temporaries(struct rig *rig, uint32_t rounds)
{
    RIG_START(rig, .device_budget = 2 * BYTES);
    struct array total = wrap_array(rig, MEMORY_DEVICE, 0);
    for (uint32_t round = 0; round < rounds; round++) {
        berth_data *temporary = new_array(rig, "temporary");
        ADD(rig, 1, BERTH_DEPS(berth_write(temporary)), .on = berth_exec_device(0));
        ADD(rig, 0, BERTH_DEPS(berth_read(temporary), berth_update(total.data)),
            .on = berth_exec_device(0));
        berth_data_destroy(temporary);
    }
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, total.memory, rounds);
}

TEST(allocation_does_not_run_ahead_of_deferred_frees, ON_GPUS)
{
    churn_temporaries(rig, (uint32_t)scaled(rig->backend & (ON_H100X1 | ON_CUDA) ? 10000 : 500));
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, 2 * BYTES);
}

TEST(temporaries_that_fit_one_at_a_time_are_not_spilled_to_the_host, ON_H100X1)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        test_note("with seed %d", (int)seed);
        rig_reset(rig, seed);
        churn_temporaries(rig, 500);
        EXPECT_AT_MOST(rig_counters(rig).bytes_down, 5 * BYTES);
    }
}

TEST(more_data_than_the_budget_is_evicted_and_comes_back, ON_GPUS)
{
    enum {
        TILES = 12
    };
    RIG_START(rig, .device_budget = 2 * BYTES);
    berth_data *tiles[TILES];
    for (uint32_t i = 0; i < TILES; i++) {
        tiles[i] = i % 2 ? new_array(rig, "tile") : wrap_array(rig, MEMORY_PAGEABLE, 0).data;
        ADD(rig, 1, BERTH_DEPS(berth_write(tiles[i])), .on = berth_exec_device(0));
    }
    for (uint32_t i = 1; i < TILES; i++)
        ADD(rig, 0, BERTH_DEPS(berth_read(tiles[i - 1]), berth_update(tiles[i])),
            .on = berth_exec_device(0));
    for (uint32_t i = 0; i < TILES; i++)
        EXPECT_VALUE(tiles[i], i + 1);
    EXPECT_AT_LEAST(rig_counters(rig).evictions, TILES - 2);
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, 2 * BYTES);
}

TEST(clean_data_is_evicted_without_a_download, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    for (int i = 0; i < 5; i++)
        ADD(rig, 0, BERTH_DEPS(berth_read(wrap_array(rig, MEMORY_PAGEABLE, 0).data)),
            .on = berth_exec_device(0));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).evictions, 4);
    EXPECT_EQ(rig_counters(rig).bytes_down, 0);
}

TEST(cached_blocks_of_the_wrong_size_make_way, ON_GPUS)
{
    RIG_START(rig, .device_budget = 16 * BYTES);
    for (uint64_t size = 1; size <= 16; size++) {
        berth_data *data = new_array_of(rig, "growing", size * BYTES);
        EXPECT_OK(overwrite_on_first_device(rig, data));
        berth_data_destroy(data);
    }
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 16 * BYTES);
}

TEST(a_prefetch_that_cannot_fit_does_nothing, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES / 2);
    EXPECT_OK(berth_data_prefetch(wrap_array(rig, MEMORY_PINNED, 1).data, berth_place_device(0)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).copies, 0);
}

static void *address_on_first_device(berth_data *data)
{
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(data, berth_place_device(0), BERTH_READ, &lease));
    void *address = berth_lease_data(lease);
    EXPECT_OK(berth_lease_release(lease));
    return address;
}

TEST(a_kept_instance_stays_put_until_it_is_let_go, ON_GPUS)
{
    RIG_START(rig, .device_budget = 2 * BYTES);
    berth_data *kept = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    void *address;
    EXPECT_OK(berth_data_keep(kept, berth_place_device(0), &address));
    EXPECT(address_on_first_device(kept) == address);
    for (int i = 0; i < 5; i++)
        EXPECT_OK(overwrite_on_first_device(rig, new_array(rig, "pressure")));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT(address_on_first_device(kept) == address);
    EXPECT_EQ(rig_counters(rig).bytes_up, BYTES);

    EXPECT_OK(berth_data_let_go(kept, berth_place_device(0)));
    EXPECT_OK(overwrite_on_first_device(rig, new_array_of(rig, "everything", 2 * BYTES)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_VALUE(kept, 1);
}

TEST(a_task_crowded_out_by_kept_data_is_an_error_not_a_hang, ON_GPUS)
{
    RIG_START(rig, .device_budget = 2 * BYTES);
    void *address;
    EXPECT_OK(berth_data_keep(new_array(rig, "kept"), berth_place_device(0), &address));
    berth_status status = overwrite_on_first_device(rig, new_array_of(rig, "large", 2 * BYTES));
    EXPECT_STATUS(status == BERTH_OK ? berth_context_wait(rig->context) : status,
                  BERTH_ERROR_OUT_OF_MEMORY);
}

static size_t free_device_bytes(struct rig *rig)
{
    size_t available, total;
    caller_enter(rig, 0);
    EXPECT_CU(rig, MemGetInfo, &available, &total);
    caller_leave(rig);
    return available;
}

TEST(nothing_is_reserved_up_front_and_trimming_gives_memory_back, ON_GPUS)
{
    const uint64_t block = 256 * MIB;
    rig_claim_whole_gpu(rig);
    EXPECT_OK(rig_stop(rig));
    caller_allocate(rig, MEMORY_DEVICE, 0, WORDS_IN(free_device_bytes(rig) / 10 * 9));
    size_t before = free_device_bytes(rig);
    RIG_START(rig, 0);
    berth_data *small = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 0);
    EXPECT_AT_LEAST(free_device_bytes(rig), before - MIB);

    ADD(rig, 1, BERTH_DEPS(berth_update(small)), .on = berth_exec_device(0));
    EXPECT_VALUE(small, 2);
    berth_data *large = new_array_of(rig, "large", block);
    EXPECT_OK(overwrite_on_first_device(rig, large));
    EXPECT_OK(berth_context_wait(rig->context));
    size_t least = free_device_bytes(rig);
    EXPECT_EQ(rig_counters(rig).device_bytes, block + BYTES);

    EXPECT_OK(berth_data_discard(large));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_EQ(rig_counters(rig).device_bytes, BYTES);
    EXPECT_AT_LEAST(free_device_bytes(rig), least + block / 2);
}

TEST(a_device_that_another_allocator_has_filled_is_evicted_from, ON_STEPPED)
{
    const uint64_t block = 4 * MIB;
    caller_allocate(rig, MEMORY_DEVICE, 0, WORDS_IN(free_device_bytes(rig) - 10 * block));
    for (int i = 0; i < 12; i++)
        EXPECT_OK(overwrite_on_first_device(rig, new_array_of(rig, "block", block)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_AT_LEAST(rig_counters(rig).evictions, 2);
}
