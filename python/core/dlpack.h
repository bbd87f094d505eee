/* The binary interface of DLPack 1.x, by which libraries lend each other arrays. */
#ifndef BERTH_PYTHON_CORE_DLPACK_H
#define BERTH_PYTHON_CORE_DLPACK_H

#include <berth/shape.h>

#define DL_LEGACY_CAPSULE "dltensor"
#define DL_VERSIONED_CAPSULE "dltensor_versioned"
#define DL_USED "used_"

enum {
    DL_MAJOR_VERSION = 1,

    DL_CPU = 1,
    DL_CUDA = 2,

    DL_READ_ONLY = 1,
    DL_COPIED = 2
};

struct dl_device {
    int32_t type, id;
};

struct dl_tensor {
    void *data;
    struct dl_device device;
    int32_t rank;
    berth_dtype dtype;
    int64_t *shape;
    int64_t *strides; /* in elements; null for row-major and packed */
    uint64_t byte_offset;
};

struct dl_legacy {
    struct dl_tensor tensor;
    void *manager;
    void (*deleter)(struct dl_legacy *self);
};

struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    struct dl_tensor tensor;
};

#endif
