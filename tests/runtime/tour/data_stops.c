/* Tasks on single places, and all that can be done with a datum. */
#include "tests/runtime/tour/tour.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const berth_box lower = {1, {0}, {WORDS / 2}}, upper = {1, {WORDS / 2}, {WORDS / 2}};

static berth_exec host_then_devices(const struct tour *tour, int nth)
{
    return nth > 0 ? tour_device(tour, nth - 1) : berth_exec_host();
}

/* The room stays short for the rest of the tour. */
static void amid_eviction(struct tour *tour, struct tally *x)
{
    enum {
        TERMS = ROOM / BYTES + 2
    };
    berth_exec on = tour_device(tour, 0);
    void *address;
    if (tour->rig->devices > 0 && !tour->ballast) {
        tour->ballast = tour_blank(tour, WORDS_IN(tour->block_bytes));
        INSIST(berth_data_keep(tour->ballast, berth_place_device(0), &address));
    }
    berth_data *terms[TERMS];
    for (size_t i = 0; i < TERMS; i++) {
        terms[i] = tour_blank(tour, WORDS);
        INSIST_ADD(1, .on = on, BERTH_DEPS(berth_write(terms[i])));
    }
    for (size_t i = 0; i < 2 * TERMS; i++, x->value++)
        INSIST_ADD(0, .on = on, BERTH_DEPS(berth_read(terms[i % TERMS]), berth_update(x->data)));
    for (size_t i = 0; i < TERMS; i++)
        berth_data_destroy(terms[i]);
}

static void by_halves(struct tour *tour, struct tally *x)
{
    for (int nth = 0; nth < 4; nth++)
        INSIST_ADD(1, .kind = &job_kind_with_word, .on = host_then_devices(tour, nth % 3),
                   BERTH_DEPS(berth_within(berth_update(x->data), nth % 2 ? &upper : &lower)),
                   .scratch_bytes = 64);
    x->value += 2;
    INSIST(berth_data_wait(x->data));
}

static void through_a_temporary(struct tour *tour, struct tally *x)
{
    berth_group *group = NULL;
    berth_data *one = tour_blank(tour, WORDS);
    INSIST(berth_group_create(tour->rig->context, &group));
    INSIST_ADD(1, BERTH_DEPS(berth_write(one)), .group = group);
    INSIST(berth_data_prefetch(one, berth_place_managed()));
    INSIST_ADD(0, BERTH_DEPS(berth_read(one), berth_update(x->data)));
    x->value++;
    INSIST(berth_data_discard(one));
    CALL(berth_group_wait(group));
    berth_group_destroy(group);
    berth_data_destroy(one);
}

static void by_tiles(struct tour *tour, struct tally *x)
{
    berth_tiling *thirds = NULL, *halves = NULL;
    INSIST(berth_data_split(x->data, &(berth_tiling_desc){.axis = {{.count = 3, .halo = 2}}},
                            &thirds));
    INSIST(berth_data_split(x->data, &(berth_tiling_desc){.axis = {{.count = 2}}}, &halves));
    for (int i = 0; i < 3; i++)
        INSIST_ADD(1, .on = host_then_devices(tour, 2 - i),
                   BERTH_DEPS(berth_with_halo(berth_update(berth_tiling_tile(thirds, i)))));
    INSIST_ADD(0, BERTH_DEPS(berth_read(x->data)));
    for (int i = 0; i < 2; i++)
        INSIST_ADD(1, BERTH_DEPS(berth_update(berth_tiling_tile(halves, i))));
    x->value += 2;
    berth_tiling_destroy(thirds);
    berth_tiling_destroy(halves);
}

/* By three terms, of which none can be missed. */
static void add_in_any_order(struct tour *tour, struct tally *x, berth_dep dep)
{
    static const uint32_t terms[] = {5, 7, (uint32_t)-11};
    for (int i = 0; i < 3; i++)
        INSIST_ADD(terms[i], .on = host_then_devices(tour, i), BERTH_DEPS(dep), .cost.flops = 2e9,
                   .priority = i);
    x->value++;
}

static void by_commuting(struct tour *tour, struct tally *x)
{
    add_in_any_order(tour, x, berth_commute(x->data));
}

static void by_reduction(struct tour *tour, struct tally *x)
{
    INSIST(berth_data_reduce_by(x->data, BERTH_REDUCE_SUM, BERTH_UINT32));
    add_in_any_order(tour, x, berth_reduce(x->data));
}

