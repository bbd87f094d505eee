/* Reducers, and runs of tasks that commute or reduce. */
#include "tests/fixtures/kernels.h"
#include "tests/runtime/random/program.h"

enum {
    LONGEST_RUN = 8
};

/* The bodies of a sum of the caller's own. */

static struct work work_to_clear(const berth_task *task)
{
    return (struct work){.job.modes = {BERTH_WRITE}, .views = {view_of_dep(task, 0, 1)}};
}

static struct work work_to_combine(const berth_task *task)
{
    return (struct work){.job.modes = {BERTH_UPDATE, BERTH_READ},
                         .views = {view_of_dep(task, 0, 1), view_of_dep(task, 1, 1)}};
}

static berth_status launch(berth_task *task, struct work work)
{
    int error = gpu_kernels->launch(berth_task_stream(task), &work);
    return error ? berth_task_fail(task, "the launch gave CUDA error %d", error) : BERTH_OK;
}

static berth_status perform(struct work work)
{
    work_do(&work, (struct lane){0, 1});
    return BERTH_OK;
}

static berth_status clear_on_cuda(berth_task *task)
{
    return launch(task, work_to_clear(task));
}

static berth_status clear_on_cpu(berth_task *task)
{
    return perform(work_to_clear(task));
}

static berth_status combine_on_cuda(berth_task *task)
{
    return launch(task, work_to_combine(task));
}

static berth_status combine_on_cpu(berth_task *task)
{
    return perform(work_to_combine(task));
}

static const berth_reducer reducers[REDUCERS] = {
    [REDUCER_SUM] = {.op = BERTH_REDUCE_SUM, .scalar = BERTH_UINT32},
    [REDUCER_MIN] = {.op = BERTH_REDUCE_MIN, .scalar = BERTH_UINT32},
    [REDUCER_MAX] = {.op = BERTH_REDUCE_MAX, .scalar = BERTH_UINT32},
    [REDUCER_OWN] = {.identity_cuda = clear_on_cuda,
                     .identity_cpu = clear_on_cpu,
                     .combine_cuda = combine_on_cuda,
                     .combine_cpu = combine_on_cpu},
    [REDUCER_OWN_ON_CPU] = {.identity_cpu = clear_on_cpu, .combine_cpu = combine_on_cpu},
};

static bool may_have_reducer(const struct datum *datum)
{
    return !is_token(datum) && !datum->read_only;
}

/* The caller's own sum knows only elements of one word. */
static void draw_reducer(struct program *program, struct datum *datum)
{
    datum->reducer = REDUCER_SUM + draw(program, (datum->last_word ? REDUCER_OWN : REDUCERS) - 1);
    narrate(program, "give %s reducer %d", datum->name, datum->reducer);
    EXPECT_OK(INSIST(program, berth_data_set_reducer(datum->handle, &reducers[datum->reducer])));
}

void step_change_reducer(struct program *program)
{
    struct datum *datum = draw_datum(program);
    if (datum && datum->reducer != REDUCER_NONE)
        draw_reducer(program, datum);
}

/* How a contribution must be folded in. The caller's own reducers are sums. */
uint8_t fold_of(const struct datum *datum)
{
    berth_reduce_op op = reducers[datum->reducer].op;
    return (uint8_t)(op == BERTH_REDUCE_CUSTOM ? BERTH_REDUCE_SUM : op);
}

/* Returns false if the datum cannot be reduced into. */
bool draw_contribution(struct program *program, struct datum *datum, struct access *access)
{
    *access = (struct access){datum, BERTH_REDUCE, .spot.device = HOST};
    if (!program->has_folds || program->leaning.to_brevity || !may_have_reducer(datum) ||
        !(datum->contents->is_blank || is_written(access)))
        return false;
    if (datum->reducer == REDUCER_NONE)
        draw_reducer(program, datum);
    access->approach.fold = fold_of(datum);
    return true;
}

void step_reduce(struct program *program)
{
    struct datum *datum = draw_datum(program);
    struct access contribution;
    for (unsigned count = 2 + draw(program, LONGEST_RUN - 1);
         datum && count > 0 && draw_contribution(program, datum, &contribution); count--) {
        struct crew lone;
        const struct crew *crew = draw_crew(program, true, &lone);
        submit_action(program, crew, draw_action(program, crew, &contribution, 2), true);
    }
}

/* Their other accesses make the tasks ready in another order. */
void step_commute(struct program *program)
{
    struct datum *datum = draw_datum(program);
    if (!program->has_folds || !datum || datum->read_only)
        return;
    for (unsigned count = 2 + draw(program, LONGEST_RUN - 1); count > 0; count--) {
        struct access turn = {datum, BERTH_COMMUTE, .spot.device = HOST,
                              .box = draw_box(program, datum)};
        struct crew crew = draw_lone_crew(program);
        if (is_written(&turn))
            submit_action(program, &crew, draw_action(program, &crew, &turn, 2), true);
    }
}
