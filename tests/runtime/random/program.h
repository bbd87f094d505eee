/* A random program. Each step is drawn, given to Berth, and done at once on a serial model. */
#ifndef BERTH_TESTS_RUNTIME_RANDOM_PROGRAM_H
#define BERTH_TESTS_RUNTIME_RANDOM_PROGRAM_H

#include "tests/fixtures/caller.h"
#include "tests/fixtures/tasks.h"
#include "tests/runtime/random/census.h"

#include <berth/tiling.h>
#include <stdatomic.h>

enum {
    MAX_ELEMENTS = 512,
    MAX_SMALL_BYTES = MAX_ELEMENTS * sizeof(uint32_t),
    CHUNKED_BYTES = 8 << 20, /* from here on, a broadcast has a chunk for several members */
    MAX_LARGE_BYTES = 10 << 20,
    LARGE_DATA = 2, /* the first, in a program that has any */
    MAX_DATA = 28,
    MAX_TILINGS = 8,
    MAX_TILES = 12, /* in one */
    MAX_STEPS = 120,
    MAX_MEMBERS = 16,
    MAX_DIGESTS = 3 * MAX_STEPS * MAX_MEMBERS,
    MOST_DIGESTS_IN_A_STEP = 10 * MAX_MEMBERS,
    RECORDINGS = 3,
    ROOMY = 1 << 30, /* the room where there is no budget */
    GROUPS = 2,
    NO_GROUP = GROUPS,
    GRIDS = 3,
    COMPOSITES_PER_GRID = 2,
    STREAMS_PER_DEVICE = 2,
    HOST = -1 /* as a device */
};

/* An execution place that is not a grid. */
struct runner {
    enum setting_kind kind;
    berth_exec exec;
    int device; /* for the auto place, one on which the task can run */
};

/* A data place, and what it was made of. */
struct spot {
    enum whereabouts kind;
    berth_place place;
    int device;
    const struct crew *crew; /* of a composite or replicated place */
    bool some_axes;          /* of the crew's are replicated */
    berth_partition partition;
};

/* Where a task runs: a grid, or one runner. */
struct crew {
    berth_exec exec;
    berth_grid_shape shape;
    uint32_t count;
    struct runner runners[MAX_MEMBERS];
    uint32_t axes; /* along which the memory varies, or BERTH_ALL_AXES */
    struct spot composites[COMPOSITES_PER_GRID];
    unsigned composite_count;
};

/* A set of reasons why a value may be missing. Unless it is spoiled, it is the serial run's. */
typedef uint32_t taints;

enum {
    SPOILED = 1, /* for certain */
    DOUBTED = 2, /* the contract allows either */
    STARVED = 4  /* if an allocation of the present famine fails a task */
};

static inline taints uncertain(taints known)
{
    return known & SPOILED ? (known & ~SPOILED) | DOUBTED : known;
}

/* The elements of a datum, which its tiles share. */
struct contents {
    uint32_t values[MAX_ELEMENTS];
    uint32_t written[MAX_ELEMENTS];
    taints taints[MAX_ELEMENTS]; /* a token uses the first */
    bool is_blank;               /* none has been written */
    bool write_was_refused;      /* once queued, so it may pass for written at submission */
};

enum reducer {
    REDUCER_NONE,
    REDUCER_SUM,
    REDUCER_MIN,
    REDUCER_MAX,
    REDUCER_OWN,
    REDUCER_OWN_ON_CPU,
    REDUCERS
};

struct datum {
    char name[8];
    berth_data *handle; /* null once given up */
    struct contents *contents;
    struct tiling *tiling;      /* of which it is a tile, or null */
    uint32_t origin[WORK_AXES]; /* of a tile in its parent */
    unsigned rank;
    uint32_t extent[WORK_AXES]; /* all zero for a token */
    uint32_t last_word;         /* of an element */
    bool read_only, write_back;
    bool is_temporary; /* given up, but recordings still name it */
    enum reducer reducer;

    struct memory memory; /* empty unless wrapped */
    struct view home;     /* within that memory */
    bool in_own_streams;  /* work that Berth does not wait for may be touching the memory */
    bool handed_back;
    bool has_release;
    atomic_int releases;

    struct spot kept_at;
    void *kept_address;
    uint64_t kept_bytes;
    uint64_t charged[WHEREABOUTS]; /* the most that it has taken of a budget at each */
};

struct tiling {
    berth_tiling *handle; /* null once given up */
    struct datum *parent;
    char letter;
    uint32_t halo[WORK_AXES];
    bool corners;
    uint32_t count;
    struct datum tiles[MAX_TILES];
};

struct access {
    struct datum *datum;
    berth_mode mode;
    struct spot spot;
    berth_box box; /* of rank zero for the whole datum */
    struct approach approach;
    bool has_halo; /* of a tile */

