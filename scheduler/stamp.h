/* Time, as the scheduler keeps it. Every operation put in a stream takes the next tick of one
 * counter. A stamp stands for all that some streams were given up to some tick, so it can hold any
 * number of operations in 16 bytes, at the price of sometimes covering a few older ones too. */
#ifndef BERTH_SCHEDULER_STAMP_H
#define BERTH_SCHEDULER_STAMP_H

#include "support/bits.h"

#include <stdbool.h>

/* The streams of one device. */
enum lane {
    ORDINARY_LANES = 8,
    LANE_URGENT = ORDINARY_LANES, /* of high priority */
    COMPUTE_LANES,
    LANE_UPLOAD = COMPUTE_LANES,
    LANE_DOWNLOAD,
    LANE_PEER,
    LANE_ALLOCATION,
    LANE_GUEST, /* each follows work in a stream that is not Berth's */
    GUEST_LANES = 3,
    LANE_MOVER = LANE_GUEST + GUEST_LANES, /* copies by a CPU, which no GPU stream can wait for */
    LANES
};

/* The streams are every one of the lanes on every one of the devices. Empty when zeroed. */
struct stamp {
    uint64_t devices;
    uint64_t tick_and_lanes;
};

static inline struct stamp stamp_make(uint64_t devices, uint64_t lanes, uint64_t tick)
{
    return (struct stamp){devices, tick << LANES | lanes};
}

static inline uint64_t stamp_tick(struct stamp stamp)
{
    return stamp.tick_and_lanes >> LANES;
}

static inline uint64_t stamp_lanes(struct stamp stamp)
{
    return stamp.tick_and_lanes & (BIT(LANES) - 1);
}

static inline struct stamp stamp_join(struct stamp a, struct stamp b)
{
    return stamp_make(a.devices | b.devices, stamp_lanes(a) | stamp_lanes(b),
                      max_u64(stamp_tick(a), stamp_tick(b)));
}

static inline bool stamp_equal(struct stamp a, struct stamp b)
{
    return a.devices == b.devices && a.tick_and_lanes == b.tick_and_lanes;
}

static inline struct stamp stamp_only_lanes(struct stamp stamp, uint64_t lanes)
{
    return stamp_make(stamp.devices, stamp_lanes(stamp) & lanes, stamp_tick(stamp));
}

static inline bool stamp_has_streams_of(struct stamp stamp, struct stamp other)
{
    return !((other.devices & ~stamp.devices) | (stamp_lanes(other) & ~stamp_lanes(stamp)));
}

#endif
