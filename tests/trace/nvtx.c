/* What a profiler hears through NVTX. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/fixtures/runner.h"
#include "tests/trace/listener.h"

#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void attach_listener(void)
{
    setenv("NVTX_INJECTION64_PATH", LISTENER, true);
}

static struct hearing hear_all(struct rig *rig)
{
    EXPECT_OK(berth_context_wait(rig->context));
    struct hearing heard = listener_take();
    EXPECT_TEXT(heard.domain, "Berth");
    EXPECT_EQ(heard.open, 0);
    return heard;
}

TEST(tasks_and_copies_are_ranges_with_their_names, ON_ALL)
{
    static const berth_kind kind = {"say \"hi\"\n\xff", .cuda = job_on_cuda, .cpu = job_on_cpu};
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 0).data;
    ADD(rig, 1, .kind = &kind, BERTH_DEPS(berth_update(x)));
    EXPECT_TEXT(hear_all(rig).names,
                rig->devices ? "[fetch][say \"hi\"\\n\\xff][write-back]" : "[say \"hi\"\\n\\xff]");
}

static uint64_t bytes_after_copies(struct rig *rig, berth_data *data)
{
    for (int trip = 0; trip < 200; trip++) {
        ADD(rig, 1, BERTH_DEPS(berth_update(data)));
        EXPECT_OK(berth_lease_release(acquire(data, BERTH_UPDATE)));
        hear_all(rig);
    }
    return heap_use().live_bytes;
}

TEST(ranges_take_no_memory_once_they_have_ended, ON_H100X1)
{
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 0).data;
    uint64_t warm_bytes = bytes_after_copies(rig, x);
    EXPECT_AT_MOST(bytes_after_copies(rig, x), warm_bytes + 32 * KIB);
}

static berth_status fail_outside_a_range(berth_task *task)
{
    (void)task;
    return listener_depth() == 1 ? BERTH_OK : BERTH_ERROR_TASK;
}

TEST(a_body_is_called_within_its_range, ON_NONE | ON_CUDA)
{
    static const berth_kind kind = {"inside", .cuda = fail_outside_a_range,
                                    .cpu = fail_outside_a_range};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind));
    EXPECT_TEXT(hear_all(rig).names, "[inside]");
}

TEST(an_open_task_is_a_range_until_it_ends, ON_ALL)
{
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .kind = &(berth_kind){.name = "open"}));
    EXPECT_EQ(listener_take().open, 1);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    hear_all(rig);
}
