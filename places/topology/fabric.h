/* The links among a machine's devices and the host, and its NUMA nodes. */
#ifndef BERTH_PLACES_TOPOLOGY_FABRIC_H
#define BERTH_PLACES_TOPOLOGY_FABRIC_H

#include <berth/resource.h>
#include <berth/topology.h>

#include <pthread.h>

enum {
    NO_NODE = -1
};

/* For a machine whose devices are described. fabric_close also undoes a failed one. */
berth_status fabric_open(berth_machine *machine, const berth_machine_desc *desc);
void fabric_close(berth_machine *machine);

/* An end is a device or BERTH_ORDINAL_HOST. A table lookup, with no lock. */
berth_route fabric_route(const berth_machine *machine, int from, int to);

int fabric_node_count(const berth_machine *machine);

/* As the operating system numbers them; -1 if it is not known. */
int fabric_node_of_device(const berth_machine *machine, int device);

/* For memory that must be on some node: the nearest to a device, or else the first that this
 * process may use. `device` may be BERTH_ORDINAL_HOST. */
int fabric_default_node(const berth_machine *machine, int device);

/* BERTH_ERROR_INVALID if this process may use no such node. */
berth_status fabric_check_node(const berth_machine *machine, int64_t node);

/* Pinned memory on a node that has been checked; the machine owns the resource. It is the machine's
 * plain one where there is only one node, and for -1. */
berth_resource *fabric_pinned_on(berth_machine *machine, int node);

/* The same for the node nearest a device, but where binding is refused the memory lies anywhere. */
berth_resource *fabric_pinned_near(berth_machine *machine, int device);

/* Nothing below binds where there is only one node, or where the nodes are simulated. */

/* Runs `work` with the calling thread on the cores of a node, and then puts the thread back. Best
 * effort, and free where the thread is there already. */
void fabric_run_on_node(const berth_machine *machine, int node, void (*work)(void *argument),
                        void *argument);

/* Keeps a thread to the allowed cores near a device, or to all if none is near. */
void fabric_bind_near(const berth_machine *machine, pthread_t thread, int device);

/* Has pages that are not yet touched come from a node that has been checked. */
berth_status fabric_bind_pages(const berth_machine *machine, int node, void *pages, uint64_t bytes);

#endif
