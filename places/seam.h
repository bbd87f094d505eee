/* Seams: where two memories meet inside one mapped range, as at a composite place. If one of them
 * is the host's, CUDA refuses a memset across the seam, and a copy across it can crash CUDA. */
#ifndef BERTH_PLACES_SEAM_H
#define BERTH_PLACES_SEAM_H

#include "places/pointer.h"

/* How much of a range lies before its first seam. `start` describes its first byte. Ordinary memory
 * costs no driver call, and a large block of a pool at most one. */
berth_status seam_find(struct driver *driver, const berth_pointer_info *start,
                       berth_const_view range, uint64_t *bytes);

/* For work that cannot be cut in pieces. It lets seams between two GPUs pass. `name` is for the
 * message. */
berth_status seam_refuse(struct driver *driver, const char *name, const berth_pointer_info *start,
                         berth_const_view range);

#endif
