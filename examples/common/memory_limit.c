#include "examples/common/memory_limit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "examples/common/command.h"
#include "examples/common/size_text.h"

/* The number after `label` at the start of one of the file's lines; infinity if there is none. */
static double read_limit(const char *path, const char *label)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return INFINITY;
    double limit = INFINITY;
    char line[256];
    while (isinf(limit) && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *end = NULL;
        double number = strtod(line + strlen(label), &end);
        if (end != line + strlen(label))
            limit = number;
    }
    (void)fclose(file);
    return limit;
}

bool fits_in_memory(double bytes, const char *what, failure *why)
{
    double spare = fmin(1024 * read_limit("/proc/meminfo", "MemAvailable:"), (double)PTRDIFF_MAX);
    spare = fmin(spare, read_limit("/sys/fs/cgroup/memory.max", ""));
    spare = fmin(spare, read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""));
    return bytes < spare || FAIL(why, "%s is too big for memory: it needs %s, and %s is available",
                                 what, size_text_of(bytes).text, size_text_of(spare).text);
}

void require_memory(double bytes, const char *what)
{
    failure why;
    if (!fits_in_memory(bytes, what, &why))
        command_fail("%s", why.message);
}

void *allocate_or_exit(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        command_fail("cannot allocate %s", size_text_of((double)count * (double)size).text);
    return memory;
}
