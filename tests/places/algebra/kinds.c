/* What each kind of place says of itself. */
#include "tests/places/algebra/specimens.h"

#include <stdio.h>
#include <string.h>

enum {
    NONE = -100, /* it is an error to ask */
    OF_DEVICE = 100
};

static const struct row {
    bool resolved, ordered;
    int ordinal, index;
} TABLE[] = {
    [BERTH_PLACE_INVALID] = {false, false, NONE, NONE},
    [BERTH_PLACE_AFFINE] = {false, false, NONE, NONE},
    [BERTH_PLACE_AUTO] = {false, true, NONE, NONE},
    [BERTH_PLACE_MANAGED] = {true, false, -2, 0},
    [BERTH_PLACE_HOST] = {true, false, -1, 1},
    [BERTH_PLACE_DEVICE] = {true, true, OF_DEVICE, OF_DEVICE},
    [BERTH_PLACE_GREEN] = {true, true, OF_DEVICE, OF_DEVICE},
    [BERTH_PLACE_CUDA_CONTEXT] = {true, false, OF_DEVICE, OF_DEVICE},
    [BERTH_PLACE_DOMAIN] = {true, true, OF_DEVICE, OF_DEVICE},
    [BERTH_PLACE_COMPOSITE] = {true, false, NONE, NONE},
    [BERTH_PLACE_REPLICATED] = {true, true, NONE, NONE},
    [BERTH_PLACE_DEFERRED] = {false, false, NONE, NONE},
    [BERTH_PLACE_USER] = {true, false, OF_DEVICE, NONE},
};

static void expect_row(berth_place place, struct row row, int device)
{
    EXPECT_EQ(berth_place_is_resolved(place), row.resolved);
    EXPECT_EQ(berth_place_is_stream_ordered(place), row.ordered);
    int ordinal = NONE;
    if (row.ordinal == NONE)
        EXPECT_INVALID(berth_place_ordinal(place, &ordinal), "no device ordinal");
    else
        EXPECT_OK(berth_place_ordinal(place, &ordinal));
    EXPECT_EQ(ordinal, row.ordinal == OF_DEVICE ? device : row.ordinal);
    uint64_t index = NONE;
    if (row.index == NONE)
        EXPECT_INVALID(berth_place_to_index(place, &index), "no index");
    else
        EXPECT_OK(berth_place_to_index(place, &index));
    EXPECT_EQ(index, row.index == OF_DEVICE ? device + 2 : row.index);
}

TEST(each_kind_has_its_row_of_the_table, ON_SAMPLE)
{
    struct specimens specimens = specimens_open(rig);
    for (berth_place_kind kind = 0; kind < COUNT_OF(TABLE); kind++) {
        test_note("kind %d", (int)kind);
        expect_row(specimens.of[kind], TABLE[kind], specimens.device);
        for (berth_place_kind other = 0; other < COUNT_OF(TABLE); other++)
            EXPECT_EQ(berth_place_is(specimens.of[kind], other), kind == other);
    }
    expect_row(berth_place_host_node(3), TABLE[BERTH_PLACE_HOST], 0);
    EXPECT_PLACE((berth_place){0}, berth_place_affine());
    specimens_close(rig, &specimens);
}

TEST(a_user_place_is_as_its_resource_declares, ON_H100X8)
{
    const berth_place declared[] = {berth_place_host(), berth_place_managed(),
                                    berth_place_device(5)};
    for (size_t i = 0; i < COUNT_OF(declared); i++) {
        berth_resource *resource;
        EXPECT_OK(berth_place_resource(rig->machine, declared[i], &resource));
        struct row row = TABLE[declared[i].kind];
        row.index = NONE;
        expect_row(berth_place_user(resource), row, 5);
    }
    EXPECT_PLACE(berth_place_user(NULL), berth_place_invalid());
}

