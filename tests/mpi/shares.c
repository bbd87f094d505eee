/* Ranks of one node share out the cores and GPUs that they have in common. */
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mpi/shares.h"
#include "tests/mpi/cases.h"

static berth_machine *simulate(const char *preset)
{
    berth_machine *machine;
    const berth_machine_desc desc = {.driver = "sim", .sim_machine = preset};
    EXPECT_OK(berth_machine_create(&desc, &machine));
    return machine;
}

static void bind_to_allowed_cpu(const cpu_set_t *allowed, int nth)
{
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, allowed) && nth-- == 0)
            CPU_SET(cpu, &chosen);
    EXPECT(sched_setaffinity(0, sizeof chosen, &chosen) == 0);
}

CASE(ranks_with_one_mask_share_cores, 3)
{
    berth_network network;
    EXPECT_OK(find_shares(MPI_COMM_WORLD, NULL, &network));
    EXPECT_EQ(network.cores.index, rank);
    EXPECT_EQ(network.cores.count, 3);

    cpu_set_t allowed;
    EXPECT(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    if (CPU_COUNT(&allowed) < 2)
        test_skip("there is only one CPU to bind to");
    bind_to_allowed_cpu(&allowed, rank % 2);
    EXPECT_OK(find_shares(MPI_COMM_WORLD, NULL, &network));
    EXPECT_EQ(network.cores.index, rank / 2);
    EXPECT_EQ(network.cores.count, rank == 1 ? 1 : 2);
}

CASE(ranks_with_one_list_of_gpus_share_them, 3)
{
    berth_machine *machine = simulate(rank == 1 ? "h100x1" : "h100x8");
    berth_network network;
    EXPECT_OK(find_shares(MPI_COMM_WORLD, machine, &network));
    EXPECT_EQ(network.devices.index, rank / 2);
    EXPECT_EQ(network.devices.count, rank == 1 ? 1 : 2);
    EXPECT_OK(berth_machine_destroy(machine));
}

static berth_status do_nothing(berth_task *task)
{
    (void)task;
    return BERTH_OK;
}

/* A bit for each device on which this rank can run a task. */
static unsigned usable_devices(berth_machine *machine, int devices)
{
    static const berth_kind idle = {.name = "idle", .cuda = do_nothing, .cpu = do_nothing};
    berth_context *context;
    const berth_context_desc desc = {.machine = machine};
    EXPECT_OK(berth_mpi_context_create(MPI_COMM_WORLD, &desc, &context));
    unsigned usable = 0;
    for (int runner = 0; runner < ranks; runner++) {
        for (int device = 0; device < devices; device++) {
            EXPECT_OK(BERTH_SUBMIT(context, .kind = &idle, .on = berth_exec_device(device),
                                   BERTH_ON_RANK(runner)));
            if (berth_context_wait(context) == BERTH_OK && runner == rank)
                usable |= 1u << device;
        }
    }
    EXPECT_OK(berth_context_destroy(context));
    return usable;
}

CASE(each_gpu_goes_to_one_rank, 2)
{
    berth_machine *machine = simulate("h100x8");
    unsigned usable = usable_devices(machine, 8);
    EXPECT_EQ(__builtin_popcount(usable), 4);
    MPI_Allreduce(MPI_IN_PLACE, &usable, 1, MPI_UNSIGNED, MPI_BOR, MPI_COMM_WORLD);
    EXPECT_EQ(usable, 0xff);
    EXPECT_OK(berth_machine_destroy(machine));
}

#define SETS " cpuset=\"0x1\" complete_cpuset=\"0x1\" nodeset=\"0x1\" complete_nodeset=\"0x1\""
#define GPU(bus)                                                                          \
    "<object type=\"PCIDev\" pci_busid=\"0000:" bus ":00.0\" pci_type=\"0302 [10de:20b0]" \
    " [10de:134f] a1\">\n<object type=\"OSDev\" name=\"cuda%d\" osdev_type=\"5\"/>\n</object>\n"

/* As with CUDA_VISIBLE_DEVICES=0,1 on one rank and 1,0 on the other. */
CASE(ranks_that_number_the_gpus_differently_share_them, 2)
{
    char path[32];
    int file = memfd_create("machine", MFD_CLOEXEC);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    EXPECT(dprintf(file,
                   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n"
                   "<object type=\"Machine\"" SETS ">\n"
                   "<object type=\"NUMANode\" os_index=\"0\"" SETS "/>\n"
                   "<object type=\"PU\" os_index=\"0\"" SETS "/>\n" GPU("01")
                       GPU("02") "</object>\n</topology>\n",
                   rank, 1 - rank) > 0);
    berth_machine *machine = simulate(path);
    close(file);
    EXPECT_EQ(usable_devices(machine, 2), 1);
    EXPECT_OK(berth_machine_destroy(machine));
}
