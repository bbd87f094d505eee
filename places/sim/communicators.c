/* What stands in for the NCCL library. */
#include "places/nccl.h"
#include "places/sim/call.h"
#include "places/sim/collectives.h"
#include "places/sim/contexts.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

/* Values of ncclResult_t. */
enum {
    SUCCESS = 0,
    SYSTEM_ERROR = 2,
    INVALID_ARGUMENT = 4,
    INVALID_USAGE = 5
};

/* The outermost group that a thread has open. */
struct group {
    uint64_t thread, serial;
    unsigned depth;
    struct link link;
};

static struct group *open_group(const struct sim *sim)
{
    LIST_EACH(group, &sim->groups, struct group, link)
        if (group->thread == sim_thread())
            return group;
    return NULL;
}

bool sim_others_are_launching(const struct sim *sim)
{
    LIST_EACH(group, &sim->groups, struct group, link)
        if (group->thread != sim_thread())
            return true;
    return false;
}

static int start_group(void)
{
    LOCK(driver_called);
    if (sim_begin_call(sim, CALL_PLAIN, COST_CALL) != CUDA_SUCCESS)
        return SYSTEM_ERROR;
    struct group *group = open_group(sim);
    if (!group) {
        group = malloc(sizeof *group);
        if (!group)
            return SYSTEM_ERROR;
        *group = (struct group){.thread = sim_thread(), .serial = ++sim->groups_started};
        list_append(&sim->groups, &group->link);
    }
    group->depth++;
    return SUCCESS;
}

static int end_group(void)
{
    LOCK(driver_called);
    sim_spend(sim, COST_CALL);
    struct group *group = open_group(sim);
    if (!group)
        return REFUSE(sim, INVALID_USAGE, "bad group: ncclGroupEnd on a thread with none open");
    if (--group->depth == 0) {
        list_remove(&sim->groups, &group->link);
        free(group);
    }
    return SUCCESS;
}

void sim_check_launched(struct sim *sim, const struct stream *stream)
{
    LIST_EACH(group, &sim->groups, struct group, link)
        if (group->serial == stream->group)
            sim_report(sim,
                       "bad group: an event is recorded on a stream of device %d before the "
                       "ncclGroupEnd that launches its collective",
                       stream->device->ordinal);
}

static struct rank *rank_at(struct sim *sim, const char *call, const void *handle)
{
    struct rank *rank = sim_handles_find(&sim->rank_handles, handle);
    if (!rank)
        sim_report(sim,
                   "stale handle: %s with a communicator that is destroyed or not this machine's",
                   call);
    return rank;
}

CUresult sim_find_rank(struct sim *sim, const struct twin *twin, const struct stream *stream,
                       struct rank **rank)
{
    *rank = rank_at(sim, "a launch", twin->communicator);
    if (!*rank)
        return CUDA_ERROR_INVALID_HANDLE;
    if ((*rank)->ordinal != stream->device->ordinal)
        return REFUSE(sim, CUDA_ERROR_INVALID_HANDLE,
                      "wrong context: a communicator of device %d is used on a stream of device %d",
                      (*rank)->ordinal, stream->device->ordinal);
    return CUDA_SUCCESS;
}

/* NCCL may block a launch until the other ranks have made theirs. */
static void check_grouping(struct sim *sim, const struct rank *rank, const char *name)
{
    const struct clique *clique = rank->clique;
    for (const struct rank *other = clique->ranks; other < clique->ranks + clique->count; other++)
        if (other->launched > rank->launched && other->thread == rank->thread &&
            (!rank->group || other->group != rank->group))
            sim_report(sim,
                       "bad group: one thread launches \"%s\" for ranks %td and %td, and not "
                       "within one group",
                       name, other - clique->ranks, rank - clique->ranks);
}

void sim_enlist(struct sim *sim, struct stream *stream, struct operation *operation,
                struct rank *rank, const char *name)
{
    const struct group *group = open_group(sim);
    rank->thread = sim_thread();
    rank->group = stream->group = group ? group->serial : 0;
    sim_copy_name(operation->part.name, name);
    check_grouping(sim, rank, operation->part.name);
    operation->part.rank = rank;
    operation->part.turn = rank->launched++;
}

