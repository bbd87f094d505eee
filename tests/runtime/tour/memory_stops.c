/* The layer that needs no context: resources, buffers, raw memory, copies and arrays. */
#include "tests/runtime/tour/tour.h"

static berth_place first_memory(const struct tour *tour)
{
    return tour->rig->devices ? berth_place_device(0) : berth_place_host();
}

static berth_view pageable_view(const struct tour *tour)
{
    return berth_view_of(tour->pageable.words, BYTES);
}

/* The bytes come back to the host, and every word must have the value. */
static void expect_bytes(struct tour *tour, const void *address, uint32_t value)
{
    INSIST(berth_zero(tour->rig->machine, pageable_view(tour)));
    INSIST(
        berth_copy(tour->rig->machine, pageable_view(tour), berth_const_view_of(address, BYTES)));
    if (!tour->is_halted)
        EXPECT_MEMORY(tour->rig, tour->pageable, value);
}

static void fill_bytes(struct tour *tour, void *address, uint32_t value)
{
    INSIST(berth_fill(tour->rig->machine, berth_view_of(address, BYTES), BERTH_CONST_VIEW(value)));
}

/* Nothing may be freed while a stream is using it. */
static void drain(struct tour *tour)
{
    RELEASE(berth_stream_wait(tour->rig->machine, tour->stream));
}

static void through_ordered_buffers(struct tour *tour, struct tally *x)
{
    berth_machine *machine = tour->rig->machine;
    berth_resource *ordered = NULL, *near = NULL, *pinned = NULL;
    berth_buffer buffer = {0}, clone = {0};
    berth_data *adopted = NULL;
    INSIST(berth_place_resource(machine, first_memory(tour), &near));
    INSIST(berth_place_resource(machine, berth_place_host(), &pinned));
    if (berth_resource_has(near, BERTH_RESOURCE_ORDERED))
        ordered = near;
    else
        INSIST(berth_resource_create_ordered(near, &ordered));

    INSIST(berth_buffer_create_on(ordered, 1, sizeof(uint32_t), tour->stream, &buffer));
    INSIST(berth_buffer_reserve_discard(&buffer, 2 * WORDS, tour->stream));
    INSIST(berth_fill_async(machine, berth_buffer_view(&buffer), BERTH_CONST_VIEW((uint32_t){3}),
                            tour->stream));
    INSIST(berth_buffer_resize(&buffer, WORDS));
    INSIST(berth_buffer_clone(&buffer, pinned, &clone));
    expect_bytes(tour, clone.address, 3);
    INSIST(berth_data_adopt(tour->rig->context, &buffer, BERTH_SHAPE(uint32_t, WORDS), &adopted));
    INSIST_ADD(0, BERTH_DEPS(berth_read(adopted), berth_update(x->data)));
    x->value += 3;

    berth_data_destroy(adopted);
    RELEASE(berth_buffer_destroy(&clone));
    RELEASE(berth_buffer_destroy(&buffer));
    berth_resource_release(ordered);
}

static berth_status count_block(void *blocks, void *address, uint64_t bytes)
{
    (void)address;
    *(uint64_t *)blocks += bytes;
    return BERTH_OK;
}

static void discount_block(void *blocks, void *address, uint64_t bytes)
{
    (void)address;
    *(uint64_t *)blocks -= bytes;
}

static void through_plain_buffers(struct tour *tour, struct tally *x)
{
    berth_machine *machine = tour->rig->machine;
    berth_place place = first_memory(tour);
    berth_resource *plain = NULL, *hooked = NULL;
    berth_buffer managed = {0}, clone = {0};
    uint64_t held = 0;
    if (tour->own_context)
        INSIST(berth_resource_create_in_cuda_context(machine, tour->own_context, BERTH_PLACE_DEVICE,
                                                     &plain));
    else
        INSIST(berth_resource_pageable(machine, &plain));
    berth_hooks_desc hooks = {plain, &held, count_block, .on_free = discount_block};
    INSIST(berth_resource_create_hooked(&hooks, &hooked));

    berth_managed_desc desc = {machine, WORDS, sizeof(uint32_t), .preferred = place};
    INSIST(berth_buffer_create_managed(&desc, &managed));
    fill_bytes(tour, managed.address, x->value);
    INSIST(berth_buffer_resize(&managed, 2 * WORDS));
    INSIST(berth_view_advise(machine, berth_buffer_const_view(&managed), BERTH_ADVISE_READ_MOSTLY,
                             place));
    INSIST(berth_view_prefetch(machine, berth_buffer_const_view(&managed), place));
    INSIST(berth_buffer_clone(&managed, hooked, &clone));
    expect_bytes(tour, clone.address, x->value);

    RELEASE(berth_buffer_destroy(&clone));
    RELEASE(berth_buffer_destroy(&managed));
    berth_resource_release(hooked);
    berth_resource_release(plain);
    EXPECT_EQ(held, 0);
}

