/* Who may touch wrapped memory, and when. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <stdatomic.h>
#include <sys/mman.h>

static void count_release(void *count)
{
    ++*(atomic_int *)count;
}

/* Adds 111 in three slow tasks, of which the first and last are on a GPU if there is one. */
static void add_on_both_sides(struct rig *rig, berth_data *data)
{
    ADD(rig, 1, BERTH_DEPS(berth_update(data)));
    ADD(rig, 10, BERTH_DEPS(berth_update(data)), .on = berth_exec_host());
    ADD(rig, 100, BERTH_DEPS(berth_update(data)), .cost.seconds = SLOW / 4);
}

TEST(a_wait_on_the_context_brings_results_home, ON_ALL)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        struct array x = wrap_array(rig, kind, 1000);
        add_on_both_sides(rig, x.data);
        EXPECT_OK(berth_context_wait(rig->context));
        EXPECT_MEMORY(rig, x.memory, 1111);
    }
}

TEST(a_wait_on_a_datum_brings_it_home_and_waits_for_nothing_else, ON_ALL)
{
    struct gate gate = gate_shut(rig);
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        struct array x = wrap_array(rig, kind, 1000);
        add_on_both_sides(rig, x.data);
        ADD(rig, 0, BERTH_DEPS(berth_read(x.data), berth_read(gate.token)));
        EXPECT_OK(berth_data_wait(x.data));
        EXPECT_MEMORY(rig, x.memory, 1111);
    }
    gate_open(gate);
}

TEST(unwrapping_brings_a_datum_home_and_waits_for_nothing_else, ON_ALL)
{
    struct gate gate = gate_shut(rig);
    ADD(rig, 0, BERTH_DEPS(berth_read(gate.token)));
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        struct array x = wrap_array(rig, kind, 1000);
        add_on_both_sides(rig, x.data);
        EXPECT_OK(berth_data_unwrap(x.data));
        EXPECT_MEMORY(rig, x.memory, 1111);
    }
    gate_open(gate);
}

TEST(unwrapping_waits_for_readers_of_the_memory, ON_ALL)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        struct array x = wrap_array(rig, kind, 5);
        berth_data *copy = new_array(rig, "copy");
        ADD(rig, 0, BERTH_DEPS(berth_write(copy)), .cost.seconds = SLOW / 4);
        ADD(rig, 0, BERTH_DEPS(berth_read(x.data), berth_update(copy)), .cost.seconds = SLOW / 4);
        EXPECT_OK(berth_data_unwrap(x.data));
        fill_memory(rig, x.memory, 99);
        EXPECT_VALUE(copy, 5);
    }
}

TEST(unwrapping_waits_for_a_prefetch_that_reads_the_memory, ON_SIM)
{
    struct array x = WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PINNED, WORDS_IN(MIB), 5), 0);
    EXPECT_OK(berth_data_prefetch(x.data, berth_place_device(0)));
    EXPECT_OK(berth_data_unwrap(x.data));
    fill_memory(rig, x.memory, 99);
    EXPECT_OK(berth_sim_check(rig->machine));
}

TEST(destroying_a_datum_does_not_block_and_its_tasks_still_run, ON_ALL)
{
    atomic_int releases = 0;
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS, 1);
    struct array x = WRAP_MEMORY(rig, memory, .release = count_release, .user = &releases);
    struct gate gate = gate_shut(rig);
    ADD(rig, 2, BERTH_DEPS(berth_update(x.data), berth_read(gate.token)));
    berth_data_destroy(x.data);
    EXPECT_EQ(releases, 0);

    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, memory, 3);
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(releases, 1);
}

/* Takes the result out of the memory, and reuses it. */
static void harvest(void *memory)
{
    uint32_t *words = memory;
    words[0] = 1000 * words[WORDS - 1];
}

TEST(the_release_callback_finds_the_result_and_owns_the_memory, ON_ALL)
{
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS, 0);
    struct array x = WRAP_MEMORY(rig, memory, .release = harvest, .user = memory.words);
    add_on_both_sides(rig, x.data);
    berth_data_destroy(x.data);
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(memory.words[0], 111000);
}

TEST(destroying_the_context_brings_home_and_releases_its_data, ON_ALL)
{
    atomic_int releases = 0;
    struct memory memories[MEMORY_KINDS];
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        memories[kind] = filled_memory(rig, kind, WORDS, 1000);
        add_on_both_sides(
            rig,
            WRAP_MEMORY(rig, memories[kind], .release = count_release, .user = &releases).data);
    }
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(releases, MEMORY_KINDS);
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        EXPECT_MEMORY(rig, memories[kind], 1111);
}

TEST(a_lease_lends_the_wrapped_memory_and_its_writes_reach_later_tasks, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 0);
    ADD(rig, 1, BERTH_DEPS(berth_update(x.data)), .cost.seconds = SLOW);
    berth_lease *lease = acquire(x.data, BERTH_UPDATE);
    EXPECT(berth_lease_data(lease) == x.memory.words);
    ADD(rig, 100, BERTH_DEPS(berth_update(x.data)));

    struct work work = work_to_add(berth_lease_data(lease), 10, 0);
    caller_run(rig, -1, &work);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(x.data, 111);
}

