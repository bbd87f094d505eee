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
    TRAIT_FILL,
    TRAIT_WHOLE_COPY,
    TRAIT_LAUNCHED_TASK, /* from here, in the order of enum entry_kind */
    TRAIT_LAUNCHED_COPY,
    TRAIT_LAUNCHED_BOX_COPY,
    TRAIT_LAUNCHED_FILL,
    TRAIT_LAUNCHED_PREFETCH,
    TRAIT_LAUNCHED_DISCARD,
    TRAIT_LAUNCHED_TEMPORARY,
    TRAIT_LAUNCHED_LOOP,
    TRAIT_LAUNCHED_GRID,
    TRAIT_LAUNCHED_HALO,
    TRAIT_LAUNCHED_COMMUTE,
    TRAIT_LAUNCHED_REDUCTION,
    TRAIT_LAUNCHED_FAILURE,
    TRAIT_LAUNCHED_WORD,
    TRAIT_LAUNCHED_UNREPLAYABLE,
    TRAIT_NESTED_LAUNCH,
    TRAIT_NEW_ARGUMENTS,
    TRAIT_LAUNCH_OF_DESTROYED,
    TRAIT_LAUNCH_OF_BLANK,
    TRAIT_LAUNCH_CANCELLED,
    TRAIT_LAUNCH_OUTLIVES,
    TRAIT_NO_TURNS,
    TRAIT_COUNTED_LOOP,
    TRAIT_LOOP_ENDED_BY_DATUM,
    /* These need a GPU. */
    TRAIT_SEVERAL_DOMAINS,
    TRAIT_COMPOSITES_EXCEED_BUDGET,
    TRAIT_REPLICAS_EXCEED_BUDGET,
    TRAIT_EVICTION_TO_HOST,
    TRAIT_HYBRID_TOO_LARGE,
    TRAIT_GRAPH_LAUNCHED,
    TRAIT_GRAPH_UPDATED,
    TRAIT_GRAPH_REBUILT,
    TRAIT_GRAPH_UNDER_PRESSURE,
    TRAIT_COUNTED_ON_DEVICE,
    TRAIT_WHILE_ON_DEVICE,
    TRAIT_AUTO_REPLAY,
    TRAIT_AUTO_REPLAY_UNBROKEN,
    TRAIT_AUTO_NEW_ARGUMENT, /* from here, in the order of enum change */
    TRAIT_AUTO_NEW_DATUM,
    TRAIT_AUTO_NEW_PLACE,
    TRAIT_AUTO_WAIT,
    TRAIT_AUTO_FAILURE,
    TRAIT_AUTO_CANCELLATION,
    TRAIT_AUTO_DESTRUCTION,
    TRAIT_AUTO_ANY_STEP,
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

/* Whether something of replay that the machine allows has not been drawn. */
bool census_lacks_replay(const struct census *census, const struct rig *rig);

/* Something that the machine allows and that has not been drawn, or null. */
const char *census_find_gap(const struct census *census, const struct rig *rig);

#endif