static berth_status clear(berth_task *task)
{
    struct work work = {.job.modes = {BERTH_WRITE}, .views = {view_of_dep(task, 0, 1)}};
    work_add(&work, (struct lane){0, 1});
    return BERTH_OK;
}

static berth_status combine(berth_task *task)
{
    struct work work = {.job.modes = {BERTH_UPDATE, BERTH_READ},
                        .views = {view_of_dep(task, 0, 1), view_of_dep(task, 1, 1)}};
    work_add(&work, (struct lane){0, 1});
    return BERTH_OK;
}

static void by_a_reducer_of_ones_own(struct tour *tour, struct tally *x)
{
    berth_reducer sum = {"sum", .identity_cpu = clear, .combine_cpu = combine};
    INSIST(berth_data_set_reducer(x->data, &sum));
    add_in_any_order(tour, x, berth_reduce(x->data));
}

static void through_a_growing_copy(struct tour *tour, struct tally *x)
{
    berth_data *copy = tour_blank(tour, WORDS / 2);
    INSIST(berth_data_copy_box(copy, NULL, x->data, &lower, NULL));
    INSIST(berth_data_resize(&copy, BERTH_SHAPE(uint32_t, WORDS)));
    INSIST(berth_data_copy_box(copy, &upper, x->data, &upper, NULL));
    INSIST_ADD(1, BERTH_DEPS(berth_update(copy)));
    INSIST(berth_data_fill(x->data, BERTH_CONST_VIEW((uint32_t){77}), NULL));
    INSIST(berth_data_copy(x->data, copy, NULL));
    x->value++;
    berth_data_destroy(copy);
}

