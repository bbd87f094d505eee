/* Copies of strided boxes, by the CPU or in a stream. */
#ifndef BERTH_PLACES_COPY_H
#define BERTH_PLACES_COPY_H

#include "places/machine.h"

/* Rows of `width` bytes, repeated along outer axes whose strides are in bytes. */
struct box_copy {
    char *to;
    const char *from;
    uint64_t width;
    unsigned rank;
    struct copy_axis {
        uint64_t extent, to_stride, from_stride;
    } axes[BERTH_MAX_RANK];
};

/* Adds an outer axis, folding it into the one before where neither side has a gap. */
void copy_add_axis(struct box_copy *copy, struct copy_axis axis);
uint64_t copy_bytes(const struct box_copy *copy);

/* The bytes that the copy writes, or else those that it reads. */
struct footprint copy_footprint(const struct box_copy *copy, bool writes);

/* A box is copied as planes: the rows along its first outer axis. */
struct plane {
    char *to;
    const char *from;
    uint64_t width;
    struct copy_axis rows;
};

uint64_t copy_plane_count(const struct box_copy *copy);
struct plane copy_plane(const struct box_copy *copy, uint64_t index);

void plane_copy_on_host(const berth_machine *machine, const struct plane *plane);
void copy_on_host(const berth_machine *machine, const struct box_copy *copy);

/* The stream's context must be current. Host memory may cross the edges of registrations. */
CUresult plane_copy_async(struct driver *driver, const struct plane *plane, CUstream stream);
CUresult copy_async(struct driver *driver, const struct box_copy *copy, CUstream stream);

/* The same, between the device memory of two contexts. It needs no peer access. */
CUresult copy_across_async(struct driver *driver, const struct box_copy *copy, CUcontext to,
                           CUcontext from, CUstream stream);

#endif
