/* What a datum costs that lives for one task. */
#include <berth/berth.h>

#include "benchmarks/harness/machine.h"
#include "benchmarks/transfers/sections.h"
#include "examples/common/command.h"

enum {
    TASKS = 20000,
    DATUM_BYTES = 1 << 20
};

typedef struct series {
    berth_context *context;
    berth_data *lasting; /* null for a new datum each time */
    uint64_t runs;
    uint64_t warm_allocations;
} series;

static berth_status expect_memory(berth_task *task)
{
    return berth_task_data(task, 0) ? BERTH_OK : berth_task_fail(task, "it was given no memory");
}

static uint64_t allocations(berth_context *context)
{
    berth_counters counters;
    command_check(berth_context_counters(context, &counters));
    return counters.allocations;
}

static const char *sample_task(void *subject, double *microseconds)
{
    static const berth_kind kind = {.name = "write", .cuda = expect_memory};
    series *self = subject;
    uint64_t before = allocations(self->context);
    double start = now();
    for (int i = 0; i < TASKS; i++) {
        berth_data *data = self->lasting;
        if (!data)
            command_check(berth_data_create(self->context, BERTH_SHAPE(char, DATUM_BYTES), &data));
        command_check(BERTH_SUBMIT(self->context, .kind = &kind, BERTH_DEPS(berth_write(data))));
        if (!self->lasting)
            berth_data_destroy(data);
    }
    command_check(berth_context_wait(self->context));
    *microseconds = 1e6 * (now() - start) / TASKS;
    if (self->runs++ > 0)
        self->warm_allocations += allocations(self->context) - before;
    return NULL;
}

void measure_temporaries(report *out, const settings *wanted)
{
    series plain = {0};
    command_check(create_context((berth_context_desc){0}, &plain.context));
    command_check(berth_data_create(plain.context, BERTH_SHAPE(char, DATUM_BYTES), &plain.lasting));
    series fleeting = {.context = plain.context};
    figure lasting = measure(sample_task, &plain, wanted);
    figure temporary = measure(sample_task, &fleeting, wanted);
    command_check(berth_context_destroy(plain.context));

    report_open(out, "temporaries");
    report_figure(out, "lasting", &lasting, "us/task");
    report_figure(out, "temporary", &temporary, "us/task");
    report_against(out, "added_us", temporary.median - lasting.median, (target){AT_MOST, 1});
    report_against(out, "warm_allocations", (double)fleeting.warm_allocations,
                   (target){AT_MOST, 0});
    report_close(out);
}
