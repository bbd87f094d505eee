/* The time to a first result in a fresh process. Each sample is a child, so this must run before
 * the program itself starts CUDA. */
#include <berth/berth.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "benchmarks/harness/machine.h"
#include "benchmarks/transfers/sections.h"
#include "examples/common/command.h"

enum {
    PART_BYTES = 1 << 20,
    PARTS = 16 << 10,
    VALUE = 7
};

typedef void first_result(char *memory);

static void by_cuda(char *memory)
{
    void *device;
    check_cuda(cudaMalloc(&device, PART_BYTES));
    check_cuda(cudaMemset(device, VALUE, PART_BYTES));
    check_cuda(cudaMemcpy(memory, device, PART_BYTES, cudaMemcpyDeviceToHost));
}

/* Wraps 16 GiB, all of which asks to be pinned, and uses 1 MiB. */
static void by_berth(char *memory)
{
    berth_context *context;
    berth_data *data = NULL;
    command_check(create_context((berth_context_desc){0}, &context));
    for (size_t part = PARTS; part--;) {
        berth_data_desc desc = {.shape = BERTH_SHAPE(char, PART_BYTES),
                                .memory = memory + part * PART_BYTES,
                                .pin = BERTH_ON};
        command_check(berth_data_define(context, &desc, &data));
    }
    command_check(berth_data_fill(data, BERTH_CONST_VIEW((char){VALUE}),
                                  &(berth_operation_desc){.on = berth_exec_device(0)}));
    command_check(berth_data_wait(data));
}

static void *map(size_t bytes, int sharing)
{
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        command_fail("cannot map %zu bytes", bytes);
    return memory;
}

static const char *sample_child(void *subject, double *seconds)
{
    double *shared = map(sizeof *shared, MAP_SHARED);
    pid_t child = fork();
    if (child == 0) {
        char *memory = map((size_t)PARTS * PART_BYTES, MAP_PRIVATE);
        double start = now();
        (*(first_result **)subject)(memory);
        *shared = now() - start;
        _exit(memory[0] != VALUE || memory[PART_BYTES - 1] != VALUE);
    }
    int status = 1;
    if (child > 0)
        waitpid(child, &status, 0);
    *seconds = *shared;
    munmap(shared, sizeof *shared);
    return status == 0 ? NULL : "a fresh process got no right result from a GPU";
}

startup measure_startup(const settings *wanted)
{
    startup found;
    found.raw = measure(sample_child, &(first_result *){by_cuda}, wanted);
    found.berth = measure(sample_child, &(first_result *){by_berth}, wanted);
    return found;
}

void report_startup(report *out, const startup *found)
{
    report_open(out, "startup");
    report_figure(out, "raw", &found->raw, "s");
    report_figure(out, "berth", &found->berth, "s");
    report_against(out, "added_s", found->berth.median - found->raw.median, (target){AT_MOST, 0.1});
    report_close(out);
}
