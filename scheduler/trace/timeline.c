#include "scheduler/trace/timeline.h"

#include "scheduler/replay/launch.h"
#include "scheduler/trace/tracer.h"
#include "support/quote.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 64,
    SHORTEST_SLICE = 2, /* in nanoseconds, so that it has a middle */
    THREADS_PER_PROCESS = 1000
};

struct row {
    uint32_t thread;
    uint64_t free_from;
};

static uint64_t nanoseconds_of(double seconds)
{
    return (uint64_t)llround(fmax(seconds, 0) * 1e9);
}

static uint32_t process_of(int device)
{
    return (uint32_t)(device - ON_HOST) + 1;
}

void timeline_begin(struct timeline_file *file, const struct scheduler *scheduler)
{
    const char *mark = scheduler->runs_twins ? " (simulated)" : "";
    file->scheduler = scheduler;
    spool_print(file->spool,
                "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"driver\":\"%s\"},\"traceEvents\":[\n"
                "{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":\"host\"}}",
                scheduler->machine->driver_name, process_of(ON_HOST));
    EACH_BIT(device, scheduler->devices)
        spool_print(file->spool,
                    ",\n{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\","
                    "\"args\":{\"name\":\"device %d%s\"}}",
                    process_of((int)device), (int)device, mark);
}

static void print_track_name(struct spool *spool, struct track track)
{
    if (track.sort == TRACK_LINK) {
        bool staged = track.index == LANE_MOVER && track.device != ON_HOST;
        spool_print(spool, "%s to ", place_label(track.from));
        spool_print(spool, "%s%s", place_label(track.to), staged ? ", staged" : "");
    } else if (track.sort == TRACK_EVICTIONS) {
        spool_print(spool, "evictions");
    } else if (track.sort == TRACK_STREAM && track.index == LANE_URGENT) {
        spool_print(spool, "urgent stream");
    } else {
        static const char *const nouns[] = {[TRACK_STREAM] = "stream",
                                            [TRACK_WORKER] = "worker",
                                            [TRACK_FILES] = "files",
                                            [TRACK_NETWORK] = "network",
                                            [TRACK_CALLERS] = "caller"};
        spool_print(spool, "%s %u", nouns[track.sort], track.index);
    }
}

/* Perfetto sorts tracks by these numbers, which no two threads or processes may share. */
static uint32_t number_thread(struct timeline_file *file, struct track track)
{
    static const uint32_t first[] = {
        [TRACK_STREAM] = 500,  [TRACK_EVICTIONS] = 600,
        [TRACK_FILES] = 700,   [TRACK_CALLERS] = 800,
        [TRACK_NETWORK] = 900, [TRACK_WORKER] = (MAX_DEVICES + 1) * THREADS_PER_PROCESS};
    uint32_t process = process_of(track.device);
    uint32_t index = track.sort == TRACK_LINK ? file->links[process]++ : track.index;
    return process * THREADS_PER_PROCESS + first[track.sort] + index;
}

static struct row *row_of(struct timeline_file *file, struct track track)
{
    uint64_t key;
    _Static_assert(sizeof key == sizeof track, "a track is its own key");
    memcpy(&key, &track, sizeof key);
    struct row *row = map_ensure(&file->rows, key, sizeof *row);
    if (!row || row->thread)
        return row;
    row->thread = number_thread(file, track);
    spool_print(file->spool,
                ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"thread_name\","
                "\"args\":{\"name\":\"",
                process_of(track.device), row->thread);
    print_track_name(file->spool, track);
    spool_print(file->spool, "\"}}");
    spool_end_record(file->spool);
    return row;
}

static struct row *row_free_at(struct timeline_file *file, struct track track, uint64_t time)
{
    struct row *row = row_of(file, track);
    while (row && row->free_from > time && track.sort >= TRACK_FILES && ++track.index < MOST_ROWS)
        row = row_of(file, track);
    return row;
}

/* The format counts microseconds. Printing them as a double would depend on the locale. */
static void print_time(struct spool *spool, const char *label, uint64_t nanoseconds)
{
    uint64_t fraction = nanoseconds % 1000;
    spool_number(spool, label, nanoseconds / 1000);
    spool_number(spool, fraction < 10 ? ".00" : fraction < 100 ? ".0" : ".", fraction);
}

static void open_event(struct spool *spool, char phase, struct slice at)
{
    spool_text(spool, ",\n{\"ph\":\"");
    spool_text(spool, (const char[]){phase, '\0'});
    spool_number(spool, "\",\"pid\":", at.process);
    spool_number(spool, ",\"tid\":", at.thread);
    print_time(spool, ",\"ts\":", at.begin);
}

static void close_event(struct spool *spool, const char *rest)
{
    spool_text(spool, rest);
    spool_end_record(spool);
}

static void print_name(struct spool *spool, const char *key, const char *name)
{
    const struct quoted quoted = quote(name, FOR_JSON);
    const char *const parts[] = {",\"", key, "\":\"", quoted.text, "\""};
    for (size_t index = 0; index < sizeof parts / sizeof *parts; index++)
        spool_text(spool, parts[index]);
}

static void describe_copy(struct spool *spool, const struct activity *activity)
{
    const struct freight *freight = activity->freight;
    spool_print(spool, ",\"cat\":\"copy\",\"args\":{\"why\":\"%s\",\"bytes\":%" PRIu64,
                activity->name, freight->bytes);
    print_name(spool, "datum", freight->datum);
    if (*freight->task)
        print_name(spool, "for", freight->task);
}

