/* File I/O straight to and from device memory, through cuFile, which is loaded at run time. */
#ifndef BERTH_PLACES_DIRECT_IO_H
#define BERTH_PLACES_DIRECT_IO_H

#include "places/machine.h"

struct direct_file;

/* Null unless transfers would really bypass host memory: cuFile's own fallback does not count. */
struct direct_file *direct_open(berth_machine *machine, const char *path, bool writable);
void direct_close(struct direct_file *file);

/* As pread and pwrite, but for memory of the device: the bytes moved, or -1 with errno set. */
int64_t direct_transfer(struct direct_file *file, struct device *device, void *address,
                        uint64_t bytes, uint64_t offset, bool writing);

/* Where cuFile comes from. */
struct direct_source {
    const char *driver;  /* the only one that it serves */
    const char *module;  /* a file that exists only with the kernel module */
    const char *library; /* for dlopen */
};

/* For tests, with no file open: forgets what was loaded, and takes cuFile from `source`, which is
 * not copied. Null restores NVIDIA's. */
void direct_use(const struct direct_source *source);

#endif
