#include "tests/runtime/random/census.h"

#include "support/bits.h"

#include <berth/topology.h>
#include <stdio.h>

static const char *const places[WHEREABOUTS] = {
    "affine",   "host",        "host node",     "managed",      "composite", "replicated",
    "deferred", "user pinned", "user pageable", "user managed", "auto",      "device",
    "green",    "domain",      "user device",   "CUDA context"};

static const char *const settings[SETTING_KINDS] = {"auto",  "host",   "host node", "device",
                                                    "green", "domain", "stream",    "CUDA context"};

static const char *const traits[TRAITS] = {
    [TRAIT_ONE_AXIS] = "a grid of one axis",
    [TRAIT_TWO_AXES] = "a grid of two axes",
    [TRAIT_THREE_AXES] = "a grid of three axes",
    [TRAIT_FOUR_AXES] = "a grid of four axes",
    [TRAIT_REPEATED_MEMBER] = "a repeated member",
    [TRAIT_DEFAULT_PARTITION] = "the default partition",
    [TRAIT_BLOCKED] = "a blocked partition",
    [TRAIT_CYCLIC] = "a cyclic partition",
    [TRAIT_TILED] = "a tiled partition",
    [TRAIT_OWNER_FUNCTION] = "an owner function",
    [TRAIT_GIVEN_PARTITION] = "a datum divided by its task's partition",
    [TRAIT_INHERITED_PARTITION] = "a datum divided like its task's first composite",
    [TRAIT_SHARED_BOX] = "a box that is shared out",
    [TRAIT_SEVERAL_BLOCKS] = "a composite with blocks of several members",
    [TRAIT_HOST_BLOCKS] = "a composite with blocks on the host",
    [TRAIT_SOME_AXES_REPLICATED] = "replication over some axes",
    [TRAIT_LARGE_BROADCAST] = "a large broadcast",
    [TRAIT_JOINT_WRITE] = "a joint write",
    [TRAIT_CONFINED_WRITE] = "a confined write",
    [TRAIT_HALO] = "a halo",
    [TRAIT_PERIODIC_HALO] = "a periodic halo",
    [TRAIT_GRID_WRITES_TOKEN] = "a grid that writes a token",
    [TRAIT_GRID_SCRATCH] = "a grid with scratch",
    [TRAIT_GRID_KERNEL] = "a launch descriptor on a grid",
    [TRAIT_MEMBER_FAILS] = "a member whose body fails",
    [TRAIT_MEMBER_SETS_WORD] = "a member that fails by its status word",
    [TRAIT_GRID_CANCELLED] = "a cancelled grid task",
    [TRAIT_EVEN_SPLIT] = "a tile of an even split",
    [TRAIT_UNEVEN_SPLIT] = "a tile of an uneven split",
    [TRAIT_SPLIT_PARENT] = "a task on a datum that is split",
    [TRAIT_TILE_ON_GRID] = "a tile on a grid",
    [TRAIT_HALO_WITH_CORNERS] = "a tile's halo, with corners",
    [TRAIT_HALO_WITHOUT_CORNERS] = "a tile's halo, without corners",
    [TRAIT_TILING_DESTROYED] = "a tiling that is destroyed",
    [TRAIT_BOX_COPY] = "a box copy",
    [TRAIT_COPY_WITHIN_DATUM] = "a box copy within one datum",
    [TRAIT_GROWTH] = "a datum that grows",
    [TRAIT_SHRINKING] = "a datum that shrinks",
    [TRAIT_COMMUTE] = "a commutative access",
    [TRAIT_COMMUTE_IN_BOX] = "a commutative access to a box",
    [TRAIT_COMMUTE_ON_GRID] = "a commutative access on a grid",
    [TRAIT_SUM] = "a sum",
    [TRAIT_MIN] = "a minimum",
    [TRAIT_MAX] = "a maximum",
    [TRAIT_OWN_REDUCER] = "a reducer of the caller's",
    [TRAIT_CPU_REDUCER] = "a reducer with only CPU bodies",
    [TRAIT_REDUCTION_FROM_IDENTITY] = "a reduction into a datum with no value",
    [TRAIT_REDUCTION_ON_GRID] = "a reduction on a grid",
    [TRAIT_REDUCTION_INTO_TILE] = "a reduction into a tile",
    [TRAIT_COST_HINT] = "a cost hint that is planned for",
    [TRAIT_PRIORITY] = "a priority",
    [TRAIT_HYBRID] = "a task for a CPU or a GPU",
    [TRAIT_FULL_WINDOW] = "a full window",
    [TRAIT_LONG_STRETCH] = "a long stretch with no wait on the context",
    [TRAIT_HEAP_FAILS] = "a heap allocation that fails",
    [TRAIT_REFUSED_TASK] = "a task that is refused for lack of memory",
    [TRAIT_FILL] = "a fill",
    [TRAIT_WHOLE_COPY] = "a copy of a whole datum",
    [TRAIT_LAUNCHED_TASK] = "a launch of a task",
    [TRAIT_LAUNCHED_COPY] = "a launch of a copy",
    [TRAIT_LAUNCHED_BOX_COPY] = "a launch of a box copy",
    [TRAIT_LAUNCHED_FILL] = "a launch of a fill",
    [TRAIT_LAUNCHED_PREFETCH] = "a launch of a prefetch",
    [TRAIT_LAUNCHED_DISCARD] = "a launch of a discard",
    [TRAIT_LAUNCHED_TEMPORARY] = "a launch with a temporary",
    [TRAIT_LAUNCHED_LOOP] = "a launch of a loop",
    [TRAIT_LAUNCHED_GRID] = "a launch of a task on a grid",
    [TRAIT_LAUNCHED_HALO] = "a launch with a tile's halo",
    [TRAIT_LAUNCHED_COMMUTE] = "a launch of a task that commutes",
    [TRAIT_LAUNCHED_REDUCTION] = "a launch of a reduction",
    [TRAIT_LAUNCHED_FAILURE] = "a launch of a body that fails",
    [TRAIT_LAUNCHED_WORD] = "a launch of a task that sets its status word",
    [TRAIT_LAUNCHED_UNREPLAYABLE] = "a launch of a kind that is not replayable",
    [TRAIT_NESTED_LAUNCH] = "a launch that is recorded",
    [TRAIT_NEW_ARGUMENTS] = "new arguments in a recording",
    [TRAIT_LAUNCH_OF_DESTROYED] = "a launch that names a destroyed datum",
    [TRAIT_LAUNCH_OF_BLANK] = "a launch that would read no value",
    [TRAIT_LAUNCH_CANCELLED] = "a launch that is cancelled",
    [TRAIT_LAUNCH_OUTLIVES] = "a recording destroyed right after a launch",
    [TRAIT_NO_TURNS] = "a loop of no turns",
    [TRAIT_COUNTED_LOOP] = "a loop of several turns",
    [TRAIT_LOOP_ENDED_BY_DATUM] = "a loop that a datum ends",
    [TRAIT_SEVERAL_DOMAINS] = "a domain that is a part of its device",
    [TRAIT_COMPOSITES_EXCEED_BUDGET] = "more composites than the budget holds",
    [TRAIT_REPLICAS_EXCEED_BUDGET] = "more replicas than the budget holds",
    [TRAIT_EVICTION_TO_HOST] = "an eviction to the host",
    [TRAIT_HYBRID_TOO_LARGE] = "a task for a CPU or a GPU that fits no GPU",
    [TRAIT_GRAPH_LAUNCHED] = "a recording's graph that is launched",
    [TRAIT_GRAPH_UPDATED] = "a graph that is updated",
    [TRAIT_GRAPH_REBUILT] = "a graph that is built again",
    [TRAIT_GRAPH_UNDER_PRESSURE] = "graphs and evictions",
    [TRAIT_COUNTED_ON_DEVICE] = "a counted loop on a device",
    [TRAIT_WHILE_ON_DEVICE] = "a loop on a device that a datum ends",
    [TRAIT_AUTO_REPLAY] = "automatic replay of a short stretch",
    [TRAIT_AUTO_REPLAY_UNBROKEN] = "automatic replay of an unbroken run",
    [TRAIT_AUTO_NEW_ARGUMENT] = "automatic replay that meets another argument",
    [TRAIT_AUTO_NEW_DATUM] = "automatic replay that meets another datum",
    [TRAIT_AUTO_NEW_PLACE] = "automatic replay that meets another place",
    [TRAIT_AUTO_WAIT] = "automatic replay that meets a wait",
    [TRAIT_AUTO_FAILURE] = "automatic replay that meets a failure",
    [TRAIT_AUTO_CANCELLATION] = "automatic replay that meets a cancellation",
    [TRAIT_AUTO_DESTRUCTION] = "automatic replay that meets a destroyed datum",
    [TRAIT_AUTO_ANY_STEP] = "automatic replay that meets a random step",
    [TRAIT_EVICTION_TO_PEER] = "an eviction to a peer",
    [TRAIT_DRIVER_FAILS] = "a driver allocation that fails",
    [TRAIT_STARVED_TASK] = "a task that fails for lack of memory",
    [TRAIT_COLLECTIVE] = "a collective of several members",
};

