#include "scheduler/trace/dot.h"

#include "scheduler/trace/activity.h"
#include "support/quote.h"

#include <inttypes.h>

/* Devices take turns with the first eleven colours of Graphviz's scheme. */
enum {
    DEVICE_COLOURS = 11
};

void dot_begin(struct journal *journal)
{
    journal_print(journal, "digraph tasks {\n"
                           "node [shape=box, style=\"rounded,filled\", fillcolor=white, "
                           "colorscheme=set312, fontname=Helvetica, fontsize=11];\n"
                           "edge [color=gray35];\n");
}

void dot_node(struct journal *journal, uint64_t node, const berth_task *task, int device)
{
    const berth_data *subject = task_subject(task);
    const char *name = task->job.type == JOB_COPY ? "box copy" : task->name;
    journal_print(journal, "%" PRIu64 " [class=\"%s\", label=\"%s", node, task_category(task),
                  quote(name, FOR_DOT).text);
    if (subject)
        journal_print(journal, "\\n%s", quote(datum_name(subject), FOR_DOT).text);
    journal_print(journal, "\"");
    if (device >= 0)
        journal_print(journal, ", fillcolor=%d, tooltip=\"device %d\"", 1 + device % DEVICE_COLOURS,
                      device);
    else if (device == ON_HOST)
        journal_print(journal, ", fillcolor=12, tooltip=\"host\"");
    journal_print(journal, "%s];\n", task_is_counted(task) ? "" : ", shape=ellipse");
    journal_end_record(journal);
}

void dot_edge(struct journal *journal, uint64_t from, uint64_t to, bool carries_value)
{
    journal_print(journal, "%" PRIu64 " -> %" PRIu64 "%s;\n", from, to,
                  carries_value ? "" : " [style=dashed]");
    journal_end_record(journal);
}

void dot_failure(struct journal *journal, uint64_t node, const char *message, bool ran)
{
    journal_print(journal, "%" PRIu64 " [color=\"#d00000\", penwidth=2, tooltip=\"%s\"%s];\n", node,
                  quote(message, FOR_DOT).text, ran ? "" : ", style=\"rounded,dashed\"");
    journal_end_record(journal);
}

void dot_admit_gaps(struct journal *journal, uint64_t count)
{
    journal_print(journal, "label=\"%" PRIu64 " records were left out\";\n", count);
}
