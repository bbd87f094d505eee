/* The speed of copies between the host and a device. */
#include <berth/berth.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/harness/machine.h"
#include "benchmarks/transfers/sections.h"
#include "examples/common/command.h"

/* One way of moving `bytes` between `host` and `device`. */
typedef struct trip {
    void (*move)(const struct trip *self);
    bool up;
    uint64_t bytes;
    char *host, *device;
    char *seen; /* pinned, for checking */
    cudaStream_t stream;
    berth_context *context;
    berth_data *data;
} trip;

static trip trip_open(uint64_t bytes)
{
    trip self = {.bytes = bytes, .up = true};
    check_cuda(cudaMalloc((void **)&self.device, bytes));
    check_cuda(cudaMallocHost((void **)&self.seen, bytes));
    check_cuda(cudaStreamCreateWithFlags(&self.stream, cudaStreamNonBlocking));
    return self;
}

static void trip_close(trip *self)
{
    check_cuda(cudaStreamDestroy(self->stream));
    check_cuda(cudaFreeHost(self->seen));
    check_cuda(cudaFree(self->device));
}

/* A fresh value each round, so that a copy that did nothing would show. */
static void write_source(const trip *self)
{
    static int round;
    berth_lease *lease = NULL;
    if (self->data)
        command_check(berth_data_acquire(self->data, berth_place_host(), BERTH_WRITE, &lease));
    if (self->up)
        memset(self->host, ++round, self->bytes);
    else
        check_cuda(cudaMemset(self->device, ++round, self->bytes));
    check_cuda(cudaDeviceSynchronize());
    if (lease)
        command_check(berth_lease_release(lease));
}

static bool has_arrived(const trip *self)
{
    berth_lease *lease = NULL;
    if (self->data)
        command_check(berth_data_acquire(self->data, berth_place_device(0), BERTH_READ, &lease));
    check_cuda(cudaMemcpy(self->seen, lease ? berth_lease_data(lease) : self->device, self->bytes,
                          cudaMemcpyDefault));
    if (lease)
        command_check(berth_lease_release(lease));
    return memcmp(self->seen, self->host, self->bytes) == 0;
}

static const char *sample_speed(void *subject, double *gigabytes_per_second)
{
    trip *self = subject;
    write_source(self);
    double start = now();
    self->move(self);
    *gigabytes_per_second = 1e-9 * (double)self->bytes / (now() - start);
    return has_arrived(self) ? NULL : "a copy delivered the wrong bytes";
}

static figure measure_speed(report *out, const char *name, trip *self, void (*move)(const trip *),
                            const settings *wanted)
{
    self->move = move;
    figure speed = measure(sample_speed, self, wanted);
    report_figure(out, name, &speed, "GB/s");
    return speed;
}

static void by_cuda_async(const trip *self)
{
    check_cuda(cudaMemcpyAsync(self->up ? self->device : self->host,
                               self->up ? self->host : self->device, self->bytes, cudaMemcpyDefault,
                               self->stream));
    check_cuda(cudaStreamSynchronize(self->stream));
}

static void by_cuda(const trip *self)
{
    check_cuda(cudaMemcpy(self->device, self->host, self->bytes, cudaMemcpyHostToDevice));
    check_cuda(cudaDeviceSynchronize());
}

static void by_berth_copy(const trip *self)
{
    berth_view host = berth_view_of(self->host, self->bytes);
    berth_view device = berth_view_of(self->device, self->bytes);
    command_check(berth_copy_async(NULL, self->up ? device : host,
                                   berth_view_const(self->up ? host : device), self->stream));
    check_cuda(cudaStreamSynchronize(self->stream));
}

static void by_prefetch(const trip *self)
{
    command_check(berth_data_prefetch(self->data, berth_place_device(0)));
    command_check(berth_context_wait(self->context));
}

/* In turns, since the speed of a link drifts by more than the target allows. */
static void compare_pinned(report *out, const trip *route, const settings *wanted)
{
    trip by_hand = *route, by_berth = *route;
    by_hand.move = by_cuda_async;
    by_berth.move = by_berth_copy;
    figure raw = {.verified = true}, berth = {.verified = true};
    rival rivals[] = {{sample_speed, &by_hand, &raw, NULL},
                      {sample_speed, &by_berth, &berth, NULL}};
    figure_measure_in_turns(rivals, 2, wanted->repeats);
    if (rivals[0].error || rivals[1].error)
        command_fail("%s", rivals[0].error ? rivals[0].error : rivals[1].error);
    report_figure(out, "raw", &raw, "GB/s");
    report_figure(out, "berth", &berth, "GB/s");
    report_ratio(out, "berth", &berth, "raw", &raw,
                 (target){route->bytes >= 64 << 20 ? AT_LEAST : NO_TARGET, 0.97});
}

static void measure_pinned_size(report *out, const char *name, uint64_t bytes,
                                const settings *wanted)
{
    trip self = trip_open(bytes);
    check_cuda(cudaMallocHost((void **)&self.host, bytes));
    report_open(out, name);
    report_bytes(out, "bytes", bytes);
    for (int way = 0; way < 2; way++) {
        self.up = way == 0;
        report_open(out, self.up ? "up" : "down");
        compare_pinned(out, &self, wanted);
        report_close(out);
    }
    report_close(out);
    check_cuda(cudaFreeHost(self.host));
    trip_close(&self);
}

void measure_pinned(report *out, const settings *wanted)
{
    report_open(out, "pinned");
    measure_pinned_size(out, "small", 64 << 20, wanted);
    measure_pinned_size(out, "large", wanted->bytes, wanted);
    report_close(out);
}

/* The warm-up is the datum's first upload, and so pays for any registration. */
static figure measure_datum(report *out, const char *name, trip *self, berth_switch pin,
                            const settings *wanted)
{
    berth_data_desc desc = {
        .shape = BERTH_SHAPE(char, self->bytes), .memory = self->host, .pin = pin};
    command_check(create_context((berth_context_desc){0}, &self->context));
    command_check(berth_data_define(self->context, &desc, &self->data));
    figure speed = measure_speed(out, name, self, by_prefetch, wanted);
    command_check(berth_context_destroy(self->context));
    self->data = NULL;
    return speed;
}

void measure_pageable(report *out, const settings *wanted)
{
    trip self = trip_open(wanted->bytes);
    report_open(out, "pageable");
    report_bytes(out, "bytes", self.bytes);
    check_cuda(cudaMallocHost((void **)&self.host, self.bytes));
    figure pinned = measure_speed(out, "raw_pinned", &self, by_cuda_async, wanted);
    check_cuda(cudaFreeHost(self.host));

    if (!(self.host = malloc(self.bytes)))
        command_fail("no memory for the pageable array");
    figure raw = measure_speed(out, "raw", &self, by_cuda, wanted);
    figure staged = measure_datum(out, "staged", &self, BERTH_DEFAULT, wanted);
    figure registered = measure_datum(out, "registered", &self, BERTH_ON, wanted);
    report_ratio(out, "staged", &staged, "raw", &raw, (target){AT_LEAST, 3});
    report_ratio(out, "registered", &registered, "raw_pinned", &pinned, (target){AT_LEAST, 0.9});
    report_close(out);
    free(self.host);
    trip_close(&self);
}
