/* Fails the n-th allocation or driver call of the tour, or faults a device at its n-th call. There
 * must be the right status or the right result, no hang and no leak. A tour that was halted is
 * made again, on the same context unless that is lost, and must then succeed.
 *
 *   BERTH_TEST_STRIDE   tries only one n in so many; 1 for all, which takes minutes a machine */
#include "tests/fixtures/heap_spy.h"
#include "tests/fixtures/runner.h"
#include "tests/fixtures/setback.h"
#include "tests/runtime/tour/tour.h"

#include <inttypes.h>
#include <stdio.h>

#define ON_TOURABLE (ON_STEPPED | ON_H100X1_SPLIT | ON_H100X8_THREADED)

enum {
    MOST_STOPS = 64,
    OUT_OF_MEMORY = 1 << BERTH_ERROR_OUT_OF_MEMORY,
    DEVICE_FAULT = 1 << BERTH_ERROR_DEVICE_FAULT
};

struct mishap {
    const char *name;
    unsigned excuses;
    const char *cause;
    enum setback setback;
    bool is_fault; /* in place of a setback */
};

/* An allocating call runs out of memory, however it was made to fail. A copy or a wait that could
 * not be enqueued leaves the order of the rest unknown, which is fatal to the context. */
static const struct mishap heap = {"heap allocation", OUT_OF_MEMORY, "host memory",
                                   .setback = OF_HEAP},
                           memory = {"driver allocation", OUT_OF_MEMORY,
                                     .setback = OF_DRIVER_MEMORY},
                           call = {"driver call",
                                   OUT_OF_MEMORY | DEVICE_FAULT | 1 << BERTH_ERROR_DRIVER,
                                   .setback = OF_DRIVER_CALL},
                           fault = {"fault", DEVICE_FAULT, .is_fault = true};

enum outcome {
    NOT_REACHED,
    UNSEEN, /* no call failed */
    RETRIED,
    HALTED,
    CONTEXT_LOST,
    OUTCOMES
};

static struct route whole_tour(void)
{
    const struct route legs[] = {place_route, data_route, replay_route, memory_route};
    static struct stop stops[MOST_STOPS];
    size_t count = 0;
    for (size_t leg = 0; leg < COUNT_OF(legs); leg++)
        for (size_t nth = 0; nth < legs[leg].count; nth++) {
            EXPECT(count < MOST_STOPS);
            stops[count++] = legs[leg].stops[nth];
        }
    return (struct route){stops, count};
}

/* Checks that the last machine left nothing behind. */
static void start_afresh(struct rig *rig)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    desc.domains = 2;
    rig_close(rig);
    EXPECT_EQ(heap_use().live_bytes, 0);
    rig_open_bare(rig, rig->backend, &desc);
}

static void expect_results(struct tour *tour)
{
    for (struct tally *x = tour->tallies; x < tour->tallies + MEMORY_KINDS; x++)
        EXPECT_MEMORY(tour->rig, x->home, x->value);
}

/* Returns the context's counters. */
static berth_counters travel_unharmed(struct rig *rig, struct route route, bool is_pristine)
{
    struct tour tour;
    tour_prepare(&tour, rig);
    tour.is_pristine = is_pristine;
    tour_set_out(&tour);
    tour_travel(&tour, route);
    expect_results(&tour);
    berth_counters counters = rig_counters(rig);
    if (rig_is_stepped(rig))
        EXPECT_EQ(counters.device_bytes, 0);
    EXPECT_OK(rig_stop(rig));
    return counters;
}

static enum outcome suffer(struct rig *rig, struct route route, const struct mishap *mishap,
                           uint64_t nth)
{
    struct tour *tour = &(struct tour){0};
    start_afresh(rig);
    tour_prepare(tour, rig);
    /* A stop on its own leaves that to the route with none. */
    if (route.count == 1)
        tour_set_out(tour);
    tour->excuses = mishap->excuses;
    tour->cause = mishap->cause;
    if (mishap->is_fault)
        tour->calls_to_fault = nth;
    else
        setback_arm(rig, mishap->setback, nth);

    if (route.count != 1)
        tour_set_out(tour);
    tour_travel(tour, route);
    if (!tour->is_halted || tour->lost_context)
        FINALLY(rig_stop(rig));
    bool reached = !tour->calls_to_fault && !setback_is_pending(rig);
    setback_arm(rig, mishap->setback, 0);
    EXPECT(reached || !tour->saw_failure);

    if (!tour->is_halted) {
        expect_results(tour);
        return !reached ? NOT_REACHED : tour->saw_failure ? RETRIED : UNSEEN;
    }
    if (!mishap->is_fault)
        travel_unharmed(rig, route, false);
    return tour->lost_context ? CONTEXT_LOST : HALTED;
}

