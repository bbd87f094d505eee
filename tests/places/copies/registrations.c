#include "tests/places/copies/ends.h"

#include <string.h>

static berth_status pin(struct rig *rig, berth_view memory, berth_registration **registration)
{
    return berth_registration_create(
        &(berth_registration_desc){.machine = rig->machine, .memory = memory}, registration);
}

static berth_pointer_kind kind_at(struct rig *rig, const void *address)
{
    berth_pointer_info info;
    EXPECT_OK(berth_pointer_query(rig->machine, address, &info));
    return info.kind;
}

TEST(memory_is_pinned_while_its_registration_lasts, ON_GPUS)
{
    struct end host;
    end_open(rig, MEMORY_PAGEABLE, &host);
    berth_registration *registration;
    berth_registration *second = NULL;
    CUcontext before = current_context(rig);
    EXPECT_OK(pin(rig, end_view(&host, 0, END_BYTES), &registration));
    EXPECT(current_context(rig) == before);
    EXPECT_ERROR(pin(rig, end_view(&host, 100, 200), &second), BERTH_ERROR_INVALID,
                 "already pinned");
    EXPECT(!second);

    berth_pointer_info info;
    EXPECT_OK(berth_pointer_query(rig->machine, host.bytes, &info));
    EXPECT_EQ(info.kind, BERTH_POINTER_PINNED);
    berth_stream stream = caller_stream(rig, 0);
    launch_slow_writer(rig, stream,
                       (struct memory){.words = info.device_address, .count = END_WORDS}, 3);
    EXPECT_OK(berth_zero_async(rig->machine, end_view(&host, 1, 50), stream));
    caller_synchronize(rig, stream);
    EXPECT_OK(berth_registration_destroy(registration));
    EXPECT(current_context(rig) == before);
    EXPECT_EQ(kind_at(rig, host.bytes), BERTH_POINTER_PAGEABLE);
    end_expect_words(&host, 3);
    memset(host.model + 1, 0, 50);
    end_verify(rig, &host);
}

TEST(nothing_to_pin_gives_a_null_handle, ON_NONE | ON_H100X1)
{
    char bytes[16];
    berth_registration *registration = (berth_registration *)bytes;
    EXPECT_ERROR(pin(rig, berth_view_of(NULL, 1), &registration), BERTH_ERROR_INVALID, "null");
    EXPECT_OK(pin(rig, berth_view_of(bytes, rig->driver ? 0 : sizeof bytes), &registration));
    EXPECT(!registration);
    EXPECT_OK(berth_registration_destroy(registration));
}

static void cross_edges(struct manner manner, struct end *host, struct end *other, uint64_t offset,
                        uint64_t bytes)
{
    struct rig *rig = manner.rig;
    end_scramble(rig, host);
    EXPECT_OK(copy_in(manner, end_view(other, 0, bytes), end_source(host, offset, bytes)));
    memcpy(other->model, host->model + offset, bytes);
    end_verify(rig, other);

    end_scramble(rig, other);
    berth_copy_desc box = {.to = {end_view(host, offset, bytes), .pitch = bytes / 3},
                           .from = {end_source(other, 0, bytes)},
                           .width = bytes / 4,
                           .height = 3};
    EXPECT_OK(copy_box_in(manner, box));
    for (uint64_t row = 0; row < 3; row++)
        memcpy(host->model + offset + row * box.to.pitch, other->model + row * box.width,
               box.width);
    end_verify(rig, host);

    EXPECT_OK(fill_in(manner, end_view(host, offset, bytes), berth_const_view_of("x", 1)));
    memset(host->model + offset, 'x', bytes);
    end_verify(rig, host);
}

TEST(copies_and_fills_cross_the_edges_of_registrations, ON_H100X1 | ON_PCIEX4_THREADED | ON_CUDA)
{
    static const struct {
        uint64_t offset, bytes;
    } pinned[] = {{1001, 999}, {2000, 500}, {6000, 3}},
      ranges[] = {{0, END_BYTES}, {1500, 900}, {500, 1000},
                  {2400, 3000},   {1001, 999}, {3000, 5000}};
    struct end host, other;
    end_open(rig, MEMORY_PAGEABLE, &host);
    berth_registration *registrations[COUNT_OF(pinned)];
    for (size_t i = 0; i < COUNT_OF(pinned); i++)
        EXPECT_OK(pin(rig, end_view(&host, pinned[i].offset, pinned[i].bytes), &registrations[i]));
    for (int i = 0; i < END_KINDS * MANNERS; i++) {
        end_open(rig, i / MANNERS, &other);
        struct manner manner = manner_open(rig, i % MANNERS);
        for (size_t range = 0; range < COUNT_OF(ranges); range++) {
            test_note("kind %d, manner %d, range %zu", i / MANNERS, i % MANNERS, range);
            cross_edges(manner, &host, &other, ranges[range].offset, ranges[range].bytes);
        }
    }
    for (size_t i = 0; i < COUNT_OF(pinned); i++)
        EXPECT_OK(berth_registration_destroy(registrations[i]));
}

TEST(the_driver_refuses_a_copy_across_an_edge, ON_H100X1)
{
    struct end host, device;
    end_open(rig, MEMORY_PAGEABLE, &host);
    end_open(rig, MEMORY_DEVICE, &device);
    berth_registration *registrations[2];
    EXPECT_OK(pin(rig, end_view(&host, 100, 100), &registrations[0]));
    EXPECT_OK(pin(rig, end_view(&host, 200, 100), &registrations[1]));
    caller_enter(rig, 0);
    for (int edge = 100; edge <= 300; edge += 100)
        EXPECT_EQ(CU(rig->driver, MemcpyAsync)((CUdeviceptr)device.bytes,
                                               (CUdeviceptr)(host.bytes + edge - 1), 2, NULL),
                  CUDA_ERROR_INVALID_VALUE);
    caller_leave(rig);
    EXPECT_OK(berth_registration_destroy(registrations[0]));
    EXPECT_OK(berth_registration_destroy(registrations[1]));
}
