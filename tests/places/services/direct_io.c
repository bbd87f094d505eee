#include "tests/fixtures/caller.h"
#include "tests/fixtures/runner.h"
#include "tests/places/services/heard.h"
#include "tests/places/services/mock_cufile.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    WORDS = 1000,
    BYTES = WORDS * sizeof(uint32_t)
};

/* A file whose words count up from zero, and a listener. */
static struct scene {
    char path[32];
    int descriptor;
    struct heard heard;
} scene;

static void scene_close(void)
{
    stop_hearing();
    direct_use(NULL);
    close(scene.descriptor);
    unlink(scene.path);
}

static void scene_open(void)
{
    scene = (struct scene){.path = "/tmp/berth-direct-XXXXXX"};
    scene.descriptor = mkstemp(scene.path);
    EXPECT(scene.descriptor >= 0);
    uint32_t words[WORDS];
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i;
    EXPECT_EQ(write(scene.descriptor, words, BYTES), BYTES);
    EXPECT_OK(berth_log_set(BERTH_LOG_INFO, hear, &scene.heard));
}

static struct mock_cufile *scene_open_mocked(struct rig *rig)
{
    scene_open();
    if (fcntl(scene.descriptor, F_SETFL, O_DIRECT) != 0) {
        scene_close();
        test_skip("/tmp does not support O_DIRECT");
    }
    EXPECT_EQ(fcntl(scene.descriptor, F_SETFL, 0), 0);
    return mock_cufile_use(rig->machine);
}

static int lowest_free_descriptor(void)
{
    int descriptor = dup(scene.descriptor);
    close(descriptor);
    return descriptor;
}

static void expect_not_direct(struct rig *rig, const char *reason)
{
    int lowest = lowest_free_descriptor();
    EXPECT(!direct_open(rig->machine, scene.path, false));
    EXPECT_HEARD(scene.heard, scene.path);
    EXPECT_HEARD(scene.heard, reason);
    EXPECT_EQ(lowest_free_descriptor(), lowest);
}

TEST(without_gpudirect_storage_cufile_is_not_even_loaded, ON_NONE | ON_H100X1 | ON_CUDA)
{
    if (rig->backend == ON_CUDA && access("/dev/nvidia-fs0", F_OK) == 0)
        test_skip("this machine has GPUDirect Storage");
    scene_open();
    expect_not_direct(rig, rig->backend == ON_CUDA ? "nvidia-fs" : "needs the cuda driver");
    EXPECT(!dlopen("libcufile.so.0", RTLD_NOW | RTLD_NOLOAD));
    scene_close();
}

TEST(a_missing_module_library_or_function_is_named, ON_H100X1)
{
    struct mock_cufile *mock = scene_open_mocked(rig);
    const char *library = mock_cufile_source.library;
    direct_use(&(struct direct_source){"sim", "/absent/nvidia-fs0", library});
    expect_not_direct(rig, "kernel module");
    direct_use(&(struct direct_source){"sim", library, "/absent/libcufile.so.0"});
    expect_not_direct(rig, "not installed");
    direct_use(&(struct direct_source){"sim", library, "libc.so.6"});
    expect_not_direct(rig, "lacks cuFileDriverOpen");
    EXPECT_EQ(mock->starts, 0);
    scene_close();
}

TEST(compatibility_mode_is_not_direct, ON_H100X1)
{
    scene_open_mocked(rig)->compatibility_mode = true;
    expect_not_direct(rig, "is in compatibility mode");
    mock_cufile_use(rig->machine)->may_fall_back = true;
    expect_not_direct(rig, "allow_compat_mode");
    scene_close();
}

TEST(a_cufile_that_does_not_start_is_tried_once, ON_H100X1)
{
    struct mock_cufile *mock = scene_open_mocked(rig);
    mock->start_error = 5001;
    expect_not_direct(rig, "5001");
    expect_not_direct(rig, "5001");
    EXPECT_EQ(mock->starts, 1);
    scene_close();
}

TEST(a_refused_file_does_not_affect_the_others, ON_H100X1)
{
    struct mock_cufile *mock = scene_open_mocked(rig);
    mock->register_error = 5008;
    expect_not_direct(rig, "5008");
    mock->register_error = 0;
    EXPECT(!direct_open(rig->machine, "/absent/file", true));
    EXPECT_HEARD(scene.heard, strerror(ENOENT));

    int lowest = lowest_free_descriptor();
    struct direct_file *file = direct_open(rig->machine, scene.path, false);
    EXPECT(file);
    EXPECT_EQ(mock->handles, 1);
    direct_close(file);
    EXPECT_EQ(mock->handles, 0);
    EXPECT_EQ(mock->starts, 1);
    EXPECT_EQ(lowest_free_descriptor(), lowest);
    scene_close();
}

