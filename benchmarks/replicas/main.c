/* benchmarks/broadcast: a read at a replicated place, beside uploads and NCCL. */
#include "benchmarks/replicas/trial.h"
#include "examples/common/command.h"

enum {
    USUAL_BYTES = 1 << 30, /* below which there are no targets */
    LARGE_NODE = 8         /* GPUs whose links to the host are together much faster than one */
};

static const char summary[] =
    "Sends bytes from pinned host memory to every GPU, and checks each copy.\n"
    "\n"
    "  seconds             a task on all the GPUs reads a datum at a replicated place\n"
    "  flat_seconds        an upload to each GPU, all at once\n"
    "  one_upload_seconds  an upload to the first GPU alone\n"
    "  nccl_seconds        that upload, and then ncclBroadcast\n"
    "\n"
    "Times are medians, and leave out allocation. BERTH_DRIVER=sim gives simulated ones, and\n"
    "needs --bytes of host memory for each device.";

static void require_gpu(berth_machine *machine)
{
    berth_machine_info info = command_require_bodies(machine);
    if (info.no_device)
        command_fail("this benchmark needs a GPU or BERTH_DRIVER=sim, but %s", info.no_device);
}

static bool is_large_nvlink_node(const fleet *node)
{
    for (int device = 1; device < (int)node->members; device++) {
        berth_route route;
        command_check(berth_machine_route(node->machine, berth_place_device(0),
                                          berth_place_device(device), &route));
        if (route.link != BERTH_LINK_NVLINK)
            return false;
    }
    return node->members >= LARGE_NODE;
}

static void report_times(report *out, const trial *job, const berth_results *berth,
                         const peer_results *peers, bool large_node)
{
    report_seconds(out, "seconds", berth->time.median, &job->node);
    report_seconds(out, "second_read_seconds", berth->second_read.median, &job->node);
    report_seconds(out, "one_upload_seconds", peers->one_upload.median, &job->node);
    report_seconds(out, "flat_seconds", peers->flat.median, &job->node);
    if (peers->nccl.runs)
        report_seconds(out, "nccl_seconds", peers->nccl.median, &job->node);
    report_outcome(out, "nccl", &peers->nccl_turn);

    bound limit = job->bytes >= USUAL_BYTES ? AT_MOST : NO_TARGET;
    report_ratio(out, "berth", &berth->time, "one_upload", &peers->one_upload,
                 (target){large_node ? limit : NO_TARGET, 0.5});
    report_ratio(out, "berth", &berth->time, "flat", &peers->flat, (target){limit, 1});
    /* The read also runs a task on each device, which the flat loop does not. */
    report_against(out, "(berth-second_read)/flat",
                   (berth->time.median - berth->second_read.median) / peers->flat.median,
                   (target){NO_TARGET, 0});
    report_ratio(out, "berth", &berth->time, "nccl", &peers->nccl, (target){NO_TARGET, 0});
}

int main(int argc, char **argv)
{
    trial job = {.bytes = USUAL_BYTES};
    const command_option options[] = {
        {"bytes", "N", "how many to send; by default 1 GiB", .count = &job.bytes},
        {"repeats", "N", "timed runs; by default 3 to 25, or 1 if simulated",
         .count = &job.repeats},
        {0},
    };
    const command program = {.name = "broadcast", .summary = summary, .options = options};
    bool json = command_parse(&program, argc, argv);

    job.node = fleet_open(true);
    require_gpu(job.node.machine);
    bool large_node = is_large_nvlink_node(&job.node);
    trial_open(&job);
    peer_results peers = broadcast_by_hand(&job);
    berth_results berth = broadcast_by_berth(&job);
    trial_close(&job);
    fleet_close(&job.node);

    report out = report_begin(json);
    report_fleet(&out, &job.node);
    report_bytes(&out, "bytes", job.bytes);
    report_times(&out, &job, &berth, &peers, large_node);
    report_bytes(&out, "bytes_up", berth.bytes_up);
    report_bytes(&out, "bytes_peer", berth.bytes_peer);
    report_bytes(&out, "second_read_bytes", berth.second_read_bytes);
    report_count(&out, "timed_allocations", berth.allocations);
    report_flag(&out, "verified", true);
    report_end(&out);
}
