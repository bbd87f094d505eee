/* Shapes and boxes: what a task sees of them, and that copies keep every element in its place. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <string.h>

static berth_task *begin(struct rig *rig, berth_exec on, berth_dep dep)
{
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = on, BERTH_DEPS(dep)));
    return task;
}

static struct array wrap_padded_matrix(struct rig *rig)
{
    return WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PAGEABLE, 70, 0),
                       .shape = berth_shape_matrix(sizeof(uint32_t), 6, 7, 10));
}

TEST(a_task_at_home_sees_its_box_with_the_wrapped_strides, ON_ALL)
{
    struct array matrix = wrap_padded_matrix(rig);
    berth_box box = {.rank = 2, .origin = {1, 2}, .extent = {3, 4}};
    berth_task *task = begin(rig, berth_exec_host(), berth_within(berth_read(matrix.data), &box));
    EXPECT(berth_task_data(task, 0) == matrix.memory.words + 21);
    EXPECT_EQ(berth_task_extent(task, 0, 0), 3);
    EXPECT_EQ(berth_task_extent(task, 0, 1), 4);
    EXPECT_EQ(berth_task_stride(task, 0, 0), 1);
    EXPECT_EQ(berth_task_stride(task, 0, 1), 10);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
}

TEST(instances_away_from_home_are_packed_and_aligned, ON_GPUS)
{
    berth_task *task = begin(rig, berth_exec_device(0), berth_read(wrap_padded_matrix(rig).data));
    EXPECT_EQ((uintptr_t)berth_task_data(task, 0) % 256, 0);
    EXPECT_EQ(berth_task_stride(task, 0, 1), 6);
    EXPECT_EQ(berth_task_extent(task, 0, 1), 7);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
}

TEST(a_dependency_or_axis_out_of_range_gives_nothing, ON_ALL)
{
    berth_task *task = begin(rig, berth_exec_auto(), berth_write(new_array(rig, "x")));
    EXPECT(berth_task_data(task, 0) && !berth_task_data(task, 1));
    EXPECT(!berth_task_data(task, SIZE_MAX));
    EXPECT_EQ(berth_task_extent(task, 1, 0), 0);
    EXPECT_EQ(berth_task_extent(task, 0, 1), 0);
    EXPECT_EQ(berth_task_stride(task, 0, BERTH_MAX_RANK), 0);
    EXPECT(!berth_task_args(task) && !berth_task_scratch(task) && !berth_task_status_word(task));
    EXPECT_OK(berth_task_end(task, BERTH_OK));
}

TEST(tokens_and_empty_shapes_have_no_memory, ON_ALL)
{
    enum {
        SORTS = 3
    };
    berth_data *data[SORTS] = {new_token(rig)};
    EXPECT_OK(berth_data_wrap(rig->context, NULL, BERTH_SHAPE(double, 5, 0), &data[1]));
    EXPECT_OK(berth_data_create(rig->context, BERTH_SHAPE(double, 0), &data[2]));
    for (int i = 0; i < SORTS; i++) {
        ADD(rig, 1, BERTH_DEPS(berth_write(data[i])), .on = berth_exec_host());
        berth_task *task = begin(rig, berth_exec_auto(), berth_update(data[i]));
        EXPECT(!berth_task_data(task, 0));
        EXPECT_OK(berth_task_end(task, BERTH_OK));
        EXPECT_OK(berth_data_unwrap(data[i]));
    }
    EXPECT_EQ(rig_counters(rig).copies, 0);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 0);
}

static berth_status increment_on_cpu(berth_task *task)
{
    ++*(uint32_t *)berth_task_data(task, 0);
    return BERTH_OK;
}

TEST(a_shape_of_rank_zero_is_one_element, ON_NONE | ON_SIM)
{
    static const berth_kind increment = {.name = "increment", .cpu = increment_on_cpu};
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, 2, 5);
    berth_data *scalar = WRAP_MEMORY(rig, memory, .shape.element_size = sizeof(uint32_t)).data;
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &increment, .on = rig_first_exec(rig),
                           BERTH_DEPS(berth_update(scalar))));
    EXPECT_OK(berth_data_unwrap(scalar));
    EXPECT_EQ(memory.words[0], 6);
    EXPECT_EQ(memory.words[1], 5);
}

static uint64_t offset_of_element(const berth_shape *shape, uint64_t index)
{
    uint64_t offset = 0;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        offset += index % shape->extent[axis] * shape->stride[axis];
        index /= shape->extent[axis];
    }
    return offset * shape->element_size;
}

/* Sends pageable memory through a device to a packed instance, and compares every element. */
static void expect_gathered(struct rig *rig, berth_shape shape)
{
    uint64_t elements = 1;
    for (unsigned axis = 0; axis < shape.rank; axis++)
        elements *= shape.extent[axis];
    uint64_t span = offset_of_element(&shape, elements - 1) + shape.element_size;
    struct memory home = caller_allocate(rig, MEMORY_PAGEABLE, 0, WORDS_IN(span) + 1);
    for (uint32_t i = 0; i < home.count; i++)
        home.words[i] = blend(i, i, 0);
    berth_data *data = WRAP_MEMORY(rig, home, .shape = shape, .write_back = BERTH_OFF).data;

    berth_lease *lease;
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, BERTH_DEPS(berth_update(data))));
    EXPECT_OK(berth_data_acquire(data, berth_place_managed(), BERTH_READ, &lease));
    const char *packed = berth_lease_data(lease);
    for (uint64_t i = 0; i < elements; i++)
        EXPECT(memcmp(packed + i * shape.element_size,
                      (char *)home.words + offset_of_element(&shape, i), shape.element_size) == 0);
    EXPECT_OK(berth_lease_release(lease));
}

