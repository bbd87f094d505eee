/* Pinned memory with options. */
#ifndef BERTH_PLACES_PINNED_RESOURCE_H
#define BERTH_PLACES_PINNED_RESOURCE_H

#include "places/device.h"

struct pinned_resource {
    struct created_resource base;
    _Atomic(struct device *) device; /* whose context pins and unpins; null until one is chosen */
    unsigned flags;                  /* for cuMemHostAlloc, or for cuMemHostRegister */
    int node;                        /* if it is bound to one */
};

/* Sets up one that the machine owns, and which has the default options but for its node. */
void pinned_resource_on_node(struct pinned_resource *pinned, berth_machine *machine, int node);

#endif
