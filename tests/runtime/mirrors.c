/* Data with a length, pinning on request, adopted buffers, and addresses between instances. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

static berth_data *new_record(struct rig *rig)
{
    berth_data *data;
    berth_data_desc desc = {.shape = BERTH_SHAPE(uint32_t, WORDS), .has_length = BERTH_ON};
    EXPECT_OK(berth_data_define(rig->context, &desc, &data));
    return data;
}

static void publish(berth_data *data, uint64_t length, uint32_t value)
{
    berth_lease *lease = acquire(data, BERTH_WRITE);
    EXPECT_EQ(berth_lease_length(lease), WORDS);
    for (uint64_t i = 0; i < length; i++)
        ((uint32_t *)berth_lease_data(lease))[i] = value;
    EXPECT_STATUS(berth_lease_set_length(lease, WORDS + 1), BERTH_ERROR_INVALID);
    EXPECT_OK(berth_lease_set_length(lease, length));
    EXPECT_OK(berth_lease_release(lease));
}

/* Leaves the only current copy at the place, and returns the length that was found there. */
static uint64_t visit(berth_data *data, berth_place place)
{
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(data, place, BERTH_UPDATE, &lease));
    uint64_t length = berth_lease_length(lease);
    EXPECT_OK(berth_lease_release(lease));
    return length;
}

TEST(only_a_published_prefix_moves, ON_GPUS)
{
    static const uint64_t lengths[] = {100, 0, WORDS, 1};
    berth_data *data = new_record(rig);
    uint64_t moved = 0;
    for (uint32_t round = 0; round < COUNT_OF(lengths); round++) {
        publish(data, lengths[round], round + 7);
        EXPECT_OK(berth_data_prefetch(data, berth_place_device(0)));
        EXPECT_EQ(visit(data, berth_place_device(0)), lengths[round]);
        berth_lease *lease = acquire(data, BERTH_READ);
        EXPECT_EQ(berth_lease_length(lease), lengths[round]);
        EXPECT_STATUS(berth_lease_set_length(lease, 0), BERTH_ERROR_INVALID);
        for (uint64_t i = 0; i < lengths[round]; i++)
            EXPECT_EQ(((uint32_t *)berth_lease_data(lease))[i], round + 7);
        EXPECT_OK(berth_lease_release(lease));
        moved += lengths[round] * sizeof(uint32_t);
        EXPECT_EQ(rig_counters(rig).bytes_up, moved);
        EXPECT_EQ(rig_counters(rig).bytes_down, moved);
    }
}

TEST(a_write_that_sets_no_length_is_whole, ON_ALL)
{
    berth_data *data = new_record(rig);
    publish(data, 3, 1);
    ADD(rig, 9, BERTH_DEPS(berth_write(data)));
    EXPECT_VALUE(data, 9);
    berth_dep boxed = berth_within(berth_read(data), &(berth_box){.rank = 1, .extent = {2}});
    EXPECT_STATUS(SUBMIT_ADD(rig, 0, BERTH_DEPS(boxed)), BERTH_ERROR_INVALID);
}

TEST(rewriting_the_host_copy_waits_for_an_upload_that_is_held_back, ON_STEADY_CLOCK)
{
    struct array x = wrap_array(rig, MEMORY_PINNED, 1);
    berth_data *seen = new_array(rig, "seen");
    /* The upload must wait for this reader of the device's older copy. */
    ADD(rig, 0, BERTH_DEPS(berth_read(x.data), berth_write(new_array(rig, "early"))),
        .on = berth_exec_device(0), .cost.seconds = SLOW);
    ADD(rig, 1, BERTH_DEPS(berth_update(x.data)), .on = berth_exec_host());
    ADD(rig, 0, BERTH_DEPS(berth_read(x.data), berth_write(seen)), .on = berth_exec_device(0));
    ADD(rig, 50, BERTH_DEPS(berth_write(x.data)), .on = berth_exec_host());
    berth_data_destroy(x.data);
    EXPECT_VALUE(seen, 2);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, x.memory, 50);
}

static struct memory part_of(struct memory memory, uint64_t first)
{
    return (struct memory){memory.kind, memory.device, memory.words + first, WORDS};
}

static bool is_registered(struct rig *rig, void *address)
{
    unsigned type = 0;
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    EXPECT_CU(rig, PointerGetAttributes, 1, &question, (void *[]){&type}, (uintptr_t)address);
    return type == CU_MEMORYTYPE_HOST;
}

