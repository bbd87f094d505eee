/* Data at user-defined places, and at the host's NUMA nodes. */
#include "tests/runtime/places/roll.h"

#include <stdatomic.h>

/* What a resource has done. */
struct ledger {
    atomic_uint blocks, ever;
    void *_Atomic latest;
    atomic_bool refuses, destroyed;
};

static berth_status enter_block(void *state, void *address, uint64_t bytes)
{
    (void)bytes;
    struct ledger *ledger = state;
    if (ledger->refuses)
        return BERTH_ERROR_OUT_OF_MEMORY;
    ledger->blocks++;
    ledger->ever++;
    ledger->latest = address;
    return BERTH_OK;
}

static void strike_block(void *state, void *address, uint64_t bytes)
{
    (void)address, (void)bytes;
    ((struct ledger *)state)->blocks--;
}

static void close_ledger(void *state)
{
    ((struct ledger *)state)->destroyed = true;
}

static berth_resource *recorded(struct rig *rig, berth_place where, struct ledger *ledger)
{
    berth_hooks_desc hooks = {NULL, ledger, enter_block, strike_block, close_ledger};
    berth_resource *resource;
    EXPECT_OK(berth_place_resource(rig->machine, where, &hooks.upstream));
    EXPECT_OK(berth_resource_create_hooked(&hooks, &resource));
    return resource;
}

static void stop_and_release(struct rig *rig, berth_resource *resource, struct ledger *ledger)
{
    berth_resource_release(resource);
    EXPECT_OK(rig_stop(rig));
    EXPECT(ledger->destroyed);
    EXPECT_EQ(ledger->blocks, 0);
}

TEST(an_instance_at_a_user_place_comes_from_its_resource, ON_ANY)
{
    const berth_place bases[] = {HOST, berth_place_managed(), DEVICE(0)};
    berth_exec on = rig_first_exec(rig);
    for (size_t i = 0; i < (rig->devices ? 3 : 2); i++) {
        test_note("over place %zu", i);
        RIG_START(rig, 0);
        struct ledger ledger = {0};
        berth_resource *resource = recorded(rig, bases[i], &ledger);
        berth_place own = berth_place_user(resource);
        struct field field = small_field(rig);
        PASS(rig, .on = on, .to = &field, .to_at = bases[i]);
        PASS(rig, .on = on, .to = &field, .to_at = own);
        void *address = read_everywhere(rig, &field, on, own)->answers->data;
        EXPECT(address == ledger.latest);
        EXPECT(read_everywhere(rig, &field, on, bases[i])->answers->data != address);
        EXPECT_EQ(ledger.ever, 1);
        EXPECT_EQ(rig_counters(rig).bytes_local, i == 2 ? 2 * field.bytes : 0);
        EXPECT_FIELD(field);
        stop_and_release(rig, resource, &ledger);
    }
}

TEST(a_context_retains_the_resource_of_a_user_place, ON_ANY)
{
    struct ledger ledger = {0};
    berth_resource *resource = recorded(rig, rig->devices ? DEVICE(0) : HOST, &ledger);
    struct field field = small_field(rig);
    berth_lease *lease = acquire(field.data, BERTH_READ);
    PASS(rig, .on = rig_first_exec(rig), .to = &field, .to_at = berth_place_user(resource));
    berth_resource_release(resource);
    EXPECT(!ledger.destroyed);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_FIELD(field);
    EXPECT_EQ(ledger.ever, 1);
    stop_and_release(rig, NULL, &ledger);
}

TEST(a_user_place_on_a_device_counts_against_its_budget, ON_GPUS | ON_SPLIT)
{
    RIG_START(rig, .device_budget = 64 * KIB);
    struct ledger ledger = {0};
    berth_resource *resource = recorded(rig, DEVICE(0), &ledger);
    berth_place own = berth_place_user(resource);
    struct field one = wrap_rows(rig, MEMORY_PINNED, 64 * KIB);
    struct field other = wrap_rows(rig, MEMORY_PINNED, 64 * KIB);
    berth_exec on = berth_exec_device(0);
    PASS(rig, .on = on, .to = &one, .to_at = own);
    settle(rig);
    EXPECT_EQ(rig_counters(rig).device_bytes, 64 * KIB);
    PASS(rig, .on = on, .to = &other);
    settle(rig);
    EXPECT_EQ(rig_counters(rig).evictions, 1);
    EXPECT_EQ(ledger.blocks, 0);

    /* There is no room for both of its instances, so this goes by way of the host. */
    PASS(rig, .on = on, .to = &other, .to_at = own);
    PASS(rig, .on = on, .to = &other);
    EXPECT_STATUS(SUBMIT_PASS(rig, .on = on, .from = &one, .from_at = own, .to = &other),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_FIELD(one);
    EXPECT_FIELD(other);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 64 * KIB);
    stop_and_release(rig, resource, &ledger);
}

