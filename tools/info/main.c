/* berth-info: the machine as Berth finds it. */
#include "tools/info/facts.h"

#include <string.h>

static const command program = {
    .name = "berth-info",
    .summary =
        "Shows the devices, NUMA nodes, links and settings that Berth finds, or why it finds\n"
        "no GPU. It measures nothing and starts no device. To see a simulated machine, set\n"
        "BERTH_DRIVER=sim, and BERTH_SIM_MACHINE to a preset or an hwloc XML file.",
};

int main(int argc, char **argv)
{
    bool json = command_parse(&program, argc, argv);
    struct facts facts;
    command_check(berth_machine_create(NULL, &facts.machine));
    command_check(berth_machine_query(facts.machine, &facts.info));
    command_check(berth_machine_granularity(facts.machine, &facts.granularity));
    facts.simulated = strcmp(facts.info.driver, "sim") == 0;

    report out = report_begin(json);
    report_text(&out, "version", berth_version());
    report_text(&out, "driver", facts.info.driver);
    report_flag(&out, "simulated", facts.simulated);
    if (facts.info.no_device)
        report_text(&out, json ? "no_device" : "no GPU, because", facts.info.no_device);
    report_count(&out, "cores", (uint64_t)facts.info.cores);
    if (json)
        print_as_json(&facts, &out);
    else
        print_as_text(&facts, &out);
    report_end(&out);
    command_check(berth_machine_destroy(facts.machine));
    return 0;
}