TEST(read_leases_share_a_datum_with_readers_and_hold_back_writers, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PINNED, 4);
    berth_data *copy = new_array(rig, "copy");
    berth_group *writers = new_group(rig);
    berth_lease *first = acquire(x.data, BERTH_READ);
    berth_lease *second = acquire(x.data, BERTH_READ);
    ADD(rig, 0, BERTH_DEPS(berth_read(x.data), berth_write(copy)));
    ADD(rig, 9, BERTH_DEPS(berth_write(x.data)), .group = writers);
    EXPECT_VALUE(copy, 4);

    EXPECT_OK(berth_lease_release(first));
    EXPECT_STATUS(berth_group_test(writers), BERTH_NOT_READY);
    EXPECT_OK(berth_lease_release(second));
    EXPECT_VALUE(x.data, 9);
}

TEST(a_lease_outlives_the_handle_of_its_datum, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PINNED, 1);
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(x.data, berth_place_managed(), BERTH_UPDATE, &lease));
    berth_data_destroy(x.data);
    struct work work = work_to_add(berth_lease_data(lease), 2, 0);
    caller_run(rig, -1, &work);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, x.memory, 3);
}

TEST(a_read_only_wrap_refuses_writers_and_is_never_written, ON_ALL)
{
    uint32_t *mapped = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mapped != MAP_FAILED);
    struct memory memory = {.words = mapped, .count = WORDS};
    berth_data *zeros = WRAP_MEMORY(rig, memory, .name = "zeros", .read_only = BERTH_ON).data;

    berth_lease *lease;
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_write(zeros))), BERTH_ERROR_INVALID, "zeros",
                 "read-only");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(zeros))), BERTH_ERROR_INVALID, "zeros");
    EXPECT_ERROR(berth_data_acquire(zeros, berth_place_host(), BERTH_WRITE, &lease),
                 BERTH_ERROR_INVALID, "zeros");

    berth_data *sum = new_array(rig, "sum");
    ADD(rig, 7, BERTH_DEPS(berth_read(zeros), berth_write(sum)));
    EXPECT_VALUE(sum, 7);
    EXPECT_OK(berth_data_unwrap(zeros));
    munmap(mapped, BYTES);
}

static berth_status wrap_words(struct rig *rig, uint32_t *first, berth_shape shape,
                               berth_switch read_only)
{
    berth_data *data;
    berth_data_desc desc = {.shape = shape, .memory = first, .read_only = read_only};
    return berth_data_define(rig->context, &desc, &data);
}

TEST(wraps_may_share_a_byte_only_if_all_are_read_only, ON_ALL)
{
    uint32_t *words = caller_allocate(rig, MEMORY_PAGEABLE, 0, 100).words;
    berth_shape ten = BERTH_SHAPE(uint32_t, 10);
    WRAP_MEMORY(rig, ((struct memory){.words = words + 10, .count = 10}), .name = "teens");
    EXPECT_ERROR(wrap_words(rig, words + 1, ten, BERTH_OFF), BERTH_ERROR_INVALID, "teens");
    EXPECT_ERROR(wrap_words(rig, words + 19, ten, BERTH_ON), BERTH_ERROR_INVALID, "teens");
    EXPECT_ERROR(wrap_words(rig, words, BERTH_SHAPE(uint32_t, 100), BERTH_OFF), BERTH_ERROR_INVALID,
                 "teens");
    EXPECT_OK(wrap_words(rig, words, ten, BERTH_OFF));
    EXPECT_OK(wrap_words(rig, words + 20, ten, BERTH_OFF));

    EXPECT_OK(wrap_words(rig, words + 50, ten, BERTH_ON));
    EXPECT_OK(wrap_words(rig, words + 55, ten, BERTH_ON));
    EXPECT_STATUS(wrap_words(rig, words + 64, ten, BERTH_OFF), BERTH_ERROR_INVALID);
}

TEST(interleaved_tiles_of_one_matrix_are_separate_data, ON_ALL)
{
    enum {
        TILE = 8,
        SIDE = 4 * TILE
    };
    berth_shape shape = berth_shape_matrix(sizeof(uint32_t), TILE, TILE, SIDE);
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        struct memory matrix = filled_memory(rig, kind, SIDE * SIDE, 1);
        for (size_t column = 0; column < SIDE; column += TILE) {
            for (size_t row = 0; row < SIDE; row += TILE) {
                struct memory corner = {.words = matrix.words + column * SIDE + row};
                ADD(rig, 2, BERTH_DEPS(berth_update(WRAP_MEMORY(rig, corner, .shape = shape).data)),
                    .on = row == column ? berth_exec_host() : berth_exec_auto());
            }
        }
        EXPECT_STATUS(wrap_words(rig, matrix.words + 1, shape, BERTH_OFF), BERTH_ERROR_INVALID);
        EXPECT_OK(berth_context_wait(rig->context));
        EXPECT_MEMORY(rig, matrix, 3);
    }
}

TEST(memory_that_was_handed_back_can_be_wrapped_again, ON_ALL)
{
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS, 0);
    for (int round = 0; round < 20; round++) {
        berth_data *data = WRAP_MEMORY(rig, memory, 0).data;
        ADD(rig, 1, BERTH_DEPS(berth_update(data)));
        if (round % 2 == 0) {
            EXPECT_OK(berth_data_unwrap(data));
        } else {
            berth_data_destroy(data);
            EXPECT_OK(berth_context_wait(rig->context));
        }
    }
    EXPECT_MEMORY(rig, memory, 20);
}
