/* Memory to copy between, and the two manners of calling. Contents are put and checked without
 * Berth. */
#ifndef BERTH_TESTS_PLACES_COPIES_ENDS_H
#define BERTH_TESTS_PLACES_COPIES_ENDS_H

#include "tests/fixtures/caller.h"
#include "tests/fixtures/runner.h"

enum {
    END_BYTES = 8192,
    END_WORDS = END_BYTES / 4,
    /* One of each kind, and device memory of the last device. */
    END_KINDS = MEMORY_KINDS + 1,
    /* Blocking, and ordered in a stream of the first device and of the last. */
    MANNERS = 3
};

/* `model` is what the memory should hold. */
struct end {
    struct memory memory;
    unsigned char *bytes;
    _Alignas(uint32_t) unsigned char model[END_BYTES];
};

void end_open(struct rig *rig, int kind, struct end *end);

/* Gives the memory and its model contents that differ from all given before. */
void end_scramble(struct rig *rig, struct end *end);
void end_verify(struct rig *rig, const struct end *end);

static inline berth_view end_view(const struct end *end, uint64_t offset, uint64_t bytes)
{
    return berth_view_of(end->bytes + offset, bytes);
}

static inline berth_const_view end_source(const struct end *end, uint64_t offset, uint64_t bytes)
{
    return berth_const_view_of(end->bytes + offset, bytes);
}

struct manner {
    struct rig *rig;
    bool ordered;
    berth_stream stream;
};

struct manner manner_open(struct rig *rig, int index);

/* Each finishes the work, and expects the current context to be as it was. */
berth_status copy_in(struct manner manner, berth_view to, berth_const_view from);
berth_status fill_in(struct manner manner, berth_view to, berth_const_view pattern);
berth_status copy_box_in(struct manner manner, berth_copy_desc desc);

/* Null with no GPU. */
CUcontext current_context(struct rig *rig);

/* Enqueues a slow kernel that sets every word of the memory. */
void launch_slow_writer(struct rig *rig, berth_stream stream, struct memory memory, uint32_t value);

/* Sets every word of the model. */
void end_expect_words(struct end *end, uint32_t value);

#endif
