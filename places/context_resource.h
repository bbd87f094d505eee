/* A resource that allocates in a CUDA context of the caller's. */
#ifndef BERTH_PLACES_CONTEXT_RESOURCE_H
#define BERTH_PLACES_CONTEXT_RESOURCE_H

#include "places/driver.h"
#include "places/resource.h"

struct context_resource {
    struct created_resource base;
    CUcontext context;
};

static inline CUcontext context_resource_context(const berth_resource *resource)
{
    return ((const struct context_resource *)resource)->context;
}

/* Makes one that the machine owns, for the same kind of memory as `standard`. */
void context_resource_init(struct context_resource *resource, const berth_resource *standard,
                           CUcontext context);

#endif
