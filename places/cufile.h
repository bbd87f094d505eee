/* The part of libcufile.so.0's ABI that Berth uses, so that building needs no cuFile. */
#ifndef BERTH_PLACES_CUFILE_H
#define BERTH_PLACES_CUFILE_H

#include <stddef.h>
#include <sys/types.h>

enum {
    CUFILE_DESCRIPTOR_IS_FD = 1,
    CUFILE_MAY_FALL_BACK = 1 << 1 /* in `control_flags`: "compatibility mode" is allowed */
};

struct cufile_result {
    int error; /* zero, or above 5000 */
    int cuda_error;
};

struct cufile_properties {
    unsigned module_major, module_minor; /* the version of nvidia-fs; zero if it is not in use */
    size_t poll_threshold, max_direct_size;
    unsigned status_flags, control_flags;
    unsigned rest[64]; /* six today, and room for later versions */
};

struct cufile_descriptor {
    int type;
    union {
        int fd;
        void *other;
    } handle;
    const void *operations;
};

typedef struct cufile_result cufile_driver_open(void);
typedef struct cufile_result cufile_get_properties(struct cufile_properties *properties);
typedef struct cufile_result cufile_register(void **handle, struct cufile_descriptor *descriptor);
typedef void cufile_deregister(void *handle);

/* Returns the bytes moved, or -1 with errno set, or cuFile's own error negated. */
typedef ssize_t cufile_transfer(void *handle, void *base, size_t bytes, off_t file_offset,
                                off_t base_offset);

#endif
