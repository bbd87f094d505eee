/* Green contexts and locality domains as places. */
#include "tests/places/sites/probes.h"

#include <stdlib.h>

static void require_h100(struct rig *rig)
{
    if (sm_count(rig, berth_exec_device(0)) != 132)
        test_skip("the figures are those of a GPU with 132 SMs");
}

TEST(a_device_splits_by_multiples_of_eight, ON_H100X1 | ON_CUDA)
{
    static const struct {
        uint32_t asked, count, sms;
    } cases[] = {{1, 15, 8},  {8, 15, 8},  {9, 8, 16},  {16, 8, 16}, {24, 5, 24},
                 {32, 4, 32}, {33, 3, 40}, {64, 2, 64}, {66, 1, 72}, {132, 1, 132}};
    require_h100(rig);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_note("asking for %u SMs", cases[i].asked);
        EXPECT_EQ(green_count(rig, 0, cases[i].asked), cases[i].count);
        berth_exec last = green_exec(rig, 0, cases[i].asked, cases[i].count - 1);
        EXPECT_EQ(sm_count(rig, last), cases[i].sms);
    }
    EXPECT_EQ(green_count(rig, 0, 133), 0);
    EXPECT_EQ(green_count(rig, 0, UINT32_MAX), 0);
}

TEST(sizes_that_round_alike_give_the_same_places, ON_H100X1 | ON_CUDA)
{
    require_h100(rig);
    berth_exec first = green_exec(rig, 0, 12, 1);
    for (uint32_t sms = 9; sms <= 16; sms++)
        EXPECT(green_exec(rig, 0, sms, 1).detail == first.detail);
    EXPECT(!berth_exec_equal(green_exec(rig, 0, 8, 1), first));
    EXPECT(!berth_exec_equal(green_exec(rig, 0, 17, 1), first));
}

TEST(green_places_differ_from_each_other_and_from_their_device, ON_H100X8 | ON_CUDA | ON_SPLIT)
{
    int device = rig->devices - 1;
    berth_place places[2];
    for (uint32_t i = 0; i < 2; i++) {
        berth_exec affine;
        int ordinal;
        EXPECT_OK(berth_place_green(rig->machine, device, 8, i, &places[i]));
        EXPECT(!berth_place_equal(places[i], berth_place_device(device)));
        EXPECT_OK(berth_place_ordinal(places[i], &ordinal));
        EXPECT_EQ(ordinal, device);
        EXPECT_OK(berth_place_affine_exec(places[i], &affine));
        EXPECT(berth_exec_equal(affine, green_exec(rig, device, 8, i)));
    }
    EXPECT(!berth_place_equal(places[0], places[1]));
}

TEST(only_a_green_context_that_is_handed_out_starts_its_device, ON_H100X8)
{
    rig_reset(rig, 1);
    EXPECT_EQ(green_count(rig, 3, 32), 4);
    EXPECT_EQ(rig->machine->started, 0);
    green_exec(rig, 3, 32, 0);
    EXPECT_EQ(rig->machine->started, 1 << 3);
    EXPECT(!context_now(rig));
}

TEST(bad_requests_for_green_contexts_are_refused, ON_H100X1)
{
    berth_machine *machine = rig->machine;
    berth_exec exec = berth_exec_host();
    uint32_t count;
    EXPECT_ERROR(berth_exec_green(machine, 0, 32, 4, &exec), BERTH_ERROR_INVALID,
                 "no green context 4", "make 4 of at least 32");
    EXPECT_ERROR(berth_exec_green(machine, 0, 133, 0, &exec), BERTH_ERROR_INVALID, "132 SMs");
    EXPECT_ERROR(berth_exec_green(machine, 0, 0, 0, &exec), BERTH_ERROR_INVALID, "one SM");
    EXPECT_ERROR(berth_exec_green(machine, 1, 8, 0, &exec), BERTH_ERROR_NO_DEVICE, "device 1");
    EXPECT_ERROR(berth_place_green(machine, 0, 8, 0, NULL), BERTH_ERROR_INVALID, "`place`");
    EXPECT_EQ(exec.kind, BERTH_EXEC_HOST);
    EXPECT_ERROR(berth_exec_sm_count(machine, exec, &count), BERTH_ERROR_INVALID,
                 "has SMs, not the host");

    berth_machine *other;
    berth_machine_desc desc = backend_describe(rig->backend);
    EXPECT_OK(berth_machine_create(&desc, &other));
    EXPECT_ERROR(berth_exec_sm_count(other, green_exec(rig, 0, 8, 0), &count), BERTH_ERROR_INVALID,
                 "not one of this machine's");
    EXPECT_OK(berth_machine_destroy(other));
}

