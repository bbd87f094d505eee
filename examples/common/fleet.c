#include "examples/common/fleet.h"

#include <string.h>

#include "examples/common/command.h"

fleet fleet_open(bool has_cuda_bodies)
{
    return fleet_open_with(has_cuda_bodies, (berth_context_desc){0});
}

fleet fleet_open_with(bool has_cuda_bodies, berth_context_desc settings)
{
    fleet node = {0};
    command_check(berth_machine_create(NULL, &node.machine));
    berth_machine_info info = command_require_bodies(node.machine);
    strncat(node.driver, info.driver, sizeof node.driver - 1);
    node.simulated = strcmp(info.driver, "sim") == 0;
    node.device_split = (uint32_t)info.device_split;

    if (info.devices > 0 && (has_cuda_bodies || node.simulated)) {
        command_check(berth_grid_of_devices(node.machine, NULL, 0, &node.grid));
    } else {
        const berth_exec host = berth_exec_host(), hosts[] = {host, host, host, host};
        command_check(
            berth_grid_create(node.machine, hosts, sizeof hosts / sizeof host, NULL, &node.grid));
    }
    node.members = berth_grid_size(node.grid);
    settings.machine = node.machine;
    command_check(berth_context_create(&settings, &node.context));
    return node;
}

berth_exec fleet_member(const fleet *node, uint32_t index)
{
    berth_exec member;
    command_check(berth_grid_member(node->grid, index, &member));
    return member;
}

void fleet_close(fleet *node)
{
    command_check(berth_context_wait(node->context));
    command_check(berth_context_counters(node->context, &node->counters));
    command_check(berth_context_destroy(node->context));
    command_check(berth_machine_destroy(node->machine));
    node->context = NULL;
    node->machine = NULL;
}

void report_fleet(report *out, const fleet *node)
{
    report_text(out, "driver", node->driver);
    report_flag(out, "simulated", node->simulated);
    report_count(out, "devices", node->counters.devices_used);
    report_count(out, "device_split", node->device_split);
    report_count(out, "members", node->members);
}

void report_seconds(report *out, const char *key, double seconds, const fleet *node)
{
    report_number(out, key, seconds, 4, node->simulated ? "(simulated)" : NULL);
}

void report_verdict(report *out, const fleet *node, bool matches_serial_run)
{
    report_bytes(out, "bytes_up", node->counters.bytes_up);
    report_bytes(out, "bytes_down", node->counters.bytes_down);
    report_bytes(out, "bytes_peer", node->counters.bytes_peer);
    report_flag(out, "verified", matches_serial_run);
    report_end(out);
    if (!matches_serial_run)
        command_fail("the result differs from a serial run");
}
