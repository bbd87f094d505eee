/* What berth-info shows, and its two ways of showing it. Any failure ends the program. */
#ifndef TOOLS_INFO_FACTS_H
#define TOOLS_INFO_FACTS_H

#include "examples/common/command.h"
#include "examples/common/report.h"

#include <berth/berth.h>

struct facts {
    berth_machine *machine;
    berth_machine_info info;
    bool simulated;
    uint64_t granularity;
};

void print_as_json(const struct facts *facts, report *out);
void print_as_text(const struct facts *facts, report *out);

static inline berth_device_info device_info(const struct facts *facts, int device)
{
    berth_device_info info;
    command_check(berth_device_query(facts->machine, device, &info));
    return info;
}

static inline berth_node_info node_info(const struct facts *facts, int nth)
{
    berth_node_info info;
    command_check(berth_node_query(facts->machine, nth, &info));
    return info;
}

static inline berth_setting_info setting_info(size_t index)
{
    berth_setting_info info;
    command_check(berth_setting_query(index, &info));
    return info;
}

static inline berth_place place_at(int end)
{
    return end == BERTH_ORDINAL_HOST ? berth_place_host() : berth_place_device(end);
}

/* Each end is a device or BERTH_ORDINAL_HOST. */
static inline berth_route route_between(const struct facts *facts, int from, int to)
{
    berth_route route;
    command_check(berth_machine_route(facts->machine, place_at(from), place_at(to), &route));
    return route;
}

static inline bool has_peer(const berth_device_info *info, int peer)
{
    return info->peers >> peer & 1;
}

#endif
