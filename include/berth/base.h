/* What every Berth header shares: the version, statuses and the stream type.
 *
 * Conventions of the whole API:
 * - Any thread may call any function, unless its contract says otherwise.
 * - A function blocks only if its contract says so. A blocking call from a task's body or from a
 *   release callback returns BERTH_ERROR_DEADLOCK if it waits on a context.
 * - Bodies and callbacks must not throw, or leave by longjmp.
 * - Outputs come last and change only on success.
 * - In a descriptor zero means the default, and a machine's or a context's may be null. Descriptors
 *   grow at the end: an inline function passes their sizes to its `_sized` twin, which only
 *   language bindings need to call; a size is a multiple of 8, up to 4096. Enums may gain values.
 * - A callback's own pointer is called `user`.
 * - Names that begin with berth_detail_ are not part of the API. */
#ifndef BERTH_BASE_H
#define BERTH_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BERTH_VERSION_MAJOR 1
#define BERTH_VERSION_MINOR 0
#define BERTH_VERSION_PATCH 0

#ifdef __cplusplus
#define BERTH_API extern "C" __attribute__((visibility("default")))
/* Without a default, g++ warns of each field that a designated initialiser leaves out. */
#define BERTH_ZERO \
    {              \
    }
/* So that a value which a later release adds is within the type's range. */
#define BERTH_ENUM : unsigned
#else
#define BERTH_API __attribute__((visibility("default")))
#define BERTH_ZERO
#define BERTH_ENUM
#endif

typedef enum berth_status BERTH_ENUM {
    BERTH_OK = 0,
    BERTH_NOT_READY = 1,           /* a test, timed wait or try would have had to wait longer */
    BERTH_ERROR_INVALID = 2,       /* a bad argument or setting */
    BERTH_ERROR_OUT_OF_MEMORY = 3, /* on the host or a device, or over the budget */
    BERTH_ERROR_NO_DEVICE = 4,     /* the device asked for is absent or not in the context */
    BERTH_ERROR_UNSUPPORTED = 5,   /* this machine or driver cannot do it */
    BERTH_ERROR_UNINITIALIZED = 6, /* a read of data never written, or discarded */
    BERTH_ERROR_DEADLOCK = 7,      /* the call would wait for the calling thread itself */
    BERTH_ERROR_TASK = 8,          /* a task's body or status word reported a failure */
    BERTH_ERROR_CANCELLED = 9,     /* the task's group was cancelled before it started */
    BERTH_ERROR_DRIVER = 10,       /* a CUDA call failed */
    BERTH_ERROR_DEVICE_FAULT = 11, /* sticky: the context can only be torn down */
    BERTH_ERROR_CHECK = 12,        /* the simulator found a race, a misuse or a leak */
    BERTH_ERROR_IO = 13,           /* a file could not be opened, read or written */
    BERTH_ERROR_INTERRUPTED = 14,  /* the thread's interrupter gave up the wait */
    BERTH_ERROR_DIVERGED = 15,     /* sticky: the ranks made different calls */
    BERTH_ERROR_NETWORK = 16       /* sticky: a rank could not send or receive */
} berth_status;

/* A switch in a descriptor. */
typedef enum berth_switch BERTH_ENUM {
    BERTH_DEFAULT = 0,
    BERTH_ON = 1, /* so `true` means what it says; `false` is the default */
    BERTH_OFF = 2
} berth_switch;

/* The same type as cudaStream_t and CUstream. Null is the legacy default stream. */
typedef struct CUstream_st *berth_stream;

/* The version of the library in use, as "major.minor.patch". */
BERTH_API const char *berth_version(void);

/* A few static words for a status, such as "out of memory". */
BERTH_API const char *berth_status_name(berth_status status);

/* Describes the failure that the calling thread was last given. Read it before that thread's next
 * call into Berth. Never null. */
BERTH_API const char *berth_last_error(void);

#endif