TEST(eight_padded_axes_of_odd_elements_are_copied_exactly, ON_GPUS)
{
    berth_shape shape = {.element_size = 3, .rank = BERTH_MAX_RANK};
    uint64_t stride = 1;
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++) {
        shape.extent[axis] = 2 + (axis % 4 == 0);
        shape.stride[axis] = stride;
        stride = stride * shape.extent[axis] + axis % 3;
    }
    expect_gathered(rig, shape);
}

TEST(large_pageable_data_is_copied_up_and_down_exactly, ON_H100X1 | ON_H100X1_THREADED | ON_CUDA)
{
    /* Several times any staging chunk, as many short rows and as a few very long ones. */
    const berth_shape shapes[] = {berth_shape_matrix(4100, 3, 1500, 4),
                                  berth_shape_matrix(4100, 2200, 2, 2201)};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        expect_gathered(rig, shapes[i]);

    struct array large =
        WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PAGEABLE, WORDS_IN(17 * MIB) + 3, 1), 0);
    ADD(rig, 2, BERTH_DEPS(berth_update(large.data)));
    EXPECT_OK(berth_data_unwrap(large.data));
    EXPECT_MEMORY(rig, large.memory, 3);
}

TEST(tasks_on_boxes_that_do_not_overlap_are_independent, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PINNED, 0);
    berth_box low = {1, {0}, {WORDS / 2}};
    berth_box high = {1, {WORDS / 2}, {WORDS / 2}};
    struct gate gate = gate_shut(rig);
    berth_group *free_to_run = new_group(rig);
    ADD(rig, 3, BERTH_DEPS(berth_within(berth_update(x.data), &low), berth_read(gate.token)));
    ADD(rig, 3, BERTH_DEPS(berth_within(berth_update(x.data), &high)), .group = free_to_run);
    EXPECT_OK(berth_group_wait(free_to_run));
    gate_open(gate);
    EXPECT_VALUE(x.data, 3);
}

TEST(a_box_is_copied_at_submission, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 0);
    struct gate gate = gate_shut(rig);
    berth_box box = {.rank = 1, .extent = {WORDS / 4}};
    for (; box.origin[0] < WORDS; box.origin[0] += WORDS / 4)
        ADD(rig, 1, BERTH_DEPS(berth_within(berth_update(x.data), &box), berth_read(gate.token)));
    gate_open(gate);
    EXPECT_VALUE(x.data, 1);
}