TEST(with_no_gpu_there_are_no_sites, ON_NONE)
{
    uint32_t count;
    EXPECT_STATUS(berth_device_green_count(rig->machine, 0, 8, &count), BERTH_ERROR_NO_DEVICE);
    EXPECT_STATUS(berth_device_domain_count(rig->machine, 0, &count), BERTH_ERROR_NO_DEVICE);
    EXPECT_STATUS(berth_exec_sm_count(rig->machine, berth_exec_domain(0, 0), &count),
                  BERTH_ERROR_NO_DEVICE);
}

TEST(a_driver_without_green_contexts_says_so, ON_H100X1)
{
    uint32_t count;
    present_domains(rig, 2);
#define FORGET(name, version) rig->driver->name = NULL;
    GREEN_FUNCTIONS(FORGET)
#undef FORGET
    EXPECT_ERROR(berth_device_green_count(rig->machine, 0, 8, &count), BERTH_ERROR_UNSUPPORTED,
                 "12.5");
    EXPECT_ERROR(berth_device_domain_count(rig->machine, 0, &count), BERTH_ERROR_UNSUPPORTED,
                 "BERTH_DOMAINS is 2", "12.5");
    EXPECT_OK(berth_stream_wait(rig->machine, stream_at(rig, berth_exec_device(0))));
}

static uint32_t domain_count(struct rig *rig, int device)
{
    uint32_t count;
    EXPECT_OK(berth_device_domain_count(rig->machine, device, &count));
    return count;
}

TEST(a_device_is_by_default_one_domain, ON_H100X1 | ON_CUDA | ON_SPLIT)
{
    uint32_t sms;
    EXPECT_EQ(domain_count(rig, 0), 1);
    EXPECT_EQ(sm_count(rig, berth_exec_domain(0, 0)), sm_count(rig, berth_exec_device(0)));
    EXPECT(stream_at(rig, berth_exec_domain(0, 0)) == stream_at(rig, berth_exec_device(0)));
    EXPECT_ERROR(berth_exec_sm_count(rig->machine, berth_exec_domain(0, 1), &sms),
                 BERTH_ERROR_INVALID, "no locality domain 1", "has 1", "BERTH_DOMAINS");
}

TEST(domains_are_the_largest_green_contexts_that_there_are_enough_of, ON_H100X8 | ON_CUDA)
{
    static const uint32_t cases[][2] = {{2, 64}, {3, 40}, {4, 32}, {7, 16}, {15, 8}};
    require_h100(rig);
    int device = rig->devices - 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t count = cases[i][0], sms = cases[i][1];
        test_note("with %u domains", count);
        present_domains(rig, count);
        EXPECT_EQ(domain_count(rig, device), count);
        berth_exec last = berth_exec_domain(device, count - 1);
        EXPECT_EQ(sm_count(rig, last), sms);
        EXPECT(stream_at(rig, last) == stream_at(rig, green_exec(rig, device, sms, count - 1)));
        EXPECT_STATUS(berth_exec_sm_count(rig->machine, berth_exec_domain(device, count), &sms),
                      BERTH_ERROR_INVALID);
    }
}

TEST(too_many_domains_are_refused_when_first_used, ON_H100X1 | ON_H100X1_SPLIT)
{
    uint32_t count;
    present_domains(rig, 16);
    EXPECT_ERROR(berth_device_domain_count(rig->machine, 0, &count), BERTH_ERROR_INVALID,
                 "BERTH_DOMAINS is 16", "do not divide");
    EXPECT_ERROR(berth_exec_sm_count(rig->machine, berth_exec_domain(0, 0), &count),
                 BERTH_ERROR_INVALID, "BERTH_DOMAINS is 16");
}

TEST(the_environment_sets_the_split_and_the_domains, ON_H100X1)
{
    EXPECT_EQ(setenv("BERTH_DEVICE_SPLIT", "2", 1), 0);
    EXPECT_EQ(setenv("BERTH_DOMAINS", "3", 1), 0);
    present_domains(rig, 0);
    EXPECT_EQ(rig->devices, 2);
    EXPECT_EQ(domain_count(rig, 1), 3);
    present_domains(rig, 2);
    EXPECT_EQ(domain_count(rig, 1), 2);
    unsetenv("BERTH_DEVICE_SPLIT");
    unsetenv("BERTH_DOMAINS");
}
