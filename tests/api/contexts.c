/* Bad arguments to contexts, their data and their tilings. */
#include "tests/api/table.h"

#define CONTEXT(...) &(berth_context_desc){the.machine, __VA_ARGS__}, &out.context

TABLE(contexts)
{
    berth_resource *const none = NULL;
    IS_NULL(berth_context_create(NULL, NULL), "context");
    IS_NULL(berth_context_create(CONTEXT(.device_count = 1)), "devices");
    INVALID(berth_context_create(CONTEXT((int[]){0}, 0)), "device_count");
    INVALID(berth_context_create(CONTEXT((int[]){0}, HALF)), "device_count");
    NO_DEVICE(berth_context_create(CONTEXT((int[]){INT_MIN}, 1)), "-2147483648");
    INVALID(berth_context_create(CONTEXT(.window = UINT64_MAX)), "BERTH_WINDOW");
    INVALID(berth_context_create(CONTEXT(.workers = HALF + 1)), "BERTH_WORKERS");
    INVALID(berth_context_create(CONTEXT(.streams = HALF + 1)), "BERTH_STREAMS");
    INVALID(berth_context_create(CONTEXT(.auto_replay = 3)), "BERTH_AUTO_REPLAY");
    INVALID(berth_context_create(CONTEXT(.summary = -1)), "BERTH_SUMMARY");
    REFUSED(berth_context_create(CONTEXT(.trace = "/")), BERTH_ERROR_IO, "directory");
    IS_NULL(berth_context_create(CONTEXT(.resource_count = 1)), "resources");
    IS_NULL(berth_context_create(CONTEXT(.resources = &none, .resource_count = 1)), "resources");
    INVALID(berth_context_create(CONTEXT(.resources = &the.ordered, .resource_count = HALF)),
            "resource_count");
    INVALID(berth_context_create(CONTEXT(.resources = &alien.ordered, .resource_count = 1)),
            "another machine");
    ANSWERS(berth_context_destroy(NULL) == BERTH_OK);
    REFUSED(berth_context_destroy(the.context), BERTH_ERROR_DEADLOCK, "has not been");
    IS_NULL(berth_context_wait(NULL), "context");
    IS_NULL(berth_context_after(NULL, the.stream), "context");
    IS_NULL(berth_context_fence(NULL, the.stream), "context");
    IS_NULL(berth_context_trim(NULL), "context");
    IS_NULL(berth_context_counters(NULL, &out.counters), "context");
    IS_NULL(berth_context_counters(the.context, NULL), "counters");
    IS_NULL(berth_context_link_bytes(NULL, HOST, HOST, &out.u64), "context");
    IS_NULL(berth_context_link_bytes(the.context, HOST, HOST, NULL), "bytes");
    INVALID(berth_context_link_bytes(the.context, HOST, ODD_PLACE, &out.u64), "invalid place");
    INVALID(berth_context_link_bytes(the.context, HOST, alien.user, &out.u64), "another machine");
    NO_DEVICE(berth_context_link_bytes(the.context, berth_place_device(64), HOST, &out.u64), "64");
}

/* Gives a network that is sound but for one field. */
#define FLAWED(field, value) (network = lone_network(2), network.field = (value), &network)

TABLE(ranks)
{
    berth_network network = lone_network(1);
    IS_NULL(berth_network_context_create(&network, NULL, NULL), "context");
    IS_NULL(berth_network_context_create(NULL, CONTEXT(0)), "network");
    IS_NULL(berth_network_context_create(FLAWED(poll, NULL), CONTEXT(0)), "functions");
    INVALID(berth_network_context_create(FLAWED(rank, -1), CONTEXT(0)), "`rank` is -1");
    INVALID(berth_network_context_create(FLAWED(ranks, 0), CONTEXT(0)), "`ranks` 0");
    INVALID(berth_network_context_create(FLAWED(ranks, INT_MAX), CONTEXT(0)), "`ranks`");
    INVALID(berth_network_context_create(FLAWED(cores.index, UINT32_MAX), CONTEXT(0)), "index");
    INVALID(berth_network_context_create(FLAWED(devices.count, UINT32_MAX), CONTEXT(0)), "count");
    ANSWERS(berth_network_fail(BERTH_ERROR_NETWORK, NULL) == BERTH_ERROR_NETWORK);
    ANSWERS(berth_context_rank(NULL) == 0);
    ANSWERS(berth_context_ranks(NULL) == 0);
    ANSWERS(berth_data_owner(NULL) == 0);
    IS_NULL(berth_data_gather(NULL, 0), "data");
    INVALID(berth_data_gather(the.data, 1), "no rank");
    INVALID(berth_data_gather(the.data, INT_MIN), "no rank");
}

