/* Groups of tasks. */
#include "runtime/context.h"
#include "runtime/replay/recording.h"
#include "scheduler/lifecycle.h"
#include "scheduler/waiter.h"
#include "support/heap.h"

#include <math.h>

berth_status berth_group_create(berth_context *context, berth_group **group)
{
    REQUIRE(context);
    REQUIRE(group);
    berth_group *made = heap_allocate(sizeof *made);
    if (!made)
        return NO_HEAP("a group");
    made->context = context;
    made->references = 1;
    scheduler_lock(&context->scheduler);
    list_append(&context->scheduler.groups, &made->link);
    scheduler_unlock(&context->scheduler);
    *group = made;
    return BERTH_OK;
}

void berth_group_destroy(berth_group *group)
{
    if (!group)
        return;
    struct scheduler *scheduler = &group->context->scheduler;
    scheduler_lock(scheduler);
    /* Its tasks take their references as they are admitted. */
    admit_mail(scheduler);
    group_drop(scheduler, group);
    scheduler_unlock(scheduler);
}

static berth_status wait_for(berth_group *group, double seconds)
{
    struct scheduler *scheduler = &group->context->scheduler;
    scheduler_lock(scheduler);
    berth_status status = wait_until_finished(scheduler, group, seconds);
    if (status == BERTH_NOT_READY)
        set_message("the group's tasks have not all finished");
    if (status == BERTH_OK) {
        failure_drop(group->unreported);
        group->unreported = NULL;
        status = failure_report(&group->failure);
    }
    scheduler_unlock(scheduler);
    TRY(scheduler_check_fault(scheduler));
    return status;
}

berth_status berth_group_wait(berth_group *group)
{
    REQUIRE(group);
    TRY(check_may_wait(group->context, __func__));
    return wait_for(group, INFINITY);
}

berth_status berth_group_wait_for(berth_group *group, double seconds)
{
    REQUIRE(group);
    if (!(seconds >= 0))
        return FAIL(BERTH_ERROR_INVALID, "`seconds` is %g, but must be zero or more", seconds);
    TRY(check_may_wait(group->context, __func__));
    return wait_for(group, seconds);
}

berth_status berth_group_test(berth_group *group)
{
    REQUIRE(group);
    TRY(check_not_recording(group->context, __func__));
    return wait_for(group, 0);
}

berth_status berth_group_cancel(berth_group *group)
{
    REQUIRE(group);
    struct scheduler *scheduler = &group->context->scheduler;
    scheduler_lock(scheduler);
    admit_mail(scheduler);
    group->cancelled_before = scheduler->next_serial;
    scheduler_unlock(scheduler);
    return BERTH_OK;
}