static int check_devices(struct sim *sim, int count, const int *devices)
{
    uint64_t seen = 0;
    for (int i = 0; i < count; i++) {
        if (sim_valid_device(sim, devices[i]) != CUDA_SUCCESS)
            return INVALID_ARGUMENT;
        if (seen & BIT(devices[i]))
            return REFUSE(sim, INVALID_USAGE, "bad communicator: device %d has two ranks",
                          devices[i]);
        if (sim->devices[devices[i]].faulted)
            return SYSTEM_ERROR;
        seen |= BIT(devices[i]);
    }
    return count > 0 ? SUCCESS : INVALID_ARGUMENT;
}

static bool add_ranks(struct sim *sim, struct clique *clique, const int *devices)
{
    for (int i = 0; i < clique->count; i++) {
        struct rank *rank = &clique->ranks[i];
        *rank = (struct rank){.clique = clique, .ordinal = devices[i]};
        rank->handle = sim_handles_add(&sim->rank_handles, rank);
        if (!rank->handle) {
            while (i-- > 0)
                sim_handles_remove(&sim->rank_handles, clique->ranks[i].handle);
            return false;
        }
    }
    return true;
}

static int create_all(void **communicators, int count, const int *devices)
{
    LOCK(driver_called);
    if (sim_begin_call(sim, CALL_ALLOCATION, COST_CALL) != CUDA_SUCCESS)
        return SYSTEM_ERROR;
    int result = check_devices(sim, count, devices);
    if (result != SUCCESS)
        return result;
    struct clique *clique = malloc(sizeof *clique + (size_t)count * sizeof *clique->ranks);
    if (clique)
        *clique = (struct clique){.count = count};
    if (!clique || !add_ranks(sim, clique, devices)) {
        free(clique);
        return SYSTEM_ERROR;
    }
    queue_push(&sim->cliques, &clique->node);
    for (int i = 0; i < count; i++)
        communicators[i] = clique->ranks[i].handle;
    return SUCCESS;
}

static int end_rank(const char *call, void *handle, bool aborting)
{
    LOCK(driver_called);
    sim_spend(sim, COST_CALL);
    struct rank *rank = rank_at(sim, call, handle);
    if (!rank)
        return INVALID_ARGUMENT;
    if (!aborting && !rank->aborted && rank->launched > rank->clique->turn &&
        !sim->devices[rank->ordinal].faulted)
        sim_report(sim, "freed too early: %s on device %d, with a collective that has not run",
                   call, rank->ordinal);
    sim_handles_remove(&sim->rank_handles, handle);
    rank->handle = NULL;
    rank->aborted = true;
    sim_recall_parts(sim, sim->now);
    return SUCCESS;
}

static int destroy(void *communicator)
{
    return end_rank("ncclCommDestroy", communicator, false);
}

static int abort_rank(void *communicator)
{
    return end_rank("ncclCommAbort", communicator, true);
}

static const char *explain(int result)
{
    switch (result) {
    case SUCCESS:
        return "no error";
    case INVALID_ARGUMENT:
        return "invalid argument";
    case INVALID_USAGE:
        return "invalid usage";
    default:
        return "simulated system error";
    }
}

void sim_report_leaked_communicators(struct sim *sim)
{
    for (uint32_t i = 0; i < sim->rank_handles.count; i++) {
        const struct rank *rank = sim->rank_handles.slots[i].object;
        if (rank)
            sim_report(sim, "leak: a communicator of device %d", rank->ordinal);
    }
    if (sim->groups.first)
        sim_report(sim, "leak: an NCCL group was never ended");
}

void sim_communicators_close(struct sim *sim)
{
    for (struct clique *clique; (clique = QUEUE_POP(&sim->cliques, struct clique, node));)
        free(clique);
    for (struct link *link = sim->groups.first, *next; link; link = next) {
        next = link->next;
        free(CONTAINER(link, struct group, link));
    }
    free(sim->rank_handles.slots);
}

void sim_install_communicators(struct driver *driver)
{
    static const struct nccl_table table = {
        .CommInitAll = create_all,
        .CommDestroy = destroy,
        .CommAbort = abort_rank,
        .GroupStart = start_group,
        .GroupEnd = end_group,
        .GetErrorString = explain,
    };
    driver->hooks.nccl = &table;
}
