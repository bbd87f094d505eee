#include "scheduler/replay/survey.h"

#include "scheduler/frame.h"
#include "scheduler/scheduler.h"

#include <stdlib.h>
#include <string.h>

/* Functions here return BERTH_NOT_READY for a step that must begin another segment. */

static uint32_t cuts_up_to(const struct subject *subject, unsigned axis, uint64_t coordinate)
{
    uint32_t count = 0;
    while (count < subject->cuts[axis].count && subject->cuts[axis].items[count] <= coordinate)
        count++;
    return count;
}

static berth_status cut(struct subject *subject, unsigned axis, uint64_t coordinate)
{
    uint32_t place = cuts_up_to(subject, axis, coordinate);
    uint32_t count = subject->cuts[axis].count;
    if (coordinate == 0 || coordinate == subject->data->axes[axis].extent ||
        (place && subject->cuts[axis].items[place - 1] == coordinate))
        return BERTH_OK;
    TRY(VECTOR_PUSH(&subject->cuts[axis], coordinate));
    uint64_t *cuts = subject->cuts[axis].items;
    memmove(cuts + place + 1, cuts + place, (count - place) * sizeof *cuts);
    cuts[place] = coordinate;
    subject->cell_count = subject->cell_count / (count + 1) * (count + 2);
    return subject->cell_count <= MOST_CELLS_IN_DATUM ? BERTH_OK : BERTH_NOT_READY;
}

static berth_status find_subject(struct survey *survey, berth_data *data, struct subject **subject)
{
    if (roster_find(&survey->roster, data) == NO_INDEX) {
        TRY(VECTOR_PUSH(&survey->subjects,
                        (struct subject){.data = data, .memory = NO_MEMORY, .cell_count = 1}));
        TRY(roster_add(&survey->roster, data));
    }
    *subject = survey_subject(survey, data);
    return BERTH_OK;
}

memory_id step_margin_memory(const struct step *step, const struct access *access)
{
    return step_memory(step, margin_tile_access(access));
}

static void note_memory(struct survey *survey, struct subject *subject, memory_id memory)
{
    if (subject->memory == NO_MEMORY)
        subject->memory = memory;
    subject->copied |= subject->memory != memory;
    subject->uncopyable |= !graphs_can_copy(subject->data, memory);
    if (is_device_memory(memory))
        survey->devices |= BIT(memory_device(memory));
}

static berth_status note_access(struct survey *survey, const struct step *step,
                                const struct access *access)
{
    struct subject *subject;
    TRY(find_subject(survey, access->data, &subject));
    if (!access->mode)
        return BERTH_OK;
    /* Whether what it reads has a value is then for the scheduler to find. */
    if (subject->discarded && (access->box || access_reads(access)))
        return BERTH_NOT_READY;
    subject->discarded = false;
    subject->written |= access_writes(access);

    if (access_needs_instance(access)) {
        note_memory(survey, subject, step_memory(step, access));
    } else if (step_margin_memory(step, access) == access->data->home_memory) {
        note_memory(survey, subject, access->data->home_memory);
    } else {
        subject->copied = subject->written = true;
        subject->uncopyable |=
            !graphs_can_copy(margin_tile_access(access)->data, step_margin_memory(step, access));
    }
    for (unsigned axis = 0; access->box && axis < access->data->rank; axis++) {
        TRY(cut(subject, axis, access->box[axis].begin));
        TRY(cut(subject, axis, access->box[axis].end));
    }
    return subject->written && subject->copied && subject->uncopyable ? BERTH_NOT_READY : BERTH_OK;
}

static berth_status note_discard(struct survey *survey, berth_data *data)
{
    struct subject *subject;
    TRY(find_subject(survey, data, &subject));
    if (subject->memory == NO_MEMORY || !data->bytes)
        return BERTH_NOT_READY;
    subject->discarded = true;
    return BERTH_OK;
}

static berth_status note_step(struct survey *survey, struct scheduler *scheduler,
                              const struct step *step)
{
    const berth_task *task = step->task;
    if (task->job.type == JOB_DISCARD)
        return note_discard(survey, task->accesses->data);
    if (task_is_callers(task)) {
        if (survey->has_group && survey->group != task->group)
            return BERTH_NOT_READY;
        survey->has_group = true;
        survey->group = task->group;
    }
    survey->devices |= BIT(step->device);
    for (uint32_t index = 0; index < task->access_count; index++)
        TRY(note_access(survey, step, &task->accesses[index]));
    bool all_peers = !(survey->devices & ~scheduler_devices_reaching(scheduler, survey->devices));
    return all_peers ? BERTH_OK : BERTH_NOT_READY;
}

static berth_status note_steps(struct survey *survey, struct scheduler *scheduler,
                               const struct step *steps, uint32_t count)
{
    for (; survey->step_count < count; survey->step_count++)
        TRY(note_step(survey, scheduler, &steps[survey->step_count]));
    return BERTH_OK;
}

berth_status survey_steps(struct survey *survey, struct scheduler *scheduler,
                          const struct segment_request *request)
{
    uint32_t count = (uint32_t)min_u64(request->count, MOST_SEGMENT_STEPS);
    berth_status status = note_steps(survey, scheduler, request->steps, count);
    if (status != BERTH_NOT_READY)
        return status;
    /* Once more, without the traces of the step that did not fit. */
    count = survey->step_count;
    survey_destroy(survey);
    return note_steps(survey, scheduler, request->steps, count);
}

void survey_destroy(struct survey *survey)
{
    VECTOR_EACH(subject, &survey->subjects)
        for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++)
            free(subject->cuts[axis].items);
    free(survey->subjects.items);
    roster_destroy(&survey->roster);
    *survey = (struct survey){0};
}

uint32_t subject_cells(const struct subject *subject, const struct span *box,
                       uint32_t cells[MOST_CELLS_IN_DATUM])
{
    uint32_t count = 1;
    uint32_t stride = 1;
    cells[0] = subject->first_cell;
    for (unsigned axis = 0; axis < subject->data->rank && subject->cell_count > 1; axis++) {
        struct span span = box_span(subject->data, box, axis);
        uint32_t first = cuts_up_to(subject, axis, span.begin);
        uint32_t along = cuts_up_to(subject, axis, span.end - 1) - first + 1;
        for (uint32_t index = count * along; index--;)
            cells[index] = cells[index % count] + (first + index / count) * stride;
        count *= along;
        stride *= subject->cuts[axis].count + 1;
    }
    return count;
}

void subject_cell_box(const struct subject *subject, uint32_t nth, struct span *box)
{
    for (unsigned axis = 0; axis < subject->data->rank; axis++) {
        const uint64_t *cuts = subject->cuts[axis].items;
        uint32_t count = subject->cuts[axis].count;
        uint32_t place = nth % (count + 1);
        nth /= count + 1;
        box[axis] = (struct span){place ? cuts[place - 1] : 0,
                                  place < count ? cuts[place] : subject->data->axes[axis].extent};
    }
}
