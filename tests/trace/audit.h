/* Tracing a context into temporary files, and reading those with parsers that are not Berth's. */
#ifndef BERTH_TESTS_TRACE_AUDIT_H
#define BERTH_TESTS_TRACE_AUDIT_H

#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <jansson.h>

#define AWKWARD_NAME "say \"hi\"\\\n\t&amp; \xc3\xa9\xff\xc3 \x1b[0m\\"

/* Files with no name, which last until the process ends. */
enum scratch_file {
    TIMELINE_FILE,
    DOT_FILE,
    SPARE_FILE,
    SCRATCH_FILES
};

const char *scratch_path(enum scratch_file file);
const char *scratch_text(enum scratch_file file);

/* Replaces the context with one that writes the first two: START_TRACED(rig, .window = 4) */
#define START_TRACED(rig, ...) start_traced(rig, (berth_context_desc){__VA_ARGS__})
void start_traced(struct rig *rig, berth_context_desc desc);

/* Waits for the context and destroys it, checks all that holds for any timeline, against its
 * counters too, and returns those. Failures of tasks are ignored. */
berth_counters audit(struct rig *rig);

/* The events of the timeline as it is now. They last until the next call, or the next audit. */
json_t *read_timeline(void);

#define EACH_EVENT(event, phase) \
    for (json_t *event = next_event(NULL, phase); event; (event) = next_event(event, phase))
json_t *next_event(const json_t *after, const char *phase);

/* Of a member of the object, or else of its "args". Empty, or zero, if there is none. */
const char *text_of(const json_t *object, const char *key);
double number_of(const json_t *object, const char *key);
bool says(const json_t *object, const char *key, const char *value);

static inline double end_of(const json_t *slice)
{
    return number_of(slice, "ts") + number_of(slice, "dur");
}

/* There must be just one. */
const json_t *slice_named(const char *name);
uint64_t count_slices(const char *key, const char *value);
const char *track_of(const json_t *event);
bool has_arrow(const char *from, const char *to);

/* The DOT file, as Graphviz reads it. Skips the test if that is not installed. */
const json_t *read_graph(void);

/* For tasks that need a name each. It lasts until the process ends. */
const berth_kind *kind_named(const char *name);

#endif
