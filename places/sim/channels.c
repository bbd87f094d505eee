#include "places/sim/channels.h"

#include <math.h>

void sim_channels_init(struct sim *sim)
{
    const struct model *model = &sim->model;
    sim->host_out.capacity = sim->host_in.capacity = model->host_memory;
    sim->pageable_up.capacity = model->pageable_up;
    sim->pageable_down.capacity = model->pageable_down;
    sim->host_to_host.capacity = model->host_to_host;
    for (int ordinal = 0; ordinal < model->devices; ordinal++) {
        struct sim_device *device = &sim->devices[ordinal];
        device->idle_engines = model->copy_engines;
        device->processors.capacity = 1;
        device->memory.capacity = model->device_memory;
        device->up.capacity = device->down.capacity = sim_model_host_link(model, ordinal);
        device->host_link.capacity = model->both_ways * device->up.capacity;
        device->peer_in.capacity = device->peer_out.capacity = sim_model_peer_ports(model, ordinal);
        for (int peer = 0; peer < model->devices; peer++)
            device->to_peer[peer].capacity = sim_model_peer_link(model, ordinal, peer);
    }
}

struct route sim_route(struct sim *sim, int from, int to, bool pageable)
{
    struct sim_device *devices = sim->devices;
    if (from == to)
        return (struct route){{from == SIM_HOST ? &sim->host_to_host : &devices[from].memory}};
    if (from == SIM_HOST)
        return (struct route){{&sim->host_out, &devices[to].up, &devices[to].host_link,
                               pageable ? &sim->pageable_up : NULL}};
    if (to == SIM_HOST)
        return (struct route){{&sim->host_in, &devices[from].down, &devices[from].host_link,
                               pageable ? &sim->pageable_down : NULL}};
    return (struct route){
        {&devices[from].peer_out, &devices[from].to_peer[to], &devices[to].peer_in}};
}

static size_t length(const struct route *route)
{
    size_t count = 0;
    while (count < ROUTE_CHANNELS && route->channels[count])
        count++;
    return count;
}

double sim_time_alone(const struct operation *operation)
{
    double rate = INFINITY;
    for (size_t i = 0; i < length(&operation->route); i++)
        rate = fmin(rate, operation->route.channels[i]->capacity);
    return operation->work / rate;
}

static bool is_kernel(const struct stream *stream)
{
    return sim_head(stream)->kind == OPERATION_TWIN;
}

static int priority_of(const struct stream *stream)
{
    return is_kernel(stream) ? stream->priority : 0;
}

/* Takes back every share, and counts the work that was done with it. */
static void settle(struct sim *sim)
{
    LIST_EACH(each, &sim->busy, struct stream, busy) {
        if (each->phase != PHASE_RUNNING)
            continue;
        double done = each->rate * fmax(sim->device_time - each->counted_at, 0);
        each->work_left = each->device->faulted ? 0 : fmax(each->work_left - done, 0);
        bool may_stall = is_kernel(each) && !each->device->faulted;
        each->counted_at = fmax(sim->device_time, may_stall ? each->device->resumes : 0);
        const struct route *route = &sim_head(each)->route;
        for (size_t i = 0; i < length(route); i++)
            route->channels[i]->spare = route->channels[i]->capacity;
    }
}

static struct list gather_claimants(struct sim *sim, int priority)
{
    struct list claimants = {0};
    LIST_EACH(each, &sim->busy, struct stream, busy) {
        if (each->phase != PHASE_RUNNING || priority_of(each) != priority)
            continue;
        list_append(&claimants, &each->claimant);
        const struct route *route = &sim_head(each)->route;
        for (size_t i = 0; i < length(route); i++)
            route->channels[i]->claimants++;
    }
    return claimants;
}

static double fair_share(const struct stream *stream)
{
    const struct route *route = &sim_head(stream)->route;
    double share = INFINITY;
    for (size_t i = 0; i < length(route); i++)
        share = fmin(share, route->channels[i]->spare / route->channels[i]->claimants);
    return share;
}

static void grant_share(struct stream *stream)
{
    stream->rate = fmax(fair_share(stream), 0);
    const struct route *route = &sim_head(stream)->route;
    for (size_t i = 0; i < length(route); i++) {
        route->channels[i]->spare -= stream->rate;
        route->channels[i]->claimants--;
    }
    stream->due = stream->counted_at;
    if (stream->work_left > 0)
        stream->due += stream->rate > 0 ? stream->work_left / stream->rate : INFINITY;
}

/* The most constrained goes first, so that what it cannot use is left for the others. */
static void divide_among(struct list claimants)
{
    while (claimants.first) {
        struct stream *poorest = CONTAINER(claimants.first, struct stream, claimant);
        LIST_EACH(each, &claimants, struct stream, claimant)
            if (fair_share(each) < fair_share(poorest))
                poorest = each;
        list_remove(&claimants, &poorest->claimant);
        grant_share(poorest);
    }
}

void sim_channels_divide(struct sim *sim)
{
    settle(sim);
    for (int priority = SIM_HIGHEST_PRIORITY; priority <= 0; priority++)
        divide_among(gather_claimants(sim, priority));
}

void sim_channels_run(struct sim *sim, struct stream *stream, double work)
{
    sim_set_phase(stream, PHASE_RUNNING, INFINITY);
    stream->work_left = work;
    stream->rate = 0;
    sim_channels_divide(sim);
}
