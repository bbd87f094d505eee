#include "scheduler/trace/summary.h"

#include "scheduler/replay/launch.h"
#include "scheduler/scheduler.h"
#include "scheduler/trace/busy.h"
#include "support/map.h"
#include "support/quote.h"
#include "support/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KINDS = 1024, /* any more are counted as one */
    KINDS_SHOWN = 10
};

struct tally {
    uint64_t count, bytes;
    double seconds;
};

struct kind_tally {
    struct tally tally;
    bool on_host;
    struct quoted name;
};

struct device_tally {
    uint64_t tasks, evictions, peak_bytes;
    struct busy_time busy;
};

struct summary {
    struct scheduler *scheduler;
    double begin, end;
    struct tally workers, causes[COPY_CAUSES];
    struct map kinds; /* by a hash of their names */
    struct kind_tally other_kinds;
    struct tally links[MEMORY_COMPOSITE][MEMORY_COMPOSITE];
    struct device_tally devices[];
};

berth_status summary_new(struct scheduler *scheduler, struct summary **summary)
{
    size_t devices = (size_t)scheduler->machine->device_count;
    struct summary *made = heap_allocate(sizeof *made + devices * sizeof(struct device_tally));
    if (!made)
        return NO_HEAP("a summary");
    made->scheduler = scheduler;
    made->begin = INFINITY;
    made->other_kinds.name = quote("(all others)", FOR_PEOPLE);
    *summary = made;
    return BERTH_OK;
}

static void tally_add(struct tally *tally, uint64_t bytes, double seconds)
{
    *tally = (struct tally){tally->count + 1, tally->bytes + bytes, tally->seconds + seconds};
}

static struct kind_tally *kind_named(struct summary *summary, const char *name, bool on_host)
{
    uint64_t hash = on_host;
    for (const char *letter = name; *letter; letter++)
        hash = scramble(hash ^ (unsigned char)*letter);
    struct kind_tally *kind = summary->kinds.count < MOST_KINDS
                                  ? map_ensure(&summary->kinds, hash, sizeof *kind)
                                  : map_find(&summary->kinds, hash);
    if (kind && !kind->tally.count)
        *kind = (struct kind_tally){.on_host = on_host, .name = quote(name, FOR_PEOPLE)};
    return kind ? kind : &summary->other_kinds;
}

void summary_add(struct summary *summary, const struct activity *activity, const berth_task *task)
{
    struct track track = activity->track;
    double seconds = activity->end - activity->begin;
    summary->begin = fmin(summary->begin, activity->begin);
    summary->end = fmax(summary->end, activity->end);
    if (!task) {
        tally_add(&summary->links[track.from][track.to], activity->freight->bytes, seconds);
        tally_add(&summary->causes[activity->freight->cause], activity->freight->bytes, seconds);
        return;
    }
    if (task->lease || track.sort == TRACK_NETWORK)
        return;
    tally_add(&kind_named(summary, task->name, track.device == ON_HOST)->tally, 0, seconds);
    if (track.sort == TRACK_WORKER)
        tally_add(&summary->workers, 0, seconds);
    const struct launch *launch = task_launch(task);
    if (launch)
        VECTOR_EACH(step, &launch->segment->steps)
            summary->devices[step->device].tasks += task_is_counted(step->task) * launch->turns;
    else if (track.device != ON_HOST)
        summary->devices[track.device].tasks += task_is_counted(task);
    uint64_t devices = launch ? launch->segment->devices : track.device < 0 ? 0 : BIT(track.device);
    EACH_BIT(device, devices)
        busy_add(&summary->devices[device].busy, activity->begin, activity->end);
}

void summary_eviction(struct summary *summary, int device)
{
    summary->devices[device].evictions++;
}

void summary_memory(struct summary *summary)
{
    EACH_BIT(device, summary->scheduler->devices) {
        uint64_t *peak = &summary->devices[device].peak_bytes;
        *peak = max_u64(*peak, scheduler_device_memory(summary->scheduler, device)->held);
    }
}

struct figure {
    char text[24];
};

static struct figure as_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned unit = (unsigned)(63 - __builtin_clzll(bytes | 1)) / 10;
    struct figure figure;
    (void)snprintf(figure.text, sizeof figure.text, "%.*f %s", unit > 0,
                   ldexp((double)bytes, -10 * (int)unit), units[unit]);
    return figure;
}

static struct figure as_time(double seconds)
{
    static const char *const units[] = {"s", "ms", "us"};
    unsigned unit = seconds < 1e-3 ? 2 : seconds < 1;
    struct figure figure;
    (void)snprintf(figure.text, sizeof figure.text, "%.3f %s", seconds * pow(1e3, unit),
                   units[unit]);
    return figure;
}

