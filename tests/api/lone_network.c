#include "tests/api/table.h"

#include "support/status.h"

static berth_status stay_apart(UNUSED void *user, UNUSED bool ready)
{
    return berth_network_fail(BERTH_ERROR_NETWORK, "this network stays apart");
}

static berth_status never_post(UNUSED void *user, int to, UNUSED const void *note,
                               UNUSED uint64_t bytes)
{
    FAIL_TEST("a note went to rank %d, which has not joined", to);
}

static berth_status never_send(UNUSED void *user, int to, UNUSED const void *address,
                               UNUSED uint64_t bytes, UNUSED void *ticket)
{
    FAIL_TEST("bytes went to rank %d, which has not joined", to);
}

static berth_status never_receive(UNUSED void *user, int from, UNUSED void *address,
                                  UNUSED uint64_t bytes, UNUSED void *ticket)
{
    FAIL_TEST("bytes were awaited from rank %d, which has not joined", from);
}

static berth_status hear_nothing(UNUSED void *user, UNUSED berth_network_event *event)
{
    return BERTH_NOT_READY;
}

static void leave(UNUSED void *user, bool orderly)
{
    EXPECT(!orderly);
}

berth_network lone_network(int32_t ranks)
{
    return (berth_network){.ranks = ranks,
                           .join = stay_apart,
                           .post = never_post,
                           .send = never_send,
                           .receive = never_receive,
                           .poll = hear_nothing,
                           .close = leave};
}
