/* Writing scripts, and what can be told of one without running it. */
#include "tests/runtime/random/script.h"

#include <stdlib.h>

/* The caller frees it. */
struct script *script_open(struct program *program, struct leaning leaning)
{
    struct script *script = calloc(1, sizeof *script);
    EXPECT(script);
    leaning.device = draw_device(program);
    leaning.group = draw_group(program);
    leaning.to_gate = program->has_failures && !program->small_window && !one_in(program, 3);
    leaning.is_all_gated = leaning.to_gate && (leaning.to_brevity || one_in(program, 2));
    program->leaning = leaning;
    return program->open = script;
}

void script_close(struct program *program)
{
    program->open = NULL;
    program->leaning = (struct leaning){0};
}

void script_append(struct script *script, const struct entry *entry)
{
    EXPECT(script->count < MAX_ENTRIES);
    script->entries[script->count++] = *entry;
}

void script_add_a_task(struct program *program)
{
    struct crew lone;
    const struct crew *crew = draw_crew(program, true, &lone);
    struct access gate = {&program->gate, BERTH_READ, .spot.device = HOST};
    bool is_gated =
        program->leaning.is_all_gated || (program->leaning.to_gate && one_in(program, 3));
    struct action action =
        draw_action(program, crew, is_gated ? &gate : NULL, WORK_VIEWS - is_gated);
    if (is_gated)
        action.group = 0;
    submit_action(program, crew, action, true);
}

/* As berth_recording_task_count. */
uint64_t script_task_count(struct script *script)
{
    uint64_t count = 0;
    EACH_ENTRY(entry, script)
        count += entry_tasks(entry) > 0;
    return count;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as loops are nested
static uint64_t weigh(const struct entry *entries, unsigned count)
{
    uint64_t weight = 0;
    for (const struct entry *entry = entries; entry < entries + count; entry += 1 + entry->length)
        weight += 1 + entry->times * weigh(entry + 1, entry->length);
    return weight;
}

/* The most entries that one launch goes through. */
uint64_t script_weight(const struct script *script)
{
    return weigh(script->entries, script->count);
}

bool script_names_the_dead(struct script *script)
{
    EACH_ENTRY(entry, script)
        if (entry_names_the_dead(entry))
            return true;
    return false;
}

/* Whether it can be submitted while the gate is closed, and that holds back all of group 0. */
bool script_is_gated(struct program *program, struct script *script)
{
    bool has_any = false;
    EACH_ENTRY(entry, script) {
        const struct action *action = &entry->task.action;
        if (entry->kind == ENTRY_LOOP ||
            (action->group == 0 && action->accesses->datum != &program->gate))
            return false;
        has_any |= action->group == 0;
    }
    return has_any;
}

void script_mark_cancelled(struct script *script, bool cancelled)
{
    EACH_ENTRY(entry, script)
        entry->task.action.cancelled = cancelled && entry->task.action.group == 0;
}

/* Overwrites those of its data that are spoiled or lack a value. */
void script_refresh_data(struct program *program, struct script *script)
{
    EACH_ENTRY(entry, script) {
        EACH_ACCESS(access, entry) {
            struct datum *whole = whole_of(access->datum);
            bool is_sound = is_written(&(struct access){.datum = whole}) &&
                            !(datum_taints(whole) & (SPOILED | DOUBTED));
            if (whole->handle && !is_sound && !whole->read_only && has_digests_left(program))
                overwrite(program, whole);
        }
    }
}

static void forget_group(struct script *script, unsigned group)
{
    EACH_ENTRY(entry, script)
        if (entry->task.action.group == group)
            entry->task.action.group = NO_GROUP;
}

/* The tasks of a group that is destroyed still run, and the context reports their failures. */
void scripts_forget_group(struct program *program, unsigned group)
{
    for (int slot = 0; slot < RECORDINGS; slot++)
        if (program->recordings[slot])
            forget_group(program->recordings[slot], group);
}
