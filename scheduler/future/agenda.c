#include "scheduler/future/agenda.h"

#include "scheduler/future/order.h"
#include "scheduler/route.h"
#include "scheduler/scheduler.h"

static const double PAUSE_SECONDS = 50e-6;

enum {
    WEIGHTY_BYTES = 256 << 10, /* these take as long to upload as a task takes to launch */
    WEIGHTY_SHARE = 4096,      /* of the budget */
    HASTENED_STEPS_PER_TASK = 4,
    KERNELS_AT_ONCE = 4
};

void agenda_init(struct agenda *agenda, uint64_t budget)
{
    agenda->weighty_bytes = min_u64(WEIGHTY_BYTES, budget / WEIGHTY_SHARE + 1);
}

void agenda_note_priority(struct agenda *agenda, const berth_task *task)
{
    EACH_ACCESS(access, task)
        if (access->blocked && access->link.previous) {
            const struct access *previous = CONTAINER(access->link.previous, struct access, link);
            agenda->has_urgent_news |= access_task(previous)->job.priority < task->job.priority;
        }
}

/* An idle dispatcher finds the inbox empty between any two tasks, so that alone is no pause. */
static bool submissions_have_paused(struct scheduler *scheduler, bool quiet)
{
    if (scheduler->machine->stepped)
        return quiet;
    return lull_seconds(&scheduler->agenda.lull, scheduler->next_serial, clock_seconds()) >=
           PAUSE_SECONDS;
}

/* Each plan is paid for by the tasks that have come or gone since the last. */
static bool is_due(struct scheduler *scheduler, bool quiet)
{
    const struct agenda *agenda = &scheduler->agenda;
    if (agenda->departed >= agenda->planned)
        return true;
    return agenda_awaits_pause(agenda) && (agenda->count > 2 * (uint64_t)agenda->planned ||
                                           submissions_have_paused(scheduler, quiet));
}

/* A priority or a wait reaches earlier tasks only through a plan, so it may have one on credit. */
static bool can_hasten(struct agenda *agenda, uint64_t tasks_so_far)
{
    uint64_t earned = HASTENED_STEPS_PER_TASK * tasks_so_far;
    uint64_t most_saved = (uint64_t)HASTENED_STEPS_PER_TASK * MOST_STEPS;
    agenda->hastened = max_u64(agenda->hastened, earned - min_u64(earned, most_saved));
    if (agenda->partial || agenda->hastened + agenda->count > earned)
        return false;
    agenda->hastened += agenda->count;
    return true;
}

void agenda_note_wait(struct agenda *agenda, berth_group *group, uint64_t before)
{
    agenda->has_urgent_news |= group->pending && group->awaited_before < before;
    group->awaited_before = before;
}

/* The data that the devices hold between them when the first is full, if each has its share. */
static uint64_t usable_room(const struct scheduler *scheduler, const struct outline *outline)
{
    double total = outline->unplaced_demand;
    EACH_BIT(device, scheduler->devices)
        total += outline->demand[device];
    uint64_t usable = INT64_MAX;
    EACH_BIT(device, total > 0 ? scheduler->devices : 0) {
        double spread = outline->unplaced_demand / __builtin_popcountll(scheduler->devices);
        double share = (outline->demand[device] + spread) / total;
        double room = (double)memory_room(scheduler_device_memory(scheduler, device));
        if (room < share * (double)usable)
            usable = (uint64_t)(room / share);
    }
    return usable;
}

static struct resources resources_for(const struct scheduler *scheduler,
                                      const struct outline *outline)
{
    struct resources resources = {.room = usable_room(scheduler, outline),
                                  .concurrent_tasks =
                                      outline->devices ? 0 : scheduler->workers.count};
    EACH_BIT(device, outline->devices) {
        resources.upload_speed +=
            1 / route_seconds(scheduler, device_memory((int)device), MEMORY_PINNED, 1);
        resources.concurrent_tasks += KERNELS_AT_ONCE;
    }
    return resources;
}

static void give_turns(struct agenda *agenda)
{
    for (uint32_t nth = 0; nth < agenda->planned; nth++) {
        const struct outline_step *step = agenda_step(agenda, nth);
        step->task->job.turn = agenda->first_turn + nth;
        step->task->job.priority = step->priority;
        step->task->critical = step->urgent;
    }
}

static void requeue(struct job_queue *queue)
{
    struct job_queue old = *queue;
    *queue = (struct job_queue){0};
    for (struct job *job; (job = job_queue_pop(&old));)
        job_queue_push_ready(queue, job);
}

static void plan(struct scheduler *scheduler)
{
    struct agenda *agenda = &scheduler->agenda;
    struct outline *outline = &agenda->outline;
    outline_draw(outline, scheduler);
    agenda->edition++;
    agenda->first_turn = CONTAINER(agenda->tasks.first, berth_task, on_agenda)->job.serial;
    agenda->planned = outline->step_count;
    agenda->departed = 0;
    agenda->partial = agenda->planned < agenda->count;
    agenda->has_news = agenda->has_urgent_news = false;
    if (!agenda->planned)
        return;

    agenda->crowded = order_choose(outline, resources_for(scheduler, outline));
    give_turns(agenda);
    requeue(&scheduler->workers.ready);
    EACH_BIT(device, scheduler->devices) {
        struct gpu *gpu = &scheduler->gpus[device];
        requeue(&gpu->ready);
        requeue(&gpu->hungry);
        gpu->prefetched = outline->devices & BIT(device) ? 0 : agenda->planned;
        if (!gpu->prefetched && gpu->open)
            role_call(&gpu->dispatcher);
    }
}

void agenda_review(struct scheduler *scheduler, bool quiet)
{
    struct agenda *agenda = &scheduler->agenda;
    if (is_due(scheduler, quiet) ||
        (quiet && agenda->has_urgent_news && can_hasten(agenda, scheduler->next_serial)))
        plan(scheduler);
}
