/* Machine files at each limit of docs/limits.md, and just beyond it. */
#include "tests/fixtures/runner.h"

#include <hwloc.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum amount {
    BYTES,
    GPUS,
    NODES,
    PROCESSOR,
    DEPTH,
    ATTRIBUTES,
    MATRIX_SIDE,
    AMOUNTS
};

static void print_sets(FILE *file, const char *name, int first, int last)
{
    char *text;
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    EXPECT(hwloc_bitmap_set_range(set, first, last) == 0 && hwloc_bitmap_asprintf(&text, set) > 0);
    fprintf(file, " %s=\"%s\" complete_%s=\"%s\"", name, text, name, text);
    free(text);
    hwloc_bitmap_free(set);
}

/* With a `node` of -1, it has them all. */
static void open_object(FILE *file, const int *has, const char *type, int index, int node)
{
    fprintf(file, "<object type=\"%s\" os_index=\"%d\"", type, index);
    print_sets(file, "cpuset", has[PROCESSOR], has[PROCESSOR]);
    print_sets(file, "nodeset", node < 0 ? 0 : node, node < 0 ? has[NODES] - 1 : node);
    fputs(">", file);
}

static void repeat(FILE *file, const char *text, int times)
{
    while (times-- > 0)
        fputs(text, file);
}

static void print_machine(FILE *file, const int *has)
{
    fputs("<topology version=\"2.0\"", file);
    for (int count = 1; count < has[ATTRIBUTES]; count++)
        fprintf(file, " a%d=\"\"", count);
    fputs(">", file);
    open_object(file, has, "Machine", 0, -1);
    for (int node = 0; node < has[NODES]; node++) {
        open_object(file, has, "NUMANode", node, node);
        fputs("</object>", file);
    }
    open_object(file, has, "PU", has[PROCESSOR], -1);
    fputs("</object>", file);
    for (int gpu = 0; gpu < has[GPUS]; gpu++)
        fprintf(file,
                "<object type=\"PCIDev\" pci_busid=\"0000:%02x:00.0\" pci_type=\"0302 [10de:20b0] "
                "[10de:134f] a1\"/>",
                gpu);
    repeat(file, "<object type=\"Misc\">", has[DEPTH] - 2);
    repeat(file, "</object>", has[DEPTH] - 1);
    /* Only the screen reads this one: hwloc would want all the values of a real matrix. */
    fprintf(file, "<support name=\"none\" nbobjs=\"%d\"/></topology>", has[MATRIX_SIDE]);
}

static berth_status try_file(const int *has)
{
    FILE *file = fdopen(memfd_create("machine", MFD_CLOEXEC), "w");
    EXPECT(file);
    print_machine(file, has);
    EXPECT(fflush(file) == 0 && ftruncate(fileno(file), has[BYTES]) == 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    berth_machine *machine;
    berth_status status =
        berth_machine_create(&(berth_machine_desc){"sim", .sim_machine = path}, &machine);
    fclose(file);
    return status == BERTH_OK ? berth_machine_destroy(machine) : status;
}

TEST(a_machine_file_has_its_limits, ON_NONE)
{
    (void)rig;
    static const struct {
        int most;
        const char *words;
    } limits[AMOUNTS] = {
        [BYTES] = {8 << 20, "8 MiB"},      [GPUS] = {64, "64 GPUs"},
        [NODES] = {256, "256 NUMA nodes"}, [PROCESSOR] = {65535, "65535"},
        [DEPTH] = {64, "64 deep"},         [ATTRIBUTES] = {64, "64 attributes"},
        [MATRIX_SIDE] = {4096, "4096"},
    };
    for (int amount = 0; amount < AMOUNTS; amount++) {
        int has[AMOUNTS] = {[BYTES] = 1 << 20, [GPUS] = 1, [NODES] = 1, [DEPTH] = 2};
        test_note("the limit of %s", limits[amount].words);
        has[amount] = limits[amount].most;
        EXPECT_OK(try_file(has));
        has[amount]++;
        EXPECT_ERROR(try_file(has), BERTH_ERROR_INVALID, limits[amount].words);
    }
}
