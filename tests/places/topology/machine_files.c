/* Simulated machines from hwloc XML files, sound and damaged. */
#include "places/algebra/physical.h"
#include "places/composite/backing.h"
#include "places/topology/fabric.h"
#include "tests/places/topology/asking.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SETS(cpus, nodes) \
    " cpuset='" cpus "' complete_cpuset='" cpus "' nodeset='" nodes "' complete_nodeset='" nodes "'"
#define BRIDGE(bus) \
    "<object type='Bridge' bridge_type='0-1' depth='0' bridge_pci='0000:[" bus "-ff]'>\n"
#define GPU(bus, speed)                                 \
    "<object type='PCIDev' pci_busid='0000:" bus        \
    ":00.0' pci_type='0302 [10de:20b0] [10de:134f] a1'" \
    " pci_link_speed='" speed "'>\n"
#define CORE "<object type='Core'" SETS("0x1", "0x1") ">"
#define FIRST_PU "<object type='PU' os_index='0'" SETS("0x1", "0x1") "/>\n"
#define END "</object>\n"

/* Nodes 0 and 8. Two GPUs share a bridge, and CUDA numbered them backwards. The third has no name
 * and an idle link. Apostrophes stand for quotes. */
/* clang-format off */
static const char workstation[] =
    "<?xml version='1.0' encoding='UTF-8'?>\n"
    "<topology version='2.0'>\n"
    "<object type='Machine'" SETS("0x3", "0x101") ">\n"
      "<object type='Package'" SETS("0x1", "0x1") ">\n"
        "<object type='NUMANode' os_index='0'" SETS("0x1", "0x1") " local_memory='4096'/>\n"
        FIRST_PU
        BRIDGE("01")
          GPU("01", "31.5")
            "<object type='OSDev' name='cuda1' osdev_type='5'>\n"
              "<info name='CUDAGlobalMemorySize' value='1024'/>\n"
            END
          END
          GPU("02", "15.75")
            "<object type='OSDev' name='cuda0' osdev_type='5'/>\n"
          END
        END
      END
      "<object type='Package'" SETS("0x2", "0x100") ">\n"
        "<object type='NUMANode' os_index='8'" SETS("0x2", "0x100") "/>\n"
        "<object type='PU' os_index='1'" SETS("0x2", "0x100") "/>\n"
        BRIDGE("81") GPU("81", "4.0") END END
      END
    END
    "</topology>\n";
/* clang-format on */

struct scratch {
    int file;
    char path[32];
};

static struct scratch open_scratch(void)
{
    struct scratch scratch = {.file = memfd_create("machine", MFD_CLOEXEC)};
    EXPECT(scratch.file >= 0);
    (void)snprintf(scratch.path, sizeof scratch.path, "/proc/self/fd/%d", scratch.file);
    return scratch;
}

static void append(struct scratch *scratch, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        EXPECT(write(scratch->file, text[i] == '\'' ? "\"" : &text[i], 1) == 1);
}

/* The workstation, with `copies` of `new` in place of the first `old`. */
static struct scratch edited(const char *old, const char *new, int copies)
{
    const char *at = strstr(workstation, old);
    EXPECT(at);
    struct scratch scratch = open_scratch();
    append(&scratch, workstation, (size_t)(at - workstation));
    while (copies-- > 0)
        append(&scratch, new, strlen(new));
    append(&scratch, at + strlen(old), strlen(at + strlen(old)));
    return scratch;
}

static void expect_refused(const char *path, const char *words)
{
    struct scratch printed = open_scratch();
    int real_stderr = dup(STDERR_FILENO);
    EXPECT(real_stderr >= 0 && dup2(printed.file, STDERR_FILENO) >= 0);
    berth_machine *machine = NULL;
    berth_status status =
        berth_machine_create(&(berth_machine_desc){"sim", .sim_machine = path}, &machine);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);

    EXPECT_ERROR(status, BERTH_ERROR_INVALID, "BERTH_SIM_MACHINE", path, words);
    EXPECT_EQ(lseek(printed.file, 0, SEEK_END), 0);
    close(printed.file);
}

