/* benchmarks/memory: copies and temporary data, beside raw CUDA. */
#include "benchmarks/harness/choice.h"
#include "benchmarks/harness/machine.h"
#include "benchmarks/transfers/sections.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"

#define SECTIONS "startup,pinned,pageable,temporaries"

static const char summary[] =
    "Measures the memory layer on the first GPU, and checks what each copy delivers.\n"
    "\n"
    "  startup      a first result in a fresh process that wraps 16 GiB, beside bare CUDA\n"
    "  pinned       berth_copy_async beside cudaMemcpyAsync, at 64 MiB and at --bytes\n"
    "  pageable     uploads of logical data, staged and registered, beside cudaMemcpy\n"
    "  temporaries  what creating and destroying a datum adds to its one task\n"
    "\n"
    "With --file, it also times examples/stream beside a loop of read, cudaMemcpy and kernel.";

void check_cuda(cudaError_t result)
{
    if (result != cudaSuccess)
        command_fail("CUDA: %s", cudaGetErrorString(result));
}

figure measure(sampler *take, void *subject, const settings *wanted)
{
    return figure_measure_or_exit(take, subject, wanted->repeats);
}

int main(int argc, char **argv)
{
    settings wanted = {.bytes = 1 << 30};
    const char *sections = NULL;
    const command_option options[] = {
        {"sections", "LIST", "some of those above, with commas", .text = &sections},
        {"bytes", "N", "the size of a large copy; by default 1 GiB", .count = &wanted.bytes},
        {"file", "FILE", "a file to stream, which should be in the page cache",
         .text = &wanted.file},
        {"repeats", "N", "timed runs; by default 3 to 25, as time allows",
         .count = &wanted.repeats},
        {0},
    };
    const command program = {.name = "memory", .summary = summary, .options = options};
    bool json = command_parse(&program, argc, argv);
    check_choice("sections", sections, SECTIONS);

    startup fresh = {0};
    if (is_chosen(sections, "startup"))
        fresh = measure_startup(&wanted);

    berth_machine_info machine = real_gpu_machine();
    require_memory(3 * (double)wanted.bytes, "the benchmark");

    report out = report_begin(json);
    report_machine(&out, &machine);
    if (fresh.raw.runs)
        report_startup(&out, &fresh);
    if (is_chosen(sections, "pinned"))
        measure_pinned(&out, &wanted);
    if (is_chosen(sections, "pageable"))
        measure_pageable(&out, &wanted);
    if (is_chosen(sections, "temporaries"))
        measure_temporaries(&out, &wanted);
    if (wanted.file)
        measure_file(&out, &wanted);
    report_flag(&out, "verified", true);
    report_end(&out);
}