TEST(a_replicated_place_is_stream_ordered_if_all_its_members_are, ON_H100X1)
{
    struct specimens specimens = specimens_open(rig);
    berth_exec others[] = {green_of(rig, 0, 0), berth_exec_domain(0, 0), berth_exec_host(), {0}};
    EXPECT_OK(berth_exec_cuda_context(rig->machine, specimens.context, &others[3]));
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        berth_place place;
        EXPECT_OK(berth_place_replicated(rig->machine, GRID(rig, berth_exec_device(0), others[i]),
                                         BERTH_ALL_AXES, &place));
        EXPECT_EQ(berth_place_is_stream_ordered(place), i < 2);
    }
    specimens_close(rig, &specimens);
}

TEST(a_place_filled_in_wrongly_is_invalid, ON_H100X1)
{
    const berth_place wrong[] = {
        {BERTH_PLACE_GREEN, 0, NULL},     {BERTH_PLACE_CUDA_CONTEXT, 0, NULL},
        {BERTH_PLACE_COMPOSITE, 0, NULL}, {BERTH_PLACE_REPLICATED, 0, NULL},
        {BERTH_PLACE_USER, 0, NULL},      {(berth_place_kind)99, 0, NULL}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        void *address;
        expect_row(wrong[i], TABLE[BERTH_PLACE_INVALID], 0);
        EXPECT_INVALID(berth_place_allocate(rig->machine, wrong[i], 8, NULL, &address), "invalid");
    }
    /* It must not pass for the host, whose ordinal is -1. */
    expect_row(berth_place_device(-1), (struct row){true, true, NONE, NONE}, 0);
}

TEST(an_index_leads_back_to_its_place, ON_NONE)
{
    (void)rig;
    const berth_place places[] = {berth_place_managed(), berth_place_host(), berth_place_device(0),
                                  berth_place_device(7), berth_place_device(INT32_MAX)};
    uint64_t index;
    berth_place place;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        EXPECT_OK(berth_place_to_index(places[i], &index));
        EXPECT_OK(berth_place_from_index(index, &place));
        EXPECT_PLACE(place, places[i]);
    }
    EXPECT_INVALID(berth_place_from_index(index + 1, &place), "2147483650");
    EXPECT_INVALID(berth_place_from_index(UINT64_MAX, &place), "no place has the index");
}

TEST(the_current_device_follows_the_current_context, ON_SAMPLE)
{
    struct specimens specimens = specimens_open(rig);
    berth_place place;
    EXPECT_OK(berth_place_current_device(rig->machine, &place));
    EXPECT_PLACE(place, berth_place_device(0));

    caller_enter(rig, specimens.device);
    EXPECT_OK(berth_place_current_device(rig->machine, &place));
    EXPECT_PLACE(place, berth_place_device(specimens.device));
    EXPECT_OK(berth_place_cuda_context(rig->machine, context_now(rig), &place));
    EXPECT_PLACE(place, berth_place_device(specimens.device));
    caller_leave(rig);

    EXPECT_CU(rig, CtxPushCurrent, specimens.context);
    EXPECT_OK(berth_place_current_device(rig->machine, &place));
    EXPECT_PLACE(place, berth_place_device(specimens.device));
    caller_leave(rig);
    specimens_close(rig, &specimens);
}

