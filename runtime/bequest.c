#include "runtime/bequest.h"

#include "runtime/trips.h"

/* Beyond this, the copies would be too small and too many. */
enum {
    MOST_PIECES = 64
};

static uint64_t bytes_within(const struct tile *tile, const struct span *box)
{
    struct span own[BERTH_MAX_RANK];
    box_intersect(tile->data, tile_box(tile, own), box, own);
    return datum_box_bytes(tile->data, own);
}

/* Counts the tiling's pieces of the box, and returns their bytes. */
static uint64_t survey(struct bequest *bequest, berth_tiling *tiling)
{
    struct tile_walk walk;
    uint64_t bytes = 0;
    if (tiling->in_state[TILE_OWNED] || tiling->in_state[TILE_REMNANT])
        EACH_TILE_IN(tile, &walk, tiling, bequest->box)
            if (tile_is_newer(tile)) {
                bytes += bytes_within(tile, bequest->box);
                bequest->pieces++;
            }
    return bytes;
}

static bool has_other_remnants(const berth_tiling *donor)
{
    EACH_TILING(tiling, donor->family)
        if (tiling != donor && tiling->in_state[TILE_REMNANT])
            return true;
    return false;
}

bool bequest_find(struct bequest *bequest)
{
    const struct tile *heir = bequest->heir;
    if (family_is_wrapped(heir->tiling->family))
        return false;
    uint64_t covered = 0;
    EACH_TILING(tiling, heir->tiling->family) {
        uint64_t bytes = tiling == heir->tiling ? 0 : survey(bequest, tiling);
        if (bytes && covered)
            return false;
        if (bytes)
            bequest->donor = tiling;
        covered += bytes;
    }
    if (bequest->writes && bequest->donor && has_other_remnants(bequest->donor))
        return false;
    return !bequest->needs_value ||
           (covered == datum_box_bytes(heir->data, NULL) && bequest->pieces <= MOST_PIECES);
}

/* Each heir starts with another piece. That spreads the load on the links, and the heirs over the
 * devices, since one that has no place yet goes where its first piece is. */
static berth_status take_pieces(const struct bequest *bequest, memory_id wanted)
{
    struct tile *heir = bequest->heir;
    struct tile *donors[MOST_PIECES];
    struct tile_walk walk;
    uint64_t count = 0;
    EACH_TILE_IN(tile, &walk, bequest->donor, bequest->box)
        donors[count++] = tile;
    uint64_t first = (uint64_t)(heir - heir->tiling->tiles);
    for (uint64_t nth = 0; nth < count; nth++)
        TRY(tile_take_piece(heir, donors[(first + nth) % count], wanted));
    tile_set_state(heir, TILE_SHARED);
    return BERTH_OK;
}

berth_status bequest_accept(const struct bequest *bequest, memory_id wanted)
{
    struct tile_walk walk;
    if (bequest->needs_value)
        TRY(take_pieces(bequest, wanted));
    if (bequest->writes && bequest->donor)
        EACH_TILE_IN(tile, &walk, bequest->donor, bequest->box)
            if (tile->state == TILE_OWNED) {
                tile_set_state(tile, TILE_REMNANT);
                tile->bytes_left = datum_box_bytes(tile->data, NULL);
            }
    return BERTH_OK;
}

void bequest_supersede(berth_tiling *tiling, const struct span *box)
{
    struct tile_walk walk;
    if (tiling->in_state[TILE_REMNANT])
        EACH_TILE_IN(tile, &walk, tiling, box)
            if (tile->state == TILE_REMNANT && !(tile->bytes_left -= bytes_within(tile, box)))
                tile_retire(tile, CARGO_NONE, NO_MEMORY);
}
