/* Python cannot take an array back, and a name outlasts its `with` block. So that looking at one
 * later cannot crash, a context's host memory comes in blocks that arrays can hold on to. */
#ifndef BERTH_PYTHON_CORE_HOST_MEMORY_H
#define BERTH_PYTHON_CORE_HOST_MEMORY_H

#include <berth/resource.h>

struct host_block;

/* A resource whose blocks go back to `upstream` only once nothing holds them. */
berth_status host_memory_create(berth_resource *upstream, berth_resource **resource);

/* The block around an address, or null if there is none. */
struct host_block *host_block_hold(const void *address);

/* Returns whether the caller was the last, and so must free it, which may block. Takes null. */
bool host_block_let_go(struct host_block *block);
berth_status host_block_free(struct host_block *block);

#endif
