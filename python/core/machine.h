#ifndef BERTH_PYTHON_CORE_MACHINE_H
#define BERTH_PYTHON_CORE_MACHINE_H

#include "python/core/objects.h"

/* Whatever belongs to a machine holds a reference to it. */
struct machine {
    PyObject base;
    berth_machine *handle; /* null for the default one */
    unsigned generation;
};

struct resource {
    PyObject base;
    berth_resource *handle;
    struct machine *machine;
};

#endif
