/* Tables of calls with bad arguments, a row for each. Besides its own outcome, every row must leave
 * `out` and the scenes as they were, submit nothing, keep no memory and ask for little.
 *
 * complete.sh checks that every exported function heads some row. */
#ifndef BERTH_TESTS_API_TABLE_H
#define BERTH_TESTS_API_TABLE_H

#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <berth/network.h>

#include <limits.h>
#include <math.h>

/* A sound handle of each sort, on a machine of 8 devices. */
struct scene {
    berth_machine *machine;
    berth_context *context;
    berth_stream stream;
    berth_cuda_context cuda_context;
    berth_exec grid, green; /* the grid is 2 by 2 */
    berth_place composite, replicated, user;
    berth_plan *plan;
    berth_resource *ordered, *pageable;
    berth_buffer buffer, plain_buffer, no_buffer; /* of WORDS, from those two; and zeroed */
    berth_array *array;
    berth_view bytes, managed;
    berth_data *data, *blank, *flag; /* WORDS with a value and without, and one word */
    berth_tiling *tiling;            /* of 4 tiles */
    berth_group *group;
    berth_file *file;           /* to read and write */
    berth_recording *recording; /* of one task, with 4 bytes of arguments */
    berth_task *task;           /* open; like the lease, it writes a datum that has a length */
    berth_lease *lease;
    uint32_t words[WORDS]; /* what `bytes` views */
};

/* Each is on a machine of its own. */
extern struct scene the, alien;

/* Where every output goes. */
extern union outputs {
    void *address;
    bool truth;
    int integer;
    uint32_t u32;
    uint64_t u64;
    char text[8];
    berth_array *array;
    berth_array_info array_info;
    berth_box box;
    berth_buffer buffer;
    berth_const_view const_view;
    berth_context *context;
    berth_counters counters;
    berth_data *data;
    berth_device_info device_info;
    berth_exec exec;
    berth_file *file;
    berth_group *group;
    berth_lease *lease;
    berth_machine *machine;
    berth_machine_info machine_info;
    berth_node_info node_info;
    berth_partition partition;
    berth_place place;
    berth_plan *plan;
    berth_plan_info plan_info;
    berth_pointer_info pointer_info;
    berth_recording *recording;
    berth_registration *registration;
    berth_resource *resource;
    berth_resource_info resource_info;
    berth_route route;
    berth_setting_info setting_info;
    berth_share share;
    berth_stream stream;
    berth_task *task;
    berth_tiling *tiling;
    berth_view view;
} out;

#define HALF (UINT64_C(1) << 63)
#define VAST (UINT64_C(1) << 60) /* bytes that overflow nothing, but that no machine has */
#define HOST berth_place_host()
#define DEVICE berth_place_device(0)
#define ODD_PLACE ((berth_place){.kind = 99})
#define ODD_EXEC ((berth_exec){.kind = 99})
#define HOLLOW_PLACE ((berth_place){.kind = BERTH_PLACE_COMPOSITE}) /* it lacks its detail */
#define HOLLOW_GRID ((berth_exec){.kind = BERTH_EXEC_GRID})
#define SHAPE BERTH_SHAPE(uint32_t, WORDS)
#define OVERFLOWING BERTH_SHAPE(uint32_t, HALF, 2)

/* The call fails so, and its message holds each of the phrases. */
#define REFUSED(call, status, ...) \
    row_refused(SITE(#call), call, status, (const char *[]){__VA_ARGS__, NULL})
#define INVALID(call, ...) REFUSED(call, BERTH_ERROR_INVALID, __VA_ARGS__)
#define IS_NULL(call, argument) INVALID(call, argument, "null")
#define NO_DEVICE(call, ...) REFUSED(call, BERTH_ERROR_NO_DEVICE, __VA_ARGS__)
#define NO_MEMORY(call, ...) REFUSED(call, BERTH_ERROR_OUT_OF_MEMORY, __VA_ARGS__)
#define UNSUPPORTED(call, ...) REFUSED(call, BERTH_ERROR_UNSUPPORTED, __VA_ARGS__)

/* For functions that cannot fail. */
#define ANSWERS(condition) row_answers(SITE(#condition), condition)
#define IGNORED(call) row_answers(SITE(#call), ((call), true))

void row_refused(struct assertion row, berth_status actual, berth_status expected,
                 const char *const *phrases);
void row_answers(struct assertion row, bool as_expected);

/* What a table has done since its last row is not put down to the next. */
void rows_resume(void);

#define TABLE(name)                  \
    static void name##_rows(void);   \
    TEST(name, ON_H100X8)            \
    {                                \
        table_run(rig, name##_rows); \
    }                                \
    static void name##_rows(void)

/* Tells of every row that is wrong, and then fails. */
void table_run(struct rig *rig, void (*rows)(void));

/* Rank 0 of `ranks`. It never joins, but says "stays apart" with BERTH_ERROR_NETWORK. */
berth_network lone_network(int32_t ranks);

#endif
