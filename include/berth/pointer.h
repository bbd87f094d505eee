/* Finding out what an address points to. */
#ifndef BERTH_POINTER_H
#define BERTH_POINTER_H

#include <berth/foreign_context.h>
#include <berth/view.h>

typedef enum berth_pointer_kind BERTH_ENUM {
    BERTH_POINTER_PAGEABLE = 0, /* anything that CUDA does not know, null included */
    BERTH_POINTER_PINNED = 1,   /* allocated so, or registered */
    BERTH_POINTER_MANAGED = 2,
    BERTH_POINTER_DEVICE = 3
} berth_pointer_kind;

typedef struct berth_pointer_info {
    berth_pointer_kind kind;
    uint32_t reserved;
    berth_place place;
    berth_cuda_context cuda_context; /* the owner, borrowed; null for pageable and pool memory */
    void *host_address;              /* of the same byte; null if the host cannot reach it */
    void *device_address;            /* likewise for a kernel */
    berth_view allocation;           /* or registration, around the byte; empty if pageable */
} berth_pointer_info;

BERTH_API berth_status berth_pointer_query_sized(berth_machine *machine, const void *address,
                                                 berth_pointer_info *info, size_t info_size);

/* Takes any address, also one inside an allocation, and never reads through it. Needs no current
 * CUDA context. */
static inline berth_status berth_pointer_query(berth_machine *machine, const void *address,
                                               berth_pointer_info *info)
{
    return berth_pointer_query_sized(machine, address, info, sizeof *info);
}

#endif
