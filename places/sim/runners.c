#include "places/sim/runners.h"

#include "places/sim/executables.h"

#include <math.h>
#include <stdlib.h>

enum {
    CREW_RUNNERS = 16 /* the most nodes of one launch that a device has in hand */
};

struct runner {
    struct stream stream;
    struct operation operation;
    struct sim_executable *executable;
    uint32_t step;
    struct node idle;
};

struct crew {
    struct runner *runners;
    struct queue idle;
    uint32_t *ready; /* a ring of steps */
    uint32_t capacity, first, count;
    double next_issue;
};

static _Thread_local const struct runner *performer;

static struct crew *crew_of(const struct sim *sim, const struct sim_executable *executable,
                            const struct sim_job *job)
{
    return &executable->crews[job->site.device ? job->site.device->ordinal : sim->model.devices];
}

static bool hire(struct crew *crew, struct sim_executable *executable)
{
    uint32_t count = crew->capacity < CREW_RUNNERS ? crew->capacity : CREW_RUNNERS;
    crew->runners = calloc(count, sizeof *crew->runners);
    crew->ready = calloc(crew->capacity, sizeof *crew->ready);
    for (uint32_t i = 0; crew->runners && i < count; i++) {
        crew->runners[i].stream.is_runner = true;
        crew->runners[i].executable = executable;
        queue_push(&crew->idle, &crew->runners[i].idle);
    }
    return crew->runners && crew->ready;
}

bool sim_crews_create(const struct sim *sim, struct sim_executable *executable)
{
    executable->crews = calloc((size_t)sim->model.devices + 1, sizeof *executable->crews);
    if (!executable->crews)
        return false;
    for (uint32_t step = 0; step < executable->count; step++)
        crew_of(sim, executable, executable->cast->jobs[step])->capacity++;
    for (int i = 0; i <= sim->model.devices; i++)
        if (executable->crews[i].capacity > 0 && !hire(&executable->crews[i], executable))
            return false;
    return true;
}

void sim_crews_destroy(const struct sim *sim, struct sim_executable *executable)
{
    for (int i = 0; executable->crews && i <= sim->model.devices; i++) {
        free(executable->crews[i].runners);
        free(executable->crews[i].ready);
    }
    free(executable->crews);
}

static struct graph_launch *launch_of(const struct sim_executable *executable)
{
    return &sim_head(executable->running)->launch;
}

static uint32_t *ready_at(const struct crew *crew, uint32_t position)
{
    return &crew->ready[(crew->first + position) % crew->capacity];
}

static void make_ready(const struct sim *sim, struct sim_executable *executable, uint32_t step)
{
    struct crew *crew = crew_of(sim, executable, launch_of(executable)->cast->jobs[step]);
    *ready_at(crew, crew->count++) = step;
    executable->steps[step].awaited = executable->steps[step].predecessor_count;
    executable->under_way++;
}

/* The oldest for seed zero, and otherwise any. */
static uint32_t take_ready(struct sim *sim, struct crew *crew)
{
    uint32_t *chosen = ready_at(crew, (uint32_t)(sim_chance(sim) * crew->count));
    uint32_t step = *chosen;
    *chosen = *ready_at(crew, 0);
    crew->first = (crew->first + 1) % crew->capacity;
    crew->count--;
    return step;
}

static void issue(struct sim *sim, struct crew *crew, struct runner *runner)
{
    const struct sim_executable *executable = runner->executable;
    runner->step = take_ready(sim, crew);
    const struct sim_job *job = launch_of(executable)->cast->jobs[runner->step];
    runner->stream.device = job->site.device ? job->site.device : executable->running->device;
    runner->stream.priority =
        executable->has_priorities ? job->site.priority : executable->running->priority;
    runner->operation = job->operation;
    if (executable->steps[runner->step].switched_off)
        runner->operation = (struct operation){.kind = OPERATION_EMPTY};
    double arrival = fmax(sim->device_time, crew->next_issue);
    crew->next_issue = arrival + NODE_INTERVAL;
    sim_hand_to_runner(sim, &runner->stream, &runner->operation, arrival);
}

static void carry_on(struct sim *sim, struct sim_executable *executable)
{
    for (struct crew *crew = executable->crews; crew <= executable->crews + sim->model.devices;
         crew++)
        while (crew->count > 0 && crew->idle.first)
            issue(sim, crew, QUEUE_POP(&crew->idle, struct runner, idle));
    if (executable->under_way == 0)
        sim_set_phase(executable->running, PHASE_STARTING, sim->device_time);
}

void sim_unfold(struct sim *sim, struct stream *stream)
{
    struct sim_executable *executable = sim_head(stream)->launch.executable;
    sim_head(stream)->launch.unfolded = true;
    sim_set_phase(stream, PHASE_UNFOLDED, INFINITY);
    executable->running = stream;
    for (uint32_t i = 0; i < executable->loop_count; i++) {
        struct sim_loop *loop = &executable->loops[i];
        loop->value = loop->condition.initial;
        loop->is_set = loop->condition.has_default;
    }
    for (uint32_t step = 0; step < executable->count; step++)
        if (executable->steps[step].predecessor_count == 0)
            make_ready(sim, executable, step);
    carry_on(sim, executable);
}

/* A fault in any node is also one of the launch's stream, where the host will hear of it. The
 * rest of the launch then does nothing, on any device. */
void sim_runner_perform(struct sim *sim, struct stream *stream)
{
    const struct runner *runner = CONTAINER(stream, struct runner, stream);
    struct sim_device *home = runner->executable->running->device;
    if (runner->operation.kind == OPERATION_TWIN && stream->device->doomed && !home->faulted)
        sim_fault(sim, stream->device);
    if (stream->device->faulted && !home->faulted)
        sim_fault(sim, home);
    if (home->faulted || launch_of(runner->executable)->barred ||
        runner->operation.kind == OPERATION_EMPTY)
        return;
    unsigned away = home != stream->device;
    home->performing += away;
    performer = runner;
    sim_perform(sim, stream, &runner->operation);
    performer = NULL;
    home->performing -= away;
}

struct sim_step *sim_running_step(struct sim_executable **executable)
{
    if (!performer)
        return NULL;
    *executable = performer->executable;
    return &performer->executable->steps[performer->step];
}

/* Either end of a loop leads into its body or past it. */
static const struct sim_step *step_to_follow(struct sim *sim, const struct runner *runner)
{
    const struct sim_executable *executable = runner->executable;
    const struct sim_loop *loop = executable->steps[runner->step].loop;
    if (!loop)
        return &executable->steps[runner->step];
    bool turns = !launch_of(executable)->barred && !executable->running->device->faulted &&
                 sim_loop_turns(sim, loop, runner->step == loop->entry);
    return &executable->steps[turns ? loop->entry : loop->exit];
}

void sim_runner_finish(struct sim *sim, struct stream *stream)
{
    struct runner *runner = CONTAINER(stream, struct runner, stream);
    struct sim_executable *executable = runner->executable;
    const struct sim_step *step = step_to_follow(sim, runner);
    for (uint32_t i = 0; i < step->successor_count; i++)
        if (--executable->steps[step->successors[i]].awaited == 0)
            make_ready(sim, executable, step->successors[i]);
    const struct sim_job *job = launch_of(executable)->cast->jobs[runner->step];
    queue_push(&crew_of(sim, executable, job)->idle, &runner->idle);
    executable->under_way--;
    carry_on(sim, executable);
}
