/* Ready-made tasks on logical data: copy, fill, and file I/O. Each is submitted like any other
 * task, so it blocks only while the window is full, and a failure comes out of a wait. A
 * fill or a whole copy that is too big for the budget may run on the host, unless `on` is set. */
#ifndef BERTH_OPERATIONS_H
#define BERTH_OPERATIONS_H

#include <berth/task.h>

/* May be null. */
typedef struct berth_operation_desc {
    /* For I/O: the host, or the device that a direct transfer is to use; by default the first. */
    berth_exec on BERTH_ZERO;
    berth_group *group BERTH_ZERO;
    int32_t priority BERTH_ZERO;
    uint32_t reserved BERTH_ZERO; /* zero */
} berth_operation_desc;

typedef struct berth_file berth_file;

typedef enum berth_file_mode BERTH_ENUM {
    BERTH_FILE_READ = 1,
    BERTH_FILE_CREATE = 2, /* to read and write; it is made, or emptied */
    BERTH_FILE_UPDATE = 3  /* to read and write; it must exist */
} berth_file_mode;

BERTH_API berth_status berth_data_copy_sized(berth_data *to, berth_data *from,
                                             const berth_operation_desc *desc, size_t desc_size);
BERTH_API berth_status berth_data_copy_box_sized(berth_data *to, const berth_box *to_box,
                                                 berth_data *from, const berth_box *from_box,
                                                 const berth_operation_desc *desc,
                                                 size_t desc_size);
BERTH_API berth_status berth_data_fill_sized(berth_data *data, berth_const_view element,
                                             const berth_operation_desc *desc, size_t desc_size);
BERTH_API berth_status berth_file_read_sized(berth_file *file, uint64_t offset, uint64_t bytes,
                                             berth_data *to, const berth_operation_desc *desc,
                                             size_t desc_size);
BERTH_API berth_status berth_file_write_sized(berth_file *file, uint64_t offset, berth_data *from,
                                              const berth_operation_desc *desc, size_t desc_size);

/* The two must have the same extents and element size, and neither may have a length. */
static inline berth_status berth_data_copy(berth_data *to, berth_data *from,
                                           const berth_operation_desc *desc)
{
    return berth_data_copy_sized(to, from, desc, sizeof *desc);
}

/* Copies one box, and moves no other bytes: they go straight from where they are to where most of
 * `to` is, or to the device or host that `on` names. A null box is the whole datum. The boxes must
 * have the same extents, and the data the same rank and element size and no length. They may be two
 * boxes of one datum that do not overlap. If the source's writer has a status word, the copy starts
 * once the host has seen that, and a fence waits for it. */
static inline berth_status berth_data_copy_box(berth_data *to, const berth_box *to_box,
                                               berth_data *from, const berth_box *from_box,
                                               const berth_operation_desc *desc)
{
    return berth_data_copy_box_sized(to, to_box, from, from_box, desc, sizeof *desc);
}

/* Sets every element. `element` is in host memory, has the datum's element size, and is copied. On
 * a device, strided wrapped memory takes a call for each row. */
static inline berth_status berth_data_fill(berth_data *data, berth_const_view element,
                                           const berth_operation_desc *desc)
{
    return berth_data_fill_sized(data, element, desc, sizeof *desc);
}

/* Opens a file or block device for I/O tasks, which run on threads of their own. Tasks on one
 * handle keep their order: reads run together, and a write runs alone. A write that fails or is
 * skipped leaves its range unspecified, and later tasks still run. A finished write is not flushed
 * to disk. A system error is BERTH_ERROR_IO. May block. */
BERTH_API berth_status berth_file_open(berth_context *context, const char *path,
                                       berth_file_mode mode, berth_file **file);

/* Gives up the handle; the file is closed after its tasks. Destroying the context does this too.
 * Never blocks. Null is ignored. */
BERTH_API void berth_file_close(berth_file *file);

/* Its size when it was opened. Zero for null. */
BERTH_API uint64_t berth_file_bytes(const berth_file *file);

/* The way that its bytes take, except in a task that is `on` the host: "direct", to and from the
 * device through cuFile; "staged", through host memory, which is pinned unless it is the datum's
 * home; or "host", with no GPU or for null. */
BERTH_API const char *berth_file_route(const berth_file *file);

/* Overwrites a datum with a range of the file, packed. `bytes` is the datum's size; if the datum
 * has a length, it may be fewer whole elements, and becomes that length. A file that ends too
 * soon fails the task with BERTH_ERROR_IO. Wrapped memory must not be strided.
 *
 * A read starts as soon as its datum is free. So stream through a ring of data: with a new datum
 * for each read, all of the file would be in memory at once. */
static inline berth_status berth_file_read(berth_file *file, uint64_t offset, uint64_t bytes,
                                           berth_data *to, const berth_operation_desc *desc)
{
    return berth_file_read_sized(file, offset, bytes, to, desc, sizeof *desc);
}

/* Writes a datum, up to its length if it has one, at an offset in the file. */
static inline berth_status berth_file_write(berth_file *file, uint64_t offset, berth_data *from,
                                            const berth_operation_desc *desc)
{
    return berth_file_write_sized(file, offset, from, desc, sizeof *desc);
}

#endif
