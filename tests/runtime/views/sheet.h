/* A matrix of words that is a datum, and a plain copy on which every task is also run at once. */
#ifndef BERTH_TESTS_RUNTIME_VIEWS_SHEET_H
#define BERTH_TESTS_RUNTIME_VIEWS_SHEET_H

#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

/* In place of a kind of memory. */
#define SHAPE_ONLY MEMORY_KINDS

struct sheet {
    struct rig *rig;
    uint32_t rows, columns, leading;
    berth_data *data;
    struct memory home;     /* with no words if it is shape-only */
    struct memory expected; /* laid out as the home is */
    uint32_t tasks;
};

/* A wrapped one has a value, and gaps between its columns. */
struct sheet sheet_new(struct rig *rig, enum memory_kind kind, uint32_t rows, uint32_t columns);

/* SPLIT(sheet, .axis = {{.count = 2}, {.extent = 8}}) */
#define SPLIT(sheet, ...) sheet_split(sheet, (berth_tiling_desc){__VA_ARGS__})
berth_tiling *sheet_split(const struct sheet *sheet, berth_tiling_desc desc);

/* A dependency, and the part of a sheet that it stands for. */
struct part {
    struct sheet *sheet;
    berth_dep dep;
    berth_box box;
    uint32_t before[2], after[2]; /* of the halo */
};

struct part whole(struct sheet *sheet, berth_mode mode);
struct part tile_of(struct sheet *sheet, const berth_tiling *tiling, uint64_t index,
                    berth_mode mode);
/* `box` is in the part, and must last until the task is submitted. */
struct part within(struct part part, const berth_box *box);
struct part with_halo(struct part part, uint32_t rows, uint32_t columns);

/* Submits a task in which each element written depends on every element read. A part that is
 * written with its halo must come alone. */
#define TRY_MIX(on, ...) \
    sheet_mix(on, (struct part[]){__VA_ARGS__}, COUNT_OF(((struct part[]){__VA_ARGS__})))
#define MIX(on, ...) EXPECT_OK(TRY_MIX(on, __VA_ARGS__))
berth_status sheet_mix(berth_exec on, const struct part *parts, size_t count);

/* Copies between two parts that have boxes of the same extents, or none. */
berth_status sheet_copy(struct part to, struct part from);

/* The n-th device, counting round, or the host where there is none. */
berth_exec nth_exec(const struct rig *rig, uint64_t nth);

/* A lease on the host shows what is expected. */
#define EXPECT_PART(part) expect_part(SITE(#part), part)
#define EXPECT_SHEET(sheet) EXPECT_PART(whole(sheet, BERTH_READ))
void expect_part(struct assertion assertion, struct part part);

/* The wrapped memory holds it now, gaps included. Nothing is waited for. */
#define EXPECT_HOME(sheet) expect_home(SITE(#sheet), sheet)
void expect_home(struct assertion assertion, const struct sheet *sheet);

/* Over any link, or within a memory. */
uint64_t bytes_moved(struct rig *rig);

#endif
