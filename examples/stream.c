/* Counts the bytes of a file of any size. The tasks are in histogram/file.c. */
#include <berth/berth.h>
#include <berth/sim.h>
#include <string.h>

#include "examples/common/command.h"
#include "examples/common/report.h"
#include "examples/histogram/histogram.h"

int main(int argc, char **argv)
{
    const char *path = NULL;
    uint64_t buffer_bytes = USUAL_BUFFER_BYTES;
    const command_option options[] = {
        {"buffer", "BYTES", "the size of each of 16 buffers; by default 4 MiB",
         .count = &buffer_bytes},
        {0},
    };
    const command program = {"stream", "Counts how often each byte occurs in a file.", options,
                             "FILE", &path};
    bool json = command_parse(&program, argc, argv);
    if (!path)
        command_refuse("name a FILE");

    berth_machine_info machine;
    histogram counted;
    command_check(berth_machine_query(NULL, &machine));
    histogram_of_file(path, buffer_bytes, &counted);
    command_check(berth_sim_check(NULL));

    bool simulated = strcmp(machine.driver, "sim") == 0;
    report out = report_begin(json);
    report_text(&out, "driver", machine.driver);
    report_flag(&out, "simulated", simulated);
    report_text(&out, "path", counted.route);
    report_bytes(&out, "bytes", counted.bytes);
    report_number(&out, "seconds", counted.seconds, 4, simulated ? "(simulated)" : NULL);
    report_counts(&out, "histogram", counted.counts, BYTE_VALUES);
    report_end(&out);
}
