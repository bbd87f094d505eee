/* NUMA nodes, and the memory and threads that are kept to one. */
#include "places/inspect.h"
#include "places/topology/fabric.h"
#include "tests/places/topology/asking.h"

#include <sched.h>
#include <stdlib.h>

TEST(the_listed_nodes_are_those_that_can_be_named, ON_EVERY_MACHINE)
{
    int count = machine_info(rig).numa_nodes;
    EXPECT(count >= 1);
    berth_node_info info;
    int cores = 0;
    for (int nth = 0; nth < count; nth++) {
        EXPECT_OK(berth_node_query(rig->machine, nth, &info));
        EXPECT_OK(fabric_check_node(rig->machine, info.number));
        cores += info.cores;
    }
    EXPECT(cores >= 1);
    EXPECT_ERROR(berth_node_query(rig->machine, count, &info), BERTH_ERROR_INVALID, "NUMA node");
    EXPECT_STATUS(berth_node_query(rig->machine, -1, &info), BERTH_ERROR_INVALID);
    EXPECT_ERROR(fabric_check_node(rig->machine, INT64_C(1) << 32), BERTH_ERROR_INVALID,
                 "no NUMA node 4294967296");
}

static void expect_pinned(struct rig *rig, berth_resource *resource)
{
    EXPECT(berth_resource_has(resource, BERTH_RESOURCE_PINNED | BERTH_RESOURCE_DEVICE_ACCESSIBLE));
    void *block;
    struct whereabouts where;
    EXPECT_OK(berth_resource_allocate(resource, MIB, 0, &block));
    EXPECT_OK(inspect_memory(rig->machine, block, MIB, &where));
    EXPECT_EQ(where.kind, MEMORY_PINNED);
    EXPECT_OK(berth_resource_deallocate(resource, block, MIB, 0));
}

TEST(memory_near_a_device_is_pinned, ON_EVERY_GPU)
{
    expect_pinned(rig, fabric_pinned_near(rig->machine, rig->devices - 1));
}

TEST(each_of_several_nodes_has_resources_of_its_own, ON_H100X8 | ON_H100X8_THREADED)
{
    berth_machine *machine = rig->machine;
    EXPECT(fabric_pinned_near(machine, 0) == fabric_pinned_near(machine, 3));
    EXPECT(fabric_pinned_near(machine, 3) != fabric_pinned_near(machine, 4));
    EXPECT(fabric_pinned_on(machine, 0) != fabric_pinned_on(machine, 1));
    EXPECT(fabric_pinned_on(machine, NO_NODE) == &machine->pinned);
    expect_pinned(rig, fabric_pinned_on(machine, 1));
}

TEST(a_lone_node_has_the_plain_resource, ON_PCIEX4)
{
    EXPECT(fabric_pinned_on(rig->machine, 0) == &rig->machine->pinned);
    EXPECT(fabric_pinned_near(rig->machine, 3) == &rig->machine->pinned);
}

static void note_cpus(void *cpus)
{
    EXPECT(sched_getaffinity(0, sizeof(cpu_set_t), cpus) == 0);
}

/* Has hwloc present processors 0 and 1 of this host as two nodes, and bind by them. */
static void remake_on_two_nodes(struct rig *rig, cpu_set_t *allowed)
{
    note_cpus(allowed);
    if (!CPU_ISSET(0, allowed) || !CPU_ISSET(1, allowed))
        test_skip("this process may not use processors 0 and 1");
    berth_machine_desc desc = backend_describe(rig->backend);
    setenv("HWLOC_SYNTHETIC", "numa:2 core:1 pu:1", true);
    setenv("HWLOC_THISSYSTEM", "1", true);
    rig_remake(rig, &desc);
    unsetenv("HWLOC_SYNTHETIC");
    unsetenv("HWLOC_THISSYSTEM");
    EXPECT_EQ(machine_info(rig).numa_nodes, 2);
}

static void *visit_nodes(void *machine)
{
    cpu_set_t cpus;
    fabric_run_on_node(machine, 1, note_cpus, &cpus);
    bool went = CPU_COUNT(&cpus) == 1 && CPU_ISSET(1, &cpus);
    note_cpus(&cpus);
    return went && CPU_COUNT(&cpus) == 1 && CPU_ISSET(0, &cpus) ? machine : NULL;
}

TEST(work_runs_on_a_node_and_its_thread_comes_back, ON_NONE)
{
    cpu_set_t cpus;
    remake_on_two_nodes(rig, &cpus);
    CPU_ZERO(&cpus);
    CPU_SET(0, &cpus);
    pthread_attr_t on_node_0;
    pthread_t thread;
    void *visited = NULL;
    EXPECT(pthread_attr_init(&on_node_0) == 0 &&
           pthread_attr_setaffinity_np(&on_node_0, sizeof cpus, &cpus) == 0 &&
           pthread_create(&thread, &on_node_0, visit_nodes, rig->machine) == 0 &&
           pthread_join(thread, &visited) == 0);
    pthread_attr_destroy(&on_node_0);
    EXPECT(visited);
}

TEST(simulated_nodes_bind_no_real_thread, ON_H100X8_THREADED)
{
    cpu_set_t before;
    cpu_set_t cpus;
    remake_on_two_nodes(rig, &before);
    fabric_run_on_node(rig->machine, 1, note_cpus, &cpus);
    EXPECT(CPU_EQUAL(&cpus, &before));

    fabric_bind_near(rig->machine, pthread_self(), 7);
    note_cpus(&cpus);
    EXPECT(sched_setaffinity(0, sizeof before, &before) == 0);
    EXPECT(CPU_ISSET(0, &cpus) && CPU_ISSET(1, &cpus));
}
