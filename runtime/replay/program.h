/* What a recording is compiled to: segments, and between them whatever must be submitted anew. */
#ifndef BERTH_RUNTIME_REPLAY_PROGRAM_H
#define BERTH_RUNTIME_REPLAY_PROGRAM_H

#include "runtime/replay/recording.h"
#include "scheduler/replay/segment.h"

/* It has one of the first three. */
struct piece {
    struct segment *segment;
    berth_task *task; /* a step that is by itself */
    const struct line *line;

    uint32_t first_step;          /* of the program */
    struct queue changes;         /* for the segment's next launch */
    VECTOR(berth_task *) primers; /* each gives a target its identity, if it has no value */
};

struct program {
    VECTOR(struct piece) pieces;
    VECTOR(uint32_t) lines; /* by step, as they were lowered */
    VECTOR(berth_data *) copies;
};

/* Compiles the recording, unless that is done and still good. A program for a loop has no pieces if
 * the recording cannot loop on a device. */
berth_status program_for_launch(berth_recording *recording, struct program **program);
berth_status program_for_loop(berth_recording *recording, berth_data *condition,
                              struct program **program);

/* Notes why any of their graphs could not be built, and has such tasks left out from now on. */
void programs_review(berth_recording *recording);

/* For a line whose arguments have changed. */
void programs_update(berth_recording *recording, uint32_t line);

void programs_forget(berth_recording *recording);

/* Leaves it empty. */
void program_clear(berth_context *context, struct program *program);

#endif
