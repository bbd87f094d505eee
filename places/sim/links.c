#include "places/sim/links.h"

#include <math.h>

void sim_links_init(struct sim *sim)
{
    const struct model *model = &sim->model;
    sim->host_out.capacity = sim->host_in.capacity = model->host_memory;
    sim->pageable_up.capacity = model->pageable_up;
    sim->pageable_down.capacity = model->pageable_down;
    sim->host_to_host.capacity = model->host_to_host;
    for (struct device *device = sim->devices; device < sim->devices + model->devices; device++) {
        device->idle_engines = model->copy_engines;
        device->processors.capacity = 1;
        device->memory.capacity = model->device_memory;
        device->up.capacity = device->down.capacity = model->host_link;
        device->host_link.capacity = model->host_link_both;
        device->peer_in.capacity = device->peer_out.capacity = model->peer_link;
    }
}

struct route sim_route(struct sim *sim, int from, int to, bool pageable)
{
    struct device *devices = sim->devices;
    if (from == to)
        return (struct route){{from == SIM_HOST ? &sim->host_to_host : &devices[from].memory}};
    if (from == SIM_HOST)
        return (struct route){{&sim->host_out, &devices[to].up, &devices[to].host_link,
                               pageable ? &sim->pageable_up : NULL}};
    if (to == SIM_HOST)
        return (struct route){{&sim->host_in, &devices[from].down, &devices[from].host_link,
                               pageable ? &sim->pageable_down : NULL}};
    return (struct route){{&devices[from].peer_out, &devices[to].peer_in}};
}

static size_t length(const struct route *route)
{
    size_t count = 0;
    while (count < ROUTE_LINKS && route->links[count])
        count++;
    return count;
}

double sim_time_alone(const struct operation *operation)
{
    double rate = INFINITY;
    for (size_t i = 0; i < length(&operation->route); i++)
        rate = fmin(rate, operation->route.links[i]->capacity);
    return operation->work / rate;
}

/* Those that are running and have no rate yet. */
SLIST_HEAD(claimants, stream);

static const struct route *route_of(const struct stream *stream)
{
    return &STAILQ_FIRST(&stream->queue)->route;
}

static struct claimants gather_claimants(struct sim *sim)
{
    struct claimants claimants = SLIST_HEAD_INITIALIZER(claimants);
    for (struct stream *each = TAILQ_FIRST(&sim->busy); each; each = TAILQ_NEXT(each, busy)) {
        if (each->phase != PHASE_RUNNING)
            continue;
        SLIST_INSERT_HEAD(&claimants, each, claimant);
        const struct route *route = route_of(each);
        for (size_t i = 0; i < length(route); i++) {
            route->links[i]->spare = route->links[i]->capacity;
            route->links[i]->claimants++;
        }
    }
    return claimants;
}

static double fair_share(const struct stream *stream)
{
    const struct route *route = route_of(stream);
    double share = INFINITY;
    for (size_t i = 0; i < length(route); i++)
        share = fmin(share, route->links[i]->spare / route->links[i]->claimants);
    return share;
}

static void grant_share(struct sim *sim, struct stream *stream)
{
    double rate = fair_share(stream);
    const struct route *route = route_of(stream);
    for (size_t i = 0; i < length(route); i++) {
        route->links[i]->spare -= rate;
        route->links[i]->claimants--;
    }
    stream->due = sim->device_time + (stream->due - sim->device_time) * (stream->rate / rate);
    stream->rate = rate;
}

/* The most constrained goes first, so that what it cannot use is left for the others. */
void sim_links_divide(struct sim *sim)
{
    struct claimants claimants = gather_claimants(sim);
    while (!SLIST_EMPTY(&claimants)) {
        struct stream *poorest = SLIST_FIRST(&claimants);
        for (struct stream *each = poorest; each; each = SLIST_NEXT(each, claimant))
            if (fair_share(each) < fair_share(poorest))
                poorest = each;
        SLIST_REMOVE(&claimants, poorest, stream, claimant);
        grant_share(sim, poorest);
    }
}
