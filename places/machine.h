/* A machine: its driver, devices, topology and default resources. */
#ifndef BERTH_PLACES_MACHINE_H
#define BERTH_PLACES_MACHINE_H

#include "places/device.h"
#include "places/topology/topology.h"
#include "support/status.h"
#include "support/thread.h"

#include <berth/machine.h>

struct berth_machine {
    struct driver *driver; /* null with no GPU */
    const char *driver_name;
    char no_device[MESSAGE_BYTES];
    /* Time is virtual, and passes only while a caller is in Berth, so no thread is started. */
    bool stepped;
    bool timing_only; /* no body runs, and the bytes of data are neither read nor written */
    uint64_t seed;    /* of the simulator's ordering; zero leaves it unperturbed */
    int cores;
    struct topology topology; /* not loaded if stepped */
    struct fabric *fabric;

    struct device *devices;
    int device_count;
    int device_split; /* the devices that each GPU is presented as */
    struct sites *sites;
    struct lock start_lock;
    _Atomic uint64_t started; /* the set of devices */

    struct interned *interned;     /* compound places */
    struct nccl *nccl;             /* null until it is asked for */
    _Atomic(struct folds *) folds; /* likewise */
    _Atomic(CUlibrary) gate;       /* and the kernel of loops */
    _Atomic(CUlibrary) idler;      /* and one that does nothing */

    struct lock mapped_lock;
    struct interval *mapped; /* raw allocations at composite places */

    berth_resource pageable, pinned, managed; /* all pageable with no GPU */
    atomic_uint contexts;
    atomic_uint holdings;  /* arrays and registrations */
    atomic_uint resources; /* created, and not yet released */
};

/* The device that a GPU is, or its first part. */
static inline int machine_device_of_gpu(const berth_machine *machine, int cuda_ordinal)
{
    return cuda_ordinal * machine->device_split;
}

/* Replaces a null machine with the default one. */
berth_status machine_or_default(berth_machine **machine);

berth_status machine_check_device(const berth_machine *machine, int ordinal);

double machine_now(const berth_machine *machine);

/* Tells the simulator's checker what host code touches, until machine_host_done. */
static inline bool machine_checks_accesses(const berth_machine *machine)
{
    return machine->driver && machine->driver->hooks.host_touches;
}

static inline void machine_host_touches(const berth_machine *machine, const void *owner,
                                        const char *name, const struct footprint *bytes,
                                        bool writes)
{
    if (machine_checks_accesses(machine) && bytes->width)
        HOOK(machine->driver, host_touches)(owner, name, bytes, writes, 0);
}

static inline void machine_host_entrusts(const berth_machine *machine, const void *owner)
{
    if (machine_checks_accesses(machine))
        HOOK(machine->driver, host_entrusts)(owner);
}

static inline void machine_host_done(const berth_machine *machine, const void *owner)
{
    if (machine_checks_accesses(machine))
        HOOK(machine->driver, host_done)(owner);
}

#endif
