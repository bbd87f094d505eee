/* Tiles whose words all hold one value, which a serial run of the same tasks would give. */
#ifndef BERTH_TESTS_RUNTIME_LOOKAHEAD_TILES_H
#define BERTH_TESTS_RUNTIME_LOOKAHEAD_TILES_H

#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#define FIRST_GPU berth_exec_device(0)

struct tile {
    berth_data *data;
    uint32_t value;
};

/* Of the usual size, wrapped. */
struct tile wrap_tile(struct rig *rig, enum memory_kind kind, uint32_t value);

/* In pinned memory, with any values. */
void wrap_tiles(struct rig *rig, berth_data **tiles, size_t count, uint64_t bytes);

/* Shape-only, and filled on a device. */
struct tile fill_tile(struct rig *rig, int device, const char *name, uint64_t bytes,
                      uint32_t value);

/* Adds the product of two tiles, element by element. A real GPU's kernel adds their sum. */
void accumulate(struct rig *rig, berth_exec on, struct tile *sum, struct tile left,
                struct tile right, double seconds);

/* Reads each tile on the first GPU, and checks what was seen there. Waits for that alone. */
void expect_on_first_gpu(struct rig *rig, const struct tile *tiles, size_t count);

void expect_tiles(const struct tile *tiles, size_t count);

/* Submits a task that only takes time, which on a simulated machine is what its cost says. */
#define IDLE(rig, ...) EXPECT_OK(BERTH_SUBMIT((rig)->context, .kind = &idle_kind, __VA_ARGS__))

/* Lets simulated time pass, by waiting for a task on the host that nothing depends on. */
void pass_time(struct rig *rig, double seconds);

/* Overwrites the datum on the first GPU. The status is the submission's, or else the task's. */
berth_status try_to_overwrite(struct rig *rig, berth_data *data);

#endif