TEST(resolved_places_and_execution_places_lead_to_each_other, ON_SAMPLE)
{
    struct specimens specimens = specimens_open(rig);
    struct {
        berth_exec exec;
        berth_place_kind back;
    } near[COUNT_OF(TABLE)] = {
        [BERTH_PLACE_HOST] = {berth_exec_host(), BERTH_PLACE_HOST},
        [BERTH_PLACE_MANAGED] = {berth_exec_host(), BERTH_PLACE_HOST},
        [BERTH_PLACE_DEVICE] = {berth_exec_device(specimens.device), BERTH_PLACE_DEVICE},
        [BERTH_PLACE_GREEN] = {green_of(rig, specimens.device, 0), BERTH_PLACE_GREEN},
        [BERTH_PLACE_CUDA_CONTEXT] = {.back = BERTH_PLACE_CUDA_CONTEXT},
        [BERTH_PLACE_DOMAIN] = {berth_exec_domain(specimens.device, 0), BERTH_PLACE_DOMAIN},
        [BERTH_PLACE_COMPOSITE] = {specimens.grid, BERTH_PLACE_COMPOSITE},
        [BERTH_PLACE_REPLICATED] = {specimens.grid, BERTH_PLACE_COMPOSITE},
        [BERTH_PLACE_USER] = {berth_exec_device(specimens.device), BERTH_PLACE_DEVICE},
    };
    EXPECT_OK(berth_exec_cuda_context(rig->machine, specimens.context,
                                      &near[BERTH_PLACE_CUDA_CONTEXT].exec));
    berth_exec exec;
    berth_place place;
    for (berth_place_kind kind = 0; kind < COUNT_OF(TABLE); kind++) {
        test_note("kind %d", (int)kind);
        if (!TABLE[kind].resolved) {
            EXPECT_INVALID(berth_place_affine_exec(specimens.of[kind], &exec), "not resolved");
            continue;
        }
        EXPECT_OK(berth_place_affine_exec(specimens.of[kind], &exec));
        EXPECT_EXEC(exec, near[kind].exec);
        EXPECT_OK(berth_exec_affine_place(rig->machine, exec, &place));
        EXPECT_PLACE(place, specimens.of[near[kind].back]);
    }
    specimens_close(rig, &specimens);
}

TEST(nodes_streams_and_the_auto_place_have_affine_places, ON_SAMPLE)
{
    berth_exec exec;
    berth_place place;
    EXPECT_OK(berth_place_affine_exec(berth_place_host_node(some_node(rig)), &exec));
    EXPECT_EXEC(exec, berth_exec_host_node(some_node(rig)));
    EXPECT_OK(berth_exec_affine_place(rig->machine, exec, &place));
    EXPECT_PLACE(place, berth_place_host_node(some_node(rig)));
    EXPECT_OK(berth_exec_affine_place(rig->machine, berth_exec_auto(), &place));
    EXPECT_PLACE(place, berth_place_auto());

    int device = rig->devices - rig->split;
    exec = berth_exec_stream(caller_stream(rig, device));
    EXPECT_OK(berth_exec_affine_place(rig->machine, exec, &place));
    EXPECT_PLACE(place, berth_place_device(device));

    EXPECT_OK(berth_place_composite(rig->machine, berth_exec_device(device), NULL, &place));
    EXPECT_OK(berth_place_affine_exec(place, &exec));
    EXPECT_EXEC(exec, berth_exec_device(device));
}

TEST(each_resolved_place_keeps_a_stream_for_transfers, ON_SAMPLE)
{
    struct specimens specimens = specimens_open(rig);
    struct memory from = caller_allocate(rig, MEMORY_PINNED, 0, 1);
    struct memory to = caller_allocate(rig, MEMORY_DEVICE, specimens.device, 1);
    for (berth_place_kind kind = 0; kind < COUNT_OF(TABLE); kind++) {
        test_note("kind %d", (int)kind);
        berth_stream stream = NULL;
        berth_stream again = NULL;
        EXPECT_STATUS(berth_place_stream(rig->machine, specimens.of[kind], &stream),
                      TABLE[kind].resolved ? BERTH_OK : BERTH_ERROR_INVALID);
        if (!TABLE[kind].resolved)
            continue;
        EXPECT_OK(berth_place_stream(rig->machine, specimens.of[kind], &again));
        EXPECT(stream && stream == again);
        uint32_t arrived = 0;
        from.words[0] = 100 + kind;
        EXPECT_OK(berth_copy_async(rig->machine, (berth_view){to.words, sizeof arrived},
                                   berth_const_view_of(from.words, sizeof arrived), stream));
        EXPECT_OK(berth_stream_wait(rig->machine, stream));
        caller_load(rig, to, &arrived);
        EXPECT_EQ(arrived, 100 + kind);
    }
    specimens_close(rig, &specimens);
}

