/* A random program that spans ranks. Each rank draws the same steps and keeps the whole serial
 * model of tests/runtime/random/, and beside it a model of which ranks hold what. */
#ifndef BERTH_TESTS_RUNTIME_RANKS_RANDOM_SPREAD_H
#define BERTH_TESTS_RUNTIME_RANKS_RANDOM_SPREAD_H

#include "tests/runtime/random/script.h"

#include <berth/network.h>

enum {
    LISTS = 2,
    MAX_BULKY_BYTES = 3 * BERTH_MAX_NOTE_BYTES,
    LONGEST_LIST = 2 * BERTH_MAX_NOTE_BYTES / sizeof(uint32_t)
};

/* What a run must have drawn. Data and accesses count only away from their owners. */
// clang-format off
#define EACH_FEATURE(X) \
    X(SHAPE_ONLY) X(PAGEABLE) X(PINNED) X(MANAGED) X(ON_DEVICE) X(STRIDED) X(WRAPPED_ON_ALL) \
    X(READ_ONLY) X(BULKY) X(BULKY_AND_STRIDED) X(TOKEN) X(LENGTH) X(EMPTY_LIST) X(READ) X(WRITE) \
    X(UPDATE) X(COMMUTE) X(BUILT_IN_REDUCTION) X(CUSTOM_REDUCTION) X(SEVERAL_OWNERS) \
    X(SEVERAL_TOTALS) X(BOX) X(NAMED_RANK) X(HOST_TASK) X(DEVICE_TASK) X(GRID_TASK) X(COPY) \
    X(BOX_COPY) X(RESIZING) X(FILL) X(FAILED_BODY) X(STATUS_WORD) X(SPOILED_INPUT) X(RECOVERY) \
    X(DISCARD) X(GATHER_TO_ONE) X(GATHER_TO_ALL) X(READ_LEASE) X(WRITE_LEASE) X(DATUM_WAIT) \
    X(CONTEXT_WAIT) X(DESTRUCTION) X(UNWRAPPING) X(EVICTION) X(DROPPED_COPY) X(WINDOW_OF_ONE) \
    X(COUNTED_BYTES)
// clang-format on

#define AS_ENUMERATOR(name) FEATURE_##name,
enum feature {
    EACH_FEATURE(AS_ENUMERATOR) FEATURES
};

struct holding {
    int owner;
    uint64_t holders; /* the ranks, besides the owner, that have the present version */
    bool is_wrapped_on_all;
    bool takes_gathers; /* into wrapped memory, on this rank */
};

/* A datum with a length. Element i is `first` plus i. */
struct list {
    berth_data *handle;
    struct holding holding;
    uint32_t length, first;
    bool is_written;
};

struct spread {
    struct program program; /* first, so that it leads here */
    int rank, ranks;
    uint64_t features;
    bool has_bulky_data; /* too big for a note */
    struct holding holdings[MAX_DATA];
    struct list lists[LISTS];
    uint64_t bytes_due; /* to this rank, if no copy is dropped */
    bool is_blurred;    /* by a reduction or a failure, so that the count says nothing */
};

static inline struct spread *spread_of(struct program *program)
{
    return (struct spread *)program;
}

/* holdings.c */
void feature_if(struct program *program, enum feature feature, bool seen);
int draw_rank(struct program *program);
struct holding *holding_of(struct program *program, const struct datum *datum);
bool is_whole(struct datum *datum);
void spread_doubt(struct datum *datum);
void holding_read(struct program *program, struct holding *holding, int rank, uint64_t bytes);
void holding_write(struct program *program, struct holding *holding, int rank, uint64_t bytes);
void note_access(struct program *program, const struct access *access, int rank);

/* data_steps.c */
struct datum *define_owned(struct program *program, const struct datum *pattern);
void step_define_owned(struct program *program);
void step_gather(struct program *program);
void step_lend_everywhere(struct program *program);
void step_give_up(struct program *program);
void step_discard_everywhere(struct program *program);

/* task_steps.c */
void step_submit_anywhere(struct program *program);
void step_fold_anywhere(struct program *program);
void step_fill_or_copy(struct program *program);

/* box_steps.c */
void step_ship_a_box(struct program *program);
void step_resize_owned(struct program *program);

/* list_steps.c */
void step_pass_a_list(struct program *program);

/* programs.c: runs programs on the rig's world, and tells `announce` each one's seed beforehand. A
 * run that is thorough, or that is asked to be long, goes on until it has drawn every feature. */
void run_spread_programs(struct rig *rig, bool thorough, void (*announce)(struct rig *, uint64_t));

#endif
