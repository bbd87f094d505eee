/* Green contexts, and other contexts beside a device's primary one. */
#include "tests/places/sim/node.h"

#include <math.h>

static void set_up(void)
{
    open_node("pciex4", 0);
}

TestSuite(green, .init = set_up, .fini = close_node);

struct split {
    CUdevResource groups[16], remainder;
    unsigned count;
};

static CUdevResource sms_of(int device)
{
    CUdevResource all;
    MUST(DeviceGetDevResource, device, &all, CU_DEV_RESOURCE_TYPE_SM);
    return all;
}

static struct split split_by(CUdevResource input, unsigned sms)
{
    struct split split = {.count = 16};
    unsigned foretold = 0;
    MUST(DevSmResourceSplitByCount, NULL, &foretold, &input, NULL, 0, sms);
    MUST(DevSmResourceSplitByCount, split.groups, &split.count, &input, &split.remainder, 0, sms);
    cr_assert_eq(foretold, split.count);
    return split;
}

static CUgreenCtx green_of(CUdevResource *groups, unsigned count)
{
    CUdevResourceDesc description;
    CUgreenCtx green = NULL;
    MUST(DevResourceGenerateDesc, &description, groups, count);
    MUST(GreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    return green;
}

static CUgreenCtx quarter(unsigned index)
{
    struct split split = split_by(sms_of(0), 32);
    return green_of(&split.groups[index], 1);
}

static CUdevResource sms_in(CUgreenCtx green)
{
    CUdevResource all;
    MUST(GreenCtxGetDevResource, green, &all, CU_DEV_RESOURCE_TYPE_SM);
    return all;
}

static CUstream stream_in(CUgreenCtx green)
{
    CUstream stream = NULL;
    MUST(GreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);
    return stream;
}

Test(green, splits_come_out_as_on_an_h100)
{
    const struct {
        unsigned asked, count, sms;
    } measured[] = {{1, 15, 8},  {8, 15, 8},  {9, 8, 16},  {16, 8, 16},   {24, 5, 24},  {32, 4, 32},
                    {33, 3, 40}, {64, 2, 64}, {66, 1, 72}, {128, 1, 128}, {132, 1, 132}};
    CUdevResource all = sms_of(0);
    for (size_t i = 0; i < sizeof measured / sizeof *measured; i++) {
        struct split split = split_by(all, measured[i].asked);
        cr_assert_eq(split.count, measured[i].count, "by %u", measured[i].asked);
        cr_assert_eq(split.groups[split.count - 1].sm.smCount, measured[i].sms);
        cr_assert_eq(split.remainder.sm.smCount, 132 - split.count * measured[i].sms);
    }
    unsigned count;
    GIVES(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION, DevSmResourceSplitByCount, NULL, &count, &all,
          NULL, 0, 133);
    expect_silence();
}

Test(green, a_group_splits_again_only_through_a_green_context)
{
    CUdevResource inner = sms_in(quarter(1));
    cr_assert_eq(split_by(inner, 8).count, 3);
    struct split halves = split_by(inner, 16);
    cr_assert(halves.count == 2 && halves.groups[0].sm.smCount == 14);
    expect_silence();
    GIVES(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION, DevSmResourceSplitByCount, NULL, &halves.count,
          &halves.groups[1], NULL, 0, 8);
    FOUND("bad resource", "split again");
}

Test(green, only_groups_of_one_split_combine)
{
    struct split split = split_by(sms_of(0), 16);
    cr_assert_eq(sms_in(green_of(split.groups, 3)).sm.smCount, 48);
    expect_silence();
    split.groups[1] = split_by(sms_of(0), 16).groups[1];
    CUdevResourceDesc description;
    GIVES(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION, DevResourceGenerateDesc, &description,
          split.groups, 2);
    FOUND("bad resource", "not of one split");
}

Test(green, creation_is_checked)
{
    CUdevResource all = sms_of(1), blank = {.type = CU_DEV_RESOURCE_TYPE_SM};
    CUdevResourceDesc description;
    CUgreenCtx green;
    CUstream stream;
    MUST(DevResourceGenerateDesc, &description, &all, 1);
    GIVES(CUDA_ERROR_INVALID_VALUE, GreenCtxCreate, &green, description, 1, 0);
    GIVES(CUDA_ERROR_INVALID_VALUE, GreenCtxStreamCreate, &stream, quarter(0), CU_STREAM_DEFAULT,
          0);
    GIVES(CUDA_ERROR_INVALID_VALUE, GreenCtxCreate, &green, description, 0,
          CU_GREEN_CTX_DEFAULT_STREAM);
    FOUND("bad resource", "device 0", "not its own");
    GIVES(CUDA_ERROR_INVALID_RESOURCE_TYPE, DevResourceGenerateDesc, &description, &blank, 1);
}

Test(green, a_stream_names_its_green_context_and_not_the_primary)
{
    CUgreenCtx green = quarter(0), told;
    CUstream stream = stream_in(green);
    CUcontext context, current;
    MUST(StreamGetGreenCtx, stream, &told);
    MUST(StreamGetCtx, stream, &context);
    cr_assert(told == green && context == (CUcontext)green);
    MUST(StreamGetGreenCtx, new_stream(), &told);
    cr_assert_null(told);

    MUST(CtxPushCurrent, context);
    MUST(CtxGetCurrent, &current);
    MUST(StreamGetGreenCtx, new_stream(), &told);
    cr_assert(current == context && told == green);
    expect_silence();
}

Test(green, streams_use_the_memory_and_events_of_the_primary_context)
{
    CUstream first = stream_in(quarter(0)), second = stream_in(quarter(1));
    char *x = device_memory(8);
    writes(first, x, 8);
    order(first, second);
    writes(second, x, 8);
    expect_silence();
    reads(first, x, 8);
    FOUND("race");
}

static void expect_seconds(CUstream a, CUstream b, double seconds)
{
    double start = now();
    occupy(a, 1);
    occupy(b, 1);
    MUST(StreamSynchronize, a);
    MUST(StreamSynchronize, b);
    cr_assert_lt(fabs(now() - start - seconds), 1e-3, "took %g, not %g", now() - start, seconds);
}

Test(green, twins_share_only_their_part_of_the_processors)
{
    CUgreenCtx green = quarter(0);
    expect_seconds(stream_in(green), stream_in(quarter(1)), 132.0 / 32);
    expect_seconds(stream_in(green), stream_in(green), 2 * 132.0 / 32);
    expect_seconds(new_stream(), new_stream(), 2);
}

Test(green, streams_go_before_their_context)
{
    CUgreenCtx tidy = quarter(0), hasty = quarter(1);
    MUST(StreamDestroy, stream_in(tidy));
    stream_in(hasty);
    MUST(GreenCtxDestroy, tidy);
    expect_silence();
    MUST(GreenCtxDestroy, hasty);
    FOUND("leak", "outlived its green context");
}

Test(green, a_destroyed_context_is_stale)
{
    CUgreenCtx green = quarter(0);
    MUST(GreenCtxDestroy, green);
    GIVES(CUDA_ERROR_CONTEXT_IS_DESTROYED, GreenCtxDestroy, green);
    FOUND("stale handle", "cuGreenCtxDestroy");
}

Test(green, a_context_retains_the_primary_until_it_is_destroyed_or_leaks)
{
    open_one_gpu();
    CUgreenCtx green = quarter(0);
    MUST(DevicePrimaryCtxRelease, 0);
    MUST(EventDestroy, new_event());
    MUST(GreenCtxDestroy, green);
    cr_assert_eq(verdict_at_close(), BERTH_OK, "%s", berth_last_error());

    open_one_gpu();
    quarter(0);
    expect_finding(verdict_at_close(), (const char *[]){"leak: a green context", NULL});
}

Test(green, copies_and_waits_cross_between_the_contexts_of_a_device)
{
    CUstream primary = new_stream(), green = stream_in(quarter(0));
    char *ours = device_memory(8), *pinned = pinned_memory(8);
    CUevent our_event = new_event();
    CUcontext other;
    MUST(CtxCreate, &other, 0, 0);
    CUstream foreign = new_stream();
    char *theirs = device_memory(8);
    writes(foreign, theirs, 8);
    CUevent their_event = new_event();
    GIVES(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, CtxEnablePeerAccess, context_of(0), 0);
    MUST(CtxPopCurrent, NULL);

    MUST(EventRecord, their_event, foreign);
    MUST(StreamWaitEvent, primary, their_event, 0);
    copy(ours, theirs, 8, primary);
    order(primary, green);
    copy(theirs, pinned, 8, green);
    MUST(EventRecord, our_event, green);
    MUST(StreamWaitEvent, foreign, our_event, 0);
    MUST(CtxPushCurrent, other);
    writes(foreign, theirs, 8);
    writes(foreign, pinned, 8);
    expect_silence();
    reads(foreign, ours, 8);
    FOUND("unreachable");
    GIVES(CUDA_ERROR_INVALID_HANDLE, EventRecord, our_event, foreign);
}