TEST(transfers_reach_the_device_and_may_be_short, ON_H100X1 | ON_PCIEX4)
{
    struct mock_cufile *mock = scene_open_mocked(rig);
    struct device *device = &rig->machine->devices[rig->devices - 1];
    struct memory memory = caller_allocate(rig, MEMORY_DEVICE, device->ordinal, WORDS);
    struct direct_file *file = direct_open(rig->machine, scene.path, true);
    EXPECT(file);
    caller_enter(rig, 0);
    EXPECT_EQ(direct_transfer(file, device, memory.words, BYTES, BYTES, false), 0);
    EXPECT_EQ(direct_transfer(file, device, memory.words, BYTES, 12, false), BYTES - 12);
    mock->most_bytes = 8;
    EXPECT_EQ(direct_transfer(file, device, memory.words + 10, 40, 4, true), 8);
    CUdevice current;
    EXPECT_CU(rig, CtxGetDevice, &current);
    EXPECT_EQ(current, 0);
    caller_leave(rig);
    direct_close(file);

    uint32_t words[WORDS];
    caller_load(rig, memory, words);
    for (uint32_t i = 0; i < WORDS - 3; i++)
        EXPECT_EQ(words[i], i + 3);
    EXPECT_EQ(pread(scene.descriptor, words, 16, 0), 16);
    EXPECT(!memcmp(words, (uint32_t[]){0, 13, 14, 3}, 16));
    scene_close();
}

TEST(every_failed_transfer_sets_errno, ON_H100X1)
{
    struct mock_cufile *mock = scene_open_mocked(rig);
    struct device *device = rig->machine->devices;
    void *address = caller_allocate(rig, MEMORY_DEVICE, 0, WORDS).words;
    struct direct_file *file = direct_open(rig->machine, scene.path, false);
    EXPECT(file);
    EXPECT(direct_transfer(file, device, address, 4, 0, true) == -1 && errno == EBADF);
    EXPECT_OK(berth_sim_fail_call(rig->machine, 1));
    EXPECT(direct_transfer(file, device, address, 4, 0, false) == -1 && errno == EIO);
    EXPECT_HEARD(scene.heard, "device 0");

    /* A stray EINTR would have the caller try for ever. */
    const int cases[][3] = {{-1, ENOSPC, ENOSPC}, {-1, 0, EIO}, {-5030, EINTR, EIO}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mock->transfer_result = cases[i][0];
        mock->transfer_errno = cases[i][1];
        EXPECT(direct_transfer(file, device, address, 4, 0, false) == -1);
        EXPECT_EQ(errno, cases[i][2]);
    }
    EXPECT_HEARD(scene.heard, "5030");
    direct_close(file);
    scene_close();
}

TEST(file_tasks_go_direct_in_short_pieces_and_report_errors, ON_H100X1 | ON_H100X1_THREADED)
{
    struct mock_cufile *mock = scene_open_mocked(rig);
    mock->most_bytes = BYTES / 4;
    berth_file *file;
    EXPECT_OK(berth_file_open(rig->context, scene.path, BERTH_FILE_UPDATE, &file));
    EXPECT(!strcmp(berth_file_route(file), "direct"));
    berth_data *data;
    EXPECT_OK(berth_data_create(rig->context, BERTH_SHAPE(uint32_t, WORDS), &data));
    EXPECT_OK(berth_file_read(file, 0, BYTES, data, NULL));
    EXPECT_OK(berth_file_write(file, BYTES, data, NULL));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(mock->transfers, 8);
    EXPECT_EQ(rig_counters(rig).bytes_up + rig_counters(rig).bytes_down, 0);
    uint32_t words[WORDS];
    EXPECT_EQ(pread(scene.descriptor, words, BYTES, BYTES), BYTES);
    for (uint32_t i = 0; i < WORDS; i++)
        EXPECT_EQ(words[i], i);

    mock->transfer_result = -5030;
    EXPECT_OK(berth_file_read(file, 0, BYTES, data, NULL));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_IO, scene.path);
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(mock->handles, 0);
    scene_close();
}