static const struct {
    const char *phrase;
    const char *const *names;
    unsigned without_gpu, with_gpu; /* how many of the items */
    uint64_t refused;
} topics[TOPICS] = {
    [TASK_PLACES] = {"a task's datum at", places, AT_AUTO, WHEREABOUTS, 0},
    [GRID_TASK_PLACES] = {"a grid task's datum at", places, AT_AUTO, AT_CUDA_CONTEXT, 0},
    [LEASE_PLACES] = {"a lease at", places, AT_AUTO, WHEREABOUTS, 0},
    [PREFETCH_PLACES] = {"a prefetch to", places, AT_AUTO, WHEREABOUTS,
                         BIT(AT_AFFINE) | BIT(AT_DEFERRED)},
    [KEEP_PLACES] = {"a datum kept at", places, AT_AUTO, WHEREABOUTS,
                     BIT(AT_AFFINE) | BIT(AT_AUTO) | BIT(AT_REPLICATED) | BIT(AT_DEFERRED)},
    [TASK_SETTINGS] = {"a task on", settings, IN_DEVICE, SETTING_KINDS, 0},
    [MEMBER_SETTINGS] = {"a member on", settings, IN_DEVICE, SETTING_KINDS, BIT(IN_AUTO)},
    [TRAITS_SEEN] = {"a program with", traits, TRAIT_SEVERAL_DOMAINS, TRAITS, 0},
};