/* Threads are slow to start, and they poll, which makes many more calls. */
static uint64_t stride_on(const struct rig *rig, uint64_t usual)
{
    uint64_t stride = number_from_environment("BERTH_TEST_STRIDE",
                                              rig->backend & ON_THREADED ? 5 * usual : usual);
    EXPECT_AT_LEAST(stride, 1);
    return stride;
}

/* Adds up the outcomes. Each back end starts at another n, so that between them they try more. */
static void sweep(struct rig *rig, struct route route, const struct mishap *mishap, uint64_t stride,
                  uint64_t counts[OUTCOMES])
{
    const char *name = route.count == 1 ? route.stops->name : "the tour";
    enum outcome outcome = UNSEEN;
    for (uint64_t nth = 1 + __builtin_ctz(rig->backend) % stride; outcome != NOT_REACHED;
         nth += stride) {
        test_note("%s, at %s %" PRIu64, route.count ? name : "no stop", mishap->name, nth);
        outcome = suffer(rig, route, mishap, nth);
        counts[outcome]++;
    }
}

static void report(const uint64_t counts[OUTCOMES])
{
    uint64_t trials = counts[UNSEEN] + counts[RETRIED] + counts[HALTED] + counts[CONTEXT_LOST];
    printf("# of %" PRIu64 " trials, %" PRIu64 " saw no failure, %" PRIu64
           " went on after a retry, %" PRIu64 " halted and %" PRIu64 " lost the context\n",
           trials, counts[UNSEEN], counts[RETRIED], counts[HALTED], counts[CONTEXT_LOST]);
    EXPECT_AT_LEAST(trials, 1);
}

static void sweep_the_tour(struct rig *rig, const struct mishap *mishap, uint64_t stride)
{
    uint64_t counts[OUTCOMES] = {0};
    sweep(rig, whole_tour(), mishap, stride_on(rig, stride), counts);
    report(counts);
}

/* A short route is cheap, and meets each failure with nothing yet made or cached. */
static void sweep_each_stop(struct rig *rig, const struct mishap *mishap, uint64_t stride)
{
    uint64_t counts[OUTCOMES] = {0};
    struct route all = whole_tour();
    sweep(rig, (struct route){0}, mishap, stride_on(rig, 1), counts);
    for (size_t nth = 0; nth < all.count; nth++)
        sweep(rig, (struct route){&all.stops[nth], 1}, mishap, stride_on(rig, stride), counts);
    report(counts);
}

TEST(the_tour_evicts_replays_and_is_right, ON_NONE | ON_TOURABLE)
{
    start_afresh(rig);
    berth_counters counters = travel_unharmed(rig, whole_tour(), true);
    EXPECT_EQ(counters.tasks_failed, 1);
    EXPECT_EQ(counters.tasks_skipped, 1);
    EXPECT_AT_LEAST(counters.evictions, rig->devices > 0);
    EXPECT_AT_LEAST(counters.graph_launches, rig->devices > 0 ? 10 : 0);
}

TEST(the_tour_survives_a_failed_heap_allocation, ON_NONE | ON_TOURABLE)
{
    sweep_the_tour(rig, &heap, 151);
}

TEST(the_tour_survives_a_failed_driver_allocation, ON_TOURABLE)
{
    sweep_the_tour(rig, &memory, 41);
}

TEST(the_tour_survives_a_failed_driver_call, ON_TOURABLE)
{
    sweep_the_tour(rig, &call, 601);
}

TEST(the_tour_survives_a_device_fault, ON_TOURABLE)
{
    sweep_the_tour(rig, &fault, 71);
}

TEST(each_stop_survives_a_failed_heap_allocation, ON_NONE | ON_TOURABLE)
{
    sweep_each_stop(rig, &heap, 5);
}

TEST(each_stop_survives_a_failed_driver_call, ON_TOURABLE)
{
    sweep_each_stop(rig, &call, 11);
}

TEST(each_stop_survives_a_device_fault, ON_TOURABLE)
{
    sweep_each_stop(rig, &fault, 3);
}
