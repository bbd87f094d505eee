/* A recording is a list of lines, and the programs that they have been compiled to.
 *
 * It is its caller's, but for `context->recordings` and what is marked below: another thread that
 * destroys a datum looks at those, under the submission lock. */
#ifndef BERTH_RUNTIME_REPLAY_RECORDING_H
#define BERTH_RUNTIME_REPLAY_RECORDING_H

#include "runtime/replay/line.h"
#include "support/roster.h"

#include <berth/tiling.h>

enum {
    LOST_NAME_BYTES = 64
};

enum fate {
    FATE_UNWRITTEN,
    FATE_WRITTEN, /* it, or for a parent one of its tiles */
    FATE_DISCARDED
};

/* A datum that some line names, or the parent of one. */
struct mention {
    berth_data *data;
    enum fate fate;   /* by the lines so far */
    bool needs_value; /* as a launch begins */
    bool temporary;   /* the recording has taken it over */
};

/* Where one of the numbered tasks is. */
struct numbered {
    berth_recording *recording; /* this one, or the body of a loop in it */
    uint32_t line;
};

enum program_use {
    FOR_LAUNCH,
    FOR_ROUND_TRIP, /* a launch whose graph fetches data from the host, and sends results back */
    FOR_LOOP,
    PROGRAM_USES
};

struct berth_recording {
    berth_context *context;
    _Atomic uint64_t references; /* the caller's, and those of recordings that share its data */
    VECTOR(struct line *) lines;
    VECTOR(struct numbered) tasks;
    VECTOR(berth_recording *) held;
    VECTOR(berth_group *) groups; /* it has a reference to each */
    uint64_t task_count;          /* that a launch submits, leaving out loops */
    bool broken;                  /* something could not be recorded, for lack of memory */

    struct studio *studio;
    struct program *programs[PROGRAM_USES];
    bool plain_reductions;       /* since their merges could not be captured */
    char refusal[MESSAGE_BYTES]; /* empty if there has been none */

    /* Guarded by the submission lock. */
    struct link link;
    bool open, owned; /* by the caller */
    pthread_t owner;
    unsigned owner_depth;
    struct binding *binding; /* if it is for a caller's capture */
    struct roster roster;
    VECTOR(struct mention) names;
    VECTOR(berth_tiling *) tilings;  /* that it has taken over */
    const berth_data *condition;     /* of the program for a loop */
    bool outdated;                   /* its programs are */
    uint64_t lost;                   /* data that it names, and that have been destroyed */
    char lost_name[LOST_NAME_BYTES]; /* of the first */
};

berth_recording *recording_find_open(berth_context *context);

/* The one that the calling thread is making, or null. Call it without the submission lock. */
static inline berth_recording *recording_here(berth_context *context)
{
    bool any = atomic_load_explicit(&context->open_recordings, memory_order_relaxed);
    return any ? recording_find_open(context) : NULL;
}

/* Refuses a call that would wait for a task, in a body or while recording. */
berth_status check_may_wait(berth_context *context, const char *function);
berth_status check_not_recording(berth_context *context, const char *function);

/* One that is not open, and not the caller's. Null if memory has run out. */
berth_recording *recording_new(berth_context *context);
void recording_drop(berth_recording *recording);

/* berth_recording_end, on any thread. */
berth_status recording_close(berth_recording *recording);

/* Refuses one that is still open, or that has lost a datum or a line. */
berth_status recording_check_whole(berth_recording *recording);

/* For a datum that is `recorded`. Call these with the submission lock. The first is for when it is
 * destroyed, the second for when that is called off, and the third for a new reducer. */
void recordings_lose(berth_data *data);
void recordings_regain(berth_data *data);
void recordings_outdate(berth_data *data);

void recordings_destroy_all(berth_context *context);

#endif
