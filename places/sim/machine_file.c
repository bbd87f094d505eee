/* A machine as `lstopo machine.xml` recorded it. */
#include "places/sim/machines.h"
#include "places/sim/xml_screen.h"
#include "support/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The export of a machine with a thousand cores is well under a tenth of this. */
enum {
    MOST_FILE_MIB = 8
};

static berth_status read_all(int file, char **text)
{
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode))
        return FAIL(BERTH_ERROR_INVALID, "it is not a regular file");
    if (facts.st_size > MOST_FILE_MIB << 20)
        return FAIL(BERTH_ERROR_INVALID, "it is larger than %d MiB", MOST_FILE_MIB);
    size_t size = (size_t)facts.st_size;
    if (!(*text = heap_allocate(size + 1)))
        return NO_HEAP("its text");
    for (size_t done = 0; done < size;) {
        ssize_t got = read(file, *text + done, size - done);
        if (got == 0)
            break;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return FAIL(BERTH_ERROR_INVALID, "it cannot be read: %s", strerror(errno));
    }
    return BERTH_OK;
}

/* The caller frees `text`, even after a failure. */
static berth_status read_text(const char *path, char **text)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return FAIL(BERTH_ERROR_INVALID,
                    "it is not " SIM_PRESETS ", and cannot be opened as an hwloc XML file: %s",
                    strerror(errno));
    berth_status status = read_all(file, text);
    close(file);
    return status;
}

static berth_status load(hwloc_topology_t hwloc, const char *text, struct wiring *wiring)
{
    /* The whole machine, whatever share of it the process that recorded it had. */
    hwloc_topology_set_flags(hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(hwloc, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_set_xmlbuffer(hwloc, text, (int)strlen(text) + 1) != 0 ||
        hwloc_topology_load(hwloc) != 0)
        return FAIL(BERTH_ERROR_INVALID, "hwloc cannot read it as a topology");
    TRY(wiring_read(hwloc, hwloc_topology_get_topology_cpuset(hwloc), wiring));
    if (wiring->truncated)
        return FAIL(BERTH_ERROR_INVALID, "it has more than %d GPUs or %d NUMA nodes", MAX_CARDS,
                    MAX_NODES);
    if (wiring->cores == 0)
        return FAIL(BERTH_ERROR_INVALID, "its cores cannot be counted: one may lie within another");
    if (wiring->card_count == 0)
        return FAIL(BERTH_ERROR_INVALID, "it lists no NVIDIA GPU among its PCI devices");
    return BERTH_OK;
}

static berth_status parse(char *text, struct wiring *wiring)
{
    const char *topology;
    TRY(xml_screen(text, &topology));
    hwloc_topology_t hwloc;
    if (hwloc_topology_init(&hwloc) != 0)
        return NO_HEAP("its topology");
    berth_status status = load(hwloc, topology, wiring);
    hwloc_topology_destroy(hwloc);
    return status;
}

berth_status sim_file_read(const char *path, struct wiring *wiring)
{
    char *text = NULL;
    berth_status status = read_text(path, &text);
    if (status == BERTH_OK)
        status = parse(text, wiring);
    free(text);
    return status;
}
