#include "benchmarks/harness/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool locate(const module *wanted, char path[PATH_MAX], failure *why)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return FAIL(why, "cannot find the program's folder: %s", strerror(errno));
    snprintf(path, PATH_MAX, "%s/%s", dirname(program), wanted->file);
    return access(path, F_OK) == 0 ||
           FAIL(why, "no %s beside the program; building it takes %s", wanted->file, wanted->needs);
}

const void *module_load(const module *wanted, failure *why)
{
    char path[PATH_MAX];
    if (!locate(wanted, path, why))
        return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const void *table = library ? dlsym(library, "exported") : NULL;
    if (!table)
        failure_set(why, "%s", dlerror());
    return table;
}
