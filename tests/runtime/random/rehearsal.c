/* Launches and loops in the serial run. Whether the contract fixes the result of one shows only in
 * running it, so the run can be taken back. */
#include "tests/runtime/random/script.h"

#include <stdlib.h>
#include <string.h>

/* What waits are yet to report. */
struct reports {
    taints group_trouble[GROUPS + 1];
    bool failure_unreported[GROUPS + 1];
};

struct snapshot {
    struct reports reports;
    taints context_trouble;
    uint64_t tasks;
    unsigned data_count, digest_count;
    struct contents contents[MAX_DATA];
    struct digest digests[];
};

static struct reports reports_of(const struct program *program)
{
    struct reports reports;
    memcpy(reports.group_trouble, program->group_trouble, sizeof reports.group_trouble);
    memcpy(reports.failure_unreported, program->failure_unreported,
           sizeof reports.failure_unreported);
    return reports;
}

static void reports_restore(struct program *program, const struct reports *reports)
{
    memcpy(program->group_trouble, reports->group_trouble, sizeof reports->group_trouble);
    memcpy(program->failure_unreported, reports->failure_unreported,
           sizeof reports->failure_unreported);
}

/* The caller frees it. */
struct snapshot *snapshot_take(const struct program *program)
{
    size_t digest_bytes = program->digest_count * sizeof(struct digest);
    struct snapshot *snapshot = malloc(sizeof *snapshot + digest_bytes);
    EXPECT(snapshot);
    snapshot->reports = reports_of(program);
    snapshot->context_trouble = program->context_trouble;
    snapshot->tasks = program->tasks;
    snapshot->data_count = program->data_count;
    snapshot->digest_count = program->digest_count;
    memcpy(snapshot->contents, program->contents, program->data_count * sizeof(struct contents));
    memcpy(snapshot->digests, program->digests, digest_bytes);
    return snapshot;
}

/* Data that were defined since must be shape-only. */
void snapshot_restore(struct program *program, const struct snapshot *snapshot)
{
    reports_restore(program, &snapshot->reports);
    program->context_trouble = snapshot->context_trouble;
    program->tasks = snapshot->tasks;
    memcpy(program->contents, snapshot->contents, snapshot->data_count * sizeof(struct contents));
    for (unsigned i = snapshot->data_count; i < program->data_count; i++)
        program->contents[i] = (struct contents){.is_blank = true};
    memset(program->digests, 0, program->digest_count * sizeof(struct digest));
    memcpy(program->digests, snapshot->digests, snapshot->digest_count * sizeof(struct digest));
}

static struct rehearsal rehearse_loop(struct program *program, struct entry *loop,
                                      struct entry *body);

// NOLINTNEXTLINE(misc-no-recursion): as deep as loops are nested
static enum prospect rehearse_once(struct program *program, struct entry *entries, unsigned count)
{
    for (struct entry *entry = entries; entry < entries + count; entry += 1 + entry->length) {
        enum prospect prospect = entry_prospect(program, entry);
        if (prospect == RUNS && entry->kind == ENTRY_LOOP)
            prospect = rehearse_loop(program, entry, entry + 1).prospect;
        else if (prospect == RUNS)
            model_entry(program, entry);
        if (prospect != RUNS)
            return prospect;
    }
    return RUNS;
}

/* Whether it makes no difference to which data have values how many turns there are. */
static bool keeps_values(struct entry *body, unsigned length)
{
    for (struct entry *entry = body; entry < body + length; entry++) {
        EACH_ACCESS(access, entry) {
            struct datum *whole = whole_of(access->datum);
            if (!whole->is_temporary &&
                (entry->kind == ENTRY_DISCARD || !is_written(&(struct access){.datum = whole})))
                return false;
        }
    }
    return true;
}

static void taint_results(struct entry *entry, taints more)
{
    EACH_ACCESS(access, entry) {
        if (!(access->mode & BERTH_WRITE) || whole_of(access->datum)->is_temporary)
            continue;
        struct view tainted = taint_view(access);
        for (uint32_t i = 0; i < view_size(&tainted); i++)
            *view_at(&tainted, i) |= more;
    }
}

/* Trouble in a loop may keep any of its tasks from running, and spoil all that they write. */
static void spread_trouble(struct program *program, struct entry *body, unsigned length,
                           taints trouble)
{
    note_trouble(program, NO_GROUP, trouble);
    for (struct entry *entry = body; entry < body + length; entry++) {
        const struct action *action = &entry->task.action;
        taint_results(entry, trouble);
        note_trouble(program, action->group, trouble);
        for (uint32_t member = 0; action->job.digest && member < entry_tasks(entry); member++)
            program->digests[action->job.digest + member - program->seen_digests.words].taints |=
                trouble;
    }
}

/* A loop that may have no turns passes on the old value of what it writes, so that is an input. */
static taints taints_at_start(struct entry *body, unsigned length)
{
    taints all = 0;
    for (struct entry *entry = body; entry < body + length; entry++) {
        EACH_ACCESS(access, entry) {
            struct view tainted = taint_view(access);
            for (uint32_t i = 0; i < view_size(&tainted); i++)
                all |= *view_at(&tainted, i);
            all |= margin_taints(access);
        }
    }
    return all;
}

static bool goes_on(struct program *program, struct entry *loop, struct entry *body)
{
    struct datum *condition = loop->task.action.accesses->datum;
    if (!condition)
        return true;
    taints read = input_taints(program, &loop->task.action);
    note_trouble(program, NO_GROUP, read);
    for (struct entry *entry = body; read & SPOILED && entry < body + loop->length; entry++)
        taint_results(entry, SPOILED);
    return !(read & SPOILED) && condition->contents->values[0] != 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct rehearsal rehearse_loop(struct program *program, struct entry *loop,
                                      struct entry *body)
{
    struct datum *condition = loop->task.action.accesses->datum;
    struct rehearsal result = {.prospect = IS_UNCLEAR};
    if ((condition || loop->times == 0) && !keeps_values(body, loop->length))
        return result;
    if (condition && loop->times > 0)
        result.trouble = taints_at_start(body, loop->length);

    struct reports before = reports_of(program);
    memset(program->group_trouble, 0, sizeof program->group_trouble);
    for (; result.turns < loop->times && goes_on(program, loop, body); result.turns++)
        if (rehearse_once(program, body, loop->length) != RUNS)
            return result;
    for (unsigned group = 0; group <= NO_GROUP; group++)
        result.trouble |= program->group_trouble[group];

    reports_restore(program, &before);
    program->has_loops_in_flight = true;
    program->has_lost_count |= result.trouble != 0;
    if (result.trouble)
        spread_trouble(program, body, loop->length, uncertain(result.trouble));
    result.prospect = RUNS;
    return result;
}

struct rehearsal rehearse(struct program *program, struct script *script, struct entry *loop)
{
    if (!loop)
        return (struct rehearsal){rehearse_once(program, script->entries, script->count), 1, 0};
    if (entry_prospect(program, loop) != RUNS)
        return (struct rehearsal){IS_UNCLEAR, 0, 0};
    return rehearse_loop(program, loop, script->entries);
}
