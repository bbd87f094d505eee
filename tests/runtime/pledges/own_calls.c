/* What a task or lease may ask of Berth for the memory that it was given. */
#include "tests/runtime/pledges/suspects.h"

struct errand {
    berth_machine *machine;
    void *on_device;
};

/* Leaves 5 in every word, by way of each route that a blocking call can take. */
static berth_status fill_and_copy(const struct errand *errand, void *words)
{
    const uint32_t five = 5;
    berth_view all = berth_view_of(words, BYTES), device = berth_view_of(errand->on_device, BYTES);
    berth_view first = berth_view_of(words, BYTES / 2);
    berth_view second = berth_view_of((char *)words + BYTES / 2, BYTES / 2);
    EXPECT_OK(berth_fill(errand->machine, first, berth_const_view_of(&five, sizeof five)));
    EXPECT_OK(berth_copy(errand->machine, second, berth_view_const(first)));
    EXPECT_OK(berth_copy(errand->machine, device, berth_view_const(all)));
    return berth_copy(errand->machine, all, berth_view_const(device));
}

static berth_status run_errand(berth_task *task)
{
    return fill_and_copy(berth_task_args(task), berth_task_data(task, 0));
}

TEST(a_host_task_or_lease_does_not_race_with_its_own_fills_and_copies, ON_GPUS)
{
    static const berth_kind kind = {.name = "errand", .cpu = run_errand};
    const struct errand errand = {rig->machine, filled_memory(rig, MEMORY_DEVICE, WORDS, 0).words};
    for (enum memory_kind home = MEMORY_PAGEABLE; home <= MEMORY_PINNED; home++) {
        berth_data *by_task = wrap_array(rig, home, 0).data;
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, BERTH_ARGS(errand),
                               BERTH_DEPS(berth_write(by_task))));
        EXPECT_VALUE(by_task, 5);

        berth_data *by_lease = wrap_array(rig, home, 0).data;
        berth_lease *lease = acquire(by_lease, BERTH_WRITE);
        EXPECT_OK(fill_and_copy(&errand, berth_lease_data(lease)));
        EXPECT_OK(berth_lease_release(lease));
        EXPECT_VALUE(by_lease, 5);
    }
}
