/* Virtual time, and what the seed does to it. Every figure here is simulated. */
#include "tests/places/sim/node.h"

#include <math.h>

enum {
    BYTES = 8 << 20
};

static double start;

static void set_up(void)
{
    open_node("h100x8", 0);
}

TestSuite(time, .init = set_up, .fini = close_node);

static void expect_done_after(double seconds, double tolerance)
{
    while (HOOK(node, pass_time)(INFINITY))
        continue;
    cr_assert_float_eq(now() - start, seconds, tolerance, "took %g s, not %g", now() - start,
                       seconds);
    expect_silence();
}

static void expect_speed(int copies, double gigabytes_a_second)
{
    expect_done_after((double)copies * BYTES / (gigabytes_a_second * 1e9), 10e-6 + copies * 3e-6);
}

Test(time, a_launch_and_a_wait_take_ten_microseconds)
{
    CUstream stream = new_stream();
    start = now();
    occupy(stream, 0);
    cr_assert_float_eq(now() - start, 3.5e-6, 1e-9);
    expect_done_after(10e-6, 0.5e-6);
}

Test(time, kernels_share_their_device_and_no_other)
{
    CUstream brief = new_stream();
    occupy(brief, 1);
    occupy(new_stream(), 3);
    switch_to(1);
    occupy(new_stream(), 3.5);
    MUST(StreamSynchronize, brief);
    cr_assert_float_eq(now(), 2, 1e-4);
    expect_done_after(4, 1e-4);
}

static void upload_to(int devices, int copies_each)
{
    const char *pinned = pinned_memory(BYTES);
    start = now();
    for (int i = 0; i < devices * copies_each; i++) {
        switch_to(i % devices);
        copy(device_memory(BYTES), pinned, BYTES, new_stream());
    }
}

Test(time, uploads_share_a_devices_link_and_the_hosts_memory)
{
    upload_to(1, 1);
    expect_speed(1, 45);
    upload_to(1, 2);
    expect_speed(2, 45);
    upload_to(2, 1);
    expect_speed(2, 90);
    upload_to(8, 1);
    expect_speed(8, 180);
}

Test(time, the_two_directions_barely_add_up)
{
    char *pinned = pinned_memory(BYTES);
    upload_to(1, 1);
    copy(pinned, device_memory(BYTES), BYTES, new_stream());
    expect_speed(2, 55);
}

Test(time, a_copy_waits_for_an_engine)
{
    upload_to(1, 3);
    CUstream stream = new_stream();
    copy(device_memory(1), device_memory(1), 1, stream);
    MUST(StreamSynchronize, stream);
    cr_assert_gt(now() - start, 2.5 * BYTES / 45e9);
}

Test(time, peers_share_the_link_out_of_their_source)
{
    const char *source = device_memory(4 * BYTES);
    start = now();
    for (int peer = 1; peer <= 2; peer++) {
        enable_peer(peer, 0);
        switch_to(peer);
        copy(device_memory(4 * BYTES), source, 4 * BYTES, new_stream());
    }
    expect_speed(8, 370);
}

Test(time, a_prefetch_moves_managed_memory_once)
{
    char *managed = managed_memory(BYTES);
    CUmemLocation device = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 0};
    MUST(MemPrefetchAsync, address(managed), BYTES, device, 0, NULL);
    MUST(MemPrefetchAsync, address(managed), BYTES, device, 0, NULL);
    expect_speed(1, 45);
    GIVES(CUDA_ERROR_INVALID_VALUE, MemPrefetchAsync, address(device_memory(8)), 8, device, 0,
          NULL);
}

Test(time, passing_time_stops_at_a_completion_or_the_deadline)
{
    start = now();
    cr_assert_not(HOOK(node, pass_time)(INFINITY));
    cr_assert_eq(now(), start);
    cr_assert(HOOK(node, pass_time)(1) && now() == 1);
    int runs = 0;
    launch(NULL, 2, &runs);
    launch(NULL, 2, &runs);
    cr_assert(HOOK(node, pass_time)(2) && now() == 2 && runs == 0);
    cr_assert(HOOK(node, pass_time)(100) && runs == 1);
    cr_assert_float_eq(now(), 3, 1e-4);
}

Test(time, a_completion_just_after_a_query_is_not_slept_through)
{
    occupy(NULL, 0);
    GIVES(CUDA_ERROR_NOT_READY, EventQuery, recorded(NULL));
    pinned_memory(BYTES); /* takes long enough for the kernel to finish */
    start = now();
    cr_assert(HOOK(node, pass_time)(INFINITY) && now() == start);
    cr_assert_not(HOOK(node, pass_time)(INFINITY));
}

Test(time, a_launch_blocks_on_a_full_stream)
{
    int runs = 0;
    for (int i = 0; i < 1020; i++)
        launch(NULL, 1, &runs);
    cr_assert_eq(runs, 0);
    launch(NULL, 1, &runs);
    cr_assert_eq(runs, 1);
}

static unsigned finishing_order;

static void sign(void *digit)
{
    finishing_order = 10 * finishing_order + *(unsigned *)digit;
}

/* Twins 1, 2 and 3 are unordered and ever longer; twin 4 waits for twin 3. */
static unsigned run_four_twins(uint64_t seed)
{
    static unsigned digits[] = {1, 2, 3, 4};
    open_node("h100x1", seed);
    finishing_order = 0;
    CUstream streams[] = {new_stream(), new_stream(), new_stream(), new_stream()};
    for (int i = 0; i < 4; i++) {
        if (i == 3)
            order(streams[2], streams[3]);
        HOOK(node, launch_twin)
        (streams[i], &(struct twin){"sign", sign, &digits[i], i * 5e-6, NULL});
    }
    while (HOOK(node, pass_time)(INFINITY))
        continue;
    return finishing_order;
}

static unsigned place_value(unsigned number, unsigned digit)
{
    unsigned place = 0;
    for (; number && number % 10 != digit; number /= 10)
        place++;
    return place;
}

Test(time, seeds_find_every_permitted_order_and_repeat_it)
{
    cr_assert_eq(run_four_twins(0), 1234);
    bool seen[4322] = {false};
    int orders = 0;
    for (uint64_t seed = 1; seed <= 3000; seed++) {
        unsigned outcome = run_four_twins(seed);
        double end = now();
        cr_assert_gt(place_value(outcome, 3), place_value(outcome, 4));
        if (!seen[outcome]) {
            cr_assert(run_four_twins(seed) == outcome && now() == end);
            seen[outcome] = true;
            orders++;
        }
    }
    cr_assert_eq(orders, 12, "%d orders", orders);
}
