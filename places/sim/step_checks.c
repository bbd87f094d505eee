/* The checker's part within one executable, where only edges give order. To all other work a launch
 * is one operation of its stream. */
#include "places/sim/call.h"
#include "places/sim/executables.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORD_BITS = 64
};

/* An access that later steps can still race with. */
struct trace {
    struct access access;
    struct touch touch;
    CUgraphNodeType type;
    struct trace *next_replaced;
};

struct audit {
    struct interval probe;
    struct sim *sim;
    uint64_t **ancestors; /* for each step, a bit for each earlier one */
    struct interval *reads, *writes;
    struct trace *newest, *replaced;
};

static size_t words_for(uint32_t step)
{
    return step / WORD_BITS + 1;
}

/* One heap block, or null. */
static uint64_t **find_ancestors(const struct sim_executable *executable)
{
    size_t words = 1;
    for (uint32_t step = 0; step < executable->count; step++)
        words += words_for(step);
    uint64_t **rows = calloc(1, executable->count * sizeof *rows + words * sizeof **rows);
    if (!rows)
        return NULL;
    uint64_t *next = (uint64_t *)(rows + executable->count);
    for (uint32_t step = 0; step < executable->count; next += words_for(step++))
        rows[step] = next;
    for (uint32_t step = 0; step < executable->count; step++) {
        rows[step][step / WORD_BITS] |= UINT64_C(1) << step % WORD_BITS;
        for (uint32_t i = 0; i < executable->steps[step].successor_count; i++) {
            uint64_t *row = rows[executable->steps[step].successors[i]];
            for (size_t word = 0; word < words_for(step); word++)
                row[word] |= rows[step][word];
        }
    }
    return rows;
}

static const char *flaw_of(const struct trace *old, const struct trace *new, bool ordered)
{
    if (!ordered)
        return sim_conflict(&old->access, &new->access) ? "race" : NULL;
    if (old->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        return "use after free";
    return new->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ? "use before allocation" : NULL;
}

/* Accepts nothing, so that the search goes on to every access under the probe. */
static bool compare(const struct interval *found, const struct interval *probe)
{
    struct audit *audit = CONTAINER(probe, struct audit, probe);
    struct trace *old = CONTAINER(found, struct trace, access.range);
    const struct trace *new = audit->newest;
    uint32_t step = old->touch.step;
    bool ordered = audit->ancestors[new->touch.step][step / WORD_BITS] >> step % WORD_BITS & 1;
    const char *flaw = flaw_of(old, new, ordered);
    if (flaw) {
        sim_report(audit->sim, "%s: %s, and %s, %s", flaw, sim_describe(&old->access).text,
                   sim_describe(&new->access).text,
                   ordered ? "in that order" : "with no edges to order them");
    } else if (ordered && sim_supersede(&old->access, &new->access)) {
        old->next_replaced = audit->replaced;
        audit->replaced = old;
    }
    return false;
}

static struct interval **tree_of(struct audit *audit, const struct trace *trace)
{
    return trace->access.writes ? &audit->writes : &audit->reads;
}

static void check(struct audit *audit, struct trace *trace)
{
    audit->newest = trace;
    audit->probe = trace->access.range;
    interval_find(audit->writes, &audit->probe, compare);
    if (!trace->access.writes)
        audit->probe.end = audit->probe.begin + 1;
    interval_find(audit->reads, &audit->probe, compare);
    for (; audit->replaced; audit->replaced = audit->replaced->next_replaced)
        interval_remove(tree_of(audit, audit->replaced), &audit->replaced->access.range);
    interval_insert(tree_of(audit, trace), &trace->access.range);
}

static int rank_accesses(const struct access *a, const struct access *b)
{
#define KEY_OF(x)                                                                    \
    {                                                                                \
        (x)->range.begin, (x)->bytes.width, (x)->bytes.rank, (x)->writes, (x)->team, \
            (uintptr_t)(x)->device, (x)->by_copy, (x)->unmapped, (x)->pageable       \
    }
    const uint64_t left[] = KEY_OF(a), right[] = KEY_OF(b);
#undef KEY_OF
    for (size_t i = 0; i < sizeof left / sizeof *left; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    size_t axes = a->bytes.rank * sizeof *a->bytes.extent;
    int order = memcmp(a->bytes.extent, b->bytes.extent, axes);
    return order ? order : memcmp(a->bytes.stride, b->bytes.stride, axes);
}

bool sim_same_access(const struct access *a, const struct access *b)
{
    return rank_accesses(a, b) == 0;
}

static int rank_traces(const void *left, const void *right)
{
    const struct trace *a = left, *b = right;
    int order = rank_accesses(&a->access, &b->access);
    return order ? order : (a->touch.step > b->touch.step) - (a->touch.step < b->touch.step);
}

static void list_touches(struct sim_executable *executable, struct trace *traces, size_t count)
{
    qsort(traces, count, sizeof *traces, rank_traces);
    executable->touch_count = 0;
    const struct access *last = NULL;
    for (const struct trace *trace = traces; trace < traces + count; trace++) {
        if (executable->cast->jobs[trace->touch.step]->block ||
            (last && sim_same_access(last, &trace->access)))
            continue;
        executable->touches[executable->touch_count++] = trace->touch;
        last = &trace->access;
    }
}

static void check_all(struct audit *audit, const struct sim_executable *executable,
                      struct trace *trace)
{
    for (uint32_t step = 0; step < executable->count; step++) {
        const struct sim_job *job = executable->cast->jobs[step];
        for (uint32_t index = 0; index < job->count; index++, trace++) {
            *trace = (struct trace){job->accesses[index], {step, index}, job->type, NULL};
            check(audit, trace);
        }
    }
}

bool sim_check_steps(struct sim *sim, struct sim_executable *executable)
{
    size_t count = 0;
    for (uint32_t step = 0; step < executable->count; step++)
        count += executable->cast->jobs[step]->count;
    free(executable->touches);
    executable->touches = malloc((count + 1) * sizeof *executable->touches);
    struct trace *traces = malloc((count + 1) * sizeof *traces);
    struct audit audit = {.sim = sim, .ancestors = find_ancestors(executable)};
    executable->checked = executable->touches && traces && audit.ancestors;
    if (executable->checked) {
        check_all(&audit, executable, traces);
        list_touches(executable, traces, count);
    }
    free(audit.ancestors);
    free(traces);
    return executable->checked;
}

bool sim_step_leads_to(const struct sim_executable *executable, uint32_t from, uint32_t to)
{
    bool *reached = calloc(executable->count, sizeof *reached);
    if (!reached)
        return true;
    reached[from] = true;
    for (uint32_t step = from; step < to; step++)
        for (uint32_t i = 0; reached[step] && i < executable->steps[step].successor_count; i++)
            reached[executable->steps[step].successors[i]] = true;
    bool leads = reached[to];
    free(reached);
    return leads;
}
