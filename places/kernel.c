#include "places/kernel.h"

berth_status kernel_load(berth_machine *machine, _Atomic(CUlibrary) *library, const char *ptx,
                         const char *name, CUkernel *kernel)
{
    static const char action[] = "loading one of Berth's kernels";
    struct driver *driver = machine->driver;
    if (!*library) {
        CUlibrary made;
        CUlibrary none = NULL;
        CUresult result = CU(driver, LibraryLoadData)(&made, ptx, NULL, NULL, 0, NULL, NULL, 0);
        TRY(driver_check(driver, result, action));
        /* Threads that race each make one, and the losers drop theirs. */
        if (!atomic_compare_exchange_strong(library, &none, made))
            kernel_unload(machine, made);
    }
    return driver_check(driver, CU(driver, LibraryGetKernel)(kernel, *library, name), action);
}

void kernel_unload(berth_machine *machine, CUlibrary library)
{
    if (library)
        CU(machine->driver, LibraryUnload)(library);
}

static void idle(UNUSED void *argument)
{
}

berth_status kernel_launch_idler(berth_machine *machine, CUstream stream)
{
    static const char action[] = "launching one of Berth's kernels";
    static const char ptx[] = ".version 7.0\n"
                              ".target sm_60\n"
                              ".address_size 64\n"
                              ".visible .entry idle() { ret; }\n";
    struct driver *driver = machine->driver;
    if (driver->hooks.launch_twin) {
        struct twin twin = {.name = "an idle kernel", .run = idle};
        return driver_check(driver, HOOK(driver, launch_twin)(stream, &twin), action);
    }
    CUkernel kernel;
    TRY(kernel_load(machine, &machine->idler, ptx, "idle", &kernel));
    CUresult result =
        CU(driver, LaunchKernel)((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    return driver_check(driver, result, action);
}
