/* What the programs on one back end have drawn, so that none of it can quietly drop out. */
#ifndef BERTH_TESTS_RUNTIME_RANDOM_CENSUS_H
#define BERTH_TESTS_RUNTIME_RANDOM_CENSUS_H

#include "tests/fixtures/rig.h"

/* The kinds of data place. Those from AT_AUTO on need a GPU. */
enum whereabouts {
    AT_AFFINE,
    AT_HOST,
    AT_HOST_NODE,
    AT_MANAGED,
    AT_COMPOSITE,
    AT_REPLICATED,
    AT_DEFERRED,
    AT_USER_PINNED,
    AT_USER_PAGEABLE,
    AT_USER_MANAGED,
    AT_AUTO,
    AT_DEVICE,
    AT_GREEN,
    AT_DOMAIN,
    AT_USER_DEVICE,
    AT_CUDA_CONTEXT,
    WHEREABOUTS
};

/* The kinds of execution place, other than grids. Those from IN_DEVICE on need a GPU. */
enum setting_kind {
    IN_AUTO,
    IN_HOST,
    IN_HOST_NODE,
    IN_DEVICE,
    IN_GREEN,
    IN_DOMAIN,
    IN_STREAM,
    IN_CUDA_CONTEXT,
    SETTING_KINDS
};

enum trait {
    TRAIT_ONE_AXIS,
    TRAIT_TWO_AXES,
    TRAIT_THREE_AXES,
    TRAIT_FOUR_AXES,
    TRAIT_REPEATED_MEMBER,
    TRAIT_DEFAULT_PARTITION,
    TRAIT_BLOCKED,
    TRAIT_CYCLIC,
    TRAIT_TILED,
    TRAIT_OWNER_FUNCTION,
    TRAIT_GIVEN_PARTITION,
    TRAIT_INHERITED_PARTITION,
    TRAIT_SHARED_BOX,
    TRAIT_SEVERAL_BLOCKS,
    TRAIT_HOST_BLOCKS,
    TRAIT_SOME_AXES_REPLICATED,
    TRAIT_LARGE_BROADCAST,
    TRAIT_JOINT_WRITE,
    TRAIT_CONFINED_WRITE,
    TRAIT_HALO,
    TRAIT_PERIODIC_HALO,
    TRAIT_GRID_WRITES_TOKEN,
    TRAIT_GRID_SCRATCH,
    TRAIT_GRID_KERNEL,
    TRAIT_MEMBER_FAILS,
    TRAIT_MEMBER_SETS_WORD,
    TRAIT_GRID_CANCELLED,
    /* These need a GPU. */
    TRAIT_SEVERAL_DOMAINS,
    TRAIT_COMPOSITES_EXCEED_BUDGET,
    TRAIT_REPLICAS_EXCEED_BUDGET,
    /* This needs several simulated ones. */
    TRAIT_COLLECTIVE,
    TRAITS
};

/* Each topic has a set of one of the enums above. */
enum topic {
    TASK_PLACES,
    GRID_TASK_PLACES,
    LEASE_PLACES,
    PREFETCH_PLACES,
    KEEP_PLACES,
    TASK_SETTINGS,
    MEMBER_SETTINGS,
    TRAITS_SEEN,
    TOPICS
};

struct census {
    uint64_t programs;
    uint64_t drawn[TOPICS];
};

const char *whereabouts_name(enum whereabouts whereabouts);

static inline void census_note(struct census *census, enum topic topic, unsigned item)
{
    census->drawn[topic] |= UINT64_C(1) << item;
}

/* Something that the machine allows and that has not been drawn, or null. */
const char *census_find_gap(const struct census *census, const struct rig *rig);

#endif
