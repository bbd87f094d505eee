#include "scheduler/eviction.h"

#include "scheduler/coherence.h"
#include "scheduler/instances.h"
#include "scheduler/route.h"
#include "scheduler/spoil.h"
#include "scheduler/trace/trace.h"

/* A peer keeps a share of its room for its own tasks. */
static bool has_room_to_lend(const struct memory *memory, uint64_t bytes)
{
    uint64_t room = memory_room(memory);
    return memory_in_use(memory) + bytes <= room - room / 4 && memory->held + bytes <= room;
}

/* A value that is final goes home, where it must go anyway. Otherwise a peer that is in use already
 * will do, if that is quicker. Only once, or two devices could pass a value to and fro for ever. */
static memory_id choose_refuge(struct scheduler *scheduler, const struct instance *victim,
                               uint64_t peers)
{
    const berth_data *data = victim->data;
    memory_id best = is_host_memory(data->home_memory) ? data->home_memory : MEMORY_PINNED;
    if ((data->writes_back && !data->gates) || !is_device_memory(victim->memory) ||
        victim->is_refuge)
        return best;
    uint64_t bytes = block_bytes(data->bytes);
    double least = route_seconds(scheduler, best, victim->memory, bytes);
    uint64_t most_free = 0;
    EACH_BIT(device, peers) {
        const struct memory *peer = scheduler_device_memory(scheduler, device);
        if (!scheduler->gpus[device].open || peer->id == data->home_memory ||
            !has_room_to_lend(peer, datum_instance(data, peer->id) ? 0 : bytes) ||
            !route_is_direct(scheduler, peer->id, victim->memory))
            continue;
        uint64_t free = memory_room(peer) - memory_in_use(peer);
        if (route_seconds(scheduler, peer->id, victim->memory, bytes) < least && free > most_free) {
            best = peer->id;
            most_free = free;
        }
    }
    return best;
}

berth_status evict(struct scheduler *scheduler, const struct job *job, struct instance *victim,
                   uint64_t wanted)
{
    berth_data *data = victim->data;
    if (coherence_holds_only_copy(victim) && !value_is_doomed(data)) {
        memory_id refuge = choose_refuge(scheduler, victim, scheduler->devices & ~wanted);
        if (!datum_instance(data, refuge)) {
            struct sort sort =
                sort_for(scheduler, refuge, data->bytes, (int)lowest_bit(instance_devices(victim)));
            struct instance *block = memory_take(scheduler, &sort, false);
            if (!block) {
                berth_status status = memory_stock(scheduler, &sort);
                /* A peer that has refused has less room now, and is not chosen again. */
                return status == BERTH_ERROR_OUT_OF_MEMORY && sort.devices ? BERTH_OK : status;
            }
            instance_attach(data, block);
        }
        /* A value in doubt may be garbage, which must not go home. */
        if (refuge == data->home_memory)
            TRY(await_doubts(scheduler, data, NULL));
        datum_instance(data, refuge)->is_refuge = true;
        TRY(coherence_rescue(scheduler, job, victim, refuge));
    }
    if (scheduler->tracer)
        trace_eviction(scheduler->tracer, victim);
    victims_note_evicted(victim);
    instance_detach(scheduler, victim);
    scheduler->counters.evictions++;
    return BERTH_OK;
}