TEST(a_resource_that_refuses_fails_only_the_task_that_named_it, ON_ANY)
{
    struct ledger ledger = {.refuses = true};
    berth_resource *resource = recorded(rig, rig->devices ? DEVICE(0) : HOST, &ledger);
    struct field field = small_field(rig);
    EXPECT_OK(
        BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = rig_first_exec(rig),
                     BERTH_DEPS(berth_at(berth_read(field.data), berth_place_user(resource)))));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_OUT_OF_MEMORY);
    ledger.refuses = false;
    read_everywhere(rig, &field, rig_first_exec(rig), berth_place_user(resource));
    stop_and_release(rig, resource, &ledger);
}

TEST(trimming_returns_cached_blocks_to_their_resource, ON_ANY)
{
    struct ledger ledger = {0};
    berth_resource *resource = recorded(rig, rig->devices ? DEVICE(0) : HOST, &ledger);
    struct field field = small_field(rig);
    read_everywhere(rig, &field, rig_first_exec(rig), berth_place_user(resource));
    EXPECT_EQ(ledger.blocks, 1);
    EXPECT_OK(berth_data_unwrap(field.data));
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_EQ(ledger.blocks, 0);
    stop_and_release(rig, resource, &ledger);
}

TEST(a_task_must_be_able_to_reach_a_user_place, ON_GPUS)
{
    berth_resource *pageable, *device;
    EXPECT_OK(berth_resource_pageable(rig->machine, &pageable));
    EXPECT_OK(berth_resource_create_device(rig->machine, 0, &device));
    struct field field = small_field(rig);
    EXPECT_STATUS(SUBMIT_PASS(rig, .on = berth_exec_device(0), .to = &field,
                              .to_at = berth_place_user(pageable)),
                  BERTH_ERROR_INVALID);
    EXPECT_STATUS(
        SUBMIT_PASS(rig, .on = berth_exec_host(), .to = &field, .to_at = berth_place_user(device)),
        BERTH_ERROR_INVALID);
    PASS(rig, .on = berth_exec_host(), .to = &field, .to_at = berth_place_user(pageable));
    PASS(rig, .on = berth_exec_device(0), .to = &field, .to_at = berth_place_user(device));
    berth_resource_release(device);
    EXPECT_FIELD(field);
}

TEST(a_host_node_has_an_instance_of_its_own_unless_it_is_the_only_one, ON_ALL)
{
    berth_machine_info machine;
    EXPECT_OK(berth_machine_query(rig->machine, &machine));
    bool several = machine.numa_nodes > 1;
    struct field field = small_field(rig);
    berth_place node = berth_place_host_node(0);
    PASS(rig, .on = berth_exec_host_node(0), .to = &field, .to_at = node);
    PASS(rig, .on = rig_first_exec(rig), .to = &field, .to_at = node);
    void *address = read_everywhere(rig, &field, berth_exec_host(), node)->answers->data;
    EXPECT_EQ(address != field.home.words, several);
    berth_pointer_info info;
    EXPECT_OK(berth_pointer_query(rig->machine, address, &info));
    EXPECT_EQ(info.kind, rig->devices ? BERTH_POINTER_PINNED : BERTH_POINTER_PAGEABLE);
    EXPECT_EQ(rig_counters(rig).bytes_host, several ? field.bytes : 0);
    EXPECT_EQ(rig_counters(rig).device_bytes, 0);
    EXPECT_FIELD(field);
}

TEST(members_on_two_nodes_read_replicas_on_their_own, ON_PEERS)
{
    berth_exec nodes = GRID(rig, berth_exec_host_node(0), berth_exec_host_node(1));
    struct field field = small_field(rig);
    const struct roll *roll = read_everywhere(rig, &field, nodes, replicated_over(rig, nodes, 0));
    EXPECT(roll->answers[0].data != roll->answers[1].data);
    for (uint32_t node = 0; node < 2; node++)
        EXPECT(read_everywhere(rig, &field, berth_exec_host(), berth_place_host_node(node))
                   ->answers->data == roll->answers[node].data);
}

TEST(a_node_that_does_not_exist_is_refused, ON_ALL)
{
    struct field field = small_field(rig);
    EXPECT_ERROR(SUBMIT_PASS(rig, .on = berth_exec_host_node(999), .to = &field),
                 BERTH_ERROR_INVALID, "999");
    EXPECT_ERROR(SUBMIT_PASS(rig, .to = &field, .to_at = berth_place_host_node(999)),
                 BERTH_ERROR_INVALID, "999");
    EXPECT_FIELD(field);
}