static void through_a_file(struct tour *tour, struct tally *x)
{
    char path[32];
    int descriptor = memfd_create("tour", 0);
    EXPECT(descriptor >= 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    berth_file *file = NULL;
    berth_data *record = NULL;
    berth_data_desc desc = {.shape = BERTH_SHAPE(uint32_t, 2 * WORDS), .has_length = BERTH_ON};
    INSIST(berth_file_open(tour->rig->context, path, BERTH_FILE_CREATE, &file));
    close(descriptor);
    INSIST(berth_data_define(tour->rig->context, &desc, &record));

    /* A write that fails leaves the range unspecified and spoils nothing, so the group must tell.
     */
    berth_operation_desc grouped = {0};
    INSIST(berth_group_create(tour->rig->context, &grouped.group));
    INSIST(berth_file_write(file, 0, x->data, &grouped));
    CALL(berth_group_wait(grouped.group));
    INSIST(berth_file_read(file, 0, BYTES, record, NULL));
    INSIST_ADD(1, BERTH_DEPS(berth_read(record), berth_write(x->data)));
    x->value++;
    berth_group_destroy(grouped.group);
    berth_file_close(file);
    berth_data_destroy(record);
}

static void by_hand(struct tour *tour, struct tally *x)
{
    berth_place managed = berth_place_managed();
    berth_lease *lease = NULL;
    berth_task *task = NULL;
    void *address = NULL;
    INSIST(berth_data_keep(x->data, managed, &address));
    INSIST(berth_data_acquire(x->data, managed, BERTH_UPDATE, &lease));
    if (lease) {
        EXPECT(berth_lease_data(lease) == address);
        add_to_words(address, WORDS, 1);
        FINALLY(berth_lease_release(lease));
    }
    INSIST(berth_data_let_go(x->data, managed));

    for (int nth = 0; nth < 2; nth++, task = NULL) {
        CALL(BERTH_BEGIN(tour->rig->context, &task, .on = host_then_devices(tour, nth),
                         BERTH_DEPS(berth_update(x->data)), .scratch_bytes = 64));
        if (task && nth == 0)
            add_to_words(berth_task_data(task, 0), WORDS, 1);
        if (task)
            FINALLY(berth_task_end(task, BERTH_OK));
    }
    x->value += 2;
}

static void in_a_stream(struct tour *tour, struct tally *x)
{
    if (!tour->stream)
        return;
    berth_lease *lease = NULL;
    INSIST(berth_context_after(tour->rig->context, tour->stream));
    INSIST(
        berth_data_acquire_on(x->data, berth_place_affine(), BERTH_UPDATE, tour->stream, &lease));
    if (lease)
        FINALLY(berth_lease_release(lease));
    CALL(SUBMIT_ADD(tour->rig, 1, .on = berth_exec_stream(tour->stream),
                    BERTH_DEPS(berth_update(x->data))));
    x->value++;
    INSIST(berth_context_fence(tour->rig->context, tour->stream));
}

static void through_memory_to_pin(struct tour *tour, struct tally *x)
{
    berth_data *copy = NULL;
    berth_data_desc desc = {"copy", BERTH_SHAPE(uint32_t, WORDS), tour->pageable.words,
                            .pin = BERTH_ON};
    INSIST(berth_data_define(tour->rig->context, &desc, &copy));
    INSIST_ADD(1, BERTH_DEPS(berth_read(x->data), berth_write(copy)));
    if (copy)
        FINALLY(berth_data_unwrap(copy));
    if (!tour->is_halted)
        EXPECT_MEMORY(tour->rig, tour->pageable, x->value + 1);
}

static berth_status create_state(berth_task *task, void *user, void **state)
{
    (void)task;
    (void)user;
    *state = malloc(1);
    EXPECT(*state);
    return BERTH_OK;
}

static berth_status add_with_state(berth_task *task)
{
    static const berth_state_kind kind = {create_state, .destroy = free};
    void *state;
    berth_status status = berth_task_state(task, &kind, &state);
    return status == BERTH_OK ? job_on_cpu(task) : status;
}

static void by_other_kinds(struct tour *tour, struct tally *x)
{
    static const berth_kind stateful = {"stateful", add_with_state, .cpu = add_with_state};
    static const berth_kind hybrid = JOB_KIND("hybrid", .hybrid = BERTH_ON);
    berth_kernel kernel = describe_kernel(tour->rig, &(struct work){0}, false);
    for (int nth = 0; nth < 2; nth++)
        INSIST_ADD(1, .kind = &stateful, .on = host_then_devices(tour, nth),
                   BERTH_DEPS(berth_update(x->data)));
    INSIST_ADD(1, .kind = &hybrid, BERTH_DEPS(berth_update(x->data)));
    INSIST_ADD(1, .kernel = &kernel, BERTH_DEPS(berth_update(x->data)));
    x->value += 4;
}

/* Waits for a group that is meant to fail so, whether or not it has got its task. */
static void expect_downfall(struct tour *tour, berth_group *group, berth_status meant)
{
    berth_status status = group ? berth_group_wait(group) : meant;
    EXPECT(status != BERTH_OK || tour->is_halted);
    FINALLY(status == meant ? BERTH_OK : status);
}

static void past_failures_of_ones_own(struct tour *tour, struct tally *x)
{
    berth_group *group = NULL;
    berth_lease *lease = NULL;
    berth_data *token = NULL, *term = tour_blank(tour, WORDS);
    INSIST(berth_group_create(tour->rig->context, &group));
    INSIST(submit_job(tour->rig, (struct job){.word = 42},
                      BERTH_TASK(BERTH_DEPS(berth_write(term)), .group = group)));
    expect_downfall(tour, group, BERTH_ERROR_TASK);

    INSIST(berth_data_create_token(tour->rig->context, &token));
    INSIST(berth_data_acquire(token, berth_place_host(), BERTH_WRITE, &lease));
    INSIST_ADD(9, BERTH_DEPS(berth_read(token), berth_write(term)), .group = group);
    if (lease) {
        RELEASE(berth_group_cancel(group));
        FINALLY(berth_lease_release(lease));
    }
    expect_downfall(tour, group, BERTH_ERROR_CANCELLED);

    INSIST_ADD(1, BERTH_DEPS(berth_write(term)));
    INSIST_ADD(0, BERTH_DEPS(berth_read(term), berth_update(x->data)));
    x->value++;
    berth_group_destroy(group);
    berth_data_destroy(token);
    berth_data_destroy(term);
}

static const struct stop stops[] = {
    STOP(amid_eviction),
    STOP(by_halves),
    STOP(through_a_temporary),
    STOP(by_tiles),
    STOP(by_commuting),
    STOP(by_reduction),
    STOP(by_a_reducer_of_ones_own),
    STOP(through_a_growing_copy),
    STOP(through_a_file),
    STOP(by_hand),
    STOP(in_a_stream),
    STOP(through_memory_to_pin),
    STOP(by_other_kinds),
    STOP(past_failures_of_ones_own),
};

const struct route data_route = {stops, COUNT_OF(stops)};
