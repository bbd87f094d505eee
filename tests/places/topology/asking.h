/* The questions about a topology that tests ask, each expected to be answered. */
#ifndef BERTH_TESTS_PLACES_TOPOLOGY_ASKING_H
#define BERTH_TESTS_PLACES_TOPOLOGY_ASKING_H

#include "support/bits.h"
#include "tests/fixtures/runner.h"

#include <math.h>

enum {
    HOST = BERTH_ORDINAL_HOST
};

static inline berth_machine_info machine_info(struct rig *rig)
{
    berth_machine_info info;
    EXPECT_OK(berth_machine_query(rig->machine, &info));
    return info;
}

static inline berth_device_info device_info(struct rig *rig, int device)
{
    berth_device_info info;
    EXPECT_OK(berth_device_query(rig->machine, device, &info));
    return info;
}

static inline berth_place place_at(int end)
{
    return end == HOST ? berth_place_host() : berth_place_device(end);
}

static inline berth_route route_between(struct rig *rig, int from, int to)
{
    berth_route route;
    EXPECT_OK(berth_machine_route(rig->machine, place_at(from), place_at(to), &route));
    return route;
}

static inline void expect_route(struct rig *rig, int from, int to, berth_link_class link,
                                double gigabytes_a_second)
{
    berth_route route = route_between(rig, from, to);
    if (route.link != link || !(fabs(route.bytes_per_second / 1e9 - gigabytes_a_second) < 0.01))
        FAIL_TEST("from %d to %d is %s at %g GB/s, not %s at %g", from, to,
                  berth_link_class_name(route.link), route.bytes_per_second / 1e9,
                  berth_link_class_name(link), gigabytes_a_second);
}

#endif
