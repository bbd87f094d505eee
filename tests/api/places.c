/* Bad arguments to the algebra of places: grids, green contexts, partitions and compound places. */
#include "tests/api/table.h"

TABLE(places)
{
    ANSWERS(berth_place_is_resolved(ODD_PLACE) == false);
    ANSWERS(berth_place_is_resolved(HOLLOW_PLACE) == false);
    ANSWERS(berth_place_is_stream_ordered((berth_place){.kind = BERTH_PLACE_USER}) == false);
    ANSWERS(berth_place_compare(HOLLOW_PLACE, the.composite) != 0);
    ANSWERS(berth_exec_compare(HOLLOW_GRID, ODD_EXEC) < 0);
    ANSWERS(berth_place_equal(the.composite, alien.composite) == false);
    ANSWERS(berth_exec_equal(the.grid, alien.grid) == false);
    ANSWERS(berth_place_hash(HOLLOW_PLACE) != berth_place_hash(ODD_PLACE));
    ANSWERS(berth_exec_hash(HOLLOW_GRID) != berth_exec_hash(ODD_EXEC));
    ANSWERS(berth_place_format(ODD_PLACE, NULL, SIZE_MAX) == sizeof "the invalid place" - 1);
    ANSWERS(berth_place_format(the.composite, out.text, 0) > 0);
    ANSWERS(berth_exec_format(ODD_EXEC, NULL, 1) == berth_exec_format(HOLLOW_GRID, out.text, 0));
    ANSWERS(berth_place_user(NULL).kind == BERTH_PLACE_INVALID);
    IS_NULL(berth_place_ordinal(HOST, NULL), "ordinal");
    INVALID(berth_place_ordinal(ODD_PLACE, &out.integer), "invalid place");
    INVALID(berth_place_ordinal(berth_place_device(-1), &out.integer), "device -1");
    IS_NULL(berth_place_to_index(HOST, NULL), "index");
    INVALID(berth_place_to_index(the.composite, &out.u64), "no index");
    IS_NULL(berth_place_from_index(0, NULL), "place");
    INVALID(berth_place_from_index(UINT64_MAX, &out.place), "no place");
    IS_NULL(berth_place_current_device(the.machine, NULL), "place");
    IS_NULL(berth_place_affine_exec(HOST, NULL), "exec");
    INVALID(berth_place_affine_exec(HOLLOW_PLACE, &out.exec), "invalid place");
    IS_NULL(berth_exec_affine_place(the.machine, the.grid, NULL), "place");
    INVALID(berth_exec_affine_place(the.machine, ODD_EXEC, &out.place), "invalid");
    INVALID(berth_exec_affine_place(the.machine, alien.green, &out.place), "another machine");
    IS_NULL(berth_place_stream(the.machine, DEVICE, NULL), "stream");
    INVALID(berth_place_stream(the.machine, ODD_PLACE, &out.stream), "invalid place");
    INVALID(berth_place_stream(the.machine, berth_place_host_node(UINT32_MAX), &out.stream),
            "node");
    IS_NULL(berth_place_cuda_context(the.machine, NULL, &out.place), "cuda_context");
    IS_NULL(berth_place_cuda_context(the.machine, the.cuda_context, NULL), "place");
    IS_NULL(berth_exec_cuda_context(the.machine, NULL, &out.exec), "cuda_context");
    IS_NULL(berth_exec_cuda_context(the.machine, the.cuda_context, NULL), "exec");
}

#define GRID(...) ((berth_grid_shape){__VA_ARGS__})
#define PAIR(...) ((const uint32_t[2]){__VA_ARGS__})

