/* Berth's reducers, the caller's, and those that are refused. */
#include "tests/fixtures/kernels.h"
#include "tests/runtime/reductions/totals.h"

#include <math.h>
#include <string.h>

enum {
    ROWS = 300,
    COLUMNS = 5,
    LEADING = 304,
    TERMS = 4
};

static const uint64_t scalar_bytes[] = {0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};

static bool is_signed(berth_scalar scalar)
{
    return scalar < BERTH_UINT8 || scalar > BERTH_UINT64;
}

/* The bits of a small whole number, of which only the scalar's own count. */
static uint64_t encode(berth_scalar scalar, int64_t number)
{
    uint64_t bits = (uint64_t)number;
    if (scalar == BERTH_FLOAT32)
        memcpy(&bits, &(float){(float)number}, sizeof(float));
    if (scalar == BERTH_FLOAT64)
        memcpy(&bits, &(double){(double)number}, sizeof(double));
    return bits;
}

/* Negative ones are large where there is no sign, and sums of bytes wrap round. */
static int64_t term_at(unsigned term, uint64_t index)
{
    return (int64_t)((index * 37 + (uint64_t)term * 71) % 241) - 120;
}

static int64_t fold(berth_reduce_op op, berth_scalar scalar, int64_t a, int64_t b)
{
    bool less = is_signed(scalar) ? a < b : (uint64_t)a < (uint64_t)b;
    if (op == BERTH_REDUCE_SUM)
        return a + b;
    return less == (op == BERTH_REDUCE_MIN) ? a : b;
}

/* Each term is the only one in its copy, so it may be written over the identity. */
static void contribute_terms(struct rig *rig, berth_data *data, berth_scalar scalar)
{
    uint64_t bytes = scalar_bytes[scalar];
    berth_task *tasks[TERMS];
    for (unsigned term = 1; term < TERMS; term++) {
        EXPECT_OK(BERTH_BEGIN(rig->context, &tasks[term], .on = berth_exec_host(),
                              BERTH_DEPS(berth_reduce(data))));
        char *copy = berth_task_data(tasks[term], 0);
        for (uint64_t index = 0; index < (uint64_t)ROWS * COLUMNS; index++)
            memcpy(copy + index * bytes, &(uint64_t){encode(scalar, term_at(term, index))}, bytes);
    }
    for (unsigned term = 1; term < TERMS; term++)
        EXPECT_OK(berth_task_end(tasks[term], BERTH_OK));
}

/* Idle contributors leave the identity on the devices, so it is there that the terms are folded. */
static void reduce_terms(struct rig *rig, berth_data *data, berth_scalar scalar)
{
    for (unsigned nth = 0; nth < 3; nth++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = nth_exec(rig, nth),
                               BERTH_DEPS(berth_reduce(data))));
    contribute_terms(rig, data, scalar);
}

static void check_reducer(struct rig *rig, struct memory home, berth_reduce_op op,
                          berth_scalar scalar, bool fresh)
{
    static uint32_t words[2 * LEADING * COLUMNS];
    static uint32_t expected[COUNT_OF(words)];
    uint64_t bytes = scalar_bytes[scalar];
    memset(words, 0x5a, sizeof words);
    memset(expected, 0x5a, sizeof expected);
    for (uint64_t index = 0; index < (uint64_t)ROWS * COLUMNS; index++) {
        uint64_t offset = (index / ROWS * LEADING + index % ROWS) * bytes;
        int64_t result = term_at(TERMS - 1, index);
        for (unsigned term = fresh; term < TERMS - 1; term++)
            result = fold(op, scalar, result, term_at(term, index));
        memcpy((char *)words + offset, &(uint64_t){encode(scalar, term_at(0, index))}, bytes);
        memcpy((char *)expected + offset, &(uint64_t){encode(scalar, result)}, bytes);
    }
    caller_store(rig, home, words);

    berth_data *data;
    berth_shape shape = berth_shape_matrix(bytes, ROWS, COLUMNS, LEADING);
    EXPECT_OK(berth_data_wrap(rig->context, home.words, shape, &data));
    EXPECT_OK(berth_data_reduce_by(data, op, scalar));
    if (fresh)
        EXPECT_OK(berth_data_discard(data));
    reduce_terms(rig, data, scalar);
    EXPECT_OK(berth_data_unwrap(data));
    caller_load(rig, home, words);
    EXPECT_EQ(memcmp(words, expected, sizeof words), 0);
}