#define DEFINE(...) the.context, &(berth_data_desc){__VA_ARGS__}, &out.data

TABLE(making_data)
{
    berth_data *none = NULL;
    IS_NULL(berth_data_define(NULL, &(berth_data_desc){.shape = SHAPE}, &out.data), "context");
    IS_NULL(berth_data_define(the.context, NULL, &out.data), "desc");
    IS_NULL(berth_data_define(the.context, &(berth_data_desc){.shape = SHAPE}, NULL), "data");
    INVALID(berth_data_define(DEFINE(0)), "element size");
    INVALID(berth_data_define(DEFINE(.shape = {1, UINT32_MAX})), "rank");
    INVALID(berth_data_define(DEFINE(.shape = {HALF})), "overflows");
    INVALID(berth_data_define(DEFINE(.shape = {1, 1, .extent = {3}, .stride = {HALF}})),
            "overflows");
    INVALID(berth_data_define(DEFINE(.shape = SHAPE, .pin = -1)), "pin");
    INVALID(berth_data_define(DEFINE(.shape = SHAPE, .has_length = 3)), "has_length");
    INVALID(berth_data_define(DEFINE(.shape = SHAPE, .owner = INT_MIN)), "no rank");
    INVALID(berth_data_define(DEFINE(.shape = SHAPE, .reserved = 1)), "reserved");
    IS_NULL(berth_data_wrap(NULL, the.words, SHAPE, &out.data), "context");
    IS_NULL(berth_data_wrap(the.context, NULL, SHAPE, &out.data), "memory");
    IS_NULL(berth_data_wrap(the.context, the.words, SHAPE, NULL), "data");
    INVALID(berth_data_wrap(the.context, the.words, OVERFLOWING, &out.data), "overflows");
    INVALID(berth_data_wrap(the.context, (void *)-4, SHAPE, &out.data), "address space");
    INVALID(berth_data_wrap(the.context, the.buffer.address, BERTH_SHAPE(char, VAST), &out.data),
            "allocation");
    IS_NULL(berth_data_create(NULL, SHAPE, &out.data), "context");
    IS_NULL(berth_data_create(the.context, SHAPE, NULL), "data");
    INVALID(berth_data_create(the.context, BERTH_SHAPE(char, HALF), &out.data), "overflows");
    IS_NULL(berth_data_create_token(NULL, &out.data), "context");
    IS_NULL(berth_data_create_token(the.context, NULL), "data");
    IS_NULL(berth_data_adopt(NULL, &the.buffer, SHAPE, &out.data), "context");
    IS_NULL(berth_data_adopt(the.context, NULL, SHAPE, &out.data), "buffer");
    IS_NULL(berth_data_adopt(the.context, &the.buffer, SHAPE, NULL), "data");
    INVALID(berth_data_adopt(the.context, &the.no_buffer, SHAPE, &out.data), "buffer has 0");
    INVALID(berth_data_adopt(the.context, &alien.buffer, SHAPE, &out.data), "another machine");
    IS_NULL(berth_data_resize(NULL, SHAPE), "data");
    IS_NULL(berth_data_resize(&none, SHAPE), "data");
    INVALID(berth_data_resize(&the.data, BERTH_SHAPE(uint32_t, HALF)), "overflows");
    INVALID(berth_data_resize(&the.data, BERTH_SHAPE(char, 1)), "element");
    IGNORED(berth_data_destroy(NULL));
    IS_NULL(berth_data_unwrap(NULL), "data");
    INVALID(berth_data_unwrap(berth_tiling_tile(the.tiling, 0)), "is a tile");
}