TEST(with_no_gpu_there_is_no_stream_and_no_current_device, ON_NONE)
{
    berth_place place;
    berth_stream stream = (berth_stream)rig;
    EXPECT_OK(berth_place_stream(rig->machine, berth_place_host(), &stream));
    EXPECT(!stream);
    EXPECT_STATUS(berth_place_stream(rig->machine, berth_place_device(0), &stream),
                  BERTH_ERROR_NO_DEVICE);
    EXPECT_STATUS(berth_place_current_device(rig->machine, &place), BERTH_ERROR_NO_DEVICE);
}

static void expect_words(berth_place place, const char *expected)
{
    char text[200];
    size_t length = berth_place_format(place, text, sizeof text);
    if (strcmp(text, expected) != 0)
        FAIL_TEST("\"%s\" should be \"%s\"", text, expected);
    EXPECT_EQ(length, strlen(expected));
    EXPECT_EQ(berth_place_format(place, NULL, 0), length);
    for (size_t size = 1; size <= length; size++) {
        memset(text, '#', sizeof text);
        EXPECT_EQ(berth_place_format(place, text, size), length);
        EXPECT(memcmp(text, expected, size - 1) == 0 && !text[size - 1] && text[size] == '#');
    }
}

TEST(each_kind_has_a_string_form, ON_H100X8)
{
    struct specimens specimens = specimens_open(rig);
    char text[64];
    (void)snprintf(text, sizeof text, "CUDA context %p on device 7", (void *)specimens.context);
    const char *const words[] = {
        [BERTH_PLACE_AFFINE] = "the affine place",
        [BERTH_PLACE_AUTO] = "the auto place",
        [BERTH_PLACE_HOST] = "the host",
        [BERTH_PLACE_MANAGED] = "managed memory",
        [BERTH_PLACE_DEVICE] = "device 7",
        [BERTH_PLACE_GREEN] = "green context 0 (16 SMs) of device 7",
        [BERTH_PLACE_CUDA_CONTEXT] = text,
        [BERTH_PLACE_DOMAIN] = "domain 0 of device 7",
        [BERTH_PLACE_COMPOSITE] = "a composite place on a grid (2) of [device 7, device 7]",
        [BERTH_PLACE_REPLICATED] =
            "a replicated place along {0} of a grid (2) of [device 7, device 7]",
        [BERTH_PLACE_DEFERRED] = "the deferred replicated place",
        [BERTH_PLACE_USER] = "the user-defined place \"device memory\" in device 7",
        [BERTH_PLACE_INVALID] = "the invalid place",
    };
    for (berth_place_kind kind = 0; kind < COUNT_OF(words); kind++)
        expect_words(specimens.of[kind], words[kind]);
    expect_words(berth_place_host_node(1), "host node 1");

    berth_place tiled;
    berth_partition partition = {.axis = {{BERTH_TILED, 1, 4}, {0}, {BERTH_CYCLIC, 0, 0}}};
    EXPECT_OK(berth_place_composite(rig->machine, berth_exec_device(1), &partition, &tiled));
    expect_words(tiled, "a composite place, axis 0 tiled by 4 along 1, axis 2 cyclic along 0, on a "
                        "grid (1) of [device 1]");

    berth_exec members[] = {berth_exec_host(), berth_exec_device(2)};
    berth_exec_format(grid_of(rig, members, GRID_SHAPE(1, 2)), text, sizeof text);
    EXPECT(strcmp(text, "a grid (1,2) of [the host, device 2]") == 0);
    berth_exec_format(berth_exec_stream(CU_STREAM_PER_THREAD), text, sizeof text);
    EXPECT(strcmp(text, "stream 0x2") == 0);
    specimens_close(rig, &specimens);
}