    /* The rest is for a task on a grid. */
    bool has_reach;
    berth_reach reach;
    bool confined; /* the reach counts, so Berth knows what each member touches */
    bool joint;    /* the members write one instance, and Berth does not know how */
};

/* Work on some data: a task's, a lease's or the caller's own. */
struct action {
    struct job job;
    struct access accesses[WORK_VIEWS];
    unsigned access_count;
    unsigned group;
    const struct crew *grid; /* or null */
    enum {
        PARTITION_DEFAULT,
        PARTITION_GIVEN,
        PARTITION_INHERITED /* from the first composite */
    } partition_source;
    berth_partition partition; /* of the data that have none of their own */
    bool collective;
    bool cancelled;
    bool hybrid;
    bool unbounded; /* it is hybrid, and need not fit a device */
    uint64_t room;  /* the most that it takes of a budget */
};

/* What a member of an action should have read. */
struct digest {
    unsigned step;
    uint32_t value;
    taints taints;
    bool is_sum; /* over any number of runs */
};

/* A resource behind a user-defined place. */
struct supplier {
    berth_resource *resource;
    atomic_int blocks;
};

/* A time in which allocations fail: see trouble.c. */
struct famine {
    bool is_on;
    enum {
        NOTHING_FAILS,
        HEAP_FAILS,
        DRIVER_FAILS
    } armed;
    uint64_t strikes;     /* in all famines so far */
    bool has_just_struck; /* during the last call */
    bool has_shown;       /* some call has reported trouble */
    berth_status last_status;
};

/* How the tasks of a script are drawn. All is zero outside one. */
struct leaning {
    enum {
        TO_ANYTHING,
        MOSTLY_TO_GRAPHS,
        TO_GRAPHS,
    } degree;
    bool to_one_device; /* with no status word, so that a loop can run there */
    int device;
    unsigned group;  /* one graph holds the tasks of one */
    bool to_brevity; /* and to all else that automatic replay asks for */
    bool to_gate;    /* the tasks of group 0 read the gate, so they can be cancelled */
    bool is_all_gated;
};

struct program {
    struct rig *rig;
    struct census *census;
    uint64_t random;
    unsigned step;
    uint64_t tasks_redone; /* from scripts; they count towards its length */
    bool verbose;
    bool has_failures;
    bool has_composites; /* they are slow to map */
    bool has_large_data;
    bool has_tiles;
    bool has_folds; /* accesses that commute or reduce */
    bool has_famines;
    bool has_recordings;
    enum {
        NO_REPEATS,
        SHORT_REPEATS,   /* with some other job between them, or else in a small window */
        UNBROKEN_REPEATS /* thousands of tasks */
    } repeats;           /* a program that has any has small data */
    bool runs_ahead;     /* it is long, seldom waits, and leaves most choices to Berth */
    bool has_cancelled;
    bool was_hurt; /* by a famine, perhaps */
    struct famine famine;

    unsigned small_window; /* or zero; with one, a submission could be stuck behind a lease */
    int devices[RIG_MAX_DEVICES];
    unsigned device_count;
    int context_device; /* that has a CUDA context of the caller's, or HOST if none may */
    berth_stream streams[RIG_MAX_DEVICES][STREAMS_PER_DEVICE];
    struct crew grids[GRIDS];
    struct supplier suppliers[WHEREABOUTS + RIG_MAX_DEVICES];

    /* The budget is split in two, so that no choice of kept data can leave a task without room. */
    uint64_t task_room, keep_room, kept_bytes;
    bool crowded[WHEREABOUTS]; /* more data were there at once than the budget holds */

    struct datum data[MAX_DATA];
    struct contents contents[MAX_DATA + 1]; /* the last is the gate's */
    unsigned data_count;
    struct tiling tilings[MAX_TILINGS];
    unsigned tiling_count;
    struct datum gate; /* a token that holds back the tasks that are to be cancelled */
    uint64_t tasks;    /* submitted, with each member counted */
    uint64_t tasks_at_last_wait;
    bool has_loops_in_flight; /* whose tasks count once they have ended */
    bool has_lost_count;      /* to a loop that trouble may have cut short or drawn out */

    struct script *recordings[RECORDINGS]; /* some may be null */
    struct script *open;                   /* takes note of what is submitted; or null */
    struct leaning leaning;
    struct datum *counter; /* of one element, for loops; or null */

    struct memory seen_digests;
    struct digest digests[MAX_DIGESTS];
    unsigned digest_count;

    berth_group *groups[GROUPS + 1];
    taints group_trouble[GROUPS + 1];    /* for its next wait to report */
    bool failure_unreported[GROUPS + 1]; /* so the next wait on the context must report one */
    taints context_trouble;
};

