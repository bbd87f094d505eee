/* What a machine knows of its sites. Everything here only grows, until the machine closes. */
#ifndef BERTH_PLACES_SITES_REGISTRY_H
#define BERTH_PLACES_SITES_REGISTRY_H

#include "places/sites/site.h"

/* A group of SMs. Its green context is made when it is first handed out. */
struct group {
    struct site site;
    CUdevResource share;
    struct group *made_before;
};

/* The disjoint groups that one split by the driver gave. Those split from a part of a GPU may be
 * uneven, and smaller than was asked. */
struct division {
    struct division *next;
    const struct device *whole;       /* null if the groups are themselves devices */
    uint32_t least_asked, most_asked; /* the sizes that are known to give it */
    uint32_t count;
    struct group groups[];
};

struct sites {
    /* Guards all that is not atomic, and is the external lock that green contexts need. A device
     * takes it as it starts, so start the device first. */
    struct lock lock;
    uint32_t domain_count;
    struct division *divisions;
    struct division *domains[MAX_DEVICES]; /* null until first used */
    struct group *parts[MAX_DEVICES];      /* null unless GPUs are split */
    struct group *_Atomic last_made;       /* of the groups that have a green context */
    struct foreign_site *foreign;
    struct kept_stream *kept[MAX_DEVICES];
};

/* Divides a GPU among the devices that it is presented as, while the machine opens. */
berth_status divide_into_parts(struct device *first_part);

/* These three need the lock, and a device that is a part of a GPU must have been started. */

/* Groups of at least `sms` SMs. Null if there can be none. */
berth_status divide_by_size(struct device *device, uint32_t sms, struct division **division);

/* The largest groups of which there are enough for the device's domains. */
berth_status divide_into_domains(struct device *device, struct division **division);

/* Makes the green context, if that has not been done. */
berth_status group_open(struct group *group);

/* Waits for them first. */
void kept_streams_destroy(struct device *device, struct kept_stream *list);

#endif
