/* Small matrices, and bodies that do other than they declared. */
#ifndef BERTH_TESTS_RUNTIME_PLEDGES_SUSPECTS_H
#define BERTH_TESTS_RUNTIME_PLEDGES_SUSPECTS_H

#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

enum {
    ROWS = 12,
    COLUMNS = 9,
    CELLS = ROWS * COLUMNS,
    FIRST_VALUE = 7,
    EXECS = 3
};

#define POISON UINT32_MAX

/* Named "m", and full of FIRST_VALUE. */
struct array new_matrix(struct rig *rig);

/* Into three tiles along each axis, with a halo or with none. */
berth_tiling *split_matrix(berth_data *matrix, uint64_t halo);

/* Rows 4 to 7 of columns 3 to 5, which is also the middle tile. */
extern const berth_box middle;

/* Each of the EXECS: the first device, the last, and the host. */
berth_exec exec_at(const struct rig *rig, int index);

/* An element, counted from where berth_task_data points. */
struct aim {
    size_t dep;
    int64_t row, column;
    uint32_t member; /* the one that writes it */
};

uint32_t *element_at(const berth_task *task, struct aim aim);

/* Named "stray". Its bodies change the element that they are aimed at, and no other. */
extern const berth_kind stray_kind;

#define STRAY(rig, aim, ...) \
    EXPECT_OK(BERTH_SUBMIT((rig)->context, .kind = &stray_kind, BERTH_ARGS(aim), __VA_ARGS__))

/* The simulator's finding holds each phrase. The rig then starts afresh. */
#define EXPECT_FINDING(rig, ...)                                                             \
    do {                                                                                     \
        EXPECT_ERROR(berth_sim_check((rig)->machine), BERTH_ERROR_CHECK, "undeclared write", \
                     __VA_ARGS__);                                                           \
        restart_after_finding(rig);                                                          \
    } while (0)

/* So does the failure that a wait reports. */
#define EXPECT_CAUGHT(rig, ...)                                                           \
    do {                                                                                  \
        EXPECT_ERROR(berth_context_wait((rig)->context), BERTH_ERROR_CHECK, __VA_ARGS__); \
        EXPECT_FINDING(rig, __VA_ARGS__);                                                 \
    } while (0)

void restart_after_finding(struct rig *rig);

#endif
