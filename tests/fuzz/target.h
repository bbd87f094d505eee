/* What the targets of libFuzzer share. tools/fuzz builds and runs them. */
#ifndef BERTH_TESTS_FUZZ_TARGET_H
#define BERTH_TESTS_FUZZ_TARGET_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* libFuzzer keeps the input that made it abort. */
#define HOLDS(property)                                                                          \
    ((property) ? (void)0                                                                        \
                : (dprintf(STDERR_FILENO, "%s:%d: not so: %s\n", __FILE__, __LINE__, #property), \
                   abort()))

/* The path of a file in memory, which holds the bytes until the next call. */
static inline const char *file_with(const void *bytes, size_t size)
{
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    HOLDS(ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
    return path;
}

#endif