TABLE(grids)
{
    const berth_exec host = berth_exec_host();
    IS_NULL(berth_grid_create(the.machine, NULL, 1, NULL, &out.exec), "members");
    IS_NULL(berth_grid_create(the.machine, &host, 1, NULL, NULL), "grid");
    INVALID(berth_grid_create(the.machine, &host, 0, NULL, &out.exec), "empty");
    INVALID(berth_grid_create(the.machine, &host, HALF + 1, NULL, &out.exec), "at most 4096");
    INVALID(berth_grid_create(the.machine, &host, 1, &GRID(UINT32_MAX), &out.exec), "rank");
    INVALID(berth_grid_create(the.machine, &ODD_EXEC, 1, NULL, &out.exec), "member 0", "invalid");
    INVALID(berth_grid_create(the.machine, &alien.green, 1, NULL, &out.exec), "another machine");
    IS_NULL(berth_grid_of_devices(the.machine, NULL, 1, &out.exec), "devices");
    IS_NULL(berth_grid_of_devices(the.machine, NULL, 0, NULL), "grid");
    INVALID(berth_grid_of_devices(the.machine, (int[]){0}, UINT64_MAX, &out.exec), "at most");
    NO_DEVICE(berth_grid_of_devices(the.machine, (int[]){0, -1}, 2, &out.exec), "member 1");
    ANSWERS(berth_grid_size(HOLLOW_GRID) == 1);
    ANSWERS(berth_grid_shape_of(ODD_EXEC).extent[0] == 1);
    IS_NULL(berth_grid_member(the.grid, 0, NULL), "member");
    INVALID(berth_grid_member(the.grid, UINT32_MAX, &out.exec), "no member");
    INVALID(berth_grid_member(ODD_EXEC, 0, &out.exec), "invalid");
    IS_NULL(berth_grid_reshape(the.grid, GRID(1, {4}), NULL), "reshaped");
    INVALID(berth_grid_reshape(the.grid, GRID(2, {4, 0}), &out.exec), "zero");
    INVALID(berth_grid_reshape(the.grid, GRID(2, {4, (1 << 30) + 1}), &out.exec), "multiply");
    INVALID(berth_grid_reshape(HOLLOW_GRID, GRID(1, {1}), &out.exec), "invalid");
    IS_NULL(berth_grid_collapse(the.grid, 0, 1, NULL), "collapsed");
    INVALID(berth_grid_collapse(the.grid, 0, UINT32_MAX, &out.exec), "no axes");
    INVALID(berth_grid_collapse(ODD_EXEC, 0, 0, &out.exec), "invalid");
    IS_NULL(berth_grid_stride(the.grid, NULL, PAIR(0), &out.exec), "stride");
    IS_NULL(berth_grid_stride(the.grid, PAIR(1, 1), NULL, &out.exec), "offset");
    IS_NULL(berth_grid_stride(the.grid, PAIR(1, 1), PAIR(0), NULL), "part");
    INVALID(berth_grid_stride(the.grid, PAIR(1, 0), PAIR(0), &out.exec), "stride 0");
    INVALID(berth_grid_stride(ODD_EXEC, PAIR(1, 1), PAIR(0), &out.exec), "invalid");
    IS_NULL(berth_grid_tile(the.grid, NULL, PAIR(0), &out.exec), "extent");
    IS_NULL(berth_grid_tile(the.grid, PAIR(1, 1), NULL, &out.exec), "position");
    IS_NULL(berth_grid_tile(the.grid, PAIR(1, 1), PAIR(0), NULL), "part");
    INVALID(berth_grid_tile(the.grid, PAIR(0, 1), PAIR(0), &out.exec), "no tile");
    INVALID(berth_grid_tile(the.grid, PAIR(1 << 16, 1), PAIR(1 << 16), &out.exec), "no tile");
    INVALID(berth_grid_tile(HOLLOW_GRID, PAIR(1, 1), PAIR(0), &out.exec), "invalid");
    IS_NULL(berth_exec_split(the.machine, the.grid, 0, 0, NULL), "parts");
    INVALID(berth_exec_split(the.machine, the.grid, -1, 1, &out.exec), "scope");
    INVALID(berth_exec_split(the.machine, the.grid, BERTH_SCOPE_GREEN, 0, &out.exec), "amount");
    INVALID(berth_exec_split(the.machine, the.grid, BERTH_SCOPE_GREEN, UINT32_MAX, &out.exec),
            "SMs");
    INVALID(berth_exec_split(the.machine, the.grid, BERTH_SCOPE_STREAM, 1 << 30, &out.exec),
            "4096");
    INVALID(berth_exec_split(the.machine, alien.grid, 0, 0, &out.exec), "another machine");
    INVALID(berth_exec_split(the.machine, ODD_EXEC, 0, 0, &out.exec), "invalid");
}

TABLE(green_contexts)
{
    IS_NULL(berth_device_green_count(the.machine, 0, 8, NULL), "count");
    NO_DEVICE(berth_device_green_count(the.machine, -1, 8, &out.u32), "device -1");
    INVALID(berth_device_green_count(the.machine, 0, 0, &out.u32), "SM");
    IS_NULL(berth_exec_green(the.machine, 0, 8, 0, NULL), "exec");
    INVALID(berth_exec_green(the.machine, 0, UINT32_MAX, 0, &out.exec), "4294967295");
    INVALID(berth_exec_green(the.machine, 0, 8, UINT32_MAX, &out.exec), "4294967295");
    IS_NULL(berth_place_green(the.machine, 0, 8, 0, NULL), "place");
    NO_DEVICE(berth_place_green(the.machine, INT_MAX, 8, 0, &out.place), "2147483647");
    IS_NULL(berth_device_domain_count(the.machine, 0, NULL), "count");
    NO_DEVICE(berth_device_domain_count(the.machine, 8, &out.u32), "device 8");
    IS_NULL(berth_exec_sm_count(the.machine, the.green, NULL), "sms");
    INVALID(berth_exec_sm_count(the.machine, alien.green, &out.u32), "machine");
    INVALID(berth_exec_sm_count(the.machine, ODD_EXEC, &out.u32), "invalid");
    INVALID(berth_exec_sm_count(the.machine, berth_exec_domain(0, UINT32_MAX), &out.u32), "domain");
}

