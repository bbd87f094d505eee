#include "places/direct_io.h"

#include "places/cufile.h"
#include "support/heap.h"
#include "support/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct direct_file {
    int descriptor;
    void *handle;
};

static const struct direct_source nvidia = {"cuda", "/dev/nvidia-fs0", "libcufile.so.0"};

/* cuFile is the process's, and others may share it: it is never configured, closed or unloaded. */
static struct lock lock;
static struct cufile {
    const struct direct_source *source;
    bool tried;
    char refusal[MESSAGE_BYTES]; /* empty if it is usable */
    cufile_driver_open *open;
    cufile_get_properties *get_properties;
    cufile_register *register_file;
    cufile_deregister *deregister_file;
    cufile_transfer *read, *write;
} cufile = {.source = &nvidia};

/* Not FAIL: going without cuFile is no failure, so the thread's message stays. */
#define REFUSE(...) ((void)snprintf(cufile.refusal, sizeof cufile.refusal, __VA_ARGS__), false)

void direct_use(const struct direct_source *source)
{
    lock_take(&lock);
    cufile = (struct cufile){.source = source ? source : &nvidia};
    lock_drop(&lock);
}

static bool look_up(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address || REFUSE("%s lacks %s", cufile.source->library, name);
}

static bool load(void)
{
    /* Asked first, since without the module cuFile is slow to start and leaves a log file. */
    if (access(cufile.source->module, F_OK) != 0)
        return REFUSE("the nvidia-fs kernel module is absent (no %s)", cufile.source->module);
    void *library = dlopen(cufile.source->library, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return REFUSE("cuFile is not installed (%s)", dlerror());
    return look_up(library, "cuFileDriverOpen", &cufile.open) &&
           look_up(library, "cuFileDriverGetProperties", &cufile.get_properties) &&
           look_up(library, "cuFileHandleRegister", &cufile.register_file) &&
           look_up(library, "cuFileHandleDeregister", &cufile.deregister_file) &&
           look_up(library, "cuFileRead", &cufile.read) &&
           look_up(library, "cuFileWrite", &cufile.write);
}

static bool start(void)
{
    struct cufile_properties properties = {0};
    int error = cufile.open().error;
    if (!error)
        error = cufile.get_properties(&properties).error;
    if (error)
        return REFUSE("cuFile does not start (its error %d)", error);
    if (!properties.module_major && !properties.module_minor)
        return REFUSE("cuFile is in compatibility mode");
    /* It would then take any file, and not tell which of them it copies through the host. */
    if (properties.control_flags & CUFILE_MAY_FALL_BACK)
        return REFUSE("cuFile may fall back to compatibility mode; set allow_compat_mode to false "
                      "in cufile.json");
    return true;
}

/* Why the machine has no direct I/O, or null if it has. */
static const char *machine_refusal(const berth_machine *machine)
{
    if (strcmp(machine->driver_name, cufile.source->driver) != 0)
        return "cuFile needs the cuda driver";
    lock_take(&lock);
    if (!cufile.tried && load())
        start();
    cufile.tried = true;
    lock_drop(&lock);
    return *cufile.refusal ? cufile.refusal : NULL;
}

static bool file_register(struct direct_file *file, const char *path, bool writable)
{
    file->descriptor = open(path, O_CLOEXEC | O_DIRECT | (writable ? O_RDWR : O_RDONLY));
    if (file->descriptor < 0) {
        char text[128];
        LOG(BERTH_LOG_INFO, "no direct I/O for %s: opening it with O_DIRECT: %s", path,
            strerror_r(errno, text, sizeof text));
        return false;
    }
    struct cufile_descriptor descriptor = {.type = CUFILE_DESCRIPTOR_IS_FD,
                                           .handle.fd = file->descriptor};
    int error = cufile.register_file(&file->handle, &descriptor).error;
    if (error) {
        LOG(BERTH_LOG_INFO, "no direct I/O for %s: cuFile refuses it (its error %d)", path, error);
        close(file->descriptor);
    }
    return !error;
}

struct direct_file *direct_open(berth_machine *machine, const char *path, bool writable)
{
    const char *refusal = machine_refusal(machine);
    struct direct_file *file = refusal ? NULL : heap_allocate(sizeof *file);
    if (!file) {
        LOG(BERTH_LOG_INFO, "no direct I/O for %s: %s", path, refusal ? refusal : "out of memory");
        return NULL;
    }
    if (!file_register(file, path, writable)) {
        free(file);
        return NULL;
    }
    LOG(BERTH_LOG_INFO, "direct I/O for %s, through cuFile", path);
    return file;
}

void direct_close(struct direct_file *file)
{
    cufile.deregister_file(file->handle);
    close(file->descriptor);
    free(file);
}

int64_t direct_transfer(struct direct_file *file, struct device *device, void *address,
                        uint64_t bytes, uint64_t offset, bool writing)
{
    if (device_enter(device) != BERTH_OK) {
        LOG(BERTH_LOG_WARNING, "direct I/O failed: %s", berth_last_error());
        errno = EIO;
        return -1;
    }
    errno = 0;
    cufile_transfer *transfer = writing ? cufile.write : cufile.read;
    ssize_t moved = transfer(file->handle, address, bytes, (off_t)offset, 0);
    int error = moved == -1 && errno ? errno : EIO;
    device_leave(device);
    if (moved >= 0)
        return moved;
    if (moved != -1)
        LOG(BERTH_LOG_WARNING, "direct I/O failed: cuFile's error %zd", -moved);
    errno = error;
    return -1;
}
