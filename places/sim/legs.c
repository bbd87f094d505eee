#include "places/sim/legs.h"

#include "places/sim/blocks.h"
#include "places/sim/channels.h"
#include "support/bits.h"

#include <string.h>

/* The block of one end of a copy that holds its byte number `done`, which is null for pageable
 * memory. Lowers `until` to the number of the first byte past that block. */
static const struct block *block_for(const struct sim *sim, const char *base, size_t pitch,
                                     size_t width, uint64_t done, uint64_t *until)
{
    const struct block *block =
        sim_block_at(sim, (uintptr_t)base + done / width * pitch + done % width);
    if (block && block->reservation) {
        uint64_t room = block->range.end - (uintptr_t)base;
        pitch = max_u64(pitch, width);
        *until = min_u64(*until, room / pitch * width + min_u64(room % pitch, width));
    }
    return block;
}

/* Managed memory is taken to be across the host link from the other end. */
static int location(const struct block *block, const struct block *other,
                    const struct sim_device *device)
{
    if (sim_on_device(block))
        return block->device->ordinal;
    return sim_on_host(block) || sim_on_device(other) ? SIM_HOST : device->ordinal;
}

/* Without peer access the bytes go through the host. */
static struct route route_between(struct sim *sim, const struct block *from, const struct block *to,
                                  const struct sim_device *device, const struct copy *copy)
{
    if (copy->word_bytes)
        return sim_route(sim, device->ordinal, location(to, NULL, device), false);
    int source = location(from, to, device);
    int target = location(to, from, device);
    if (!copy->between_contexts || source == target || source == SIM_HOST || target == SIM_HOST ||
        sim->devices[target].peers & BIT(source))
        return sim_route(sim, source, target, !from || !to);
    struct sim_device *sender = &sim->devices[source], *receiver = &sim->devices[target];
    return (struct route){{&sender->down, &sender->host_link, &receiver->up, &receiver->host_link}};
}

static bool enqueue_leg(struct sim *sim, struct stream *stream, struct operation leg)
{
    struct operation *operation = sim_operation_create(leg);
    if (operation)
        sim_enqueue(sim, stream, operation);
    return operation;
}

CUresult sim_enqueue_legs(struct sim *sim, struct stream *stream, const struct copy *copy)
{
    struct operation leg = {.kind = OPERATION_COPY, .copy = {.rows = 0}};
    uint64_t bytes = copy->width * copy->rows;
    for (uint64_t done = 0, until; done < bytes; done = until) {
        until = bytes;
        const struct block *from =
            block_for(sim, copy->from, copy->from_pitch, copy->width, done, &until);
        const struct block *to =
            block_for(sim, copy->to, copy->to_pitch, copy->width, done, &until);
        struct route route = route_between(sim, from, to, stream->device, copy);
        if (done > 0 && memcmp(&route, &leg.route, sizeof route) != 0) {
            if (!enqueue_leg(sim, stream, leg))
                return CUDA_ERROR_OUT_OF_MEMORY;
            leg.work = 0;
        }
        leg.route = route;
        leg.work += (double)(until - done);
    }
    leg.copy = *copy;
    return enqueue_leg(sim, stream, leg) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

struct operation sim_single_leg(struct sim *sim, const struct sim_device *device,
                                const struct copy *copy)
{
    return (struct operation){
        .kind = OPERATION_COPY,
        .work = (double)(copy->width * copy->rows * (copy->more_slices + 1)),
        .route = route_between(sim, sim_block_at(sim, (uintptr_t)copy->from),
                               sim_block_at(sim, (uintptr_t)copy->to), device, copy),
        .copy = *copy,
    };
}