TEST(memory_is_pinned_at_first_use_under_the_cap_and_handed_back_unpinned, ON_GPUS)
{
    RIG_START(rig, .pin_cap = 2 * BYTES);
    /* Neighbours, which share pages. */
    struct memory all = filled_memory(rig, MEMORY_PAGEABLE, 3 * WORDS + 5, 1);
    struct array parts[3];
    for (uint64_t i = 0; i < 3; i++)
        parts[i] = WRAP_MEMORY(rig, part_of(all, 5 + i * WORDS), .pin = BERTH_ON);
    EXPECT_EQ(rig_counters(rig).registered_bytes, 0);
    for (uint32_t i = 0; i < 3; i++)
        ADD(rig, i + 1, BERTH_DEPS(berth_update(parts[i].data)), .on = berth_exec_device(0));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).registered_bytes, 2 * BYTES);
    EXPECT(is_registered(rig, parts[0].memory.words));

    for (uint32_t i = 0; i < 3; i++) {
        EXPECT_OK(berth_data_unwrap(parts[i].data));
        EXPECT_MEMORY(rig, parts[i].memory, i + 2);
    }
    EXPECT_EQ(rig_counters(rig).registered_bytes, 0);
    EXPECT(!is_registered(rig, parts[0].memory.words));
}

TEST(a_callers_registration_is_never_disturbed, ON_GPUS)
{
    struct memory all = filled_memory(rig, MEMORY_PAGEABLE, 8 * WORDS, 1);
    caller_enter(rig, 0);
    EXPECT_CU(rig, MemHostRegister, all.words, 4 * BYTES, CU_MEMHOSTREGISTER_PORTABLE);
    struct array inside = WRAP_MEMORY(rig, part_of(all, 0), .pin = BERTH_ON);
    struct array across = WRAP_MEMORY(rig, part_of(all, 4 * WORDS - 8), .pin = BERTH_ON);
    ADD(rig, 1, BERTH_DEPS(berth_update(inside.data)));
    ADD(rig, 2, BERTH_DEPS(berth_update(across.data)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).registered_bytes, 0);
    EXPECT_OK(rig_stop(rig));
    EXPECT_MEMORY(rig, inside.memory, 2);
    EXPECT_MEMORY(rig, across.memory, 3);
    EXPECT_CU(rig, MemHostUnregister, all.words);
    caller_leave(rig);
}

TEST(no_datum_relies_on_anothers_pinning, ON_GPUS)
{
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS, 4);
    struct array first = WRAP_MEMORY(rig, memory, .pin = BERTH_ON, .read_only = BERTH_ON);
    EXPECT_OK(berth_data_prefetch(first.data, berth_place_device(0)));
    EXPECT_OK(berth_context_wait(rig->context));
    struct array second = WRAP_MEMORY(rig, memory, .read_only = BERTH_ON);
    EXPECT_OK(berth_data_unwrap(first.data));
    berth_data *seen = new_array(rig, "seen");
    ADD(rig, 0,
        BERTH_DEPS(berth_at(berth_read(second.data), berth_place_host()), berth_write(seen)));
    EXPECT_VALUE(seen, 4);
}

TEST(pinning_changes_nothing_for_neighbours_in_the_same_page, ON_GPUS)
{
    const uint64_t words = 16;
    uint32_t *page = filled_memory(rig, MEMORY_PAGEABLE, 4 * WORDS, 1).words;
    page += WORDS - (uintptr_t)page % BYTES / sizeof *page;
    struct memory parts[3];
    for (uint64_t i = 0; i < 3; i++)
        parts[i] = (struct memory){MEMORY_PAGEABLE, 0, page + i * words, words};
    berth_data *ours = WRAP_MEMORY(rig, parts[1], .pin = BERTH_ON).data;
    EXPECT_OK(berth_data_prefetch(ours, berth_place_device(0)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT(is_registered(rig, parts[1].words));
    EXPECT(!is_registered(rig, parts[0].words) && !is_registered(rig, parts[2].words));

    /* A fence covers the caller's own registration, as it does no pageable memory. */
    caller_enter(rig, 0);
    EXPECT_CU(rig, MemHostRegister, parts[2].words, words * sizeof *page,
              CU_MEMHOSTREGISTER_PORTABLE);
    berth_data *theirs = WRAP_MEMORY(rig, parts[2], 0).data;
    ADD(rig, 1, BERTH_DEPS(berth_update(theirs)));
    berth_stream stream = caller_stream(rig, 0);
    EXPECT_OK(berth_context_fence(rig->context, stream));
    caller_synchronize(rig, stream);
    EXPECT_EQ(parts[2].words[0], 2);
    EXPECT_OK(rig_stop(rig));
    EXPECT_CU(rig, MemHostUnregister, parts[2].words);
    caller_leave(rig);
}

static berth_buffer device_buffer(struct rig *rig, berth_stream stream)
{
    berth_resource *resource;
    berth_buffer buffer;
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_device(0), &resource));
    EXPECT_OK(berth_buffer_create_on(resource, WORDS, sizeof(uint32_t), stream, &buffer));
    return buffer;
}