/* setup.c: before the first step */
void program_begin(struct program *program, struct rig *rig, struct census *census, uint64_t seed);
berth_context_desc draw_context(struct program *program);
void start_context(struct program *program, berth_context_desc desc);

/* draw.c: random choices */
uint32_t draw(struct program *program, uint32_t bound);
bool one_in(struct program *program, uint32_t odds);
bool keeps_to_graphs(struct program *program);
bool has_digests_left(const struct program *program);
unsigned draw_group(struct program *program);
int draw_device(struct program *program);
int draw_device_or_host(struct program *program);
uint32_t draw_node(struct program *program);
berth_stream draw_stream(struct program *program, int device);
struct datum *draw_whole(struct program *program);
struct tiling *draw_tiling(struct program *program, const struct datum *parent);
struct datum *draw_datum(struct program *program);
void draw_extents(struct program *program, struct datum *datum, unsigned rank);
uint32_t *new_digests(struct program *program, uint32_t members);
struct job draw_job(struct program *program, uint32_t members);
berth_mode draw_mode(struct program *program, const struct access *access);
berth_box draw_box(struct program *program, const struct datum *datum);

/* crews.c: execution places */
struct runner draw_runner(struct program *program, enum setting_kind kind, int device);
struct crew crew_of(struct runner runner);
struct crew draw_lone_crew(struct program *program);
const struct crew *draw_crew(struct program *program, bool may_block, struct crew *lone);
void draw_grid(struct program *program, struct crew *grid);
bool crew_has(const struct crew *crew, enum setting_kind kind);
bool crew_has_device(const struct crew *crew, int device);
bool crew_has_only_peers(const struct program *program, const struct crew *crew);
bool crew_shares_memory(const struct crew *crew);
bool runners_share_memory(const struct runner *a, const struct runner *b);
bool crew_suits_collectives(const struct program *program, const struct crew *crew);

/* spots.c: data places */
berth_partition draw_partition(struct program *program, const berth_grid_shape *grid);
void draw_composites(struct program *program, struct crew *grid);
bool draw_spot(struct program *program, const struct datum *datum, const struct crew *favourite,
               struct spot *spot);
void suppliers_release(struct program *program);

/* rules.c: what Berth accepts, and what it costs */
bool device_reaches(const struct program *program, int device, int holder);
bool crew_may_name(const struct program *program, const struct crew *crew,
                   const struct access *access);
bool crew_may_write_jointly(const struct crew *crew, const struct access *access);
bool boxes_overlap(const berth_box *a, const berth_box *b);
bool mixes_views(const struct access *a, const struct access *b);
bool gives_boxes(const berth_partition *partition);
bool partition_fits(const berth_partition *partition, const struct datum *datum);
bool follows_task_partition(const struct action *action, const struct access *access);
const berth_partition *access_partition(const struct action *action, const struct access *access);
uint64_t instance_bytes(uint64_t bytes);

/* Where the blocks of a datum at a composite place lie. */
struct layout {
    uint64_t most_on_a_device;
    bool has_host_blocks;
    bool has_several_owners;
};

struct layout composite_layout(const struct spot *composite, const struct datum *datum);
uint64_t room_needed(const struct spot *spot, const struct datum *datum);

/* actions.c: the accesses of a task */
struct action draw_action(struct program *program, const struct crew *crew,
                          const struct access *first, unsigned more);

/* tally.c: entries in the census */
void tally_if(struct program *program, enum trait trait, bool seen);
void tally_spot(struct program *program, enum topic topic, const struct spot *spot,
                struct datum *datum);
void tally_task(struct program *program, const struct crew *crew, const struct action *action);
void tally_pressure(struct program *program);
void tally_graphs(struct program *program);

/* contents.c: the elements in the serial run */
bool is_token(const struct datum *datum);
bool has_margins(const struct datum *datum);
struct datum *whole_of(struct datum *datum);
uint64_t datum_bytes(const struct datum *datum);
berth_shape datum_packed_shape(const struct datum *datum);
struct view packed_view(const struct access *access, uint32_t *elements);
struct view taint_view(const struct access *access);
void view_fill(struct view view, uint32_t value);
void view_copy(struct view to, struct view from);
bool is_written(const struct access *access);
bool margins_are_written(const struct access *access);
void note_written(const struct access *access, taints result);
taints datum_taints(struct datum *datum);
taints margin_taints(const struct access *access);
void datum_taint(struct datum *datum, taints more);
void datum_clear_taints(struct datum *datum);

/* model.c: the serial run */
berth_share access_share(const struct action *action, const struct access *access, uint32_t member);
taints input_taints(const struct program *program, const struct action *action);
bool has_one_outcome(const struct program *program, const struct action *action);
void model_do(struct program *program, const struct action *action);
void model_copy(struct program *program, const struct access *to, const struct access *from,
                unsigned group);
