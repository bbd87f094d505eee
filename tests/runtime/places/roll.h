/* A task whose members each write down what they were given. */
#ifndef BERTH_TESTS_RUNTIME_PLACES_ROLL_H
#define BERTH_TESTS_RUNTIME_PLACES_ROLL_H

#include "tests/runtime/places/fields.h"

struct answer {
    uint32_t calls;
    berth_member member;
    berth_share shares[2];
    int device;
    berth_stream stream;
    void *data, *scratch, *communicator;
    int *status_word;
    uint32_t checksum;
    double time;
};

/* In pinned memory, for kernels to leave their checksums in. Read it after a wait. */
struct roll {
    berth_machine *machine;
    uint64_t summed;       /* the words of the first dependency that each member reads */
    uint32_t failing;      /* a bit for each member whose body fails */
    uint32_t failing_late; /* and for each that sets its status word, to 42 */
    struct answer answers[RIG_MAX_DEVICES];
};

extern const berth_kind roll_kind, collective_roll_kind;

struct roll *new_roll(struct rig *rig);

berth_status submit_roll(struct rig *rig, struct roll *roll, const berth_task_desc *desc);
#define SUBMIT_ROLL(rig, roll, ...) submit_roll(rig, roll, BERTH_TASK(__VA_ARGS__))
#define CALL_ROLL(rig, roll, ...) EXPECT_OK(SUBMIT_ROLL(rig, roll, __VA_ARGS__))

/* A bit for each member that was called. None may have been called twice. */
uint32_t roll_present(const struct roll *roll);

/* A bit for each member that ran after the given time, which means something in virtual time. */
uint32_t roll_later_than(const struct roll *roll, double time);

/* The range is unbroken, and has those ends unless it is empty. */
void expect_range(berth_range range, uint64_t begin, uint64_t end);

/* Every member reads all of the field at the place, and must find its model. Waits for them. */
const struct roll *read_everywhere(struct rig *rig, const struct field *field, berth_exec on,
                                   berth_place at);

#endif
