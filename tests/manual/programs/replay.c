#include "tests/manual/programs/expect.h"

static berth_status advance_cpu(berth_task *task)
{
    const double *dt = berth_task_args(task), *u = berth_task_data(task, 0);
    *(double *)berth_task_data(task, 1) = *u + *dt;
    return BERTH_OK;
}

static berth_status relax_cpu(berth_task *task)
{
    const double *v = berth_task_data(task, 0);
    double *u = berth_task_data(task, 1);
    *u = (*u + *v) / 2;
    return BERTH_OK;
}

static const berth_kind advance = KIND("advance", advance_cpu);
static const berth_kind relax = KIND("relax", relax_cpu);

/* 2, 4, 6 and so on. */
static double next_dt(void)
{
    static double dt;
    return dt += 2;
}

static void recording(void)
{
    berth_context *context = new_context();
    berth_data *u = filled(context, BERTH_SHAPE(double, 1), 0);
    berth_data *v = filled(context, BERTH_SHAPE(double, 1), 0);
    double dt = 0;

    berth_recording *step;
    berth_recording_begin(context, &step);
    BERTH_SUBMIT(context, .kind = &advance, BERTH_ARGS(dt),
                 BERTH_DEPS(berth_read(u), berth_write(v)));
    BERTH_SUBMIT(context, .kind = &relax, BERTH_DEPS(berth_read(v), berth_update(u)));
    berth_recording_end(step);

    for (int turn = 0; turn < 1000; turn++) {
        dt = next_dt();
        berth_recording_set_args(step, 0, &dt, sizeof dt); /* task 0, from the next launch on */
        berth_recording_launch(step);
    }
    berth_recording_destroy(step);

    EXPECT(element(u, 0) == 1000.0 * 1001 / 2);
    EXPECT(counters_of(context).tasks_replayed == 2000);
    finish(context);
}

static berth_status count_cpu(berth_task *task)
{
    const double *limit = berth_task_args(task);
    double *turns = berth_task_data(task, 0);
    *(int32_t *)berth_task_data(task, 1) = ++*turns < *limit;
    return BERTH_OK;
}

/* The turns taken in all, by a step that converges after `limit` of them. */
static double turns_of_loops(double limit)
{
    static const berth_kind count = KIND("count", count_cpu);
    berth_context *context = new_context();
    int32_t flag = 1;
    berth_data *turns = filled(context, BERTH_SHAPE(double, 1), 0);
    berth_data *unconverged = wrapped(context, &flag, BERTH_SHAPE(int32_t, 1));
    berth_recording *step;
    berth_recording_begin(context, &step);
    BERTH_SUBMIT(context, .kind = &count, BERTH_ARGS(limit),
                 BERTH_DEPS(berth_update(turns), berth_write(unconverged)));
    berth_recording_end(step);

    berth_recording_repeat(step, 1000);
    berth_recording_repeat_while(step, unconverged, 5000); /* at most 5000 turns */

    double taken = element(turns, 0);
    finish(context);
    return taken;
}

int main(void)
{
    recording();
    EXPECT(turns_of_loops(10) == 1000);
    EXPECT(turns_of_loops(1200) == 1200);
    EXPECT(turns_of_loops(1e9) == 1000 + 5000);
}
