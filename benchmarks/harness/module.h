/* Peers, and whatever else needs CUDA, are modules beside the program. So it starts wherever Berth
 * does, whichever libraries are missing, and the folder can be moved. */
#ifndef BENCHMARKS_HARNESS_MODULE_H
#define BENCHMARKS_HARNESS_MODULE_H

#include "examples/common/failure.h"

typedef struct module {
    const char *file;
    const char *needs; /* to be built */
} module;

/* The table that the module exports as `exported`, or null. Modules are never unloaded. */
const void *module_load(const module *wanted, failure *why);

#endif
