/* Places: where data lives and where a task runs. They are plain values; make them with the
 * functions here, or with those of berth/grid.h, composite.h, replicated.h and green.h, whose
 * places last as long as their machine. Devices are numbered as CUDA numbers them, unless
 * BERTH_DEVICE_SPLIT presents each GPU as several. */
#ifndef BERTH_PLACE_H
#define BERTH_PLACE_H

#include <berth/base.h>

typedef enum berth_place_kind BERTH_ENUM {
    BERTH_PLACE_AFFINE = 0,
    BERTH_PLACE_AUTO = 1,
    BERTH_PLACE_HOST = 2,
    BERTH_PLACE_MANAGED = 3,
    BERTH_PLACE_DEVICE = 4,
    BERTH_PLACE_GREEN = 5,
    BERTH_PLACE_CUDA_CONTEXT = 6,
    BERTH_PLACE_DOMAIN = 7,
    BERTH_PLACE_COMPOSITE = 8,
    BERTH_PLACE_REPLICATED = 9,
    BERTH_PLACE_DEFERRED = 10, /* replicated over the grid of the task that uses it */
    BERTH_PLACE_USER = 11,
    BERTH_PLACE_INVALID = 12
} berth_place_kind;

typedef struct berth_place {
    berth_place_kind kind;
    int32_t device;
    const void *detail; /* opaque; null where a kind and a device describe the place */
} berth_place;

/* No place. Using it is an error. */
static inline berth_place berth_place_invalid(void)
{
    berth_place place = {BERTH_PLACE_INVALID, 0, NULL};
    return place;
}

/* The memory of wherever the task runs. This is the zero value. */
static inline berth_place berth_place_affine(void)
{
    berth_place place = {BERTH_PLACE_AFFINE, 0, NULL};
    return place;
}

/* The memory of a device that the scheduler picks; for a GPU task, the device it runs on. */
static inline berth_place berth_place_auto(void)
{
    berth_place place = {BERTH_PLACE_AUTO, 0, NULL};
    return place;
}

/* Host memory. A GPU task is given pinned memory, which its kernels reach over the bus. */
static inline berth_place berth_place_host(void)
{
    berth_place place = {BERTH_PLACE_HOST, 0, NULL};
    return place;
}

/* Pinned memory on one NUMA node, as the operating system numbers them. On a machine with only
 * that node, a context takes it as the host place. */
static inline berth_place berth_place_host_node(uint32_t node)
{
    berth_place place = {BERTH_PLACE_HOST, 0, (const void *)((uintptr_t)node + 1)};
    return place;
}

/* Unified memory, prefetched to the device of a task that uses it. With no GPU, host memory. */
static inline berth_place berth_place_managed(void)
{
    berth_place place = {BERTH_PLACE_MANAGED, 0, NULL};
    return place;
}

/* One device's memory. A task on another device needs peer access to it. */
static inline berth_place berth_place_device(int device)
{
    berth_place place = {BERTH_PLACE_DEVICE, device, NULL};
    return place;
}

/* A locality domain of a device, which is checked when it is first used; see berth/green.h. */
static inline berth_place berth_place_domain(int device, uint32_t domain)
{
    berth_place place = {BERTH_PLACE_DOMAIN, device, (const void *)(uintptr_t)domain};
    return place;
}

/* A read-only copy for each member of the grid of the task that uses it. For a task that is not on
 * a grid, it is the affine place. */
static inline berth_place berth_place_deferred(void)
{
    berth_place place = {BERTH_PLACE_DEFERRED, 0, NULL};
    return place;
}

typedef enum berth_exec_kind BERTH_ENUM {
    BERTH_EXEC_AUTO = 0,
    BERTH_EXEC_HOST = 1,
    BERTH_EXEC_DEVICE = 2,
    BERTH_EXEC_STREAM = 3,
    BERTH_EXEC_GREEN = 4,
    BERTH_EXEC_CUDA_CONTEXT = 5,
    BERTH_EXEC_DOMAIN = 6,
    BERTH_EXEC_GRID = 7
} berth_exec_kind;

typedef struct berth_exec {
    berth_exec_kind kind;
    int32_t device;
    void *detail;
} berth_exec;

/* A device that the scheduler picks, if the task can run on one and the context has one;
 * otherwise a CPU worker. A hybrid kind may get either. This is the zero value. */
static inline berth_exec berth_exec_auto(void)
{
    berth_exec exec = {BERTH_EXEC_AUTO, 0, NULL};
    return exec;
}

static inline berth_exec berth_exec_host(void)
{
    berth_exec exec = {BERTH_EXEC_HOST, 0, NULL};
    return exec;
}

/* A CPU worker, on the cores of one NUMA node. */
static inline berth_exec berth_exec_host_node(uint32_t node)
{
    berth_exec exec = {BERTH_EXEC_HOST, 0, (void *)((uintptr_t)node + 1)};
    return exec;
}

static inline berth_exec berth_exec_device(int device)
{
    berth_exec exec = {BERTH_EXEC_DEVICE, device, NULL};
    return exec;
}

static inline berth_exec berth_exec_domain(int device, uint32_t domain)
{
    berth_exec exec = {BERTH_EXEC_DOMAIN, device, (void *)(uintptr_t)domain};
    return exec;
}

/* A stream of the caller's, in a primary context. Berth uses the handle only until the task has
 * been handed to it, so the stream may be destroyed once that call returns. */
static inline berth_exec berth_exec_stream(berth_stream stream)
{
    berth_exec exec = {BERTH_EXEC_STREAM, 0, stream};
    return exec;
}

#endif
