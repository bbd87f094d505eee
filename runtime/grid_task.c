#include "runtime/grid_task.h"

#include "runtime/casting.h"
#include "runtime/post.h"
#include "runtime/reduce.h"
#include "runtime/replay/recording.h"
#include "runtime/replicas.h"
#include "scheduler/deadlock.h"
#include "scheduler/lifecycle.h"
#include "scheduler/opening.h"
#include "scheduler/team.h"
#include "scheduler/waiter.h"
#include "support/heap.h"

#include <berth/interrupter.h>

/* The members that have been built. */
struct company {
    const struct draft *draft;
    struct casting casting;
    struct communicator *communicator;
    struct team *team;
    berth_task *first, *last;
};

/* The host place must come to the same instance for every member, whenever each is prepared. */
static memory_id settle_host_memory(const struct grid *grid, const struct access *access)
{
    if (!access->data->bytes ||
        (access->memory != MEMORY_PAGEABLE && access->memory != MEMORY_OF_HOST))
        return access->memory;
    return grid->devices ? MEMORY_PINNED : MEMORY_PAGEABLE;
}

static berth_status join(const struct company *company, struct access *access)
{
    const struct casting *casting = &company->casting;
    access->joint = true;
    company->team->overwrites[access->index] = access->mode == BERTH_WRITE;
    access->memory = settle_host_memory(casting->grid, access);
    uint32_t first = casting->sharings[access->index].first_alike;
    if (access->memory == company->first->accesses[first].memory)
        return BERTH_OK;
    set_message("the members write it together, so all must use it at one place, such as a "
                "composite; %s",
                casting->sharings[access->index].dep.reach
                    ? "a reach helps only under a blocked partition, on a datum that is named once "
                      "and is not updated with a halo"
                    : "or give each a box of it with a berth_reach");
    return draft_refuse_dep(access->index, access->data, BERTH_ERROR_INVALID);
}

static berth_status enrol(struct company *company, berth_task *task, uint32_t index)
{
    const struct casting *casting = &company->casting;
    CUstream stream = casting->grid->seats[index].stream;
    struct member *member = task_member(task);
    *member = (struct member){.grid = casting->grid,
                              .index = index,
                              .dep_count = casting->count,
                              .first_composite = casting->first_composite,
                              .team = company->team,
                              .own = {.stream = stream, .borrowed = stream != NULL}};
    *(company->last ? &task_member(company->last)->next : &company->first) = task;
    company->last = task;
    /* Members that need each other cannot wait for turns apart, so they keep the program's order.
     */
    if (company->team && task->takes_turns) {
        task->takes_turns = false;
        EACH_ACCESS(access, task)
            access->commutes = access_contributes(access);
    }
    for (uint32_t dep = 0; dep < casting->count; dep++) {
        member->partitions[dep] = casting->sharings[dep].partition;
        task->accesses[dep].shows_whole = casting->sharings[dep].confined;
        if (casting->sharings[dep].joint)
            TRY(join(company, &task->accesses[dep]));
    }
    return BERTH_OK;
}

static berth_status build_member(struct company *company, uint32_t index)
{
    struct casting *casting = &company->casting;
    casting_cast(casting, index);
    berth_task_desc desc = *company->draft->desc;
    desc.deps = casting->deps;
    desc.dep_count = casting->dep_count;
    struct draft draft = *company->draft;
    draft.desc = &desc;
    draft.sizes.dep = sizeof(berth_dep);
    draft.member_bytes = sizeof(struct member) + casting->count * sizeof(berth_partition *);

    berth_task *task = NULL;
    berth_status status = draft_check_member(&draft, &casting->grid->seats[index]);
    if (status == BERTH_OK) {
        TRY(draft_build(&draft, &task));
        status = enrol(company, task, index);
    }
    if (status != BERTH_OK)
        return draft_refuse(&draft, FAIL(status, "member %u: %s", index, berth_last_error()));
    return BERTH_OK;
}

static berth_status form_team(struct company *company)
{
    static _Atomic uint64_t teams;
    uint32_t size = company->casting.grid->count;
    uint8_t size_class;
    company->team =
        inbox_new_block(&company->draft->context->scheduler.inbox,
                        sizeof(struct team) + company->casting.count * sizeof(bool), &size_class);
    if (!company->team)
        return NO_HEAP("a task");
    *company->team = (struct team){.number = ++teams,
                                   .size_class = size_class,
                                   .living = size,
                                   .communicator = company->communicator,
                                   .unready = size};
    return BERTH_OK;
}

static berth_status build_all(struct company *company)
{
    if (company->casting.has_joint || company->communicator)
        TRY(form_team(company));
    for (uint32_t index = 0; index < company->casting.grid->count; index++)
        TRY(build_member(company, index));
    if (company->team)
        company->team->first = company->first;
    return BERTH_OK;
}

static void disband(struct company *company)
{
    struct inbox *inbox = &company->draft->context->scheduler.inbox;
    for (berth_task *task = company->first, *next; task; task = next) {
        next = task_member(task)->next;
        inbox_take_back(inbox, task, task->size_class);
    }
    if (company->team)
        inbox_take_back(inbox, company->team, company->team->size_class);
}

