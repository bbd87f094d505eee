/* A place of each kind, and other things that the tests of the algebra share. */
#ifndef BERTH_TESTS_PLACES_ALGEBRA_SPECIMENS_H
#define BERTH_TESTS_PLACES_ALGEBRA_SPECIMENS_H

#include "tests/fixtures/caller.h"
#include "tests/fixtures/runner.h"

#define ON_SAMPLE (ON_H100X1 | ON_H100X8 | ON_MIXEDX3 | ON_SPLIT | ON_CUDA)

#define EXPECT_PLACE(actual, expected) expect_place(SITE(#actual), actual, expected)
#define EXPECT_EXEC(actual, expected) expect_exec(SITE(#actual), actual, expected)
#define EXPECT_INVALID(call, ...) EXPECT_ERROR(call, BERTH_ERROR_INVALID, __VA_ARGS__)

/* GRID_SHAPE(2, 3) */
#define GRID_SHAPE(...) \
    ((berth_grid_shape){sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), {__VA_ARGS__}})

/* GRID(rig, berth_exec_host(), berth_exec_device(0)): one axis. */
#define GRID(rig, ...)                        \
    grid_of(rig, (berth_exec[]){__VA_ARGS__}, \
            (berth_grid_shape){1, {sizeof((berth_exec[]){__VA_ARGS__}) / sizeof(berth_exec)}})

enum {
    GREEN_SMS = 16
};

/* Those that are of one device are of the last. */
struct specimens {
    int device;
    CUcontext context;
    berth_resource *resource; /* synchronous, on the device */
    berth_exec grid;          /* of the device, twice */
    berth_place of[BERTH_PLACE_INVALID + 1];
};

struct specimens specimens_open(struct rig *rig);
void specimens_close(struct rig *rig, struct specimens *specimens);

void expect_place(struct assertion assertion, berth_place actual, berth_place expected);
void expect_exec(struct assertion assertion, berth_exec actual, berth_exec expected);

berth_exec grid_of(struct rig *rig, const berth_exec *members, berth_grid_shape shape);
berth_exec green_of(struct rig *rig, int device, uint32_t index);
berth_exec member_of(berth_exec grid, uint32_t index);

/* The node nearest device 0, or else node 0. */
uint32_t some_node(struct rig *rig);

CUcontext context_now(struct rig *rig);

/* Another machine of the rig's kind, whose devices have that many locality domains. Only its
 * `machine` needs destroying. */
struct rig second_rig(const struct rig *rig, uint64_t domains);

#endif
