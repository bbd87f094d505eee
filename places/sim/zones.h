/* Boxes of memory that are poisoned before a task, or compared before and after it. */
#ifndef BERTH_PLACES_SIM_ZONES_H
#define BERTH_PLACES_SIM_ZONES_H

#include "places/pledge.h"
#include "support/footprint.h"
#include "support/interval_tree.h"
#include "support/list.h"
#include "support/status.h"

enum {
    /* Of a larger zone, only this many bytes are touched, half at each end. A simulated device can
     * then still hold more than the host does. */
    ZONE_MOST_BYTES = 16 << 20
};

/* From the most telling to the least. */
enum zone_kind {
    ZONE_PLEDGED,
    ZONE_BORDER,  /* the elements along one face of a pledged box */
    ZONE_OVERHANG /* the bytes after an instance */
};

struct zone {
    struct interval range;
    struct node node;
    enum zone_kind kind;
    struct pledge box;
    struct footprint bytes;
    uint64_t examined; /* of those */
    char saved[];      /* as many, if it is to stay as it is */
};

static inline bool zone_is_writable(const struct zone *zone)
{
    return zone->kind == ZONE_PLEDGED &&
           (zone->box.kind == PLEDGE_UPDATES || zone->box.kind == PLEDGE_OVERWRITES);
}

/* For `free`. Null if memory has run out. */
struct zone *zone_create(enum zone_kind kind, const struct pledge *box);

void zone_poison(const struct zone *zone);
void zone_save(struct zone *zone);

/* These two take a tree of all the task's pledged zones, since it may name the same bytes twice. */
bool zone_is_also_read(const struct zone *zone, struct interval *pledged);

/* The first byte that is not as it was saved and that the task may not write, or null. */
const char *zone_first_change(const struct zone *zone, struct interval *pledged);

/* Words such as `wrote element [3, 0] of datum "x", which it declared read-only`. */
struct account {
    char text[MESSAGE_BYTES];
};
struct account zone_account(const struct zone *zone, const char *changed_byte);

#endif