void model_fill(struct program *program, const struct access *to, uint32_t value, unsigned group);
void model_discard(struct datum *datum);
void digests_check(struct program *program);

/* trouble.c: statuses and famines */
void note_trouble(struct program *program, unsigned group, taints trouble);
bool expect_trouble(struct program *program, struct assertion assertion, berth_status status,
                    taints trouble);
void famine_begin(struct program *program);
void famine_taint_tiles(struct program *program);
void famine_arm(struct program *program);
berth_status famine_disarm(struct program *program, berth_status status);
bool ran_short(const struct program *program, berth_status status);
void famine_end(struct program *program);

/* The call gives the cause of the trouble, or else succeeds. Is whether it succeeded. */
#define EXPECT_TROUBLE(program, call, trouble) expect_trouble(program, SITE(#call), call, trouble)

/* Makes the call, in which an allocation may fail if there is a famine. */
#define RISK(program, call) famine_disarm(program, (famine_arm(program), call))

/* The same, but a call that is refused for that is made again. */
#define INSIST(program, call) \
    (ran_short(program, RISK(program, call)) ? (call) : (program)->famine.last_status)

/* homes.c: wrapped memory, and comparisons of it with the serial run */
void synchronize_own_streams(struct program *program);
void home_fill(struct program *program, struct datum *datum);
void home_settle(struct program *program, struct datum *datum);
void home_check(struct program *program, struct datum *datum);
void home_take_back(struct program *program, struct datum *datum);

/* narrate.c: a line for each step of a verbose program */
void narrate(const struct program *program, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void narrate_grid(const struct program *program, const struct crew *grid);
void narrate_datum(const struct program *program, const struct datum *datum);
void narrate_tiling(const struct program *program, const struct tiling *tiling);
void narrate_action(const struct program *program, const char *verb, berth_exec on,
                    const struct action *action);
void narrate_spot(const struct program *program, const char *verb, const struct datum *datum,
                  const struct spot *spot);

/* The steps, in the files named *_steps.c. One that finds nothing suitable to work on does
 * nothing. */
struct choice {
    unsigned weights[2]; /* the second is for a program that runs ahead */
    void (*take)(struct program *program);
};

void take_one_of(struct program *program, const struct choice *choices, size_t count);
void take_a_step(struct program *program);

struct datum *new_datum(struct program *program);
struct datum *draw_array(struct program *program);
void draw_home(struct program *program, struct datum *datum);
berth_data_desc describe_datum(struct program *program, struct datum *datum);
struct datum *define_like(struct program *program, const struct datum *pattern, bool may_wrap);
void destroy_datum(struct program *program, struct datum *datum);
void note_given_up(struct program *program, struct datum *datum);
void step_define(struct program *program);
void step_destroy(struct program *program);
void step_discard(struct program *program);
void step_prefetch(struct program *program);
void step_keep_or_let_go(struct program *program);

void step_fill(struct program *program);
void step_copy(struct program *program);
void fill(struct program *program, struct datum *datum, uint32_t value);

void step_submit(struct program *program);
void step_submit_on_stream(struct program *program);
void step_begin_and_end(struct program *program);
void submit_action(struct program *program, const struct crew *crew, struct action action,
                   bool may_block);
void overwrite(struct program *program, struct datum *datum);
void submit_meanwhile(struct program *program);
bool was_handed_over(struct program *program, berth_status status, taints trouble, bool waits);

void step_split(struct program *program);
void step_destroy_tiling(struct program *program);
void step_copy_box(struct program *program);
void step_resize(struct program *program);
void try_adding_halo(struct access *access);

void step_commute(struct program *program);
void step_reduce(struct program *program);
void step_change_reducer(struct program *program);
uint8_t fold_of(const struct datum *datum);
bool draw_contribution(struct program *program, struct datum *datum, struct access *access);

void step_stagger(struct program *program);
void step_cancel(struct program *program);
berth_lease *close_gate(struct program *program);
void cancel_and_open_gate(struct program *program, berth_lease *gate);
void step_squeeze(struct program *program);
void step_begin_famine(struct program *program);

void step_record(struct program *program);
void step_set_args(struct program *program);
void step_destroy_recording(struct program *program);
void step_launch(struct program *program);
void step_loop(struct program *program);
void step_record_a_loop(struct program *program);
void step_cancel_launch(struct program *program);
void step_repeat_by_hand(struct program *program);

void step_acquire(struct program *program);
void step_acquire_on_stream(struct program *program);

void step_wait_on_context(struct program *program);
void step_wait_on_datum(struct program *program);
void step_wait_on_group(struct program *program);
void step_replace_group(struct program *program);
void step_unwrap(struct program *program);
void step_fence(struct program *program);
void step_trim(struct program *program);
void wait_on_group(struct program *program, unsigned index);
void replace_group(struct program *program, unsigned index);
void destroy_context(struct program *program);

#endif
