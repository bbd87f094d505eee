#include "scheduler/replay/likeness.h"

#include "scheduler/inbox.h"
#include "scheduler/team.h"
#include "support/heap.h"

#include <string.h>

bool task_suits_graphs(const berth_task *task)
{
    const struct extras *extras = task->extras;
    if (task->job.type != JOB_COMPUTE || task->device == ON_HOST ||
        task->args_size > MOST_REPLAYED_ARGS)
        return false;
    return !extras || !(extras->lengths || extras->site || extras->host_body || task_team(task) ||
                        (extras->member && extras->member->own.borrowed));
}

/* The box of a margin is a part of its tile. */
static size_t box_bytes(const struct access *access)
{
    bool owned = access->box && access_needs_instance(access);
    return owned ? access->data->rank * sizeof(struct span) : 0;
}

static size_t member_bytes(const berth_task *task)
{
    const struct member *member = task_member(task);
    return member ? sizeof *member + member->dep_count * sizeof(berth_partition *) : 0;
}

static void *copy_part(char **next, const void *part, size_t bytes)
{
    if (!part)
        return NULL;
    void *copy = memcpy(*next, part, bytes);
    *next += round_up(bytes, sizeof(void *));
    return copy;
}

berth_task *task_clone(const berth_task *task)
{
    size_t head = sizeof *task + task->access_count * sizeof(struct access);
    size_t args = round_up(head, ARGS_ALIGNMENT);
    size_t bytes = args + round_up(task->args_size, sizeof(void *)) + member_bytes(task) +
                   (task->kernel ? sizeof(berth_kernel) : 0) +
                   (task->extras ? sizeof(struct extras) : 0);
    for (uint32_t index = 0; index < task->access_count; index++)
        bytes += box_bytes(&task->accesses[index]);
    char *next = heap_allocate(bytes);
    if (!next)
        return NULL;

    berth_task *clone = memcpy(next, task, head);
    next += args;
    clone->size_class = SIZE_CLASSES;
    clone->takes_turns = clone->in_window = false;
    clone->args = copy_part(&next, task->args, task->args_size);
    clone->kernel = copy_part(&next, task->kernel, sizeof(berth_kernel));
    clone->extras = copy_part(&next, task->extras, sizeof(struct extras));
    if (clone->extras) {
        clone->extras->member = copy_part(&next, task_member(task), member_bytes(task));
        clone->extras->turns = NULL;
    }
    for (struct access *access = clone->accesses; access < clone->accesses + task->access_count;
         access++) {
        access->commutes &= !access->gates;
        if (box_bytes(access))
            access->box = copy_part(&next, access->box, box_bytes(access));
    }
    return clone;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash + word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

uint32_t task_signature(const berth_task *task)
{
    uintptr_t code = task->kernel ? (uintptr_t)task->kernel->function : (uintptr_t)task->body;
    uint64_t hash = code + (uint64_t)task->device + (task->kernel ? task->kernel->grid[0] : 0);
    for (const struct access *access = task->accesses; access < task->accesses + task->access_count;
         access++)
        hash = mix(hash, (uintptr_t)access->data + access->mode +
                             (access->box ? access->box[access->data->rank - 1].begin << 2 : 0));
    /* The arguments are padded with zeros to whole words. */
    for (size_t offset = 0; offset < task->args_size; offset += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)task->args + offset, sizeof word);
        hash = mix(hash, word);
    }
    return (uint32_t)(mix(hash, 0) >> 32) | 1;
}

static bool parts_are_alike(const void *a, const void *b, size_t bytes)
{
    return a == b || (a && b && memcmp(a, b, bytes) == 0);
}

static bool accesses_are_alike(const struct access *a, const struct access *b)
{
    return a->data == b->data && a->memory == b->memory && a->mode == b->mode &&
           a->shows_whole == b->shows_whole &&
           parts_are_alike(a->box, b->box, a->data->rank * sizeof(struct span));
}

static bool members_are_alike(const struct member *a, const struct member *b)
{
    if (!a || !b)
        return a == b;
    return a->grid == b->grid && a->index == b->index && a->dep_count == b->dep_count &&
           a->first_composite == b->first_composite &&
           parts_are_alike(a->partitions, b->partitions, a->dep_count * sizeof(berth_partition *));
}

static bool extras_are_alike(const struct extras *a, const struct extras *b)
{
    if (!a || !b)
        return a == b;
    return a->scratch_bytes == b->scratch_bytes && a->wants_status_word == b->wants_status_word &&
           a->eligible == b->eligible && a->halo_accesses == b->halo_accesses &&
           members_are_alike(a->member, b->member);
}

bool tasks_are_alike(const berth_task *a, const berth_task *b)
{
    if (a->body != b->body || a->name != b->name || a->device != b->device ||
        a->group != b->group || a->job.priority != b->job.priority ||
        a->access_count != b->access_count || a->args_size != b->args_size)
        return false;
    for (uint32_t index = 0; index < a->access_count; index++)
        if (!accesses_are_alike(&a->accesses[index], &b->accesses[index]))
            return false;
    return parts_are_alike(a->args, b->args, a->args_size) &&
           parts_are_alike(a->kernel, b->kernel, sizeof(berth_kernel)) &&
           extras_are_alike(a->extras, b->extras);
}
