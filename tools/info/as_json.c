#include "tools/info/facts.h"

static void print_ordinal(report *out, const char *key, int ordinal)
{
    report_number(out, key, ordinal, 0, NULL);
}

static void print_device(const struct facts *facts, int device, report *out)
{
    berth_device_info info = device_info(facts, device);
    report_open(out, NULL);
    print_ordinal(out, "ordinal", device);
    report_text(out, "name", info.name);
    report_text(out, "bus_id", info.bus_id);
    print_ordinal(out, "cuda_device", info.cuda_device);
    report_bytes(out, "memory_bytes", info.memory_bytes);
    report_count(out, "sms", (uint64_t)info.sms);
    print_ordinal(out, "numa_node", info.numa_node);
    report_open_list(out, "peers");
    for (int peer = 0; peer < facts->info.devices; peer++)
        if (has_peer(&info, peer))
            print_ordinal(out, NULL, peer);
    report_close_list(out);
    report_close(out);
}

static void print_node(berth_node_info info, report *out)
{
    report_open(out, NULL);
    print_ordinal(out, "number", info.number);
    report_count(out, "cores", (uint64_t)info.cores);
    report_bytes(out, "memory_bytes", info.memory_bytes);
    report_close(out);
}

static void print_link(const struct facts *facts, int from, int to, report *out)
{
    berth_route route = route_between(facts, from, to);
    report_open(out, NULL);
    print_ordinal(out, "from", from);
    print_ordinal(out, "to", to);
    report_text(out, "class", berth_link_class_name(route.link));
    report_number(out, "bytes_per_second", route.bytes_per_second, 0, NULL);
    report_close(out);
}

static void print_setting(berth_setting_info info, report *out)
{
    report_open(out, info.name);
    report_text(out, "value", info.value);
    report_text(out, "default", info.default_value);
    report_text(out, "help", info.help);
    report_close(out);
}

void print_as_json(const struct facts *facts, report *out)
{
    report_count(out, "device_split", (uint64_t)facts->info.device_split);
    report_bytes(out, "granularity", facts->granularity);

    report_open_list(out, "devices");
    for (int device = 0; device < facts->info.devices; device++)
        print_device(facts, device, out);
    report_close_list(out);

    report_open_list(out, "numa_nodes");
    for (int nth = 0; nth < facts->info.numa_nodes; nth++)
        print_node(node_info(facts, nth), out);
    report_close_list(out);

    report_open_list(out, "links");
    for (int from = BERTH_ORDINAL_HOST; from < facts->info.devices; from++)
        for (int to = BERTH_ORDINAL_HOST; to < facts->info.devices; to++)
            if (from != to)
                print_link(facts, from, to, out);
    report_close_list(out);

    report_open(out, "settings");
    for (size_t index = 0; index < berth_setting_count(); index++)
        print_setting(setting_info(index), out);
    report_close(out);
}
