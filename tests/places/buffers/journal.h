/* A journal of what resources and the driver are asked to do, in words:
 *
 *   allocate 4096 on A    free 4096 on 0    allocate 4096    copy 4096 on B    wait A
 *   advise 4096 as 3 for 0    prefetch 4096 to host on A    pin with 3
 *
 * A and B are two streams of the first device, and 0 is the default stream. */
#ifndef BERTH_TESTS_PLACES_BUFFERS_JOURNAL_H
#define BERTH_TESTS_PLACES_BUFFERS_JOURNAL_H

#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <berth/copy.h>

enum tier {
    TIER_SYNCHRONOUS = 1,
    TIER_ORDERED = 2,
    TIER_BOTH = 3
};

/* With no GPU they are mere names. */
extern berth_stream stream_a, stream_b;

/* Ends the rig's context, makes the streams, and starts listening to the driver. */
void journal_open(struct rig *rig);

void journal_write(const char *format, ...) __attribute__((format(printf, 1, 2)));
void journal_clear(void);
bool journal_has(const char *entry);

/* These are the entries since the last look. With no GPU, the driver's are not expected. */
#define EXPECT_JOURNAL(...) expect_journal(SITE("the journal"), (const char *[]){__VA_ARGS__, NULL})
#define EXPECT_SILENCE() EXPECT_JOURNAL(NULL)
void expect_journal(struct assertion assertion, const char *const *entries);

/* A resource over the first device's memory, or over the host's where there is none. It writes the
 * journal, and expects each free to repeat its allocation and no block to outlive it. */
berth_resource *new_recorder(struct rig *rig, enum tier tier);

/* Makes a recorder's next allocation, or next free, fail. */
void refuse_next_allocation(void);
void refuse_next_free(void);

/* The machine's own resource for a kind of memory. */
berth_resource *resource_for(struct rig *rig, enum memory_kind kind);

/* Pinned memory on the first NUMA node that this process may use. Null if it may not bind memory.
 */
berth_resource *new_node_resource(struct rig *rig);

/* Word i becomes, or is expected to be, `first + i`. Both block, and order nothing. */
void write_ramp(struct rig *rig, berth_view view, uint32_t first);
void expect_ramp(struct rig *rig, const void *address, uint64_t words, uint32_t first);

#endif
