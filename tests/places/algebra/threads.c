/* Several threads make the same places at once, while the machine's table of them grows. */
#include "support/status.h"
#include "tests/places/algebra/specimens.h"

#include <pthread.h>

enum {
    THREADS = 4,
    GRIDS = 256,
    MEMBERS = 4 /* the digits of a grid's number, in base 4 */
};

struct maker {
    berth_machine *machine;
    pthread_barrier_t *start;
    uint32_t step; /* odd, so that it visits each grid */
    berth_status status;
    berth_exec grids[GRIDS];
    berth_place replicated[GRIDS], composite[GRIDS];
};

static berth_status make_one(struct maker *maker, uint32_t number)
{
    int devices[MEMBERS];
    for (int i = 0; i < MEMBERS; i++)
        devices[i] = (int)(number >> 2 * i & 3);
    berth_machine *machine = maker->machine;
    berth_exec *grid = &maker->grids[number];
    berth_place *composite = &maker->composite[number];
    TRY(berth_grid_of_devices(machine, devices, MEMBERS, grid));
    TRY(berth_place_replicated(machine, *grid, BERTH_ALL_AXES, &maker->replicated[number]));
    TRY(berth_exec_affine_place(machine, *grid, composite));
    if (number % 16)
        return BERTH_OK;
    void *address;
    TRY(berth_place_allocate_nd(machine, *composite, BERTH_SHAPE(char, 100), NULL, &address));
    return berth_place_deallocate(machine, *composite, address, 100, NULL);
}

static void *make_all(void *argument)
{
    struct maker *maker = argument;
    pthread_barrier_wait(maker->start);
    for (uint32_t i = 0; i < GRIDS && maker->status == BERTH_OK; i++)
        maker->status = make_one(maker, i * maker->step % GRIDS);
    return NULL;
}

TEST(threads_that_build_alike_get_equal_places, ON_H100X8_THREADED | ON_SPLIT)
{
    static struct maker makers[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    EXPECT_EQ(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (uint32_t t = 0; t < THREADS; t++) {
        makers[t] = (struct maker){.machine = rig->machine, .start = &start, .step = t | 1};
        EXPECT_EQ(pthread_create(&threads[t], NULL, make_all, &makers[t]), 0);
    }
    for (uint32_t t = 0; t < THREADS; t++)
        EXPECT_EQ(pthread_join(threads[t], NULL), 0);
    pthread_barrier_destroy(&start);

    for (const struct maker *maker = makers; maker < makers + THREADS; maker++) {
        EXPECT_OK(maker->status);
        for (uint32_t number = 0; number < GRIDS; number++) {
            EXPECT_EXEC(maker->grids[number], makers[0].grids[number]);
            EXPECT_PLACE(maker->replicated[number], makers[0].replicated[number]);
            EXPECT_PLACE(maker->composite[number], makers[0].composite[number]);
            for (uint32_t i = 0; i < MEMBERS; i++)
                EXPECT_EXEC(member_of(maker->grids[number], i),
                            berth_exec_device((int)(number >> 2 * i & 3)));
        }
    }
}
