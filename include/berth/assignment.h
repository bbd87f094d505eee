/* Assigning devices to threads or ranks, and places to memory by its role. Both tables are plain
 * values that Berth never keeps, so two parts of a program may differ. No context is needed. */
#ifndef BERTH_ASSIGNMENT_H
#define BERTH_ASSIGNMENT_H

#include <berth/machine.h>
#include <berth/resource.h>

/* Null or zeroed, it gives device 0 to all. */
typedef struct berth_device_list {
    const int *devices BERTH_ZERO; /* dealt out in turn; a device may be there many times */
    uint32_t count BERTH_ZERO;
    int32_t default_device BERTH_ZERO; /* for all if `count` is zero; checked even if it is not */
} berth_device_list;

typedef enum berth_list_verdict BERTH_ENUM {
    BERTH_LIST_VALID = 0,
    BERTH_LIST_MALFORMED = 1, /* such as a count with no devices */
    BERTH_LIST_NO_DEVICE = 2, /* the machine has none that is usable */
    BERTH_LIST_BAD_DEFAULT = 3,
    BERTH_LIST_BAD_ENTRY = 4
} berth_list_verdict;

typedef enum berth_role BERTH_ENUM {
    BERTH_ROLE_DATA = 0,  /* what kernels work on; by default the device's memory */
    BERTH_ROLE_TABLE = 1, /* what the host writes and kernels read; by default pinned memory */
    BERTH_ROLE_OTHER = 2  /* what only the host uses; by default ordinary memory */
} berth_role;

/* Each is a place that has a resource, or zero for the default. The table may be null. */
typedef struct berth_roles {
    berth_place data BERTH_ZERO;
    berth_place table BERTH_ZERO;
    berth_place other BERTH_ZERO;
} berth_roles;

BERTH_API berth_list_verdict berth_device_list_check_sized(berth_machine *machine,
                                                           const berth_device_list *list,
                                                           size_t list_size);
BERTH_API berth_status berth_device_list_deal_sized(berth_machine *machine,
                                                    const berth_device_list *list, size_t list_size,
                                                    uint64_t ordinal, int *device);
BERTH_API berth_status berth_role_place_sized(berth_machine *machine, const berth_roles *roles,
                                              size_t roles_size, berth_role role, int device,
                                              berth_place *place);
BERTH_API berth_status berth_role_resource_sized(berth_machine *machine, const berth_roles *roles,
                                                 size_t roles_size, berth_role role, int device,
                                                 berth_resource **resource);

/* The first fault that applies, which berth_last_error describes. Starts no device. */
static inline berth_list_verdict berth_device_list_check(berth_machine *machine,
                                                         const berth_device_list *list)
{
    return berth_device_list_check_sized(machine, list, sizeof *list);
}

/* The device of a thread or rank: the entry at its ordinal modulo the count. The whole list is
 * checked, so a bad one fails for every ordinal: BERTH_ERROR_INVALID if it is malformed, and
 * otherwise BERTH_ERROR_NO_DEVICE. Binds nothing. */
static inline berth_status berth_device_list_deal(berth_machine *machine,
                                                  const berth_device_list *list, uint64_t ordinal,
                                                  int *device)
{
    return berth_device_list_deal_sized(machine, list, sizeof *list, ordinal, device);
}

/* As cudaSetDevice: the device's primary context replaces the calling thread's current one. Berth
 * remembers no binding, so this holds whatever other code has made current since the last call.
 * Not for a task's body. May block. */
BERTH_API berth_status berth_device_bind(berth_machine *machine, int device);

/* Takes away the calling thread's current context, if it has one. A bound thread that goes on
 * using CUDA after the machine is destroyed must call this first. */
BERTH_API berth_status berth_device_unbind(berth_machine *machine);

/* The place of a role for a thread or rank that works on `device`, which matters only to the
 * default for data. With no GPU, every default is the host. */
static inline berth_status berth_role_place(berth_machine *machine, const berth_roles *roles,
                                            berth_role role, int device, berth_place *place)
{
    return berth_role_place_sized(machine, roles, sizeof *roles, role, device, place);
}

/* That place's default resource, which the machine owns; but on the host, BERTH_ROLE_OTHER gets
 * memory that is not pinned, unless a node is named. */
static inline berth_status berth_role_resource(berth_machine *machine, const berth_roles *roles,
                                               berth_role role, int device,
                                               berth_resource **resource)
{
    return berth_role_resource_sized(machine, roles, sizeof *roles, role, device, resource);
}

#endif
