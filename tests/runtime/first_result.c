/* A program's first result needs little pinned memory and no file. CUDA looks at the environment
 * only as it starts, so this has a process to itself. `transfers --sections startup` takes the
 * time. */
#include "support/status.h"
#include "tests/fixtures/runner.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPEN_FOLDERS = 4
};

static char home[] = "/tmp/berth-home-XXXXXX";
static pid_t householder;

/* Root may write there all the same, and is then found out. */
__attribute__((constructor)) static void move_into_an_empty_read_only_home(void)
{
    static const char *const folders[] = {"HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"};
    EXPECT(mkdtemp(home) && chmod(home, S_IRUSR | S_IXUSR) == 0 && chdir(home) == 0);
    for (size_t nth = 0; nth < COUNT_OF(folders); nth++)
        EXPECT_EQ(setenv(folders[nth], home, 1), 0);
    householder = getpid();
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *place)
{
    return remove(path);
}

__attribute__((destructor)) static void move_out(void)
{
    if (getpid() == householder)
        nftw(home, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* CUDA itself makes an empty folder for its cache, where it can. */
static int expect_a_folder(const char *path, UNUSED const struct stat *status, int type,
                           UNUSED struct FTW *place)
{
    if (type != FTW_D)
        FAIL_TEST("%s was written", path);
    return 0;
}

TEST(wrapping_much_and_using_little_pins_little_and_writes_no_file, ON_GPUS)
{
    enum {
        PARTS = 16384,
        PART_BYTES = 1 << 20
    };
    char *all = mmap(NULL, (size_t)PARTS * PART_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (all == MAP_FAILED)
        test_skip("16 GiB of address space cannot be had");
    berth_data *data;
    for (size_t i = 0; i < PARTS; i++) {
        berth_data_desc desc = {.shape = BERTH_SHAPE(char, PART_BYTES),
                                .memory = all + i * PART_BYTES,
                                .pin = BERTH_ON};
        EXPECT_OK(berth_data_define(rig->context, &desc, &data));
    }
    EXPECT_OK(berth_data_fill(data, BERTH_CONST_VIEW((char){7}), NULL));
    EXPECT_OK(berth_data_wait(data));
    EXPECT_EQ(all[(size_t)PARTS * PART_BYTES - 1], 7);
    EXPECT_EQ(rig_counters(rig).registered_bytes, PART_BYTES);
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(nftw(home, expect_a_folder, OPEN_FOLDERS, FTW_PHYS), 0);
    munmap(all, (size_t)PARTS * PART_BYTES);
}
