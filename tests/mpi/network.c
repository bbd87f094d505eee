/* The transport alone, against the contract of berth/network.h. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "examples/common/noise.h"
#include "mpi/transport.h"
#include "tests/mpi/cases.h"

static berth_network network;

static void open_network(void)
{
    channels over;
    MPI_Comm_dup(MPI_COMM_WORLD, &over.notes);
    MPI_Comm_dup(MPI_COMM_WORLD, &over.transfers);
    MPI_Comm_set_errhandler(over.notes, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(over.transfers, MPI_ERRORS_RETURN);
    EXPECT_OK(transport_open(over, &network));
    EXPECT_OK(network.join(network.user, true));
}

static berth_network_event next_event(void)
{
    berth_network_event event;
    berth_status status;
    while ((status = network.poll(network.user, &event)) == BERTH_NOT_READY)
        sched_yield();
    EXPECT_OK(status);
    return event;
}

/* It begins with its sender, and the sizes go round some that are edges. */
static uint64_t write_note(uint64_t *note, int from, uint64_t serial)
{
    static const uint64_t sizes[] = {8, 191, 192, 193, 4096, BERTH_MAX_NOTE_BYTES, 9};
    uint64_t bytes = sizes[serial % COUNT_OF(sizes)];
    fill_with_noise(note, bytes, serial);
    note[0] = (uint64_t)from;
    return bytes;
}

static void post_to_all_others(uint64_t count)
{
    uint64_t note[BERTH_MAX_NOTE_BYTES / sizeof(uint64_t)];
    for (uint64_t serial = 0; serial < count; serial++)
        for (int to = 0; to < ranks; to++)
            if (to != rank)
                EXPECT_OK(network.post(network.user, to, note, write_note(note, rank, serial)));
}

CASE(notes_arrive_whole_and_in_order, 3)
{
    const uint64_t count = 1000;
    uint64_t expected[BERTH_MAX_NOTE_BYTES / sizeof(uint64_t)], seen[3] = {0};
    open_network();
    post_to_all_others(count);
    for (uint64_t i = 0; i < 2 * count; i++) {
        berth_network_event event = next_event();
        EXPECT(event.note && (uintptr_t)event.note % 8 == 0);
        uint64_t from = *(const uint64_t *)event.note;
        EXPECT(from < 3);
        uint64_t bytes = write_note(expected, (int)from, seen[from]++);
        EXPECT_EQ(event.note_bytes, bytes);
        EXPECT(memcmp(event.note, expected, event.note_bytes) == 0);
    }
    network.close(network.user, true);
}

CASE(closing_delivers_notes_and_drops_those_that_come, 3)
{
    const uint64_t count = 300;
    /* The second network may be given the first one's communicators again. */
    for (int round = 0; round < 2; round++) {
        open_network();
        berth_network_event event;
        EXPECT_STATUS(network.poll(network.user, &event), BERTH_NOT_READY);
        MPI_Barrier(MPI_COMM_WORLD);
        post_to_all_others(count);
        for (uint64_t i = 0; rank == 0 && i < 2 * count; i++)
            EXPECT(next_event().note);
        network.close(network.user, true);
    }
}

CASE(a_steady_exchange_does_not_allocate, 2)
{
    open_network();
    uint64_t before = allocations, sent = 0, received = 0;
    for (int round = 0; round < 1000; round++) {
        EXPECT_OK(network.receive(network.user, 1 - rank, &received, sizeof received, &received));
        EXPECT_OK(network.post(network.user, 1 - rank, &round, sizeof round));
        EXPECT_OK(network.send(network.user, 1 - rank, &sent, sizeof sent, &sent));
        for (int transfers = 0; transfers < 2;)
            transfers += !next_event().note;
    }
    EXPECT_AT_MOST(allocations - before, 8);
    network.close(network.user, true);
}

CASE(transfers_meet_in_order, 2)
{
    enum {
        COUNT = 100000
    };
    static uint64_t values[COUNT];
    static bool over[COUNT];
    open_network();
    for (uint64_t i = 0; i < COUNT && rank == 1; i++)
        EXPECT_OK(network.receive(network.user, 0, &values[i], sizeof *values, &values[i]));
    MPI_Barrier(MPI_COMM_WORLD);
    for (uint64_t i = 0; i < COUNT && rank == 0; i++) {
        values[i] = ~i;
        EXPECT_OK(network.send(network.user, 1, &values[i], sizeof *values, &values[i]));
    }
    for (uint64_t done = 0; done < COUNT; done++) {
        uint64_t i = (uint64_t)((uint64_t *)next_event().ticket - values);
        EXPECT(i < COUNT && !over[i] && values[i] == ~i);
        over[i] = true;
    }
    network.close(network.user, true);
}

CASE(a_slow_rank_holds_up_no_other, 3)
{
    int values[3] = {[1] = rank, [2] = rank};
    open_network();
    for (int from = 1; from < 3 && rank == 0; from++)
        EXPECT_OK(network.receive(network.user, from, &values[from], sizeof(int), &values[from]));
    for (int from = 2; from > 0; from--) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == from)
            EXPECT_OK(network.send(network.user, 0, &values[from], sizeof(int), &values[from]));
        if (rank == from || rank == 0)
            EXPECT(next_event().ticket == &values[from] && values[from] == from);
    }
    network.close(network.user, true);
}

CASE(giving_up_waits_for_nobody_and_lets_go_of_memory, 2)
{
    uint64_t values[100] = {0}, late = 7;
    open_network();
    if (rank == 0) {
        for (size_t i = 0; i < COUNT_OF(values); i++)
            EXPECT_OK(network.receive(network.user, 1, &values[i], sizeof *values, &values[i]));
        network.close(network.user, false);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        EXPECT_OK(network.send(network.user, 0, &late, sizeof late, &late));
        network.close(network.user, false);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT_EQ(values[0], 0);
}

CASE(giving_up_still_sends_the_notes_that_were_posted, 2)
{
    const uint64_t count = 100;
    open_network();
    if (rank == 0)
        post_to_all_others(count);
    MPI_Barrier(MPI_COMM_WORLD);
    for (uint64_t i = 0; rank == 1 && i < count; i++)
        EXPECT(next_event().note);
    network.close(network.user, false);
}

CASE(an_error_of_mpi_is_worded, 2)
{
#ifdef MPICH
    test_skip("MPICH gives the errors of MPI_Testany to the handler of MPI_COMM_WORLD");
#endif
    uint64_t values[2] = {1, 2};
    berth_network_event event;
    open_network();
    if (rank == 0) {
        EXPECT_OK(network.send(network.user, 1, values, sizeof values, values));
        EXPECT(next_event().ticket == values);
    } else {
        EXPECT_OK(network.receive(network.user, 0, values, sizeof *values, values));
        berth_status status;
        while ((status = network.poll(network.user, &event)) == BERTH_NOT_READY)
            sched_yield();
        EXPECT_ERROR(status, BERTH_ERROR_NETWORK, "MPI_Testany failed", "truncated");
    }
    network.close(network.user, false);
}
