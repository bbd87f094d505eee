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

static struct list gather_claimants(struct sim *sim)
{
    struct list claimants = {0};
    LIST_EACH(each, &sim->busy, struct stream, busy) {
        if (each->phase != PHASE_RUNNING)
            continue;
        list_append(&claimants, &each->claimant);
        const struct route *route = &sim_head(each)->route;
        for (size_t i = 0; i < length(route); i++) {
            route->channels[i]->spare = route->channels[i]->capacity;
            route->channels[i]->claimants++;
        }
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

static void grant_share(struct sim *sim, struct stream *stream)
{
    double rate = fair_share(stream);
    const struct route *route = &sim_head(stream)->route;
    for (size_t i = 0; i < length(route); i++) {
        route->channels[i]->spare -= rate;
        route->channels[i]->claimants--;
    }
    stream->due = sim->device_time + (stream->due - sim->device_time) * (stream->rate / rate);
    stream->rate = rate;
}

/* The most constrained goes first, so that what it cannot use is left for the others. */
void sim_channels_divide(struct sim *sim)
{
    for (struct list claimants = gather_claimants(sim); claimants.first;) {
        struct stream *poorest = CONTAINER(claimants.first, struct stream, claimant);
        LIST_EACH(each, &claimants, struct stream, claimant)
            if (fair_share(each) < fair_share(poorest))
                poorest = each;
        list_remove(&claimants, &poorest->claimant);
        grant_share(sim, poorest);
    }
}
