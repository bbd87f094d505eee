#include "tests/runtime/tour/tour.h"

#include <string.h>

enum {
    FIRST_VALUE = 10
};

static void expect_an_excuse(const struct tour *tour, struct assertion assertion,
                             berth_status status)
{
    /* NCCL has no code for want of memory. */
    bool by_nccl = status == BERTH_ERROR_DRIVER && strstr(berth_last_error(), "NCCL says");
    bool is_excused = tour->excuses >> (by_nccl ? BERTH_ERROR_OUT_OF_MEMORY : status) & 1;
    const char *cause = status == BERTH_ERROR_DRIVER && !by_nccl ? "CUDA_ERROR" : tour->cause;
    expect_status(assertion, status, is_excused ? status : BERTH_OK, (const char *[]){cause, NULL});
}

bool tour_judge(struct tour *tour, struct assertion assertion, berth_status status)
{
    if (status != BERTH_OK) {
        expect_an_excuse(tour, assertion, status);
        tour->saw_failure = true;
        tour->lost_context |= status == BERTH_ERROR_DEVICE_FAULT;
    }
    if (tour->calls_to_fault && --tour->calls_to_fault == 0)
        EXPECT_OK(berth_sim_fault_device(tour->rig->machine, 0));
    return status == BERTH_OK;
}

bool tour_settle(struct tour *tour, struct assertion assertion, berth_status status)
{
    tour->is_halted |= !tour_judge(tour, assertion, status);
    return status == BERTH_OK;
}

void tour_prepare(struct tour *tour, struct rig *rig)
{
    *tour = (struct tour){rig, .block_bytes = 2 * MIB};
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        tour->tallies[kind] = (struct tally){.home = filled_memory(rig, kind, WORDS, FIRST_VALUE),
                                             .value = FIRST_VALUE};
    tour->pinned = caller_allocate(rig, MEMORY_PINNED, 0, WORDS);
    tour->pageable = caller_allocate(rig, MEMORY_PAGEABLE, 0, WORDS);
    if (rig->devices == 0)
        return;
    EXPECT_OK(berth_machine_granularity(rig->machine, &tour->block_bytes));
    tour->stream = caller_stream(rig, 0);
    tour->own_context = caller_own_context(rig, 0).context;
}

void tour_set_out(struct tour *tour)
{
    struct rig *rig = tour->rig;
    berth_context_desc desc = {rig->machine, .device_budget = tour->block_bytes + ROOM,
                               .workers = 2, .trace = "/dev/null", .dot = "/dev/null"};
    if (!rig->context)
        INSIST(berth_context_create(&desc, &rig->context));
    for (struct tally *x = tour->tallies; x < tour->tallies + MEMORY_KINDS; x++)
        INSIST(
            berth_data_wrap(rig->context, x->home.words, BERTH_SHAPE(uint32_t, WORDS), &x->data));
}

static void come_home(struct tour *tour)
{
    berth_data_destroy(tour->ballast);
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        if (kind % 2 && tour->tallies[kind].data)
            FINALLY(berth_data_unwrap(tour->tallies[kind].data));
        else
            berth_data_destroy(tour->tallies[kind].data);
    FINALLY(berth_context_wait(tour->rig->context));
    INSIST(berth_context_trim(tour->rig->context));
}

void tour_travel(struct tour *tour, struct route route)
{
    for (size_t nth = 0; nth < route.count && !tour->is_halted; nth++)
        route.stops[nth].visit(tour, &tour->tallies[nth % MEMORY_KINDS]);
    if (tour->rig->context)
        come_home(tour);
}

berth_data *tour_blank(struct tour *tour, uint64_t words)
{
    berth_data *data = NULL;
    INSIST(berth_data_create(tour->rig->context, BERTH_SHAPE(uint32_t, words), &data));
    return data;
}

berth_data *tour_filled(struct tour *tour, uint64_t words, uint32_t value)
{
    berth_data *data = tour_blank(tour, words);
    INSIST_ADD(value, BERTH_DEPS(berth_write(data)));
    return data;
}

void tour_expect(struct tour *tour, berth_data *data, uint32_t value)
{
    berth_lease *lease = NULL;
    INSIST(berth_data_acquire(data, berth_place_host(), BERTH_READ, &lease));
    if (!lease)
        return;
    const uint32_t *words = berth_lease_data(lease);
    for (uint64_t index = 0, length = berth_lease_length(lease); index < length; index++)
        EXPECT_EQ(words[index], value);
    FINALLY(berth_lease_release(lease));
}

berth_exec tour_device(const struct tour *tour, int nth)
{
    return tour->rig->devices ? berth_exec_device(nth % tour->rig->devices) : berth_exec_host();
}

void add_to_words(uint32_t *words, uint64_t count, uint32_t addend)
{
    for (uint64_t index = 0; index < count; index++)
        words[index] += addend;
}
