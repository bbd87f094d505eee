#include "tests/trace/audit.h"

#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const double NANOSECOND = 1e-3;

static json_t *timeline, *graph;

const char *scratch_path(enum scratch_file file)
{
    static char paths[SCRATCH_FILES][48];
    if (!*paths[file])
        (void)snprintf(paths[file], sizeof paths[file], "/proc/%d/fd/%d", getpid(),
                       memfd_create("scratch", 0));
    return paths[file];
}

const char *scratch_text(enum scratch_file file)
{
    static char text[16384];
    FILE *stream = fopen(scratch_path(file), "r");
    EXPECT(stream);
    text[fread(text, 1, sizeof text - 1, stream)] = '\0';
    EXPECT_EQ(fclose(stream), 0);
    return text;
}

void start_traced(struct rig *rig, berth_context_desc desc)
{
    desc.trace = scratch_path(TIMELINE_FILE);
    desc.dot = scratch_path(DOT_FILE);
    rig_start(rig, desc);
}

static void load(json_t **document, enum scratch_file file)
{
    json_error_t error;
    json_decref(*document);
    *document = json_load_file(scratch_path(file), JSON_REJECT_DUPLICATES, &error);
    test_note("line %d: %s", error.line, error.text);
    EXPECT(*document);
}

json_t *read_timeline(void)
{
    load(&timeline, TIMELINE_FILE);
    json_t *events = json_object_get(timeline, "traceEvents");
    for (size_t index = 0; index < json_array_size(events); index++)
        json_object_set_new(json_array_get(events, index), "index", json_integer((long)index));
    return events;
}

json_t *next_event(const json_t *after, const char *phase)
{
    const json_t *events = json_object_get(timeline, "traceEvents");
    size_t index = after ? (size_t)number_of(after, "index") + 1 : 0;
    while (index < json_array_size(events) && !says(json_array_get(events, index), "ph", phase))
        index++;
    return json_array_get(events, index);
}

static const json_t *member(const json_t *object, const char *key)
{
    const json_t *own = json_object_get(object, key);
    return own ? own : json_object_get(json_object_get(object, "args"), key);
}

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(member(object, key));
    return text ? text : "";
}

double number_of(const json_t *object, const char *key)
{
    return json_number_value(member(object, key));
}

bool says(const json_t *object, const char *key, const char *value)
{
    return strcmp(text_of(object, key), value) == 0;
}

uint64_t count_slices(const char *key, const char *value)
{
    uint64_t count = 0;
    EACH_EVENT(slice, "X")
        count += says(slice, key, value);
    return count;
}

const json_t *slice_named(const char *name)
{
    test_note("the slice \"%s\"", name);
    EXPECT_EQ(count_slices("name", name), 1);
    const json_t *slice = next_event(NULL, "X");
    while (!says(slice, "name", name))
        slice = next_event(slice, "X");
    return slice;
}

static bool share_a_track(const json_t *a, const json_t *b)
{
    return number_of(a, "pid") == number_of(b, "pid") && number_of(a, "tid") == number_of(b, "tid");
}

const char *track_of(const json_t *event)
{
    EACH_EVENT(label, "M")
        if (says(label, "name", "thread_name") && share_a_track(label, event))
            return text_of(json_object_get(label, "args"), "name");
    return "";
}

static const json_t *slice_around(const json_t *point)
{
    double time = number_of(point, "ts");
    const json_t *slice = next_event(NULL, "X");
    while (slice &&
           !(share_a_track(slice, point) && number_of(slice, "ts") < time && time < end_of(slice)))
        slice = next_event(slice, "X");
    EXPECT(slice);
    return slice;
}

static const json_t *head_of(const json_t *tail)
{
    const json_t *head = next_event(tail, "f");
    EXPECT(head && number_of(head, "id") == number_of(tail, "id"));
    return head;
}

bool has_arrow(const char *from, const char *to)
{
    EACH_EVENT(tail, "s")
        if (says(slice_around(tail), "name", from) && says(slice_around(head_of(tail)), "name", to))
            return true;
    return false;
}

/* Each device has a clock of its own, which is set by the host's only so well. */
static void audit_arrows(double slack)
{
    EACH_EVENT(tail, "s") {
        const json_t *leader = slice_around(tail);
        const json_t *follower = slice_around(head_of(tail));
        test_note("the arrow from %s at %.3f to %s at %.3f", track_of(leader), end_of(leader),
                  track_of(follower), number_of(follower, "ts"));
        EXPECT(number_of(leader, "node") < number_of(follower, "node"));
        EXPECT(end_of(leader) <= number_of(follower, "ts") + slack);
    }
}

static void audit_tracks(void)
{
    EACH_EVENT(label, "M") {
        double free_from = 0;
        EACH_EVENT(slice, "X")
            if (share_a_track(slice, label)) {
                EXPECT(number_of(slice, "ts") > free_from - NANOSECOND / 2);
                free_from = end_of(slice);
            }
    }
    EACH_EVENT(slice, "X")
        EXPECT(*track_of(slice));
}

static void audit_totals(const berth_counters *counters)
{
    double tasks = (double)count_slices("cat", "task");
    double copies = (double)count_slices("cat", "copy");
    double bytes = 0;
    EACH_EVENT(slice, "X") {
        tasks += number_of(slice, "tasks");
        copies += number_of(slice, "copies");
        bytes += number_of(slice, "bytes");
    }
    EXPECT_EQ(tasks, counters->tasks_on_host + counters->tasks_on_device);
    EXPECT_EQ(count_slices("cat", "replay"), counters->graph_launches);
    EXPECT_EQ(copies, counters->copies);
    EXPECT_EQ(bytes, counters->bytes_up + counters->bytes_down + counters->bytes_peer +
                         counters->bytes_host + counters->bytes_local);

    uint64_t evictions = 0;
    EACH_EVENT(instant, "i") {
        EXPECT(says(instant, "cat", "eviction"));
        evictions++;
    }
    EXPECT_EQ(evictions, counters->evictions);

    double peak = 0;
    EACH_EVENT(sample, "C")
        if (strstr(text_of(sample, "name"), "device"))
            peak = fmax(peak, number_of(sample, "in use") + number_of(sample, "cached"));
    EXPECT_EQ(peak, counters->peak_device_bytes);
}

berth_counters audit(struct rig *rig)
{
    (void)berth_context_wait(rig->context);
    berth_counters counters = rig_counters(rig);
    EXPECT_OK(rig_stop(rig));
    read_timeline();
    audit_totals(&counters);
    audit_tracks();
    /* Threads that poll make a simulated clock leap. */
    audit_arrows(rig->backend & ON_THREADED ? INFINITY : rig_is_real(rig) ? 100 : 5);
    return counters;
}

const json_t *read_graph(void)
{
    char output[64];
    (void)snprintf(output, sizeof output, "-o%s", scratch_path(SPARE_FILE));
    char *words[] = {"dot", "-Tjson", output, (char *)scratch_path(DOT_FILE), NULL};
    pid_t child;
    int status = 0;
    if (posix_spawnp(&child, words[0], NULL, NULL, words, environ) != 0)
        test_skip("Graphviz is not installed");
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    load(&graph, SPARE_FILE);
    return graph;
}

const berth_kind *kind_named(const char *name)
{
    static berth_kind kinds[64];
    berth_kind *kind = kinds;
    while (kind->name && strcmp(kind->name, name) != 0)
        EXPECT(++kind < kinds + COUNT_OF(kinds));
    *kind = (berth_kind){name, .cuda = job_on_cuda, .cpu = job_on_cpu};
    return kind;
}
