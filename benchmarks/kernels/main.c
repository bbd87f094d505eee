/* benchmarks/kernels: what the simulator needs to know of Cholesky's four calls, and of the link.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "benchmarks/harness/figure.h"
#include "benchmarks/harness/machine.h"
#include "benchmarks/kernels/bench.h"
#include "examples/common/command.h"

static const char summary[] =
    "Times single cuBLAS and cuSOLVER calls on tiles, for berth_sim_calibrate, and the host link,\n"
    "for BERTH_SIM_LINK and BERTH_SIM_LINK_BOTH. Times are medians, in microseconds a call.\n"
    "\n"
    "  host     for the call to return\n"
    "  alone    on an idle GPU\n"
    "  crowded  with eight streams making the same call\n"
    "  amid     beside three streams of gemm\n"
    "  urgent   the same, from a stream of the highest priority\n"
    "  turns    the waits behind those three that would explain `amid`";

enum {
    SMALLEST_TILE = 128,
    LARGEST_TILE = 4096,
    RIVALS = 3,
    MOST_RIVAL_CALLS = 900, /* a stream takes about a thousand before a launch blocks */
    COPY_BYTES = 8 << 20,
    COPIES = 32
};

typedef struct trial {
    bench *bench;
    routine which;
    int lanes;       /* that make the call side by side, or */
    int lane;        /* the one that makes it amid rivals */
    int rival_calls; /* enough to outlast it */
} trial;

static const char *sample_host(void *subject, double *sample)
{
    const trial *self = subject;
    bench_begin(self->bench, self->which);
    double start = now();
    for (int index = 0; index < self->lanes; index++)
        bench_call(self->bench, index, self->which, CALLS);
    *sample = (now() - start) / (self->lanes * CALLS);
    bench_finish(self->bench);
    return NULL;
}

static const char *sample_device(void *subject, double *sample)
{
    const trial *self = subject;
    sample_host(subject, sample);
    *sample = 0;
    for (int index = 0; index < self->lanes; index++)
        *sample = fmax(*sample, bench_seconds(self->bench, index) / (self->lanes * CALLS));
    return NULL;
}

static const char *sample_amid(void *subject, double *sample)
{
    const int calls = 2;
    trial *self = subject;
    for (; self->rival_calls <= MOST_RIVAL_CALLS; self->rival_calls *= 2) {
        bench_begin(self->bench, self->which);
        for (int rival = 1; rival <= RIVALS; rival++)
            bench_call(self->bench, rival, GEMM, self->rival_calls);
        bench_call(self->bench, self->lane, self->which, calls);
        bench_finish(self->bench);
        *sample = bench_seconds(self->bench, self->lane) / calls;
        if (*sample * calls < bench_seconds(self->bench, 1))
            return NULL;
    }
    return "a call outlasted all the rivals that a stream can queue";
}

static double microseconds(sampler *take, trial what, uint64_t repeats)
{
    return 1e6 * figure_measure_or_exit(take, &what, repeats).median;
}

static void report_routine(report *out, bench *on, routine which, double gemm, uint64_t repeats)
{
    static const char *const names[] = {"potrf", "trsm", "syrk", "gemm"};
    const trial one = {on, which, .lanes = 1}, all = {on, which, .lanes = LANES};
    const trial plain = {on, which, .rival_calls = 7};
    const trial urgent = {on, which, .lane = URGENT_LANE, .rival_calls = 7};
    double alone = microseconds(sample_device, one, repeats);
    double crowded = fmin(microseconds(sample_device, all, repeats), alone);
    double amid = microseconds(sample_amid, plain, repeats);
    report_open(out, names[which]);
    report_number(out, "host", microseconds(sample_host, all, repeats), 3, "us");
    report_number(out, "alone", alone, 3, "us");
    report_number(out, "crowded", crowded, 3, "us");
    report_number(out, "amid", amid, 3, "us");
    report_number(out, "urgent", microseconds(sample_amid, urgent, repeats), 3, "us");
    report_number(out, "turns", fmax((amid - crowded) / (RIVALS * gemm), 1), 3, NULL);
    report_close(out);
}

static void report_tile(report *out, int tile, uint64_t repeats)
{
    bench on = {0};
    bench_open(&on, tile);
    char name[32];
    (void)snprintf(name, sizeof name, "tile %d", tile);
    report_open(out, name);
    double gemm = microseconds(sample_device, (trial){&on, GEMM, .lanes = LANES}, repeats);
    for (routine which = 0; which < ROUTINES; which++)
        report_routine(out, &on, which, gemm, repeats);
    report_close(out);
    bench_close(&on);
}

/* Each array has the way up, then the way down. */
typedef struct traffic {
    int ways;
    void *from[2], *to[2];
    cudaStream_t streams[2];
} traffic;

static const char *sample_link(void *subject, double *sample)
{
    const traffic *self = subject;
    double start = now();
    for (int copy = 0; copy < COPIES; copy++)
        for (int way = 0; way < self->ways; way++)
            MUST(cudaMemcpyAsync(self->to[way], self->from[way], COPY_BYTES, cudaMemcpyDefault,
                                 self->streams[way]));
    MUST(cudaDeviceSynchronize());
    *sample = 1e-9 * COPY_BYTES * COPIES * self->ways / (now() - start);
    return NULL;
}

static void report_link(report *out, uint64_t repeats)
{
    traffic link = {0};
    void **host[] = {&link.from[0], &link.to[1]}, **device[] = {&link.to[0], &link.from[1]};
    for (int way = 0; way < 2; way++) {
        MUST(cudaMallocHost(host[way], COPY_BYTES));
        MUST(cudaMalloc(device[way], COPY_BYTES));
        MUST(cudaStreamCreateWithFlags(&link.streams[way], cudaStreamNonBlocking));
    }
    for (link.ways = 1; link.ways <= 2; link.ways++)
        report_number(out, link.ways == 1 ? "link" : "link_both",
                      figure_measure_or_exit(sample_link, &link, repeats).median, 3, "GB/s");
    for (int way = 0; way < 2; way++) {
        MUST(cudaStreamDestroy(link.streams[way]));
        MUST(cudaFree(*device[way]));
        MUST(cudaFreeHost(*host[way]));
    }
}

int main(int argc, char **argv)
{
    uint64_t tile = 0, repeats = 3;
    const command_option options[] = {
        {"tile", "NB", "the order of a tile (default: the powers of 2 from 128 to 4096)",
         .count = &tile},
        {"repeats", "N", "timed runs (default 3)", .count = &repeats},
        {0},
    };
    const command program = {.name = "kernels", .summary = summary, .options = options};
    bool json = command_parse(&program, argc, argv);
    if (tile > 2 * (uint64_t)LARGEST_TILE)
        command_refuse("--tile is %" PRIu64 ", but the most is %d", tile, 2 * LARGEST_TILE);

    berth_machine_info machine = real_gpu_machine();
    report out = report_begin(json);
    report_machine(&out, &machine);
    report_link(&out, repeats);
    if (tile)
        report_tile(&out, (int)tile, repeats);
    for (int each = SMALLEST_TILE; !tile && each <= LARGEST_TILE; each *= 2)
        report_tile(&out, each, repeats);
    report_end(&out);
    return 0;
}
