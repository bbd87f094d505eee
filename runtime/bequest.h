/* How one tiling takes over from another without the parent, which may be far too large for a
 * device. A tile takes its value in pieces, straight from the tiles that own them. If it is then
 * written, those become remnants, and go once all of their bytes have been superseded.
 *
 * The remnants of a family are all of one tiling, so none overlaps another. A wrapped family has
 * none: a remnant could be evicted to the home, over a newer value. */
#ifndef BERTH_RUNTIME_BEQUEST_H
#define BERTH_RUNTIME_BEQUEST_H

#include "runtime/family.h"

struct bequest {
    struct tile *heir; /* stale, or shared and to be written */
    const struct span *box;
    bool needs_value, writes;

    berth_tiling *donor; /* null if no other tiling has anything newer than the parent there */
    uint64_t pieces;
};

/* Fills in the last two. Returns false if the parent is needed after all. */
bool bequest_find(struct bequest *bequest);

berth_status bequest_accept(const struct bequest *bequest, memory_id wanted);

/* Notes that a tile of another tiling has come to own the box. */
void bequest_supersede(berth_tiling *tiling, const struct span *box);

#endif
