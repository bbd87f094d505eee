/* benchmarks/cholesky: the tiled factorisation, beside CUDASTF, cuSOLVER and LAPACK. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks/factor/contest.h"
#include "benchmarks/harness/choice.h"
#include "benchmarks/harness/machine.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"
#include "examples/tiled/bodies.h"

static const char summary[] =
    "Times a Cholesky factorisation in Berth and its peers, from tiles in host memory until the\n"
    "factor is there, and checks every factor. Times are medians after a warm-up. The default is\n"
    "n 24576 with tile 2048, then with tile 1024 in 1 GiB of device memory, then n 8192 with tile\n"
    "256; with no GPU, n 4096 with tile 256. BERTH_DEVICE_BUDGET sets another budget. Bytes are\n"
    "those of Berth's last run.\n"
    "\n"
    "  berth_replay       a recording of Berth's tasks, on tiles that stay wrapped, at n 8192\n"
    "                     or a size that is given; its first run, which records, is set apart\n"
    "  cudastf            the same tasks in CUDASTF\n"
    "  cusolver           one call of potrf, with the copies to the GPU and back\n"
    "  cusolver_resident  that call alone, which is the yardstick under a budget too\n"
    "  lapack             one call of dpotrf on the CPUs; beside a GPU, only if asked for";

static const problem gpu_problems[] = {
    {24576, 2048, .over_cudastf = {AT_LEAST, 1.2}, .of_resident = {AT_MOST, 1.25}},
    {24576, 1024, .of_resident = {AT_MOST, 1.9}, .budget = UINT64_C(1) << 30},
    {8192, 256, .over_cudastf = {AT_LEAST, 1.4}, .replayed = true,
     .replayed_over_cudastf = {AT_LEAST, 4}},
    {0},
};

static const problem cpu_problems[] = {{.n = 4096, .tile = 256, .replayed = true}, {0}};

/* Fills in a size that was not given, and the targets and budget if the problem has them. */
static problem complete(problem asked, const problem *defaults)
{
    const problem *like = defaults;
    for (const problem *known = defaults; known->n; known++)
        if (asked.n ? asked.n <= known->n && known->n < like->n : asked.tile <= known->tile)
            like = known;
    asked.n = asked.n ? asked.n : like->n;
    asked.tile = asked.tile ? asked.tile : like->tile;
    for (const problem *known = defaults; known->n; known++)
        if (asked.n == known->n && asked.tile == known->tile)
            return *known;
    return asked;
}

/* Before anything is printed. The tiles take half a square, and LAPACK's copy a whole one. */
static void check_memory(const problem *sizes)
{
    char what[64];
    snprintf(what, sizeof what, "a benchmark of order %" PRIu64, sizes->n);
    failure why;
    if (!fits_in_memory(1.5 * (double)sizes->n * (double)sizes->n * sizeof(double), what, &why))
        command_fail("%s", why.message);
}

int main(int argc, char **argv)
{
    contest rules = {0};
    problem asked[2] = {0};
    const command_option options[] = {
        {"size", "N", "the order of the matrix", .count = &asked[0].n},
        {"tile", "NB", "the order of a tile", .count = &asked[0].tile},
        {"peers", "LIST", "some of " PEER_NAMES, .text = &rules.peers},
        {"repeats", "N", "timed runs; by default 3 to 25, as time allows", .count = &rules.repeats},
        {0},
    };
    const command program = {.name = "cholesky", .summary = summary, .options = options};
    bool json = command_parse(&program, argc, argv);
    check_choice("peers", rules.peers, PEER_NAMES);

    berth_machine_info machine = real_machine();
    const char *budget = getenv("BERTH_DEVICE_BUDGET");
    rules.has_budget = budget && *budget;
    rules.no_gpu = machine.no_device;
    if (!rules.no_gpu && !have_cuda_bodies)
        rules.no_gpu = "this program was built without cuBLAS and cuSOLVER";
    const problem *problems = rules.no_gpu ? cpu_problems : gpu_problems;
    if (asked[0].n || asked[0].tile) {
        asked[0] = complete(asked[0], problems);
        asked[0].replayed = !asked[0].budget;
        problems = asked;
    }

    for (const problem *sizes = problems; sizes->n; sizes++)
        check_memory(sizes);

    report out = report_begin(json);
    report_machine(&out, &machine);
    bool sound = true;
    for (; problems->n; problems++) {
        sound &= contest_run(&rules, problems, &out);
        fflush(stdout);
    }
    report_flag(&out, "verified", sound);
    report_end(&out);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