TEST(every_op_and_scalar_folds_into_a_pitched_home, ON_NONE | ON_H100X1 | ON_EVERY_REAL)
{
    struct memory home = caller_allocate(rig, MEMORY_DEVICE, 0, UINT64_C(2) * LEADING * COLUMNS);
    for (berth_reduce_op op = BERTH_REDUCE_SUM; op <= BERTH_REDUCE_MAX; op++)
        for (berth_scalar scalar = BERTH_INT8; scalar <= BERTH_FLOAT64; scalar++) {
            test_note("op %d, scalar %d", op, scalar);
            check_reducer(rig, home, op, scalar, false);
            check_reducer(rig, home, op, scalar, true);
        }
}

TEST(a_large_array_is_folded_to_its_end, ON_NONE | ON_CUDA)
{
    struct array total =
        wrap_memory(rig, filled_memory(rig, MEMORY_PINNED, 2 * MIB + 3, 5), (berth_data_desc){0});
    uint32_t count = add_from_everywhere(rig, summed(total.data));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, total.memory, 5 + count);
}

TEST(extremes_ignore_nan_and_take_their_type_from_the_shape, ON_ALL)
{
    for (berth_reduce_op op = BERTH_REDUCE_MIN; op <= BERTH_REDUCE_MAX; op++) {
        float values[] = {NAN, 2};
        berth_shape shape = BERTH_SHAPE(float[2], 1);
        shape.dtype = (berth_dtype){.code = 2, .bits = 32, .lanes = 2};
        berth_data *data;
        berth_task *task;
        EXPECT_OK(berth_data_wrap(rig->context, values, shape, &data));
        EXPECT_OK(berth_data_reduce_by(data, op, BERTH_SCALAR_OF_SHAPE));
        EXPECT_ERROR(berth_data_reduce_by(data, op, BERTH_FLOAT64), BERTH_ERROR_INVALID,
                     "contradicts");
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, BERTH_DEPS(berth_reduce(data))));
        EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_host(),
                              BERTH_DEPS(berth_reduce(data))));
        float *copy = berth_task_data(task, 0);
        EXPECT(copy[0] == (op == BERTH_REDUCE_MIN ? INFINITY : -INFINITY));
        copy[0] = 3;
        copy[1] = NAN;
        EXPECT_OK(berth_task_end(task, BERTH_OK));
        EXPECT_OK(berth_data_unwrap(data));
        EXPECT(values[0] == 3 && values[1] == 2);
    }
}

/* The caller's reducer is a + b + offset, so its identity is -offset. */
static struct work describe_step(const berth_task *task, bool identity)
{
    uint32_t offset = *(const uint32_t *)berth_task_args(task);
    struct work work = work_to_copy(berth_task_data(task, 1), berth_task_data(task, 0), 0);
    work.job.operand = identity ? -offset : offset;
    work.job.modes[0] = identity ? 0 : BERTH_READ;
    work.job.modes[1] = identity ? BERTH_WRITE : BERTH_UPDATE;
    return work;
}

static berth_status step_on_cpu(const berth_task *task, bool identity)
{
    struct work work = describe_step(task, identity);
    work_add(&work, (struct lane){0, 1});
    return BERTH_OK;
}

static berth_status step_on_cuda(const berth_task *task, bool identity)
{
    struct work work = describe_step(task, identity);
    return gpu_kernels->launch(berth_task_stream(task), &work) ? BERTH_ERROR_DRIVER : BERTH_OK;
}

static berth_status identity_on_cpu(berth_task *task)
{
    return step_on_cpu(task, true);
}

static berth_status combine_on_cpu(berth_task *task)
{
    return step_on_cpu(task, false);
}

static berth_status identity_on_cuda(berth_task *task)
{
    return step_on_cuda(task, true);
}

static berth_status combine_on_cuda(berth_task *task)
{
    return step_on_cuda(task, false);
}

static berth_status offset_by(berth_data *data, uint32_t offset, bool cuda, bool cpu)
{
    berth_reducer reducer = {.identity_cuda = cuda ? identity_on_cuda : NULL,
                             .identity_cpu = cpu ? identity_on_cpu : NULL,
                             .combine_cuda = cuda ? combine_on_cuda : NULL,
                             .combine_cpu = cpu ? combine_on_cpu : NULL,
                             BERTH_ARGS(offset)};
    return berth_data_set_reducer(data, &reducer);
}