static void describe_launch(struct spool *spool, const struct launch *launch)
{
    uint64_t copies = 0;
    uint64_t bytes = 0;
    VECTOR_EACH(link, &launch->segment->traffic) {
        copies += link->copies;
        bytes += link->bytes;
    }
    spool_print(spool,
                ",\"turns\":%" PRIu64 ",\"tasks\":%" PRIu64 ",\"copies\":%" PRIu64
                ",\"bytes\":%" PRIu64,
                launch->turns, launch->turns * launch->segment->callers_tasks,
                launch->turns * copies, launch->turns * bytes);
}

static void describe_task(struct spool *spool, const struct activity *activity,
                          const berth_task *task)
{
    print_name(spool, "cat", task_category(task));
    spool_number(spool, ",\"args\":{\"node\":", activity->node);
    if (task_launch(task))
        describe_launch(spool, task_launch(task));
    else if (task_subject(task))
        print_name(spool, "datum", datum_name(task_subject(task)));
    if (task->failure)
        print_name(spool, "error", task->failure->message);
}

/* An arrow's end belongs to whichever slice is around it. */
static void draw_arrow_end(struct timeline_file *file, char phase, struct slice slice)
{
    slice.begin += (slice.end - slice.begin) / 2;
    open_event(file->spool, phase, slice);
    spool_number(file->spool, ",\"id\":", file->arrows);
    close_event(file->spool, ",\"cat\":\"order\",\"name\":\"follows\",\"bp\":\"e\"}");
}

static void draw_arrow(struct timeline_file *file, struct slice from, struct follower to)
{
    if (!from.thread || (!to.took_value && from.end > to.slice.begin))
        return;
    file->arrows++;
    draw_arrow_end(file, 's', from);
    draw_arrow_end(file, 'f', to.slice);
}

/* A leader may have finished in a stream that has not been polled since. */
static void draw_arrows(struct timeline_file *file, struct activity *activity)
{
    VECTOR_EACH(leader, &activity->leaders) {
        struct follower follower = {activity->slice, leader->gave_value};
        if (leader->activity->over)
            draw_arrow(file, leader->activity->slice, follower);
        else if (VECTOR_PUSH(&leader->activity->followers, follower) != BERTH_OK)
            activity->tracer->left_out++;
    }
    VECTOR_EACH(follower, &activity->followers)
        draw_arrow(file, activity->slice, *follower);
}

void timeline_slice(struct timeline_file *file, struct activity *activity, const berth_task *task)
{
    uint64_t begin = nanoseconds_of(activity->begin);
    struct row *row = row_free_at(file, activity->track, begin);
    if (!row) {
        activity->tracer->left_out++;
        return;
    }
    /* Setting a device's clock can make neighbours overlap a little, which the format forbids. */
    begin = max_u64(begin, row->free_from);
    row->free_from = max_u64(nanoseconds_of(activity->end), begin + SHORTEST_SLICE);
    uint64_t length = row->free_from - begin;

    activity->slice =
        (struct slice){process_of(activity->track.device), row->thread, begin, row->free_from};
    open_event(file->spool, 'X', activity->slice);
    print_time(file->spool, ",\"dur\":", length);
    print_name(file->spool, "name", activity->name);
    if (task)
        describe_task(file->spool, activity, task);
    else
        describe_copy(file->spool, activity);
    close_event(file->spool, "}}");
    draw_arrows(file, activity);
}

static struct slice instant(int device, uint32_t thread, double time)
{
    return (struct slice){process_of(device), thread, .begin = nanoseconds_of(time)};
}

void timeline_eviction(struct timeline_file *file, double time, int device, const berth_data *data)
{
    struct row *row = row_of(file, (struct track){TRACK_EVICTIONS, .device = (int8_t)device});
    open_event(file->spool, 'i', instant(device, row ? row->thread : 0, time));
    spool_print(file->spool,
                ",\"cat\":\"eviction\",\"name\":\"evict\",\"args\":{\"bytes\":%" PRIu64,
                data->bytes);
    print_name(file->spool, "datum", datum_name(data));
    close_event(file->spool, "}}");
}

void timeline_memory(struct timeline_file *file, double time)
{
    for (memory_id id = 0; id < scheduler_memory_count(file->scheduler); id++) {
        const struct memory *memory = &file->scheduler->memories[id];
        struct usage usage = {memory_in_use(memory), memory->cached};
        if (usage.in_use == file->shown[id].in_use && usage.cached == file->shown[id].cached)
            continue;
        file->shown[id] = usage;
        open_event(file->spool, 'C',
                   instant(is_host_memory(id) ? ON_HOST : memory_device(id), 0, time));
        spool_print(file->spool,
                    ",\"name\":\"%s bytes\",\"args\":{\"in use\":%" PRIu64 ",\"cached\":%" PRIu64,
                    place_label(id), usage.in_use, usage.cached);
        close_event(file->spool, "}}");
    }
}

void timeline_admit_gaps(struct timeline_file *file, double time, uint64_t count)
{
    open_event(file->spool, 'i', instant(ON_HOST, 0, time));
    spool_print(file->spool,
                ",\"s\":\"g\",\"cat\":\"gaps\",\"name\":\"records were left out\","
                "\"args\":{\"count\":%" PRIu64 "}}",
                count);
}

berth_status timeline_close(struct timeline_file *file)
{
    if (!file)
        return BERTH_OK;
    berth_status status = spool_close(file->spool);
    map_destroy(&file->rows, free);
    free(file);
    return status;
}