const char *whereabouts_name(enum whereabouts whereabouts)
{
    return places[whereabouts];
}

static double speed_from_first_device(const struct rig *rig, berth_place to)
{
    berth_route route;
    EXPECT_OK(berth_machine_route(rig->machine, berth_place_device(0), to, &route));
    return route.bytes_per_second;
}

static bool has_a_peer_nearer_than_the_host(const struct rig *rig)
{
    for (int device = 1; device < rig->devices; device++)
        if (speed_from_first_device(rig, berth_place_device(device)) >
            speed_from_first_device(rig, berth_place_host()))
            return true;
    return false;
}

static bool allows_trait(const struct rig *rig, enum trait trait)
{
    switch (trait) {
    case TRAIT_EVICTION_TO_PEER:
        return has_a_peer_nearer_than_the_host(rig);
    case TRAIT_DRIVER_FAILS:
        return rig_is_simulated(rig);
    case TRAIT_STARVED_TASK:
        return rig_is_stepped(rig);
    case TRAIT_GRAPH_UPDATED:
    case TRAIT_COUNTED_ON_DEVICE:
    case TRAIT_WHILE_ON_DEVICE:
        return rig->split == 1;
    case TRAIT_COLLECTIVE:
        return rig_is_simulated(rig) && rig_gpu_of(rig, rig->devices - 1) > 0;
    default:
        /* These are rare, and the same on every machine, so only one has to wait for them. */
        return trait < TRAIT_AUTO_REPLAY_UNBROKEN || trait > TRAIT_AUTO_ANY_STEP ||
               rig->backend == ON_H100X1;
    }
}

static bool allows(const struct rig *rig, enum topic topic, unsigned item)
{
    if (item >= (rig->devices > 0 ? topics[topic].with_gpu : topics[topic].without_gpu))
        return false;
    return topic == TRAITS_SEEN ? allows_trait(rig, item) : !(topics[topic].refused & BIT(item));
}

bool census_lacks_replay(const struct census *census, const struct rig *rig)
{
    for (enum trait trait = TRAIT_LAUNCHED_TASK; trait <= TRAIT_AUTO_ANY_STEP; trait++) {
        bool is_of_replay = trait <= TRAIT_LOOP_ENDED_BY_DATUM || trait >= TRAIT_GRAPH_LAUNCHED;
        if (is_of_replay && !census->drawn[TRAITS_SEEN][trait] && allows(rig, TRAITS_SEEN, trait))
            return true;
    }
    return false;
}

const char *census_find_gap(const struct census *census, const struct rig *rig)
{
    static char gap[128];
    for (enum topic topic = 0; topic < TOPICS; topic++)
        for (unsigned item = 0; item < TRAITS; item++)
            if (!census->drawn[topic][item] && allows(rig, topic, item)) {
                snprintf(gap, sizeof gap, "%s %s", topics[topic].phrase, topics[topic].names[item]);
                return gap;
            }
    return NULL;
}
