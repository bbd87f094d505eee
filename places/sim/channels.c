#include "places/sim/channels.h"

#include <math.h>

#define EACH_CHANNEL(channel, operation) \
    for (struct channel *const *channel = (operation)->route.channels; *(channel); (channel)++)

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
        device->host_link.capacity = sim_model_host_link_both(model, ordinal);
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

double sim_time_alone(const struct operation *operation)
{
    double rate = INFINITY;
    EACH_CHANNEL(channel, operation)
        rate = fmin(rate, (*channel)->capacity);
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

/* Kernels contend only with those of their device. Any two copies may share a link. */
static bool are_rivals(const struct stream *a, const struct stream *b)
{
    return is_kernel(a) ? is_kernel(b) && a->device == b->device : !is_kernel(b);
}

/* Takes back its share, and counts the work that was done with it. */
static void settle(const struct sim *sim, struct stream *stream)
{
    const struct sim_device *device = stream->device;
    double done = stream->rate * fmax(sim->device_time - stream->counted_at, 0);
    stream->work_left = device->faulted ? 0 : fmax(stream->work_left - done, 0);
    bool may_stall = is_kernel(stream) && !device->faulted;
    stream->counted_at = fmax(sim->device_time, may_stall ? device->resumes : 0);
    EACH_CHANNEL(channel, sim_head(stream))
        **channel =
            (struct channel){.capacity = (*channel)->capacity, .spare = (*channel)->capacity};
}

static double longest_slice_below(const struct list *claimants, int priority)
{
    double longest = 0;
    LIST_EACH(each, claimants, struct stream, claimant)
        if (priority_of(each) > priority && is_kernel(each))
            longest = fmax(longest, sim_slice_of(&sim_head(each)->demand));
    return longest;
}

static void stake_claim(struct stream *stream, double hindrance)
{
    const struct operation *operation = sim_head(stream);
    stream->weight = is_kernel(stream) ? sim_slice_of(&operation->demand) : 1;
    stream->most_rate = is_kernel(stream) ? sim_width_of(&operation->demand, hindrance) : INFINITY;
    EACH_CHANNEL(channel, operation)
        (*channel)->claims += stream->weight;
}

/* The rate that it could have for each unit of its weight. */
static double fair_level(const struct stream *stream)
{
    double level = stream->most_rate / stream->weight;
    EACH_CHANNEL(channel, sim_head(stream)) {
        /* Rounding may have left less than its own claim. */
        double claims = (*channel)->claims > stream->weight ? (*channel)->claims : stream->weight;
        double here = (*channel)->spare / claims;
        level = here < level ? here : level;
    }
    return level;
}

static void grant(struct stream *stream, double rate)
{
    stream->rate = rate > 0 ? rate : 0;
    EACH_CHANNEL(channel, sim_head(stream)) {
        (*channel)->spare -= stream->rate;
        (*channel)->claims -= stream->weight;
    }
    stream->due = stream->counted_at;
    if (stream->work_left > 0)
        stream->due += rate > 0 ? stream->work_left / rate : INFINITY;
}

/* Serves the claimants of one priority, and takes them off the list. The most constrained goes
 * first, so that what it cannot use is left for the others. */
static void divide_among(struct list *claimants, int priority)
{
    double hindrance = longest_slice_below(claimants, priority);
    LIST_EACH(each, claimants, struct stream, claimant)
        if (priority_of(each) == priority)
            stake_claim(each, hindrance);
    for (;;) {
        struct stream *poorest = NULL;
        double least = INFINITY;
        LIST_EACH(each, claimants, struct stream, claimant) {
            if (priority_of(each) != priority)
                continue;
            double level = fair_level(each);
            if (!poorest || level < least) {
                poorest = each;
                least = level;
            }
        }
        if (!poorest)
            return;
        list_remove(claimants, &poorest->claimant);
        grant(poorest, least * poorest->weight);
    }
}

static int highest_priority(const struct list *claimants)
{
    int highest = 0;
    LIST_EACH(each, claimants, struct stream, claimant)
        if (priority_of(each) < highest)
            highest = priority_of(each);
    return highest;
}

void sim_channels_divide(struct sim *sim, const struct stream *changed)
{
    struct list claimants = {0};
    LIST_EACH(each, &sim->busy, struct stream, busy) {
        if (each->phase == PHASE_RUNNING && are_rivals(each, changed)) {
            settle(sim, each);
            list_append(&claimants, &each->claimant);
        }
    }
    while (claimants.first)
        divide_among(&claimants, highest_priority(&claimants));
}

void sim_channels_run(struct sim *sim, struct stream *stream, double work)
{
    sim_set_phase(stream, PHASE_RUNNING, INFINITY);
    stream->work_left = work;
    stream->rate = 0;
    sim_channels_divide(sim, stream);
}
