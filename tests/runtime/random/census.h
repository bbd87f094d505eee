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
    TRAIT_EVEN_SPLIT,
    TRAIT_UNEVEN_SPLIT,
    TRAIT_SPLIT_PARENT,
    TRAIT_TILE_ON_GRID,
    TRAIT_HALO_WITH_CORNERS,
    TRAIT_HALO_WITHOUT_CORNERS,
    TRAIT_TILING_DESTROYED,
    TRAIT_BOX_COPY,
    TRAIT_COPY_WITHIN_DATUM,
    TRAIT_GROWTH,
    TRAIT_SHRINKING,
    TRAIT_COMMUTE,
    TRAIT_COMMUTE_IN_BOX,
    TRAIT_COMMUTE_ON_GRID,
    TRAIT_SUM,
    TRAIT_MIN,
    TRAIT_MAX,
    TRAIT_OWN_REDUCER,
    TRAIT_CPU_REDUCER,
    TRAIT_REDUCTION_FROM_IDENTITY,
    TRAIT_REDUCTION_ON_GRID,
    TRAIT_REDUCTION_INTO_TILE,
    TRAIT_COST_HINT,
    TRAIT_PRIORITY,
    TRAIT_HYBRID,
    TRAIT_FULL_WINDOW,
    TRAIT_LONG_STRETCH,
    TRAIT_HEAP_FAILS,
    TRAIT_REFUSED_TASK,
    /* These need a GPU. */
    TRAIT_SEVERAL_DOMAINS,
    TRAIT_COMPOSITES_EXCEED_BUDGET,
    TRAIT_REPLICAS_EXCEED_BUDGET,
    TRAIT_EVICTION_TO_HOST,
    TRAIT_HYBRID_TOO_LARGE,
    TRAIT_EVICTION_TO_PEER, /* needs two with a fast link */
    TRAIT_DRIVER_FAILS,     /* needs a simulated one */
    TRAIT_STARVED_TASK,     /* is left to chance with threads */
    TRAIT_COLLECTIVE,       /* needs several simulated ones */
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
    bool drawn[TOPICS][TRAITS]; /* no topic has more items */
};

const char *whereabouts_name(enum whereabouts whereabouts);

static inline void census_note(struct census *census, enum topic topic, unsigned item)
{
    census->drawn[topic][item] = true;
}

/* Something that the machine allows and that has not been drawn, or null. */
const char *census_find_gap(const struct census *census, const struct rig *rig);

#endif
