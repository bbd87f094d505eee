/* File tasks on the direct route, through the stand-in for cuFile. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"
#include "tests/places/services/mock_cufile.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TEST(direct_file_tasks_bypass_host_memory, ON_SIM)
{
    char path[] = "/tmp/berth-direct-XXXXXX";
    int descriptor = mkstemp(path);
    bool supported = fcntl(descriptor, F_SETFL, O_DIRECT) == 0;
    close(descriptor);
    mock_cufile_use(rig->machine)->most_bytes = 1000;
    berth_file *file;
    berth_status status = berth_file_open(rig->context, path, BERTH_FILE_UPDATE, &file);
    unlink(path);
    EXPECT_OK(status);
    bool direct = strcmp(berth_file_route(file), "direct") == 0;

    const berth_operation_desc last = {.on = berth_exec_device(rig->devices - 1)};
    berth_data *x = new_array(rig, "x");
    berth_data *y = new_array(rig, "y");
    ADD(rig, 5, BERTH_DEPS(berth_write(x)), .on = last.on, .cost.seconds = SLOW);
    EXPECT_OK(berth_file_write(file, 0, x, &last));
    EXPECT_OK(berth_file_read(file, 0, BYTES, y, &last));
    ADD(rig, 1, BERTH_DEPS(berth_update(y)), .on = last.on);
    EXPECT_OK(berth_context_wait(rig->context));
    uint64_t copies = rig_counters(rig).copies;
    EXPECT_VALUE(y, 6);
    EXPECT_OK(rig_stop(rig));
    direct_use(NULL);

    if (!supported)
        test_skip("/tmp does not support O_DIRECT");
    EXPECT(direct);
    EXPECT_EQ(copies, 0);
}
