/* The host's cores, as far as this process may use them. */
#ifndef BERTH_PLACES_TOPOLOGY_TOPOLOGY_H
#define BERTH_PLACES_TOPOLOGY_TOPOLOGY_H

#include <berth/base.h>

#include <hwloc.h>
#include <pthread.h>

struct topology {
    hwloc_topology_t hwloc;
    hwloc_cpuset_t allowed; /* by the cgroup and by the process's affinity */
    int cores;
};

/* Finding PCI devices is slow, so it is done only if asked for. */
berth_status topology_load(struct topology *topology, bool with_pci);
void topology_unload(struct topology *topology);

/* Binding is best effort: where it fails, the thread runs wherever its creator may. */

/* Gives worker `index` of `count` its share of the cores: one each where they match. */
void topology_bind_worker(const struct topology *topology, pthread_t thread, unsigned index,
                          unsigned count);

/* Keeps a thread to the allowed cores of a NUMA node, or to all if it has none, as -1 has. */
void topology_bind_to_node(const struct topology *topology, pthread_t thread, int node);

/* Runs `work` with the calling thread on the allowed cores of a node, and puts the thread back. */
void topology_run_on_node(const struct topology *topology, int node, void (*work)(void *argument),
                          void *argument);

/* Unlike the rest this is strict. The node must exist. */
berth_status topology_bind_pages(const struct topology *topology, int node, void *pages,
                                 uint64_t bytes);

#endif
