/* Opening and closing the outputs. */
#include "scheduler/trace/tracer.h"

#include "scheduler/trace/nvtx.h"
#include "scheduler/trace/trace.h"
#include "support/log.h"
#include "support/settings.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct wishes {
    const char *timeline, *dot; /* empty for none */
    bool summary;
    unsigned number; /* among the contexts that have taken a file's name from the environment */
};

static berth_status read_wishes(const struct trace_options *options, struct wishes *wishes)
{
    static atomic_uint named_by_environment;
    *wishes = (struct wishes){.timeline = setting_text(SETTING_TRACE, options->timeline),
                              .dot = setting_text(SETTING_DOT, options->dot)};
    TRY(setting_switch(SETTING_SUMMARY, options->summary, &wishes->summary));
    if ((*wishes->timeline && !options->timeline) || (*wishes->dot && !options->dot))
        wishes->number = ++named_by_environment;
    return BERTH_OK;
}

static bool lies_under(const char *path, const char *folder)
{
    return strncmp(path, folder, strlen(folder)) == 0;
}

/* Such as /dev/null, or a shell's name for a pipe. No other name can be made from it. */
static bool is_systems_name(const char *path)
{
    return lies_under(path, "/proc/") ||
           (lies_under(path, "/dev/") && !lies_under(path, "/dev/shm/"));
}

/* The second context writes "run.json" as "run.2.json", and rank 3 of several as "run.rank3.json".
 */
static berth_status open_numbered(const char *path, unsigned number,
                                  const struct trace_options *options, const char *ending,
                                  struct spool **spool)
{
    if (is_systems_name(path))
        return spool_open(path, ending, spool);
    const char *suffix = strrchr(basename(path), '.');
    if (!suffix || suffix == basename(path))
        suffix = strchr(path, '\0');
    char of_context[16] = "";
    char of_rank[24] = "";
    if (number > 1)
        (void)snprintf(of_context, sizeof of_context, ".%u", number);
    if (options->ranks > 1)
        (void)snprintf(of_rank, sizeof of_rank, ".rank%d", options->rank);
    char numbered[2 * PATH_MAX];
    (void)snprintf(numbered, sizeof numbered, "%.*s%s%s%s", (int)(suffix - path), path, of_context,
                   of_rank, suffix);
    return spool_open(numbered, ending, spool);
}

static berth_status blame(const char *setting, berth_status status)
{
    return status == BERTH_OK ? BERTH_OK : FAIL(status, "%s: %s", setting, berth_last_error());
}

/* Neither file is written until both have been opened. */
static berth_status open_files(struct tracer *tracer, const struct trace_options *options,
                               const struct wishes *wishes)
{
    if (*wishes->dot)
        TRY(blame("BERTH_DOT", open_numbered(wishes->dot, options->dot ? 0 : wishes->number,
                                             options, DOT_ENDING, &tracer->dot)));
    if (*wishes->timeline) {
        if (!(tracer->timeline = heap_allocate(sizeof *tracer->timeline)))
            return NO_HEAP("a trace");
        TRY(blame("BERTH_TRACE",
                  open_numbered(wishes->timeline, options->timeline ? 0 : wishes->number, options,
                                TIMELINE_ENDING, &tracer->timeline->spool)));
    }
    if (tracer->dot && tracer->timeline &&
        spools_share_a_file(tracer->dot, tracer->timeline->spool))
        return FAIL(BERTH_ERROR_INVALID, "BERTH_TRACE and BERTH_DOT both name \"%.300s\"",
                    wishes->dot);
    return BERTH_OK;
}

berth_status trace_open(struct scheduler *scheduler, const struct trace_options *options)
{
    struct wishes wishes;
    TRY(read_wishes(options, &wishes));
    bool nvtx = nvtx_connect();
    if (!*wishes.timeline && !*wishes.dot && !wishes.summary && !nvtx)
        return BERTH_OK;

    struct tracer *tracer = scheduler->tracer = heap_allocate(sizeof *tracer);
    if (!tracer)
        return NO_HEAP("a trace");
    tracer->scheduler = scheduler;
    tracer->nvtx = nvtx;
    tracer->origin = machine_now(scheduler->machine);
    size_t devices = max_u64((uint64_t)scheduler->machine->device_count, 1);
    if ((*wishes.timeline || wishes.summary) &&
        !(tracer->timers = heap_allocate(devices * sizeof *tracer->timers)))
        return NO_HEAP("a trace");
    if (wishes.summary)
        TRY(summary_new(scheduler, &tracer->summary));
    TRY(open_files(tracer, options, &wishes));

    if (tracer->timeline)
        timeline_begin(tracer->timeline, scheduler);
    if (tracer->dot)
        dot_begin(tracer->dot);
    trace_flush(tracer);
    return BERTH_OK;
}

void trace_flush(struct tracer *tracer)
{
    if (tracer->timeline)
        spool_flush(tracer->timeline->spool);
    if (tracer->dot)
        spool_flush(tracer->dot);
}

static void admit_gaps(struct tracer *tracer)
{
    LOG(BERTH_LOG_WARNING, "%" PRIu64 " records were left out of the trace", tracer->left_out);
    if (tracer->timeline)
        timeline_admit_gaps(tracer->timeline, tracer_now(tracer), tracer->left_out);
    if (tracer->dot)
        dot_admit_gaps(tracer->dot, tracer->left_out);
}

static void release_activity(void *activity)
{
    activity_drop(activity);
}

berth_status trace_close(struct scheduler *scheduler)
{
    struct tracer *tracer = scheduler->tracer;
    if (!tracer)
        return BERTH_OK;
    if (tracer->left_out)
        admit_gaps(tracer);
    summary_close(tracer->summary, tracer->left_out);
    lineage_destroy(&tracer->lineage);
    map_destroy(&tracer->activities, release_activity);
    EACH_BIT(device, tracer->timers ? scheduler->devices : 0)
        timers_destroy(&tracer->timers[device], scheduler->machine->driver);
    free(tracer->timers);

    berth_status of_dot = blame("BERTH_DOT", spool_close(tracer->dot));
    berth_status of_timeline = blame("BERTH_TRACE", timeline_close(tracer->timeline));
    free(tracer);
    scheduler->tracer = NULL;
    return of_timeline != BERTH_OK ? of_timeline : of_dot;
}
