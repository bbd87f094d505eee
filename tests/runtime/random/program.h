/* A random program. Each step is drawn, given to Berth, and done at once on a serial model. */
#ifndef BERTH_TESTS_RUNTIME_RANDOM_PROGRAM_H
#define BERTH_TESTS_RUNTIME_RANDOM_PROGRAM_H

#include "tests/fixtures/caller.h"
#include "tests/fixtures/tasks.h"

#include <stdatomic.h>

enum {
    MAX_ELEMENTS = 512,
    MAX_DATUM_BYTES = MAX_ELEMENTS * sizeof(uint32_t),
    MAX_HOME_WORDS = 8 * MAX_ELEMENTS, /* padding included */
    MAX_DATA = 24,
    MAX_STEPS = 120,
    MAX_DIGESTS = 4 * MAX_STEPS,
    GROUPS = 2,
    NO_GROUP = GROUPS,
    STREAMS_PER_DEVICE = 2,
    HOST = -1 /* as a device */
};

struct datum {
    char name[8];
    berth_data *handle; /* null once given up */
    unsigned rank;
    uint32_t extent[WORK_AXES]; /* all zero for a token */
    bool read_only, write_back;

    struct memory memory; /* empty unless wrapped */
    struct view home;     /* within that memory */
    bool in_own_streams;  /* work that Berth does not wait for may be touching the memory */
    bool handed_back;
    atomic_int releases;

    berth_place kept_at;
    void *kept_address;

    uint32_t values[MAX_ELEMENTS];
    uint32_t written[MAX_ELEMENTS];
    bool spoiled;
};

struct access {
    struct datum *datum;
    berth_mode mode;
    berth_place place;
    berth_box box; /* of rank zero for the whole datum */
};

/* Work on some data: a task's, a lease's or the caller's own. */
struct action {
    struct job job;
    struct access accesses[WORK_VIEWS];
    unsigned access_count;
    unsigned group;
};

/* What an action should have read. */
struct digest {
    unsigned step;
    uint32_t value;
    bool known;
};

struct program {
    struct rig *rig;
    uint64_t random;
    unsigned step;
    bool verbose;
    bool has_failures; /* and therefore no boxes */

    int devices[RIG_MAX_DEVICES];
    unsigned device_count;
    bool peers;
    berth_stream streams[RIG_MAX_DEVICES][STREAMS_PER_DEVICE];

    /* The budget is split in two, so that no choice of kept data can leave a task without room. */
    uint64_t task_room, keep_room, kept_bytes;

    struct datum data[MAX_DATA];
    unsigned data_count;

    struct memory seen_digests;
    struct digest digests[MAX_DIGESTS];
    unsigned digest_count;

    berth_group *groups[GROUPS + 1];
    bool group_has_trouble[GROUPS + 1];  /* that its next wait must report */
    bool failure_unreported[GROUPS + 1]; /* so the next wait on the context must report one */
    bool context_may_report;
};

/* draw.c: random choices */
uint32_t draw(struct program *program, uint32_t bound);
bool one_in(struct program *program, uint32_t odds);
int draw_device(struct program *program);
berth_stream draw_stream(struct program *program, int device);
struct datum *draw_datum(struct program *program);
struct job draw_job(struct program *program);
berth_place draw_named_place(struct program *program);
berth_place draw_place_for(struct program *program, int device);
berth_mode draw_mode(struct program *program, const struct access *access);
berth_box draw_box(struct program *program, const struct datum *datum);

/* model.c: the serial run, and comparisons with it */
bool is_token(const struct datum *datum);
uint64_t instance_bytes(uint64_t bytes);
uint64_t datum_instance_bytes(const struct datum *datum);
struct view packed_view(const struct access *access, uint32_t *elements);
bool is_written(const struct access *access);
bool reads_spoiled_data(const struct action *action);
void model_do(struct program *program, const struct action *action);
void synchronize_own_streams(struct program *program);
void home_fill(struct program *program, struct datum *datum);
void home_settle(struct program *program, struct datum *datum);
void home_check(struct program *program, struct datum *datum);
void home_take_back(struct program *program, struct datum *datum);
void digests_check(struct program *program);

/* narrate.c: a line for each step of a verbose program */
void narrate(const struct program *program, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void narrate_datum(const struct program *program, const struct datum *datum);
void narrate_action(const struct program *program, const char *verb, int device,
                    const struct action *action);
void narrate_place(const struct program *program, const char *verb, const struct datum *datum,
                   berth_place place);

/* The steps, in data_steps.c, task_steps.c and wait_steps.c. One that finds nothing suitable to
 * work on does nothing. */
void step_define(struct program *program);
void step_destroy(struct program *program);
void step_discard(struct program *program);
void step_prefetch(struct program *program);
void step_keep_or_let_go(struct program *program);

void step_submit(struct program *program);
void step_submit_on_stream(struct program *program);
void step_begin_and_end(struct program *program);
void step_acquire(struct program *program);
void step_acquire_on_stream(struct program *program);

void step_wait_on_context(struct program *program);
void step_wait_on_datum(struct program *program);
void step_wait_on_group(struct program *program);
void step_replace_group(struct program *program);
void step_unwrap(struct program *program);
void step_fence(struct program *program);
void step_trim(struct program *program);
void destroy_context(struct program *program);

#endif
