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

static hwloc_obj_t node_numbered(const struct topology *topology, int node)
{
    return node < 0 ? NULL : hwloc_get_numanode_obj_by_os_index(topology->hwloc, (unsigned)node);
}

void topology_bind_to_node(const struct topology *topology, pthread_t thread, int node)
{
    hwloc_obj_t near = node_numbered(topology, node);
    hwloc_cpuset_t cpus = hwloc_bitmap_dup(near ? near->cpuset : topology->allowed);
    if (cpus)
        bind_within(topology, thread, cpus);
}

void topology_run_on_node(const struct topology *topology, int node, void (*work)(void *argument),
                          void *argument)
{
    hwloc_obj_t near = node_numbered(topology, node);
    hwloc_cpuset_t before = hwloc_bitmap_alloc();
    bool moves = near && before && hwloc_bitmap_intersects(near->cpuset, topology->allowed) &&
                 hwloc_get_cpubind(topology->hwloc, before, HWLOC_CPUBIND_THREAD) == 0 &&
                 !hwloc_bitmap_isincluded(before, near->cpuset);
    if (moves)
        topology_bind_to_node(topology, pthread_self(), node);
    work(argument);
    if (moves)
        hwloc_set_cpubind(topology->hwloc, before, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(before);
}

berth_status topology_bind_pages(const struct topology *topology, int node, void *pages,
                                 uint64_t bytes)
{
    if (hwloc_set_area_membind(topology->hwloc, pages, bytes,
                               node_numbered(topology, node)->nodeset, HWLOC_MEMBIND_BIND,
                               HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_STRICT) != 0)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "binding to NUMA node %d: %s", node, strerror(errno));
    return BERTH_OK;
}