static void expect_workstation(struct rig *rig, struct scratch scratch)
{
    rig_remake(rig, &(berth_machine_desc){"sim", .sim_machine = scratch.path});
    close(scratch.file);
    EXPECT_EQ(rig->devices, 3);
    EXPECT(strcmp(device_info(rig, 0).bus_id, "0000:02:00.0") == 0);
    EXPECT_EQ(device_info(rig, 0).memory_bytes, 80 * KIB * MIB);
    EXPECT_EQ(device_info(rig, 1).memory_bytes, MIB);
    EXPECT_EQ(device_info(rig, 1).numa_node, 0);
    EXPECT_EQ(device_info(rig, 2).numa_node, 8);
    expect_route(rig, HOST, 1, BERTH_LINK_PCIE, 31.5);
    expect_route(rig, HOST, 2, BERTH_LINK_PCIE, 45);
    expect_route(rig, 1, 0, BERTH_LINK_PCIE, 15.75);
    EXPECT_EQ(route_between(rig, 1, 2).link, BERTH_LINK_VIA_HOST);
}

/* As in a cgroup whose memory is on nodes 2 and 3, neither of them the GPU's. */
TEST(host_blocks_are_on_a_node_that_may_be_used, ON_H100X1)
{
    /* clang-format off */
    static const char confined[] =
        "<?xml version='1.0' encoding='UTF-8'?>\n"
        "<topology version='2.0'>\n"
        "<object type='Machine'" SETS("0x1", "0xc") ">\n"
          "<object type='NUMANode' os_index='2'" SETS("0x1", "0x4") "/>\n"
          "<object type='NUMANode' os_index='3'" SETS("0x1", "0x8") "/>\n"
          "<object type='PU' os_index='0'" SETS("0x1", "0xc") "/>\n"
          BRIDGE("01") GPU("01", "31.5") END END
        END
        "</topology>\n";
    /* clang-format on */
    struct scratch scratch = open_scratch();
    append(&scratch, confined, strlen(confined));
    rig_remake(rig, &(berth_machine_desc){"sim", .sim_machine = scratch.path});
    close(scratch.file);
    EXPECT(device_info(rig, 0).numa_node == NO_NODE);
    EXPECT_EQ(physical_location(rig->machine, BERTH_ORDINAL_HOST, NO_NODE).id, 2);

    const berth_exec members[] = {berth_exec_host(), berth_exec_device(0)};
    for (size_t count = 1; count <= COUNT_OF(members); count++) {
        berth_exec exec;
        const struct grid *grid;
        EXPECT_OK(berth_grid_create(rig->machine, members, count, NULL, &exec));
        EXPECT_OK(grid_find(rig->machine, exec, &grid));
        EXPECT_EQ(backing_of(grid, 0).node, 2);
    }
}

TEST(a_machine_without_nvlink_is_read, ON_H100X1)
{
    expect_workstation(rig, edited("", "", 0));
    berth_node_info node;
    EXPECT_OK(berth_node_query(rig->machine, 0, &node));
    EXPECT(node.number == 0 && node.cores == 1 && node.memory_bytes == 4096);

    berth_resource *small;
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_device(1), &small));
    EXPECT_STATUS(berth_resource_allocate(small, 2 * MIB, 0, &(void *){0}),
                  BERTH_ERROR_OUT_OF_MEMORY);
}

TEST(what_an_editor_adds_changes_nothing, ON_H100X1)
{
    expect_workstation(rig, edited("", "\xef\xbb\xbf", 1));
    expect_workstation(rig, edited("<topology", "<!DOCTYPE topology>\r\n<topology", 1));
    expect_workstation(rig, edited(BRIDGE("81"), "<!-- <b>new</b> -->\n" BRIDGE("81"), 1));
}