TABLE(using_data)
{
    IS_NULL(berth_data_wait(NULL), "data");
    IS_NULL(berth_data_discard(NULL), "data");
    IS_NULL(berth_data_prefetch(NULL, HOST), "data");
    INVALID(berth_data_prefetch(the.data, ODD_PLACE), "invalid place");
    INVALID(berth_data_prefetch(the.data, alien.replicated), "another machine");
    NO_DEVICE(berth_data_prefetch(the.data, berth_place_device(INT_MAX)), "2147483647");
    IS_NULL(berth_data_keep(NULL, HOST, &out.address), "data");
    IS_NULL(berth_data_keep(the.data, HOST, NULL), "address");
    INVALID(berth_data_keep(the.data, HOLLOW_PLACE, &out.address), "invalid place");
    INVALID(berth_data_keep(the.data, alien.composite, &out.address), "another machine");
    IS_NULL(berth_data_let_go(NULL, HOST), "data");
    INVALID(berth_data_let_go(the.data, ODD_PLACE), "invalid place");
    INVALID(berth_data_let_go(the.data, DEVICE), "not kept");
    IS_NULL(berth_data_translate(NULL, the.words, HOST, &out.address), "data");
    IS_NULL(berth_data_translate(the.data, the.words, HOST, NULL), "translated");
    INVALID(berth_data_translate(the.data, NULL, HOST, &out.address), "no instance");
    INVALID(berth_data_translate(the.data, the.words, ODD_PLACE, &out.address), "invalid place");
    IS_NULL(berth_data_acquire(NULL, HOST, BERTH_READ, &out.lease), "data");
    IS_NULL(berth_data_acquire(the.data, HOST, BERTH_READ, NULL), "lease");
    INVALID(berth_data_acquire(the.data, HOST, 0, &out.lease), "mode");
    INVALID(berth_data_acquire(the.data, ODD_PLACE, BERTH_WRITE, &out.lease), "invalid place");
    IS_NULL(berth_data_acquire_on(NULL, DEVICE, BERTH_READ, NULL, &out.lease), "data");
    IS_NULL(berth_data_acquire_on(the.data, DEVICE, BERTH_READ, NULL, NULL), "lease");
    INVALID(berth_data_acquire_on(the.data, DEVICE, -1, the.stream, &out.lease), "mode");
    INVALID(berth_data_acquire_on(the.data, alien.user, 1, NULL, &out.lease), "another machine");
    ANSWERS(berth_lease_data(NULL) == NULL);
    ANSWERS(berth_lease_stride(NULL, 0) == 0);
    ANSWERS(berth_lease_stride(the.lease, UINT_MAX) == 0);
    ANSWERS(berth_lease_length(NULL) == 0);
    IS_NULL(berth_lease_set_length(NULL, 0), "lease");
    INVALID(berth_lease_set_length(the.lease, UINT64_MAX), "exceeds");
    IS_NULL(berth_lease_release(NULL), "lease");
}

#define CUT(data, ...) data, &(berth_tiling_desc){.axis = {{__VA_ARGS__}}}, &out.tiling

TABLE(tilings)
{
    berth_data *vast = NULL;
    EXPECT_OK(berth_data_create(the.context, BERTH_SHAPE(char, VAST), &vast));
    rows_resume();
    IS_NULL(berth_data_split(CUT(NULL, 0)), "data");
    IS_NULL(berth_data_split(the.data, NULL, &out.tiling), "desc");
    IS_NULL(berth_data_split(the.data, &(berth_tiling_desc){0}, NULL), "tiling");
    INVALID(berth_data_split(the.data, &(berth_tiling_desc){.corners = 3}, &out.tiling), "corners");
    INVALID(berth_data_split(CUT(the.data, .count = UINT64_MAX)), "cannot make");
    INVALID(
        berth_data_split(CUT(the.data, .count = 2, .extents = (uint64_t[]){UINT64_MAX, WORDS + 1})),
        "add up");
    INVALID(berth_data_split(CUT(vast, .count = UINT32_MAX)), "the most is");
    INVALID(berth_data_split(CUT(vast, .extent = 1)), "the most is");
    INVALID(berth_data_split(CUT(vast, .count = VAST, .extents = (uint64_t[]){1})), "the most is");
    INVALID(berth_data_split(CUT(vast, .count = 50000, .halo = UINT64_MAX)), "halos");
    IGNORED(berth_tiling_destroy(NULL));
    ANSWERS(berth_tiling_count(NULL) == 0);
    ANSWERS(berth_tiling_count_along(NULL, 0) == 0);
    ANSWERS(berth_tiling_count_along(the.tiling, UINT_MAX) == 0);
    ANSWERS(berth_tiling_tile(NULL, 0) == NULL);
    ANSWERS(berth_tiling_tile(the.tiling, UINT64_MAX) == NULL);
    ANSWERS(berth_tiling_tile_at(NULL, 0, 0) == NULL);
    ANSWERS(berth_tiling_tile_at(the.tiling, 0, HALF) == NULL);
    IS_NULL(berth_tiling_box(NULL, 0, &out.box), "tiling");
    IS_NULL(berth_tiling_box(the.tiling, 0, NULL), "box");
    INVALID(berth_tiling_box(the.tiling, HALF, &out.box), "no tile");
}
