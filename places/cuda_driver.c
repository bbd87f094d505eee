/* Fills the driver table from libcuda. The library stays loaded: CUDA does not survive dlclose. */
#include "places/driver.h"
#include "support/heap.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct symbol {
    const char *name;
    int version;
    size_t offset;
};

/* Each list ends with a null name. */
#define SYMBOL(name, version) {"cu" #name, version, offsetof(struct driver, name)},
static const struct symbol required[] = {DRIVER_FUNCTIONS(SYMBOL) KERNEL_FUNCTIONS(SYMBOL){0}};
static const struct symbol green[] = {GREEN_FUNCTIONS(SYMBOL){0}};
static const struct symbol graphs[] = {GRAPH_FUNCTIONS(SYMBOL){0}};
#undef SYMBOL

/* Returns the name of the first that is missing, or null. */
static const char *load(PFN_cuGetProcAddress_v12000 look_up, const struct symbol *symbols,
                        struct driver *driver)
{
    for (const struct symbol *symbol = symbols; symbol->name; symbol++) {
        void *function = NULL;
        CUresult result = look_up(symbol->name, &function, symbol->version,
                                  CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
        if (result != CUDA_SUCCESS || !function)
            return symbol->name;
        memcpy((char *)driver + symbol->offset, &function, sizeof function);
    }
    return NULL;
}

static void load_all_or_none(PFN_cuGetProcAddress_v12000 look_up, const struct symbol *symbols,
                             struct driver *driver)
{
    struct driver with_them = *driver;
    if (!load(look_up, symbols, &with_them))
        *driver = with_them;
}

static int version_of(void *library)
{
    PFN_cuDriverGetVersion_v2020 get_version;
    *(void **)&get_version = dlsym(library, "cuDriverGetVersion");
    int version = 0;
    return get_version && get_version(&version) == CUDA_SUCCESS ? version : 0;
}

static berth_status fill_table(void *library, struct driver *driver)
{
    static const char too_old[] = "the CUDA driver is older than 12.2";
    PFN_cuGetProcAddress_v12000 look_up;
    *(void **)&look_up = dlsym(library, "cuGetProcAddress_v2");
    if (!look_up)
        return FAIL(BERTH_ERROR_NO_DEVICE, "%s", too_old);

    const char *missing = load(look_up, required, driver);
    if (missing)
        return FAIL(BERTH_ERROR_NO_DEVICE, "libcuda.so.1 lacks %s: it is a stub, or %s", missing,
                    too_old);
    load_all_or_none(look_up, green, driver);
    if (version_of(library) >= 12040) /* which has the calls that a loop's gate makes */
        load_all_or_none(look_up, graphs, driver);
    return BERTH_OK;
}

static berth_status initialise(void *library, struct driver *driver)
{
    PFN_cuInit_v2000 init;
    *(void **)&init = dlsym(library, "cuInit");
    int count = 0;
    if (driver_check(driver, init ? init(0) : CUDA_ERROR_NOT_FOUND, "starting CUDA") != BERTH_OK ||
        driver_check(driver, CU(driver, DeviceGetCount)(&count), "counting GPUs") != BERTH_OK)
        return BERTH_ERROR_NO_DEVICE;
    return count > 0 ? BERTH_OK : FAIL(BERTH_ERROR_NO_DEVICE, "CUDA reports no GPU");
}

static berth_status close_driver(struct driver *driver)
{
    free(driver);
    return BERTH_OK;
}

berth_status cuda_driver_open(struct driver **driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(BERTH_ERROR_NO_DEVICE, "no CUDA driver is installed (%s)", dlerror());

    struct driver *table = heap_allocate(sizeof *table);
    if (!table)
        return NO_HEAP("the driver");
    table->close = close_driver;
    berth_status status = fill_table(library, table);
    if (status == BERTH_OK)
        status = initialise(library, table);
    if (status == BERTH_OK)
        *driver = table;
    else
        free(table);
    return status;
}
