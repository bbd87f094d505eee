#include "tests/runtime/random/census.h"

#include "support/bits.h"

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
    [TRAIT_SEVERAL_DOMAINS] = "a domain that is a part of its device",
    [TRAIT_COMPOSITES_EXCEED_BUDGET] = "more composites than the budget holds",
    [TRAIT_REPLICAS_EXCEED_BUDGET] = "more replicas than the budget holds",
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

static uint64_t allowed(const struct rig *rig, enum topic topic)
{
    unsigned count = rig->devices > 0 ? topics[topic].with_gpu : topics[topic].without_gpu;
    uint64_t items = (BIT(count) - 1) & ~topics[topic].refused;
    bool simulates_gpus = rig_is_simulated(rig) && rig_gpu_of(rig, rig->devices - 1) > 0;
    return topic == TRAITS_SEEN && !simulates_gpus ? items & ~BIT(TRAIT_COLLECTIVE) : items;
}

const char *census_find_gap(const struct census *census, const struct rig *rig)
{
    static char gap[128];
    for (enum topic topic = 0; topic < TOPICS; topic++) {
        uint64_t missing = allowed(rig, topic) & ~census->drawn[topic];
        if (missing) {
            snprintf(gap, sizeof gap, "%s %s", topics[topic].phrase,
                     topics[topic].names[lowest_bit(missing)]);
            return gap;
        }
    }
    return NULL;
}
