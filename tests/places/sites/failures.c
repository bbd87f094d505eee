/* Sites when calls fail, and when threads race for them. */
#include "tests/fixtures/heap_spy.h"
#include "tests/places/sites/probes.h"

/* The one injected failure must be reported or absorbed, and must not stop a second try. */
#define PERSIST(call)             \
    do {                          \
        if ((call) != BERTH_OK) { \
            failures++;           \
            EXPECT_OK(call);      \
        }                         \
    } while (0)

/* Returns how many calls failed. */
static int use_every_site(berth_machine *machine)
{
    int failures = 0;
    struct device *device = &machine->devices[machine->device_count - 1];
    uint32_t count;
    berth_exec green;
    const struct site *domain;
    CUstream stream;
    PERSIST(berth_device_green_count(machine, device->ordinal, 7, &count));
    EXPECT_EQ(count, machine->device_split > 1 ? 3 : 15);
    PERSIST(berth_exec_green(machine, device->ordinal, 8, 2, &green));
    PERSIST(site_of_domain(machine, 0, 1, &domain));
    PERSIST(site_kept_stream(device, NULL, 0, &stream));
    PERSIST(site_kept_stream(&machine->devices[0], domain, 0, &stream));
    PERSIST(site_kept_stream(device, green.detail, 0, &stream));
    PERSIST(berth_stream_wait(machine, stream));
    return failures;
}

static berth_machine_desc with_two_domains(const struct rig *rig)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    desc.domains = 2;
    return desc;
}

TEST(each_driver_call_may_fail, ON_H100X8 | ON_H100X1_SPLIT)
{
    berth_machine_desc desc = with_two_domains(rig);
    int failures = 0;
    for (uint64_t nth = 1, pending = false; !pending; nth++) {
        test_note("failing driver call %d", (int)nth);
        berth_machine *machine;
        CUcontext current;
        EXPECT_OK(berth_machine_create(&desc, &machine));
        EXPECT_OK(berth_sim_fail_call(machine, nth));
        failures += use_every_site(machine);
        pending = berth_sim_failure_pending(machine);
        EXPECT_OK(berth_sim_fail_call(machine, 0));
        EXPECT_EQ(CU(machine->driver, CtxGetCurrent)(&current), CUDA_SUCCESS);
        EXPECT(!current);
        EXPECT_OK(berth_machine_destroy(machine));
    }
    EXPECT_AT_LEAST(failures, 25);
}

TEST(each_allocation_may_fail, ON_H100X1 | ON_H100X1_SPLIT)
{
    berth_machine_desc desc = with_two_domains(rig);
    int failures = 0;
    for (uint64_t nth = 1, pending = false; !pending; nth++) {
        test_note("failing allocation %d", (int)nth);
        uint64_t before = heap_use().live_bytes;
        berth_machine *machine;
        heap_fail(nth);
        PERSIST(berth_machine_create(&desc, &machine));
        failures += use_every_site(machine);
        pending = heap_failure_pending();
        heap_fail(0);
        EXPECT_OK(berth_machine_destroy(machine));
        EXPECT_EQ(heap_use().live_bytes, before);
    }
    EXPECT_AT_LEAST(failures, 9);
}

enum {
    RACERS = 4,
    PRIZES = 6
};

struct racer {
    struct rig *rig;
    pthread_t thread;
    berth_stream streams[PRIZES];
};

static void *race(void *argument)
{
    struct racer *racer = argument;
    for (int i = 0; i < PRIZES; i++) {
        int device = i % racer->rig->devices;
        berth_exec exec =
            i % 2 ? berth_exec_domain(device, 1) : green_exec(racer->rig, device, 8, i / 2);
        racer->streams[i] = stream_at(racer->rig, exec);
        EXPECT_OK(berth_stream_wait(racer->rig->machine, racer->streams[i]));
    }
    return NULL;
}

TEST(threads_that_race_for_a_site_get_the_same_one, ON_H100X1_THREADED | ON_CUDA)
{
    berth_machine_desc desc = with_two_domains(rig);
    desc.device_split = 2;
    rig_remake(rig, &desc);
    struct racer racers[RACERS];
    for (int i = 0; i < RACERS; i++) {
        racers[i].rig = rig;
        EXPECT_EQ(pthread_create(&racers[i].thread, NULL, race, &racers[i]), 0);
    }
    for (int i = 0; i < RACERS; i++) {
        EXPECT_EQ(pthread_join(racers[i].thread, NULL), 0);
        for (int prize = 0; prize < PRIZES; prize++)
            EXPECT(racers[i].streams[prize] == racers[0].streams[prize]);
    }
}
