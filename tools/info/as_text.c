#include "examples/common/size_text.h"
#include "tools/info/facts.h"

#include <stdio.h>

enum {
    CELL = 6 /* the columns for one entry of the link matrix */
};

static const char link_letters[] = {
    [BERTH_LINK_LOCAL] = 'L',
    [BERTH_LINK_NVLINK] = 'N',
    [BERTH_LINK_PCIE] = 'P',
    [BERTH_LINK_VIA_HOST] = 'H',
};

/* In runs, as in "0-2,4-7". */
static void print_peers(const berth_device_info *info, int devices)
{
    const char *separator = "";
    for (int first = 0, last; first < devices; first = last + 1) {
        last = first;
        if (!has_peer(info, first))
            continue;
        while (last + 1 < devices && has_peer(info, last + 1))
            last++;
        printf("%s%d", separator, first);
        if (last > first)
            printf("-%d", last);
        separator = ",";
    }
    puts(info->peers ? "" : "none");
}

/* `negative` stands for any number below zero. */
static void print_cell(int number, const char *negative)
{
    if (number < 0)
        printf("%*s", CELL, negative);
    else
        printf("%*d", CELL, number);
}

static void print_devices(const struct facts *facts)
{
    printf("\ndevice  %-26s  %-12s  %10s  %4s  %4s  peers\n", "name", "bus", "memory", "SMs",
           "node");
    for (int device = 0; device < facts->info.devices; device++) {
        berth_device_info info = device_info(facts, device);
        printf("%6d  %-26s  %-12s  %10s  %4d", device, info.name, info.bus_id,
               size_text_of((double)info.memory_bytes).text, info.sms);
        print_cell(info.numa_node, "?");
        printf("  ");
        print_peers(&info, facts->info.devices);
    }
}

static void print_nodes(const struct facts *facts)
{
    printf("\nNUMA node  cores  %10s\n", "memory");
    for (int nth = 0; nth < facts->info.numa_nodes; nth++) {
        berth_node_info info = node_info(facts, nth);
        printf("%9d  %5d  %10s\n", info.number, info.cores,
               size_text_of((double)info.memory_bytes).text);
    }
}

static void print_links_from(const struct facts *facts, int from)
{
    print_cell(from, "host");
    for (int to = BERTH_ORDINAL_HOST; to < facts->info.devices; to++) {
        berth_route route = route_between(facts, from, to);
        if (from == to)
            printf("%*s", CELL, "-");
        else
            printf(" %*.0f%c", CELL - 2, route.bytes_per_second / 1e9, link_letters[route.link]);
    }
    putchar('\n');
}

static void print_links(const struct facts *facts)
{
    printf("\nlinks, from row to column, in %s GB/s\n", facts->simulated ? "simulated" : "nominal");
    printf("(N: NVLink, P: PCIe, H: staged through the host, L: within one GPU)\n%*s", CELL, "");
    for (int to = BERTH_ORDINAL_HOST; to < facts->info.devices; to++)
        print_cell(to, "host");
    putchar('\n');
    for (int from = BERTH_ORDINAL_HOST; from < facts->info.devices; from++)
        print_links_from(facts, from);
}

static void print_settings(void)
{
    printf("\n%-20s %-8s meaning\n", "setting", "value");
    for (size_t index = 0; index < berth_setting_count(); index++) {
        berth_setting_info info = setting_info(index);
        printf("%-20s %-8s %s\n", info.name, info.value, info.help);
    }
}

void print_as_text(const struct facts *facts, report *out)
{
    if (facts->info.devices > 0) {
        report_count(out, "devices per GPU", (uint64_t)facts->info.device_split);
        report_bytes(out, "granularity", facts->granularity);
        print_devices(facts);
        print_links(facts);
    }
    print_nodes(facts);
    print_settings();
}