TEST(a_datum_adopts_a_buffer_that_a_stream_is_still_writing, ON_GPUS)
{
    berth_data *data;
    berth_stream stream = caller_stream(rig, 0);
    berth_buffer buffer = device_buffer(rig, stream);
    struct work work =
        work_to_copy(filled_memory(rig, MEMORY_PINNED, WORDS, 6).words, buffer.address, SLOW);
    caller_launch(rig, stream, &work);

    EXPECT_STATUS(berth_data_adopt(rig->context, &buffer, BERTH_SHAPE(uint32_t, WORDS + 1), &data),
                  BERTH_ERROR_INVALID);
    EXPECT_OK(berth_data_adopt(rig->context, &buffer, BERTH_SHAPE(uint32_t, WORDS), &data));
    EXPECT(!buffer.address);
    caller_destroy_stream(rig, stream);
    ADD(rig, 1, BERTH_DEPS(berth_update(data)), .on = berth_exec_device(0));
    EXPECT_VALUE(data, 7);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 0);
}

TEST(an_address_translates_between_strided_and_packed_instances, ON_GPUS)
{
    uint32_t *home = filled_memory(rig, MEMORY_PAGEABLE, 70, 0).words;
    berth_data *data;
    void *kept;
    void *found;
    EXPECT_OK(berth_data_wrap(rig->context, home, berth_shape_matrix(4, 3, 7, 10), &data));
    EXPECT_STATUS(berth_data_translate(data, home, berth_place_device(0), &found),
                  BERTH_ERROR_INVALID);
    EXPECT_OK(berth_data_keep(data, berth_place_device(0), &kept));
    EXPECT_OK(berth_data_translate(data, (char *)&home[42] + 1, berth_place_device(0), &found));
    EXPECT_EQ((char *)found - (char *)kept, 4 * (2 + 4 * 3) + 1);
    EXPECT_OK(berth_data_translate(data, found, berth_place_host(), &found));
    EXPECT(found == (char *)&home[42] + 1);
    EXPECT_STATUS(berth_data_translate(data, &home[43], berth_place_device(0), &found),
                  BERTH_ERROR_INVALID);
    EXPECT_EQ(rig_counters(rig).copies, 0);
}

static berth_status count_block(void *blocks, void *address, uint64_t bytes)
{
    *(_Atomic uint64_t *)blocks += address && bytes == BYTES;
    return BERTH_OK;
}

static void uncount_block(void *blocks, void *address, uint64_t bytes)
{
    *(_Atomic uint64_t *)blocks -= address && bytes == BYTES;
}

TEST(a_context_allocates_through_a_callers_resource, ON_ALL)
{
    _Atomic uint64_t blocks = 0;
    berth_hooks_desc hooks = {
        .user = (void *)&blocks, .on_allocate = count_block, .on_free = uncount_block};
    berth_resource *resource;
    EXPECT_OK(berth_place_resource(
        rig->machine, rig->devices ? berth_place_device(0) : berth_place_host(), &hooks.upstream));
    EXPECT_OK(berth_resource_create_hooked(&hooks, &resource));
    berth_context *refused;
    berth_context_desc twice = {.machine = rig->machine,
                                .resources = (berth_resource *[]){resource, resource},
                                .resource_count = 2};
    EXPECT_STATUS(berth_context_create(&twice, &refused), BERTH_ERROR_INVALID);
    RIG_START(rig, .resources = &resource, .resource_count = 1);
    berth_resource_release(resource);

    berth_data *x = new_array(rig, "x");
    ADD(rig, 3, BERTH_DEPS(berth_write(x)), .on = rig_first_exec(rig));
    EXPECT_VALUE(x, 3);
    EXPECT_EQ(blocks, 1);
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(blocks, 0);
}

TEST(a_length_holds_for_a_datum_that_is_listed_twice, ON_NONE)
{
    berth_data *data = new_record(rig);
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(berth_write(data), berth_write(data))));
    EXPECT_OK(berth_task_set_length(task, 0, 3));
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    EXPECT_EQ(visit(data, berth_place_host()), 3);
}

TEST(an_empty_datum_frees_its_buffer_in_stream_order, ON_GPUS)
{
    berth_data *data;
    berth_stream stream = caller_stream(rig, 0);
    berth_buffer buffer = device_buffer(rig, stream);
    struct work work = work_to_add(buffer.address, 1, SLOW);
    caller_launch(rig, stream, &work);
    EXPECT_OK(berth_data_adopt(rig->context, &buffer, BERTH_SHAPE(uint32_t, 0), &data));
    EXPECT_OK(berth_data_unwrap(data));
    EXPECT(!caller_stream_is_busy(rig, stream));
}

TEST(one_list_of_resources_serves_with_or_without_a_gpu, ON_NONE | ON_H100X1)
{
    berth_resource *resources[3];
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_host(), &resources[0]));
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_managed(), &resources[1]));
    EXPECT_OK(berth_resource_pageable(rig->machine, &resources[2]));
    RIG_START(rig, .resources = resources, .resource_count = 3);
    berth_data *x = new_array(rig, "x");
    ADD(rig, 3, BERTH_DEPS(berth_write(x)));
    EXPECT_VALUE(x, 3);
}
