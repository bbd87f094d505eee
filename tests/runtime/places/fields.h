/* Arrays of two axes, each beside a model of what running its tasks one by one would give. */
#ifndef BERTH_TESTS_RUNTIME_PLACES_FIELDS_H
#define BERTH_TESTS_RUNTIME_PLACES_FIELDS_H

#include "tests/runtime/places/grids.h"
#include "tests/runtime/places/sweep.h"

#define ROW_WORDS UINT64_C(1024)
#define ROW_BYTES (ROW_WORDS * sizeof(uint32_t))
#define ROWS_IN(bytes) ((bytes) / ROW_BYTES)

struct field {
    berth_data *data;
    uint64_t width, height, bytes;
    struct memory home; /* whose words are null for shape-only data */
    uint64_t pitch;     /* of the home */
    uint32_t *model;    /* packed; no two words of a new wrapped field are alike */
};

struct field wrap_field(struct rig *rig, enum memory_kind kind, uint64_t width, uint64_t height,
                        uint64_t pitch);
struct field new_field(struct rig *rig, uint64_t width, uint64_t height);

/* Whole rows of ROW_WORDS, and a few short rows that no grid divides evenly. */
struct field wrap_rows(struct rig *rig, enum memory_kind kind, uint64_t bytes);
struct field small_field(struct rig *rig);

extern const berth_reach own_share, one_row;

/* A task that adds one to `to`, or with `from` sets it to one more than a stencil of that. */
struct pass {
    berth_exec on;
    const struct field *to, *from;
    berth_place to_at, from_at;
    const berth_reach *to_reach, *from_reach;
    const berth_partition *partition;
    bool overwrites; /* sets it to one instead */
    berth_group *group;
    double seconds;
    berth_status (*submit)(berth_context *context, const berth_task_desc *desc);
};

/* The model follows if the task is accepted. */
berth_status submit_pass(struct rig *rig, struct pass pass);
#define SUBMIT_PASS(rig, ...) submit_pass(rig, (struct pass){__VA_ARGS__})
#define PASS(rig, ...) EXPECT_OK(SUBMIT_PASS(rig, __VA_ARGS__))

/* Adds one to some rows, taking that long. */
void add_to_rows(struct rig *rig, const struct field *field, berth_exec on, berth_place at,
                 berth_range rows, double seconds);

/* Opens a task on the host that updates a row, which waits for that row's earlier users alone. */
berth_task *hold_row(struct rig *rig, const struct field *field, uint64_t row);

uint32_t field_checksum(const struct field *field);

/* The datum equals its model, as a lease on the host shows. */
#define EXPECT_FIELD(field) expect_field(SITE(#field), &(field))
void expect_field(struct assertion assertion, const struct field *field);

#endif