#define RULE(...) (&(berth_partition){.axis = {{__VA_ARGS__}}})
#define FOUR GRID(1, {4})

TABLE(partitions)
{
    const uint64_t first[] = {0};
    IS_NULL(berth_partition_owner(NULL, SHAPE, FOUR, NULL, &out.u32), "coordinates");
    IS_NULL(berth_partition_owner(NULL, SHAPE, FOUR, first, NULL), "member");
    INVALID(berth_partition_owner(NULL, SHAPE, FOUR, (uint64_t[]){HALF}, &out.u32), "coordinate");
    INVALID(berth_partition_owner(RULE(-1), SHAPE, FOUR, first, &out.u32), "unknown rule");
    INVALID(berth_partition_owner(RULE(BERTH_TILED), SHAPE, FOUR, first, &out.u32), "zero");
    INVALID(berth_partition_owner(NULL, SHAPE, GRID(1, {0}), first, &out.u32), "grid");
    IS_NULL(berth_partition_share(NULL, SHAPE, FOUR, 0, NULL), "share");
    INVALID(berth_partition_share(NULL, SHAPE, FOUR, UINT32_MAX, &out.share), "member");
    INVALID(berth_partition_share(NULL, OVERFLOWING, FOUR, 0, &out.share), "overflows");
    INVALID(berth_partition_share(NULL, SHAPE, GRID(2, {1 << 16, 1 << 16}), 0, &out.share), "grid");
    INVALID(berth_partition_share(RULE(BERTH_CYCLIC, UINT32_MAX), SHAPE, FOUR, 0, &out.share),
            "grid axis");
    IS_NULL(berth_plan_create(NULL, SHAPE, FOUR, 1, NULL), "plan");
    INVALID(berth_plan_create(NULL, SHAPE, FOUR, 0, &out.plan), "block_bytes");
    INVALID(berth_plan_create(NULL, BERTH_SHAPE(char, UINT32_MAX), FOUR, 1, &out.plan), "blocks");
    IS_NULL(berth_plan_create_at(the.composite, SHAPE, NULL), "plan");
    INVALID(berth_plan_create_at(HOLLOW_PLACE, SHAPE, &out.plan), "not a composite");
    INVALID(berth_plan_create_at(the.composite, BERTH_SHAPE(char, VAST), &out.plan), "blocks");
    IGNORED(berth_plan_destroy(NULL));
    IS_NULL(berth_plan_query(NULL, &out.plan_info), "plan");
    IS_NULL(berth_plan_query(the.plan, NULL), "info");
    IS_NULL(berth_plan_owner(NULL, 0, &out.u32), "plan");
    IS_NULL(berth_plan_owner(the.plan, 0, NULL), "member");
    INVALID(berth_plan_owner(the.plan, UINT64_MAX, &out.u32), "no block");
}

TABLE(compound_places)
{
    IS_NULL(berth_place_composite(the.machine, the.grid, NULL, NULL), "place");
    INVALID(berth_place_composite(the.machine, alien.grid, NULL, &out.place), "another machine");
    INVALID(berth_place_composite(the.machine, HOLLOW_GRID, NULL, &out.place), "invalid");
    INVALID(berth_place_composite(the.machine, the.grid, RULE(99), &out.place), "unknown rule");
    INVALID(berth_place_composite(the.machine, the.grid, RULE(1, 2), &out.place), "grid axis 2");
    IS_NULL(berth_place_partition(the.composite, NULL), "partition");
    INVALID(berth_place_partition(the.replicated, &out.partition), "not a composite");
    IS_NULL(berth_place_replicated(the.machine, the.grid, 0, NULL), "place");
    INVALID(berth_place_replicated(the.machine, the.grid, UINT32_MAX, &out.place), "`axes`");
    INVALID(berth_place_replicated(the.machine, alien.grid, 0, &out.place), "another machine");
    INVALID(berth_place_replicated(the.machine, ODD_EXEC, 0, &out.place), "invalid");
    IS_NULL(berth_place_instance_count(HOST, NULL), "count");
    INVALID(berth_place_instance_count(ODD_PLACE, &out.u32), "invalid place");
    IS_NULL(berth_place_instance(HOST, 0, NULL), "own");
    INVALID(berth_place_instance(the.replicated, UINT32_MAX, &out.place), "4294967295");
    IS_NULL(berth_place_instance_of(HOST, 0, NULL), "instance");
    INVALID(berth_place_instance_of(the.replicated, UINT32_MAX, &out.u32), "no member");
}
