#include "scheduler/trace/dot.h"

#include "scheduler/trace/activity.h"
#include "support/quote.h"

#include <inttypes.h>

/* Devices take turns with the first eleven colours of Graphviz's scheme. */
enum {
    DEVICE_COLOURS = 11
};

void dot_begin(struct spool *spool)
{
    spool_print(spool, "digraph tasks {\n"
                       "node [shape=box, style=\"rounded,filled\", fillcolor=white, "
                       "colorscheme=set312, fontname=Helvetica, fontsize=11];\n"
                       "edge [color=gray35];\n");
}

void dot_node(struct spool *spool, uint64_t node, const berth_task *task, int device)
{
    const berth_data *subject = task_subject(task);
    const char *name = task->job.type == JOB_COPY ? "box copy" : task->name;
    spool_print(spool, "%" PRIu64 " [class=\"%s\", label=\"%s", node, task_category(task),
                quote(name, FOR_DOT).text);
    if (subject)
        spool_print(spool, "\\n%s", quote(datum_name(subject), FOR_DOT).text);
    spool_text(spool, "\"");
    if (device >= 0)
        spool_print(spool, ", fillcolor=%d, tooltip=\"device %d\"", 1 + device % DEVICE_COLOURS,
                    device);
    else if (device == ON_HOST)
        spool_text(spool, ", fillcolor=12, tooltip=\"host\"");
    spool_text(spool, task_is_counted(task) ? "];\n" : ", shape=ellipse];\n");
    spool_end_record(spool);
}

void dot_edge(struct spool *spool, uint64_t from, uint64_t to, bool carries_value)
{
    spool_number(spool, "", from);
    spool_number(spool, " -> ", to);
    spool_text(spool, carries_value ? ";\n" : " [style=dashed];\n");
    spool_end_record(spool);
}

void dot_failure(struct spool *spool, uint64_t node, const char *message, bool ran)
{
    spool_print(spool, "%" PRIu64 " [color=\"#d00000\", penwidth=2, tooltip=\"%s\"%s];\n", node,
                quote(message, FOR_DOT).text, ran ? "" : ", style=\"rounded,dashed\"");
    spool_end_record(spool);
}

void dot_admit_gaps(struct spool *spool, uint64_t count)
{
    spool_print(spool, "label=\"%" PRIu64 " records were left out\";\n", count);
}
