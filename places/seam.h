/* Seams: where device memory meets host memory inside one mapped range, as at a composite place
 * with host members. CUDA refuses a memset across one, and a copy across one can crash it. */
#ifndef BERTH_PLACES_SEAM_H
#define BERTH_PLACES_SEAM_H

#include "places/pointer.h"

/* How much of a range lies before its first seam. `start` describes its first byte. Ordinary memory
 * costs no driver call, and a large block of a pool one. */
berth_status seam_find(struct driver *driver, const berth_pointer_info *start,
                       berth_const_view range, uint64_t *bytes);

/* For work that cannot be cut in pieces. `name` is for the message. */
berth_status seam_refuse(struct driver *driver, const char *name, const berth_pointer_info *start,
                         berth_const_view range);

#endif
