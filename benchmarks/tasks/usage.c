#include "benchmarks/tasks/usage.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "examples/common/command.h"

static atomic_bool counting;
static _Atomic uint64_t count_of_all;
static _Thread_local uint64_t count_of_thread;

#ifndef SANITIZED
/* While nothing is being counted, this costs the peers one load an allocation. */
static void count_allocation(void)
{
    if (atomic_load_explicit(&counting, memory_order_relaxed)) {
        count_of_all++;
        count_of_thread++;
    }
}

/* Those below take the place of glibc's allocator for the whole process, and pass on to it. */
void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *old, size_t size) __asm__("__libc_realloc");
void *glibc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void glibc_free(void *memory) __asm__("__libc_free");

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
void *malloc(size_t size)
{
    count_allocation();
    return glibc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    count_allocation();
    return glibc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    count_allocation();
    return glibc_realloc(old, size);
}

void *memalign(size_t alignment, size_t size)
{
    count_allocation();
    return glibc_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **result, size_t alignment, size_t size)
{
    void *memory = memalign(alignment, size);
    if (memory)
        *result = memory;
    return memory ? 0 : errno;
}

void free(void *memory)
{
    glibc_free(memory);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#endif

void allocations_start(void)
{
    count_of_all = 0;
    count_of_thread = 0;
    counting = true;
}

allocations allocations_stop(void)
{
    counting = false;
    return (allocations){count_of_thread, count_of_all};
}

bool heap_is_visible(void)
{
    allocations_start();
    char *volatile probe = strdup("allocated inside the C library");
    free(probe);
    return allocations_stop().by_caller == 1;
}

double heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

uint64_t resident_bytes(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file))
        command_fail("cannot read /proc/self/statm: %s", strerror(errno));
    fclose(file);
    const char *second_field = line + strcspn(line, " ");
    return strtoull(second_field, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}
