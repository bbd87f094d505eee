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
