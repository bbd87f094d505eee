/* What the programs that the manual quotes share. For C and for CUDA. */
#ifndef TESTS_MANUAL_PROGRAMS_EXPECT_H
#define TESTS_MANUAL_PROGRAMS_EXPECT_H

#include <berth/berth.h>
#include <berth/sim.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect_at(condition, #condition, __FILE__, __LINE__)

static inline void expect_at(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: expected %s\nBerth's last error: %s\n", file, line, condition,
            berth_last_error());
    exit(1);
}

/* The manual's excerpts ignore statuses. But only a failure sets the message, and nothing clears
 * it, so this finds any call of this thread's that has failed. */
static inline void expect_no_failure(void)
{
    EXPECT(berth_sim_check(NULL) == BERTH_OK);
    EXPECT(*berth_last_error() == '\0');
}

/* The simulator sends a task to a GPU only if its kind has a `cuda` body, though it runs the other.
 */
static inline berth_status no_kernel(berth_task *task)
{
    return berth_task_fail(task, "this program is for the simulator");
}

#define KIND(text, body)                                 \
    {                                                    \
        .name = (text), .cuda = no_kernel, .cpu = (body) \
    }

static inline berth_context *new_context(void)
{
    berth_context *context = NULL;
    EXPECT(berth_context_create(NULL, &context) == BERTH_OK);
    return context;
}

static inline void finish(berth_context *context)
{
    EXPECT(berth_context_destroy(context) == BERTH_OK);
    expect_no_failure();
}

static inline berth_data *wrapped(berth_context *context, void *memory, berth_shape shape)
{
    berth_data *data = NULL;
    EXPECT(berth_data_wrap(context, memory, shape, &data) == BERTH_OK);
    return data;
}

/* Shape-only data of doubles, all the same. */
static inline berth_data *filled(berth_context *context, berth_shape shape, double value)
{
    berth_data *data = NULL;
    EXPECT(berth_data_create(context, shape, &data) == BERTH_OK);
    EXPECT(berth_data_fill(data, BERTH_CONST_VIEW(value), NULL) == BERTH_OK);
    return data;
}

/* One of the doubles in shape-only data. */
static inline double element(berth_data *data, uint64_t index)
{
    berth_lease *lease = NULL;
    EXPECT(berth_data_acquire(data, berth_place_host(), BERTH_READ, &lease) == BERTH_OK);
    double value = ((const double *)berth_lease_data(lease))[index];
    EXPECT(berth_lease_release(lease) == BERTH_OK);
    return value;
}

static inline berth_counters counters_of(berth_context *context)
{
    berth_counters counters;
    EXPECT(berth_context_counters(context, &counters) == BERTH_OK);
    return counters;
}

#endif