/* From the first device to the last, in a stream that is the machine's. */
static void through_raw_memory(struct tour *tour, struct tally *x)
{
    berth_machine *machine = tour->rig->machine;
    int last = tour->rig->devices - 1;
    berth_place places[] = {first_memory(tour),
                            last < 0 ? berth_place_managed() : berth_place_device(last)};
    berth_stream streams[] = {tour->stream, NULL};
    void *blocks[] = {NULL, NULL};
    INSIST(berth_place_stream(machine, places[1], &streams[1]));
    for (int i = 0; i < 2; i++)
        INSIST(berth_place_allocate(machine, places[i], BYTES, streams[i], &blocks[i]));
    drain(tour);
    fill_bytes(tour, blocks[0], x->value);
    INSIST(berth_stream_wait_stream(machine, streams[0], streams[1]));
    INSIST(berth_copy_async(machine, berth_view_of(blocks[1], BYTES),
                            berth_const_view_of(blocks[0], BYTES), streams[0]));
    drain(tour);
    expect_bytes(tour, blocks[1], x->value);

    berth_pointer_info info;
    INSIST(berth_pointer_query(machine, blocks[1], &info));
    for (int i = 0; i < 2; i++)
        if (blocks[i])
            RELEASE(berth_place_deallocate(machine, places[i], blocks[i], BYTES, streams[i]));
}

static void through_a_raw_composite(struct tour *tour, struct tally *x)
{
    berth_machine *machine = tour->rig->machine;
    const berth_exec members[] = {tour_device(tour, 0), berth_exec_host()};
    const berth_shape shape = BERTH_SHAPE(char, 2 * tour->block_bytes);
    berth_exec grid = {0};
    berth_place place = {0};
    berth_plan *plan = NULL;
    void *array = NULL;
    INSIST(berth_grid_create(machine, members, COUNT_OF(members), NULL, &grid));
    INSIST(berth_place_composite(machine, grid, NULL, &place));
    if (tour->rig->devices > 0)
        INSIST(berth_plan_create_at(place, shape, &plan));
    berth_plan_destroy(plan);
    INSIST(berth_place_allocate_nd(machine, place, shape, NULL, &array));
    if (!array)
        return;
    char *across = (char *)array + tour->block_bytes - BYTES / 2;
    fill_bytes(tour, across, x->value);
    expect_bytes(tour, across, x->value);
    RELEASE(berth_place_deallocate(machine, place, array, shape.extent[0], NULL));
}

static void through_a_cuda_array(struct tour *tour, struct tally *x)
{
    enum {
        SIDE = 32
    };
    berth_machine *machine = tour->rig->machine;
    if (tour->rig->devices == 0)
        return;
    berth_array *array = NULL;
    berth_registration *registration = NULL;
    berth_array_desc desc = {machine, .format = BERTH_ARRAY_UINT32, .width = SIDE, .height = SIDE};
    INSIST(berth_array_create(&desc, &array));
    INSIST(berth_registration_create(
        &(berth_registration_desc){machine, .memory = pageable_view(tour)}, &registration));
    fill_bytes(tour, tour->pageable.words, x->value);

    berth_copy_desc in = {.to.array = array,
                          .from.view = berth_view_const(pageable_view(tour)),
                          .whole_array = BERTH_ON};
    berth_copy_desc out = {.to.view = berth_view_of(tour->pinned.words, BYTES),
                           .from.array = array,
                           .whole_array = BERTH_ON};
    INSIST(berth_copy_box(machine, &in));
    INSIST(berth_copy_box_async(machine, &out, tour->stream));
    drain(tour);
    expect_bytes(tour, tour->pinned.words, x->value);
    FINALLY(berth_registration_destroy(registration));
    FINALLY(berth_array_destroy(array));
}

static const struct stop stops[] = {
    STOP(through_ordered_buffers), STOP(through_plain_buffers), STOP(through_raw_memory),
    STOP(through_a_raw_composite), STOP(through_a_cuda_array),
};

const struct route memory_route = {stops, COUNT_OF(stops)};