TEST(the_callers_reducer_runs_wherever_it_has_bodies, ON_EVERY_MACHINE)
{
    for (unsigned bodies = 1; bodies <= (rig_is_real(rig) ? 3 : 2); bodies++) {
        berth_data *total = new_array(rig, "total");
        EXPECT_OK(offset_by(total, 1000, bodies > 1, bodies < 3));
        uint32_t count = add_from_everywhere(rig, total);
        EXPECT_VALUE(total, count - 1000);
        add_from_everywhere(rig, total);
        EXPECT_VALUE(total, 2 * count - 1000);
    }
}

TEST(a_new_reducer_is_for_later_tasks_alone, ON_ALL)
{
    berth_data *total = summed(wrap_array(rig, MEMORY_PAGEABLE, 5).data);
    uint32_t count = add_from_everywhere(rig, total);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_MAX, BERTH_UINT32));
    ADD(rig, 3, BERTH_DEPS(berth_reduce(total)));
    add_from_everywhere(rig, summed(total));
    EXPECT_VALUE(total, 5 + 2 * count);
}

#define EXPECT_REFUSED(data, phrase, ...)                                                          \
    EXPECT_ERROR(berth_data_set_reducer(data, &(berth_reducer){__VA_ARGS__}), BERTH_ERROR_INVALID, \
                 phrase)

TEST(malformed_reducers_are_refused, ON_NONE | ON_H100X1)
{
    berth_data *x = new_array(rig, "x");
    EXPECT_REFUSED(x, "needs an `op`", .name = "empty");
    EXPECT_REFUSED(x, "needs an `op`", .combine_cpu = combine_on_cpu);
    EXPECT_REFUSED(x, "`op` is 9", .op = 9);
    EXPECT_REFUSED(x, "`scalar` is 99", .op = BERTH_REDUCE_SUM, .scalar = 99);
    EXPECT_REFUSED(x, "dtype", .op = BERTH_REDUCE_SUM);
    EXPECT_REFUSED(x, "8 bytes", .op = BERTH_REDUCE_SUM, .scalar = BERTH_FLOAT64);
    EXPECT_REFUSED(x, "no bodies", .op = BERTH_REDUCE_SUM, .combine_cpu = combine_on_cpu);
    EXPECT_REFUSED(x, "`args_size` is 65", .identity_cpu = identity_on_cpu,
                   .combine_cpu = combine_on_cpu, .args = x, .args_size = 65);
    EXPECT_REFUSED(new_token(rig), "token", .op = BERTH_REDUCE_SUM, .scalar = BERTH_UINT8);
    EXPECT_ERROR(offset_by(x, 0, true, false),
                 rig->devices ? BERTH_ERROR_UNSUPPORTED : BERTH_ERROR_NO_DEVICE, "x", "`cpu`");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_reduce(x))), BERTH_ERROR_INVALID,
                 "no reducer");
}

TEST(a_tile_does_not_take_the_reducer_of_its_parent, ON_NONE)
{
    berth_tiling *tiles;
    EXPECT_OK(berth_data_split(summed(new_array(rig, "x")),
                               &(berth_tiling_desc){.axis = {{.count = 2}}}, &tiles));
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_reduce(berth_tiling_tile(tiles, 1)))),
                 BERTH_ERROR_INVALID, "\"x[1]\"", "its parent's", "berth_data_reduce_by");
}

TEST(a_refused_contributor_gives_the_datum_no_value, ON_NONE | ON_H100X1)
{
    berth_data *x = summed(new_array(rig, "x"));
    const berth_box box = {1, {0}, {1}};
    berth_lease *lease;
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_within(berth_reduce(x), &box))),
                 BERTH_ERROR_INVALID, "box");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_at(berth_reduce(x), berth_place_host()))),
                 BERTH_ERROR_INVALID, "place");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_reduce(x), berth_write(x))),
                 BERTH_ERROR_INVALID, "dependency 1 names it too");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_reduce(x), berth_reduce(new_array(rig, "y")))),
                 BERTH_ERROR_INVALID, "\"y\"", "no reducer");
    EXPECT_ERROR(berth_data_acquire(x, berth_place_host(), BERTH_REDUCE, &lease),
                 BERTH_ERROR_UNSUPPORTED, "lease cannot reduce");
    EXPECT_STATUS(SUBMIT_ADD(rig, 0, BERTH_DEPS(berth_read(x))), BERTH_ERROR_UNINITIALIZED);
}
