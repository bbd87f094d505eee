/* Berth's own kernels, which it carries as PTX. */
#ifndef BERTH_PLACES_KERNEL_H
#define BERTH_PLACES_KERNEL_H

#include "places/machine.h"

/* Loads the text into `*library`, unless that has been done. Any thread may call it. */
berth_status kernel_load(berth_machine *machine, _Atomic(CUlibrary) *library, const char *ptx,
                         const char *name, CUkernel *kernel);

void kernel_unload(berth_machine *machine, CUlibrary library);

/* Enqueues a kernel that does nothing. The stream's device is current. */
berth_status kernel_launch_idler(berth_machine *machine, CUstream stream);

#endif
