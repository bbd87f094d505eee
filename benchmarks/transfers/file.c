/* Streaming a file to a kernel. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "benchmarks/transfers/sections.h"
#include "examples/common/command.h"
#include "examples/histogram/histogram.h"

typedef struct stream_race {
    const char *path;
    uint64_t expected[BYTE_VALUES]; /* by the raw loop */
    histogram counted;
} stream_race;

/* With a pinned buffer, which is the faster kind, and its allocations not timed. */
static const char *sample_raw(void *subject, double *seconds)
{
    stream_race *self = subject;
    void *host, *device;
    uint64_t *counts;
    check_cuda(cudaMallocHost(&host, USUAL_BUFFER_BYTES));
    check_cuda(cudaMalloc(&device, USUAL_BUFFER_BYTES));
    check_cuda(cudaMalloc((void **)&counts, sizeof self->expected));
    check_cuda(cudaMemset(counts, 0, sizeof self->expected));

    double start = now();
    int descriptor = open(self->path, O_RDONLY);
    if (descriptor < 0)
        command_fail("opening %s: %s", self->path, strerror(errno));
    for (ssize_t bytes; (bytes = read(descriptor, host, USUAL_BUFFER_BYTES));) {
        if (bytes < 0)
            command_fail("reading %s: %s", self->path, strerror(errno));
        check_cuda(cudaMemcpy(device, host, (size_t)bytes, cudaMemcpyHostToDevice));
        const char *error = histogram_launch(device, (uint64_t)bytes, counts, NULL);
        if (error)
            command_fail("%s", error);
    }
    check_cuda(cudaMemcpy(self->expected, counts, sizeof self->expected, cudaMemcpyDeviceToHost));
    *seconds = now() - start;

    close(descriptor);
    check_cuda(cudaFree(counts));
    check_cuda(cudaFree(device));
    check_cuda(cudaFreeHost(host));
    return NULL;
}

static const char *sample_berth(void *subject, double *seconds)
{
    stream_race *self = subject;
    histogram_of_file(self->path, USUAL_BUFFER_BYTES, &self->counted);
    *seconds = self->counted.seconds;
    bool same = memcmp(self->counted.counts, self->expected, sizeof self->expected) == 0;
    return same ? NULL : "the two histograms differ";
}

void measure_file(report *out, const settings *wanted)
{
    stream_race self = {.path = wanted->file};
    figure raw = measure(sample_raw, &self, wanted);
    figure berth = measure(sample_berth, &self, wanted);
    report_open(out, "stream");
    report_bytes(out, "bytes", self.counted.bytes);
    report_text(out, "path", self.counted.route);
    report_figure(out, "raw", &raw, "s");
    report_figure(out, "berth", &berth, "s");
    report_ratio(out, "raw", &raw, "berth", &berth, (target){AT_LEAST, 2});
    report_close(out);
}
