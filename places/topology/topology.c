#include "places/topology/topology.h"

#include "support/heap.h"

#include <errno.h>
#include <string.h>

static hwloc_obj_t next_allowed_core(const struct topology *topology, hwloc_obj_t previous)
{
    int depth = hwloc_get_type_or_below_depth(topology->hwloc, HWLOC_OBJ_CORE);
    return hwloc_get_next_obj_covering_cpuset_by_depth(topology->hwloc, topology->allowed, depth,
                                                       previous);
}

static bool discover(struct topology *topology, bool with_pci)
{
    /* These would move the calling thread from core to core, leak, or load GPU libraries. The
     * "linux" component finds the PCI devices without them. */
    static const char *const unwanted[] = {"x86",    "pci", "cuda", "nvml",
                                           "opencl", "gl",  "rsmi", "levelzero"};
    if (hwloc_topology_init(&topology->hwloc) != 0)
        return false;
    for (size_t i = 0; i < sizeof unwanted / sizeof *unwanted; i++)
        hwloc_topology_set_components(topology->hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      unwanted[i]);
    if (with_pci)
        hwloc_topology_set_type_filter(topology->hwloc, HWLOC_OBJ_PCI_DEVICE,
                                       HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    return hwloc_topology_load(topology->hwloc) == 0 && (topology->allowed = hwloc_bitmap_alloc());
}

berth_status topology_load(struct topology *topology, bool with_pci)
{
    if (!discover(topology, with_pci))
        return FAIL(errno == ENOMEM ? BERTH_ERROR_OUT_OF_MEMORY : BERTH_ERROR_UNSUPPORTED,
                    "hwloc cannot describe this machine: %s", strerror(errno));

    hwloc_const_cpuset_t in_cgroup = hwloc_topology_get_allowed_cpuset(topology->hwloc);
    if (hwloc_get_cpubind(topology->hwloc, topology->allowed, HWLOC_CPUBIND_PROCESS) != 0 ||
        !hwloc_bitmap_intersects(topology->allowed, in_cgroup))
        hwloc_bitmap_fill(topology->allowed);
    if (hwloc_bitmap_and(topology->allowed, topology->allowed, in_cgroup) != 0)
        return NO_HEAP("the topology");

    for (hwloc_obj_t core = NULL; (core = next_allowed_core(topology, core));)
        topology->cores++;
    if (topology->cores == 0)
        topology->cores = 1;
    return BERTH_OK;
}

void topology_unload(struct topology *topology)
{
    hwloc_bitmap_free(topology->allowed);
    if (topology->hwloc)
        hwloc_topology_destroy(topology->hwloc);
}

static void bind_within(const struct topology *topology, pthread_t thread, hwloc_cpuset_t cpus)
{
    bool usable =
        hwloc_bitmap_and(cpus, cpus, topology->allowed) == 0 && !hwloc_bitmap_iszero(cpus);
    hwloc_set_thread_cpubind(topology->hwloc, thread, usable ? cpus : topology->allowed, 0);
    hwloc_bitmap_free(cpus);
}

void topology_bind_worker(const struct topology *topology, pthread_t thread, unsigned index,
                          unsigned count)
{
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (!cpus)
        return;
    unsigned first = index * (unsigned)topology->cores / count;
    unsigned end = (index + 1) * (unsigned)topology->cores / count;
    unsigned position = 0;
    for (hwloc_obj_t core = NULL; (core = next_allowed_core(topology, core)); position++)
        if (position == first || (position > first && position < end))
            hwloc_bitmap_or(cpus, cpus, core->cpuset);
    bind_within(topology, thread, cpus);
}

void topology_bind_near(const struct topology *topology, pthread_t thread, const char *bus_id)
{
    hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(topology->hwloc, bus_id);
    hwloc_obj_t near = card ? hwloc_get_non_io_ancestor_obj(topology->hwloc, card) : NULL;
    hwloc_cpuset_t cpus = hwloc_bitmap_dup(near ? near->cpuset : topology->allowed);
    if (cpus)
        bind_within(topology, thread, cpus);
}