TEST(a_damaged_file_is_refused_in_silence, ON_NONE)
{
    (void)rig;
    static const struct {
        const char *old, *new;
        int copies;
        const char *words;
    } cases[] = {
        {"<topology", "<html", 1, "not an hwloc XML file"},
        {" version='2.0'", "", 1, "line 2, this is the format of hwloc 1"},
        {"version='2.0'", "version='9.0'", 1, "hwloc cannot read it"},
        {"'Machine'", "'Package'", 1, "must be the Machine"},
        {"'Package'", "'Parcel'", 1, "line 4, an object is of no known type"},
        {"'Package'", "'PU' os_index='0'", 1, "line 6, a PU has parts"},
        {FIRST_PU, CORE CORE FIRST_PU END END, 1, "cores cannot be counted"},
        {" complete_cpuset='0x1'", "", 1, "has no complete_cpuset"},
        {"cpuset='0x1'", "cpuset='0x1,'", 1, "garbled"},
        {"cpuset='0x1'", "cpuset=''", 1, "garbled"},
        {" cpuset='0x1'", " cpuset='0x1'", 2, "given twice"},
        {"cpuset='0x3'", "cpuset='0x1'", 1, "that its parent lacks"},
        {"os_index='8'", "os_index='4000000000'", 1, "does not match its set"},
        {END "</top", "<object type='Core'" SETS("0x1", "0x1") "/>" END "</top", 1, "out of order"},
        {"value='1024'/>", "value='1024'>", 1, "closing tag does not match"},
        {"name='cuda1'", "name=cuda1", 1, "a tag is garbled"},
        {BRIDGE("81"), "notes" BRIDGE("81"), 1, "text outside the tags"},
        {BRIDGE("81"), BRIDGE("81"), 100, "nested more than 64 deep"},
        {"</top", "<distances2 nbobjs='99999999'/></top", 1, "too large"},
        {GPU("81", "4.0") END, GPU("81", "4.0") END, 63, "more than 64 GPUs"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scratch scratch = edited(cases[i].old, cases[i].new, cases[i].copies);
        expect_refused(scratch.path, cases[i].words);
        close(scratch.file);
    }
}

TEST(a_file_cut_anywhere_is_refused, ON_NONE)
{
    (void)rig;
    struct scratch scratch = edited("", "", 0);
    off_t opened = strstr(workstation, "<topology") - workstation + (off_t)strlen("<topology");
    for (off_t length = (off_t)strlen(workstation) - 2; length >= 0; length--) {
        EXPECT(ftruncate(scratch.file, length) == 0);
        expect_refused(scratch.path, length >= opened ? "cut short" : "not an hwloc XML file");
    }
    close(scratch.file);
}

TEST(a_machine_needs_a_processor_a_node_and_a_gpu, ON_NONE)
{
    (void)rig;
    static const char *const lines[] = {
        "<topology version='2.0'><object type='Machine'" SETS("0x1", "0x1") ">",
        "<object type='NUMANode' os_index='0'" SETS("0x1", "0x1") "/>",
        "<object type='PU' os_index='0'" SETS("0x1", "0x1") "/>",
    };
    static const char *const words[] = {"no NUMANode", "no PU", "no NVIDIA GPU"};
    static const char end[] = END "</topology>";
    for (size_t last = 0; last < COUNT_OF(lines); last++) {
        struct scratch scratch = open_scratch();
        for (size_t line = 0; line <= last; line++)
            append(&scratch, lines[line], strlen(lines[line]));
        append(&scratch, end, strlen(end));
        expect_refused(scratch.path, words[last]);
        close(scratch.file);
    }
}

TEST(what_is_missing_huge_or_no_file_is_refused, ON_NONE)
{
    (void)rig;
    struct scratch scratch = open_scratch();
    EXPECT(ftruncate(scratch.file, (off_t)1 << 32) == 0);
    expect_refused(scratch.path, "larger than 8 MiB");
    close(scratch.file);
    expect_refused("no-such-machine.xml", "No such file");
    expect_refused("h100x9", "h100x8");
    expect_refused(".", "not a regular file");
}