static void announce_all(const struct company *company)
{
    const struct casting *casting = &company->casting;
    for (uint32_t index = 0; index < casting->count; index++) {
        const struct sharing *sharing = &casting->sharings[index];
        /* Where each member reads just its part, only a place that asks for it gets the whole. */
        if (!sharing->joint)
            replicas_send(&sharing->dep, sharing->confined ? NULL : casting->grid);
    }
    for (berth_task *task = company->first; task; task = task_member(task)->next) {
        draft_offer_for_replay(company->draft, task);
        draft_note_writes(task);
    }
}

static berth_status submit_company(struct company *company, bool may_block)
{
    berth_context *context = company->draft->context;
    lock_take(&context->submission);
    berth_status status = post_make_room(context, may_block);
    if (status == BERTH_OK)
        status = build_all(company);
    if (status == BERTH_OK) {
        announce_all(company);
        post_members(context, company->first);
    } else {
        disband(company);
        lock_drop(&context->submission);
    }
    return status;
}

static berth_status admit_company(struct company *company)
{
    berth_context *context = company->draft->context;
    lock_take(&context->submission);
    berth_status status = build_all(company);
    if (status == BERTH_OK) {
        announce_all(company);
        scheduler_lock(&context->scheduler);
        for (berth_task *task = company->first; task; task = task_member(task)->next) {
            task->extras->opening->on_callers_stream = task_member(task)->own.borrowed;
            task->extras->opening->own.stream = task_member(task)->own.stream;
            task->blocked_accesses = task != company->first;
            job_admit(&context->scheduler, &task->job);
        }
    } else {
        disband(company);
    }
    lock_drop(&context->submission);
    return status;
}

static bool has_callers_stream(const struct grid *grid)
{
    for (const struct seat *seat = grid->seats; seat < grid->seats + grid->count; seat++)
        if (seat->stream)
            return true;
    return false;
}

/* The wait for the members to be issued cannot be called off, so it must be sure to end. */
static berth_status check_can_use_streams(const struct draft *draft, bool may_block)
{
    struct scheduler *scheduler = &draft->context->scheduler;
    if (draft->kind->collective == BERTH_ON)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "a collective cannot run on a caller's stream");
    if (!may_block)
        return FAIL(BERTH_ERROR_INVALID, "a task on a caller's stream always blocks");
    TRY(check_may_wait(draft->context, "a task on a caller's stream"));
    scheduler_lock(scheduler);
    berth_status status = deadlock_check_nothing_held(scheduler);
    scheduler_unlock(scheduler);
    return status;
}

static berth_status check_company(struct company *company, bool may_block)
{
    const struct draft *draft = company->draft;
    TRY(casting_open(&company->casting, draft));
    if (has_callers_stream(draft->grid) && draft->type != JOB_OPEN)
        TRY(check_can_use_streams(draft, may_block));
    if (draft->kind->collective != BERTH_ON)
        return BERTH_OK;
    return communicator_for(&draft->context->scheduler.communicators, draft->grid,
                            &company->communicator);
}

static berth_status open_company(struct company *company, const struct draft *draft, bool may_block)
{
    company->draft = draft;
    company->communicator = NULL;
    company->team = NULL;
    company->first = company->last = NULL;
    berth_status status = check_company(company, may_block);
    return status == BERTH_OK ? status : draft_refuse(draft, status);
}

berth_status grid_task_model(const struct draft *draft, model_visitor *visit, void *user)
{
    struct company company;
    berth_status status = open_company(&company, draft, true);
    lock_take(&draft->context->submission);
    if (status == BERTH_OK)
        status = build_all(&company);
    for (berth_task *task = company.first; task && status == BERTH_OK;
         task = task_member(task)->next)
        status = visit(user, task);
    disband(&company);
    lock_drop(&draft->context->submission);
    casting_close(&company.casting);
    return status;
}

berth_status grid_task_admit(const struct draft *draft, berth_task **first)
{
    struct company company;
    berth_status status = open_company(&company, draft, true);
    if (status == BERTH_OK)
        status = admit_company(&company);
    casting_close(&company.casting);
    if (status == BERTH_OK)
        *first = company.first;
    return status;
}

berth_status grid_task_submit(const struct draft *draft, bool may_block)
{
    struct company company;
    berth_status status = open_company(&company, draft, may_block);
    if (status == BERTH_OK)
        status = submit_company(&company, may_block);
    casting_close(&company.casting);
    if (status != BERTH_OK || !has_callers_stream(draft->grid))
        return status;

    struct scheduler *scheduler = &draft->context->scheduler;
    berth_interrupter *interrupter = berth_thread_set_interrupter(NULL);
    scheduler_lock(scheduler);
    status = wait_until_issued(scheduler);
    scheduler_unlock(scheduler);
    berth_thread_set_interrupter(interrupter);
    return status;
}
