#include "places/sim/collectives.h"

#include "places/sim/call.h"
#include "support/thread.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum {
    NAP_NANOSECONDS = 1000000,
    SECOND_NANOSECONDS = 1000000000
};

/* The stream that waits with the rank's part of the next collective, or null. */
static struct stream *stream_of(const struct sim *sim, const struct rank *rank)
{
    LIST_EACH(stream, &sim->busy, struct stream, busy) {
        const struct part *part = &sim_head(stream)->part;
        if (stream->phase == PHASE_GATHERING && part->rank == rank &&
            part->turn == rank->clique->turn)
            return stream;
    }
    return NULL;
}

/* Calls the roll. Null if all are there. */
static const struct rank *absentee(const struct sim *sim, struct clique *clique)
{
    for (struct rank *rank = clique->ranks; rank < clique->ranks + clique->count; rank++) {
        rank->stream = stream_of(sim, rank);
        if (!rank->stream)
            return rank;
    }
    return NULL;
}

void sim_recall_parts(struct sim *sim, double time)
{
    LIST_EACH(stream, &sim->busy, struct stream, busy)
        if (stream->phase == PHASE_GATHERING)
            sim_set_phase(stream, PHASE_STARTING, time);
    pthread_cond_broadcast(&sim->progress);
}

static void dismiss(struct sim *sim, struct stream *stream)
{
    sim_head(stream)->part.rank = NULL;
    sim_head(stream)->twin.run = NULL;
    sim_set_phase(stream, PHASE_STARTING, sim->device_time);
}

/* Parts that do not match take their turn, but do not run. */
static bool muster(struct sim *sim, const struct clique *clique, const char *name)
{
    bool alike = true;
    for (int i = 0; i < clique->count; i++) {
        struct stream *stream = clique->ranks[i].stream;
        sim_set_phase(stream, PHASE_PERFORMING, INFINITY);
        const struct operation *head = sim_head(stream);
        if (head && strcmp(head->part.name, name) != 0)
            alike = REFUSE(sim, false,
                           "collectives out of order: number %" PRIu64
                           " is \"%s\" on rank %d, and \"%s\" on another",
                           clique->turn, head->part.name, i, name);
    }
    return alike;
}

static void run_together(struct sim *sim, struct clique *clique, const char *name)
{
    bool alike = muster(sim, clique, name);
    for (int i = 0; alike && i < clique->count; i++) {
        const struct stream *stream = clique->ranks[i].stream;
        sim_perform(sim, stream, sim_head(stream));
        pthread_cond_broadcast(&sim->progress);
    }
    for (int i = 0; i < clique->count; i++)
        dismiss(sim, clique->ranks[i].stream);
    clique->turn++;
    sim_recall_parts(sim, sim->device_time);
}

/* A rank that faults never comes, so the others wait until they are aborted. */
void sim_gather(struct sim *sim, struct stream *stream)
{
    struct operation *operation = sim_head(stream);
    const struct rank *rank = operation->part.rank;
    if (rank->aborted || stream->device->doomed || stream->device->faulted) {
        operation->work = 0;
        dismiss(sim, stream);
        return;
    }
    sim_set_phase(stream, PHASE_GATHERING, INFINITY);
    if (operation->part.turn == rank->clique->turn && !absentee(sim, rank->clique))
        run_together(sim, rank->clique, operation->part.name);
}

/* A part that waits, if nothing else on any device is going to move. */
static const struct part *stalled_part(const struct sim *sim)
{
    const struct part *part = NULL;
    LIST_EACH(stream, &sim->busy, struct stream, busy) {
        if (stream->phase == PHASE_GATHERING)
            part = &sim_head(stream)->part;
        else if (stream->phase != PHASE_WAITING && stream->phase != PHASE_UNFOLDED)
            return NULL;
    }
    return part;
}

/* A real thread may yet launch what is missing, so it gets some real time. */
static bool patience_is_spent(struct sim *sim)
{
    uint64_t changes = sim->operations_enqueued + sim->operations_finished;
    if (sim->stalled_at != changes) {
        sim->stalled_at = changes;
        sim->stalled_since = clock_seconds();
    }
    return !sim->threaded || clock_seconds() - sim->stalled_since >= sim->stall_patience;
}

bool sim_break_deadlock(struct sim *sim)
{
    const struct part *part = stalled_part(sim);
    if (!part || sim_others_are_launching(sim) || !patience_is_spent(sim))
        return false;
    struct clique *clique = part->rank->clique;
    const struct rank *missing = absentee(sim, clique);
    sim_report(sim, "deadlock: the collective \"%s\" waits for rank %td (device %d), %s",
               part->name, missing - clique->ranks, missing->ordinal,
               missing->launched > clique->turn ? "whose part cannot start"
                                                : "which never launched its part");
    for (int i = 0; i < clique->count; i++)
        clique->ranks[i].aborted = true;
    sim_recall_parts(sim, sim->now);
    return true;
}

void sim_await_progress(struct sim *sim)
{
    if (!stalled_part(sim)) {
        pthread_cond_wait(&sim->progress, &sim->lock);
    } else if (!sim_break_deadlock(sim)) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += NAP_NANOSECONDS;
        until.tv_sec += until.tv_nsec / SECOND_NANOSECONDS;
        until.tv_nsec %= SECOND_NANOSECONDS;
        pthread_cond_timedwait(&sim->progress, &sim->lock, &until);
    }
}
