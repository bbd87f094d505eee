/* The tour is one program that uses every feature, and goes on as far as it can when something
 * fails. It is a list of stops, each of which works on one of four wrapped arrays. */
#ifndef BERTH_TESTS_RUNTIME_TOUR_TOUR_H
#define BERTH_TESTS_RUNTIME_TOUR_TOUR_H

#include "tests/fixtures/arrays.h"

/* A device's budget is a block of a composite, and this. */
#define ROOM (6 * BYTES)

/* An array, and what each of its words must be once all that was submitted has run. */
struct tally {
    berth_data *data;
    struct memory home;
    uint32_t value;
};

struct tour {
    struct rig *rig;
    /* Bits for the statuses that a call may give. */
    unsigned excuses;
    const char *cause; /* words that their messages must have, or null */
    /* The first device's next kernel faults once this many more calls have been made. */
    uint64_t calls_to_fault;
    bool is_pristine; /* nothing has failed on this machine, or will */
    bool saw_failure, is_halted, lost_context;

    uint64_t block_bytes;
    struct tally tallies[MEMORY_KINDS];
    berth_data *ballast; /* or null; kept on the first device, where it leaves only ROOM */

    /* What takes the test's own driver calls is made before any can fail. Null with no GPU. */
    berth_stream stream;
    berth_cuda_context own_context;
    struct memory pinned, pageable;
};

struct stop {
    const char *name;
    void (*visit)(struct tour *tour, struct tally *x);
};

struct route {
    const struct stop *stops;
    size_t count;
};

#define STOP(function)      \
    {                       \
#function, function \
    }

/* A stop skips what the machine cannot do. */
extern const struct route place_route, data_route, replay_route, memory_route;

/* Ways to make a call. A failure must have an excuse. One that stands halts the tour, after which
 * only FINALLY and RELEASE do anything.
 *
 *   INSIST    a call that changes nothing if it fails, and so is made once more
 *   CALL      any other
 *   FINALLY   gives something up, whatever the status
 *   RELEASE   gives something up unless it fails, and so is made once more */
#define FINALLY(call) (void)tour_settle(tour, SITE(#call), call)
#define RELEASE(call) \
    (void)(tour_judge(tour, SITE(#call), call) || tour_settle(tour, SITE(#call), call))
#define CALL(call) (tour->is_halted ? (void)0 : FINALLY(call))
#define INSIST(call) (tour->is_halted ? (void)0 : RELEASE(call))

#define INSIST_ADD(addend, ...) INSIST(SUBMIT_ADD(tour->rig, addend, __VA_ARGS__))

/* Both return whether the call succeeded. The second halts the tour if it did not. */
bool tour_judge(struct tour *tour, struct assertion assertion, berth_status status);
bool tour_settle(struct tour *tour, struct assertion assertion, berth_status status);

/* Allocates what the tour wraps. */
void tour_prepare(struct tour *tour, struct rig *rig);

/* Makes a context if the rig has none, and wraps the arrays. */
void tour_set_out(struct tour *tour);

/* Visits the stops, gives up all that the tour made but the context, and waits. */
void tour_travel(struct tour *tour, struct route route);

/* These give null once the tour has halted. */
berth_data *tour_blank(struct tour *tour, uint64_t words);
berth_data *tour_filled(struct tour *tour, uint64_t words, uint32_t value);

/* If the datum can be read at all, every word has the value. */
void tour_expect(struct tour *tour, berth_data *data, uint32_t value);

/* Device n, counting round; or the host where there is none. */
berth_exec tour_device(const struct tour *tour, int nth);

void add_to_words(uint32_t *words, uint64_t count, uint32_t addend);

#endif
