/* Equality, order and hashes. Where Berth has made a place, neither its rank nor its hash depends
 * on an address, so a program that sorts places does the same on each run. */
#include "places/algebra/kinds.h"
#include "support/random.h"

/* In order of significance. `identity` parts only those places that are of different machines. */
struct rank {
    int64_t kind, device;
    uint64_t detail;
    uintptr_t identity;
};

static uint64_t site_rank(const struct site *site)
{
    return site->foreign ? (uintptr_t)site->foreign : (uint64_t)site->sms << 32 | site->index;
}

static struct rank place_rank(berth_place place)
{
    struct rank rank = {place.kind, place.device, (uintptr_t)place.detail, (uintptr_t)place.detail};
    berth_place_kind kind = place_kind(place);
    if (kind == BERTH_PLACE_GREEN || kind == BERTH_PLACE_CUDA_CONTEXT)
        rank.detail = site_rank(place.detail);
    if (kind == BERTH_PLACE_COMPOSITE || kind == BERTH_PLACE_REPLICATED)
        rank.detail = ((const struct compound *)place.detail)->serial;
    return rank;
}

static struct rank exec_rank(berth_exec exec)
{
    struct rank rank = {exec.kind, exec.device, (uintptr_t)exec.detail, (uintptr_t)exec.detail};
    if (exec_site(exec))
        rank.detail = site_rank(exec_site(exec));
    if (exec_grid(exec))
        rank.detail = exec_grid(exec)->base.serial;
    return rank;
}

static int rank_compare(struct rank a, struct rank b)
{
    if (a.kind != b.kind)
        return a.kind < b.kind ? -1 : 1;
    if (a.device != b.device)
        return a.device < b.device ? -1 : 1;
    if (a.detail != b.detail)
        return a.detail < b.detail ? -1 : 1;
    return (a.identity > b.identity) - (a.identity < b.identity);
}

static uint64_t rank_hash(struct rank rank)
{
    return scramble(scramble((uint64_t)rank.kind << 32 | (uint32_t)rank.device) + rank.detail);
}

int berth_place_compare(berth_place a, berth_place b)
{
    return rank_compare(place_rank(a), place_rank(b));
}

int berth_exec_compare(berth_exec a, berth_exec b)
{
    return rank_compare(exec_rank(a), exec_rank(b));
}

bool berth_place_equal(berth_place a, berth_place b)
{
    return a.kind == b.kind && a.device == b.device && a.detail == b.detail;
}

bool berth_exec_equal(berth_exec a, berth_exec b)
{
    return a.kind == b.kind && a.device == b.device && a.detail == b.detail;
}

uint64_t berth_place_hash(berth_place place)
{
    return rank_hash(place_rank(place));
}

uint64_t berth_exec_hash(berth_exec exec)
{
    return rank_hash(exec_rank(exec));
}
