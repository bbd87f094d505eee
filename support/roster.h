/* Numbers objects from zero, in the order that they are first added. Empty when zeroed. */
#ifndef BERTH_SUPPORT_ROSTER_H
#define BERTH_SUPPORT_ROSTER_H

#include "support/vector.h"

struct roster {
    struct roster_entry {
        const void *key;
        uint32_t number;
    } * entries;
    uint32_t count, capacity;
};

/* NO_INDEX if the object is not there. */
uint32_t roster_find(const struct roster *roster, const void *key);

/* For an object that is not there. Its number is the count before the call. */
berth_status roster_add(struct roster *roster, const void *key);

void roster_destroy(struct roster *roster);

#endif