static double percent_of_run(const struct summary *summary, double seconds)
{
    return seconds > 0 ? 100 * seconds / (summary->end - summary->begin) : 0;
}

#define SAY(...) (void)fprintf(stderr, __VA_ARGS__)

static void print_places(const struct summary *summary)
{
    const struct scheduler *scheduler = summary->scheduler;
    SAY("\n%-24s %7s %10s %12s %10s\n", "Place", "Busy", "Tasks", "Peak memory", "Evictions");
    EACH_BIT(device, scheduler->devices) {
        const struct device_tally *tally = &summary->devices[device];
        SAY("%-24s %6.1f%% %10" PRIu64 " %12s %10" PRIu64 "\n",
            place_label(device_memory((int)device)),
            percent_of_run(summary, busy_seconds(&tally->busy)), tally->tasks,
            as_bytes(tally->peak_bytes).text, tally->evictions);
    }
    SAY("%-24s %6.1f%% %10" PRIu64 "\n", "workers",
        percent_of_run(summary, summary->workers.seconds) / scheduler->workers.count,
        summary->workers.count);
}

/* The bytes include those that graphs copied, which have no times. */
static void print_link(const struct summary *summary, memory_id from, memory_id to)
{
    const struct tally *tally = &summary->links[from][to];
    uint64_t bytes = *scheduler_link_bytes(summary->scheduler, from, to);
    if (!bytes)
        return;
    int width = fprintf(stderr, "%s to ", place_label(from));
    SAY("%-*s %6.1f%% %10" PRIu64 " %12s", 24 - width, place_label(to),
        percent_of_run(summary, tally->seconds), tally->count, as_bytes(bytes).text);
    if (tally->seconds > 0)
        SAY(" %10.1f", (double)tally->bytes / tally->seconds / 1e9);
    SAY("\n");
}

static void print_copies(const struct summary *summary)
{
    SAY("\n%-24s %7s %10s %12s %10s\n", "Link", "Busy", "Copies", "Bytes", "GB/s");
    memory_id count = scheduler_memory_count(summary->scheduler);
    for (memory_id pair = 0; pair < count * count; pair++)
        print_link(summary, pair / count, pair % count);
    SAY("\n%-32s %10s %12s\n", "Why", "Copies", "Bytes");
    for (enum copy_cause cause = 0; cause < COPY_CAUSES; cause++)
        if (summary->causes[cause].count)
            SAY("%-32s %10" PRIu64 " %12s\n", copy_cause_name(cause), summary->causes[cause].count,
                as_bytes(summary->causes[cause].bytes).text);
}

/* Leaves each that it has printed with a count of zero. */
static void print_kinds(struct summary *summary)
{
    SAY("\n%12s %12s %10s  %s\n", "Total", "Mean", "Runs", "Costliest kinds");
    for (unsigned shown = 0; shown < KINDS_SHOWN; shown++) {
        struct kind_tally *most = &summary->other_kinds;
        MAP_EACH(entry, &summary->kinds) {
            struct kind_tally *kind = entry->value;
            if (kind->tally.count &&
                (!most->tally.count || kind->tally.seconds > most->tally.seconds))
                most = kind;
        }
        struct tally tally = most->tally;
        if (!tally.count)
            return;
        SAY("%12s %12s %10" PRIu64 "  %s%s\n", as_time(tally.seconds).text,
            as_time(tally.seconds / (double)tally.count).text, tally.count, most->name.text,
            most->on_host && summary->scheduler->devices ? " (on the host)" : "");
        most->tally.count = 0;
    }
}

static void print(struct summary *summary, uint64_t left_out)
{
    const berth_counters *counters = &summary->scheduler->counters;
    flockfile(stderr);
    SAY("berth: %" PRIu64 " tasks in %s%s; %" PRIu64 " in graphs, %" PRIu64 " failed, %" PRIu64
        " skipped\n",
        counters->tasks_submitted, as_time(fmax(summary->end - summary->begin, 0)).text,
        summary->scheduler->runs_twins ? " (simulated)" : "", counters->tasks_in_graphs,
        counters->tasks_failed, counters->tasks_skipped);
    if (left_out)
        SAY("%" PRIu64 " records were left out\n", left_out);
    print_places(summary);
    if (counters->copies)
        print_copies(summary);
    print_kinds(summary);
    funlockfile(stderr);
}

void summary_close(struct summary *summary, uint64_t left_out)
{
    if (!summary)
        return;
    if (summary->scheduler->counters.tasks_submitted || summary->scheduler->counters.copies)
        print(summary, left_out);
    map_destroy(&summary->kinds, free);
    free(summary);
}
