/* CUDA contexts of the caller's own, and leaving the current one alone. */
#include "tests/places/copies/ends.h"

#include <string.h>

struct own {
    CUcontext context;
    berth_stream stream;
    berth_resource *resource;
    berth_view block;
};

static struct own own_open(struct rig *rig, int device, berth_place_kind kind)
{
    struct own own = {.block.bytes = END_BYTES};
    CUcontext before = current_context(rig);
    EXPECT_CU(rig, CtxCreate, &own.context, 0, device);
    EXPECT_CU(rig, StreamCreate, &own.stream, CU_STREAM_NON_BLOCKING);
    caller_leave(rig);
    EXPECT_OK(
        berth_resource_create_in_cuda_context(rig->machine, own.context, kind, &own.resource));
    EXPECT_OK(berth_resource_allocate(own.resource, END_BYTES, 0, &own.block.address));
    EXPECT(current_context(rig) == before);
    return own;
}

static void own_close(struct rig *rig, struct own own)
{
    EXPECT_OK(berth_resource_deallocate(own.resource, own.block.address, END_BYTES, 0));
    berth_resource_release(own.resource);
    EXPECT_CU(rig, CtxPushCurrent, own.context);
    EXPECT_CU(rig, StreamDestroy, own.stream);
    caller_leave(rig);
    EXPECT_CU(rig, CtxDestroy, own.context);
}

TEST(a_resource_allocates_in_the_callers_context, ON_H100X8 | ON_CUDA)
{
    static const berth_place_kind kinds[] = {BERTH_PLACE_DEVICE, BERTH_PLACE_HOST,
                                             BERTH_PLACE_MANAGED};
    berth_resource *resource;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct own own = own_open(rig, rig->devices - 1, kinds[i]);
        berth_pointer_info info;
        EXPECT_OK(berth_pointer_query(rig->machine, own.block.address, &info));
        EXPECT(info.cuda_context == own.context);
        EXPECT_EQ(info.place.kind, kinds[i]);
        EXPECT_EQ(info.place.device, i == 0 ? rig->devices - 1 : 0);
        EXPECT_STATUS(berth_resource_create_in_cuda_context(rig->machine, own.context,
                                                            BERTH_PLACE_AUTO, &resource),
                      BERTH_ERROR_INVALID);
        own_close(rig, own);
    }
    EXPECT_ERROR(
        berth_resource_create_in_cuda_context(rig->machine, NULL, BERTH_PLACE_HOST, &resource),
        BERTH_ERROR_INVALID, "`cuda_context`");
}

/* From the primary context through two others and an array in the first, and back to the host. */
static void relay(struct manner manner, const struct own owns[2], berth_array *array)
{
    struct end to, from;
    end_open(manner.rig, MEMORY_PINNED, &to);
    end_open(manner.rig, MEMORY_DEVICE, &from);
    berth_const_view first = berth_view_const(owns[0].block);
    berth_const_view second = berth_view_const(owns[1].block);
    EXPECT_OK(copy_in(manner, owns[0].block, end_source(&from, 0, END_BYTES)));
    EXPECT_OK(fill_in(manner, owns[1].block, berth_const_view_of("01234567", 8)));
    EXPECT_OK(copy_box_in(manner, (berth_copy_desc){.to = {owns[1].block, .pitch = 512},
                                                    .from = {first, .pitch = 512},
                                                    .width = 256,
                                                    .height = 16}));
    EXPECT_OK(copy_box_in(
        manner,
        (berth_copy_desc){.to.array = array, .from.view = second, .whole_array = BERTH_ON}));
    EXPECT_OK(copy_box_in(manner, (berth_copy_desc){.to.view = end_view(&to, 0, END_BYTES),
                                                    .from.array = array,
                                                    .whole_array = BERTH_ON}));
    for (int i = 0; i < END_BYTES; i++)
        to.model[i] = i % 512 < 256 ? from.model[i] : (unsigned char)('0' + i % 8);
    end_verify(manner.rig, &to);
}

TEST(data_passes_between_contexts_on_any_stream, ON_GPUS)
{
    struct own owns[2] = {own_open(rig, 0, BERTH_PLACE_DEVICE),
                          own_open(rig, rig->devices - 1, BERTH_PLACE_DEVICE)};
    berth_array *array;
    berth_array_desc desc = {
        .machine = rig->machine, .cuda_context = owns[0].context, .width = 512, .height = 16};
    EXPECT_OK(berth_array_create(&desc, &array));
    struct manner manners[] = {manner_open(rig, 0),
                               manner_open(rig, 1),
                               {rig, true, owns[0].stream},
                               {rig, true, owns[1].stream}};
    for (size_t i = 0; i < COUNT_OF(manners); i++) {
        test_note("manner %zu", i);
        relay(manners[i], owns, array);
    }
    test_note("with a context of the caller's current");
    EXPECT_CU(rig, CtxPushCurrent, owns[1].context);
    relay(manners[0], owns, array);
    relay(manners[1], owns, array);
    caller_leave(rig);
    EXPECT_OK(berth_array_destroy(array));
    own_close(rig, owns[0]);
    own_close(rig, owns[1]);
}

TEST(an_ordered_copy_between_contexts_does_not_wait, ON_STEADY_CLOCK)
{
    require_asynchronous_launches(rig);
    struct own own = own_open(rig, 0, BERTH_PLACE_DEVICE);
    struct end to, from;
    end_open(rig, MEMORY_PINNED, &to);
    end_open(rig, MEMORY_DEVICE, &from);
    berth_stream stream = caller_stream(rig, 0);
    launch_slow_writer(rig, stream, from.memory, 8);
    EXPECT_OK(berth_copy_async(rig->machine, own.block, end_source(&from, 0, END_BYTES), stream));
    EXPECT(caller_stream_is_busy(rig, stream));
    EXPECT_OK(berth_copy_async(rig->machine, end_view(&to, 0, END_BYTES),
                               berth_view_const(own.block), stream));
    caller_synchronize(rig, stream);
    end_expect_words(&to, 8);
    end_verify(rig, &to);
    own_close(rig, own);
}

TEST(a_copy_between_contexts_can_be_captured, ON_H100X1 | ON_CUDA)
{
    struct own own = own_open(rig, 0, BERTH_PLACE_DEVICE);
    berth_stream stream = caller_stream(rig, 0);
    struct end to, from;
    end_open(rig, MEMORY_DEVICE, &to);
    end_open(rig, MEMORY_DEVICE, &from);
    end_scramble(rig, &to);
    end_scramble(rig, &from);

    CUgraph graph;
    CUgraphExec executable;
    caller_enter(rig, 0);
    EXPECT_CU(rig, StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    EXPECT_OK(berth_copy_async(rig->machine, own.block, end_source(&from, 0, END_BYTES), stream));
    EXPECT_OK(berth_copy_async(rig->machine, end_view(&to, 0, END_BYTES),
                               berth_view_const(own.block), stream));
    EXPECT_CU(rig, StreamEndCapture, stream, &graph);
    EXPECT_CU(rig, GraphInstantiateWithFlags, &executable, graph, 0);
    EXPECT_CU(rig, GraphLaunch, executable, stream);
    caller_synchronize(rig, stream);
    EXPECT_CU(rig, GraphExecDestroy, executable);
    EXPECT_CU(rig, GraphDestroy, graph);
    caller_leave(rig);

    memcpy(to.model, from.model, END_BYTES);
    end_verify(rig, &to);
    own_close(rig, own);
}
