#include "places/sim/zones.h"

#include "places/sim/blocks.h"
#include "support/bits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct zone *zone_create(enum zone_kind kind, const struct pledge *box)
{
    struct zone head = {.kind = kind, .box = *box};
    head.bytes = footprint_linear(box->first, box->element_size);
    for (unsigned axis = 0; axis < box->rank; axis++)
        footprint_add_axis(&head.bytes, box->axes[axis].extent, box->axes[axis].stride);
    head.range.begin = (uintptr_t)box->first;
    head.range.end = head.range.begin + footprint_span(&head.bytes);
    head.examined = min_u64(footprint_bytes(&head.bytes), ZONE_MOST_BYTES);

    struct zone *zone = malloc(sizeof head + (zone_is_writable(&head) ? 0 : head.examined));
    if (zone)
        *zone = head;
    return zone;
}

struct run {
    char *first;
    uint64_t bytes;
};

/* The examined bytes that lie in a row from the n-th on. */
static struct run run_from(const struct zone *zone, uint64_t nth)
{
    const struct footprint *bytes = &zone->bytes;
    uint64_t skipped = footprint_bytes(bytes) - zone->examined;
    bool in_front = skipped && nth < zone->examined / 2;
    uint64_t left = (in_front ? zone->examined / 2 : zone->examined) - nth;
    uint64_t index = in_front ? nth : nth + skipped;

    uint64_t column = index % bytes->width;
    struct run run = {bytes->base + column, min_u64(bytes->width - column, left)};
    index /= bytes->width;
    for (unsigned axis = 0; axis < bytes->rank; index /= bytes->extent[axis++])
        run.first += index % bytes->extent[axis] * bytes->stride[axis];
    return run;
}

void zone_poison(const struct zone *zone)
{
    for (uint64_t done = 0; done < zone->examined;) {
        struct run run = run_from(zone, done);
        memset(run.first, FRESH_POISON, run.bytes);
        done += run.bytes;
    }
}

void zone_save(struct zone *zone)
{
    for (uint64_t done = 0; done < zone->examined;) {
        struct run run = run_from(zone, done);
        memcpy(zone->saved + done, run.first, run.bytes);
        done += run.bytes;
    }
}

static const struct zone *zone_of(const struct interval *range)
{
    return CONTAINER(range, struct zone, range);
}

static bool reads_some(const struct interval *found, const struct interval *probe)
{
    return zone_of(found)->box.kind != PLEDGE_OVERWRITES &&
           footprints_overlap(&zone_of(found)->bytes, &zone_of(probe)->bytes);
}

bool zone_is_also_read(const struct zone *zone, struct interval *pledged)
{
    return interval_find(pledged, &zone->range, reads_some) != NULL;
}

/* The zone's bytes that lie in a row from an address within its range: none, in a gap. */
static uint64_t rest_of_row(const struct zone *zone, uintptr_t address)
{
    const struct footprint *bytes = &zone->bytes;
    uint64_t offset = address - zone->range.begin;
    for (unsigned axis = bytes->rank; axis--; offset %= bytes->stride[axis])
        if (offset / bytes->stride[axis] >= bytes->extent[axis])
            return 0;
    return bytes->width - min_u64(offset, bytes->width);
}

static bool writes_byte(const struct interval *found, const struct interval *probe)
{
    return zone_is_writable(zone_of(found)) && rest_of_row(zone_of(found), probe->begin) > 0;
}

static const char *first_change_in(struct run run, const char *saved, struct interval *pledged)
{
    for (uint64_t at = 0; at < run.bytes;) {
        if (run.first[at] == saved[at]) {
            at++;
            continue;
        }
        uintptr_t address = (uintptr_t)run.first + at;
        const struct interval probe = {.begin = address, .end = address + 1};
        const struct interval *excuse = interval_find(pledged, &probe, writes_byte);
        if (!excuse)
            return run.first + at;
        at += rest_of_row(zone_of(excuse), address);
    }
    return NULL;
}

const char *zone_first_change(const struct zone *zone, struct interval *pledged)
{
    const char *change = NULL;
    for (uint64_t done = 0; done < zone->examined && !change;) {
        struct run run = run_from(zone, done);
        if (memcmp(run.first, zone->saved + done, run.bytes) != 0)
            change = first_change_in(run, zone->saved + done, pledged);
        done += run.bytes;
    }
    return change;
}

struct position {
    char text[BERTH_MAX_RANK * sizeof "-9223372036854775808, "];
};

static struct position position_of(const struct pledge *box, const char *byte)
{
    int64_t indices[BERTH_MAX_RANK];
    uint64_t offset = (uint64_t)(byte - box->first);
    for (unsigned axis = box->rank; axis--;) {
        const struct pledged_axis *along = &box->axes[axis];
        uint64_t steps = along->extent > 1 ? offset / along->stride : 0;
        indices[axis] = along->origin + (int64_t)steps;
        offset -= steps * along->stride;
    }
    struct position position = {"0"};
    size_t length = 0;
    for (unsigned axis = 0; axis < box->rank; axis++)
        length += (size_t)snprintf(position.text + length, sizeof position.text - length,
                                   "%s%" PRId64, axis ? ", " : "", indices[axis]);
    return position;
}

static const char *offence_in(const struct zone *zone)
{
    if (zone->kind == ZONE_BORDER)
        return "lies outside the part that it declared";
    return zone->box.kind == PLEDGE_READS_HALO ? "it has only as a read-only halo"
                                               : "it declared read-only";
}

struct account zone_account(const struct zone *zone, const char *changed_byte)
{
    const struct pledge *box = &zone->box;
    struct account account = {"wrote past the end of its scratch"};
    if (zone->kind != ZONE_OVERHANG)
        (void)snprintf(account.text, sizeof account.text,
                       "wrote element [%s] of datum \"%s\", which %s",
                       position_of(box, changed_byte).text, box->datum, offence_in(zone));
    else if (box->datum)
        (void)snprintf(account.text, sizeof account.text, "wrote past the end of datum \"%s\"",
                       box->datum);
    return account;
}
