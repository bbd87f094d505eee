/* Making the data, timing tasks on them, and checking the result against a serial run. */
#ifndef BENCHMARKS_TASKS_BOARD_H
#define BENCHMARKS_TASKS_BOARD_H

#include "benchmarks/harness/figure.h"
#include "benchmarks/tasks/contender.h"

#define WRONG_RESULT "the result differs from a serial run's"

/* These exit on failure. board_create puts the data on the GPU if the venue has one. */
board board_create(const venue *where, uint32_t count);
board board_create_on_host(const venue *where, uint32_t count);
void board_destroy(board *data);

/* Runs tasks serially on the expected values. */
void board_expect(board *data, const workload *tasks);

/* Whether the words that this work updates hold the expected values. No task may be running. */
bool board_matches(board *data, work what);

typedef struct trial {
    workload tasks;
    bool one_by_one; /* wait for each task before submitting the next */
} trial;

/* Times and checks a trial, in microseconds a task. Returns null, or why it could not. */
const char *board_time(board *data, const contender *who, void *state, const trial *what,
                       uint64_t repeats, figure *result);

/* The same in parts, for contenders that take turns. */
typedef struct attempt {
    board *data;
    const contender *who;
    void *state;
    trial what;
} attempt;

rival board_rival(attempt *made, figure *result);
void board_verify(const attempt *made, figure *result);

#endif
