/* Logical data, as the scheduler sees it.
 *
 *   datum -+- instance -- instance      its bytes, in each memory that uses it
 *          +- region ---- region        disjoint boxes that cover it; usually one
 *          |    +- replica -- replica   that box in one instance: valid or not, and who used it
 *          +- access ---- access        of tasks not yet issued, in program order */
#ifndef BERTH_SCHEDULER_DATUM_H
#define BERTH_SCHEDULER_DATUM_H

#include "places/copy.h"
#include "places/pinning.h"
#include "scheduler/job.h"
#include "scheduler/memory_id.h"
#include "scheduler/stamp.h"
#include "support/interval_tree.h"

#include <berth/data.h>

/* A box is an array of these, one an axis. A null box is the whole datum. */
struct span {
    uint64_t begin, end;
};

enum tile_side {
    BEFORE,
    AFTER
};

/* A block of memory. With no datum it is scratch, or lies in the cache. */
struct instance {
    char *address;
    struct instance *next; /* of the same datum */
    berth_data *data;
    struct shelf *shelf; /* null for wrapped memory */
    union {
        struct link link; /* among its memory's victims, or on its shelf */
        uint32_t place;   /* among those that are expected */
    };
    struct stamp inherited; /* its allocation, or the uses of its last owner */
    uint32_t pins;          /* tasks that count on it staying */
    memory_id memory;
    uint32_t used_at; /* by the clock of its memory's victims */
    uint8_t standing; /* an enum standing */
    bool kept;
    bool unused : 1;       /* since it was allocated */
    bool is_refuge : 1;    /* a peer's eviction has filled it */
    uint8_t prefetched_to; /* for managed memory */
};

struct replica {
    struct replica *next; /* of the same region */
    struct stamp written;
    struct stamp read[2]; /* since then: by tasks and by copies, apart so that both stay tight */
    memory_id memory;
    bool valid;
};

struct region {
    struct region *next;
    struct span *box;
    struct replica *replicas;
    struct failure *spoiled;
    /* Its last writer. This names no stream unless that may yet turn out to have failed. */
    struct stamp doubt;
};

static inline uint64_t region_version(const struct region *region)
{
    return stamp_tick(region->doubt);
}

struct axis {
    uint64_t extent;
    uint64_t home_stride; /* in elements */
};

/* The layout of a tile that has a halo. Its margins follow it (frame.h). */
struct frame {
    uint64_t extent[BERTH_MAX_RANK]; /* with the halo */
    uint64_t origin;                 /* of the tile itself in an instance, in bytes */
    uint64_t margin_count;
};

enum datum_stage {
    DATUM_LIVE,
    DATUM_DOOMED,  /* destroyed by the caller, with accesses left */
    DATUM_LEAVING, /* its farewell is under way */
    DATUM_DRAINED  /* only its users keep it */
};

/* Of a result that goes home before anybody asks. */
enum journey_state {
    JOURNEY_NONE,
    JOURNEY_DUE,
    JOURNEY_MADE, /* and nobody has asked for it yet */
    JOURNEY_NEVER /* one was wasted */
};

enum pin_state {
    PIN_NONE,
    PIN_WANTED,
    PIN_HELD
};

struct berth_data {
    /* Fixed, or guarded by the submission lock. These come first, and the fields that the scheduler
     * writes come last, so that the two sides share no cache line. */
    berth_context *context;
    struct sharing *sharing; /* for a caller's datum, if the context spans ranks */
    uint64_t bytes;          /* of one of Berth's own instances: packed, and with any halo */
    uint64_t element_size;
    struct frame *frame;
    berth_dtype dtype;
    uint8_t rank;
    bool recorded : 1;          /* some recording has named it */
    bool write_was_refused : 1; /* after it was posted, so `defined` may be wrong */
    bool rewritten_at_home;     /* all of it, by the latest write to be submitted */
    uint8_t size_class;         /* if it is pooled */
    memory_id home_memory;      /* NO_MEMORY if shape-only; data with no bytes have a nominal one */
    bool token : 1, read_only : 1, writes_back : 1, has_callback : 1, has_pinning : 1,
        has_length : 1;
    bool is_tile : 1;
    bool is_pooled : 1;                      /* this record is a block of the inbox */
    bool only_orders : 1;                    /* a token that carries no failure */
    bool stands_in : 1, is_private_copy : 1; /* see reduction.h */
    bool slow_release : 1;   /* releasing it may wait for a device, so an I/O thread does that */
    bool home_is_closed : 1; /* to peers, perhaps: it is in a pool or a mapping of the caller's */
    bool defined;            /* a read submitted now would find a value */
    uint8_t upkeep;          /* why its uses take the slow path of runtime/upkeep.h, or zero */
    uint64_t broadcast_to;   /* the devices that a broadcast submitted so far has given the value */
    struct reduction *reduction; /* if it has a reducer, or stands in for one that has */
    union {
        struct family *family; /* null unless it has tiles */
        struct tile *tile;
    };
    struct interval claim;
    union {
        struct {
            struct link unsettled; /* among the data that the next wait must write home */
            struct link registered;
        };
        struct job farewell; /* the scheduler's, once the caller has destroyed it */
    };

    /* Guarded by the scheduler's lock. */
    struct list accesses;
    uint32_t gates;           /* among those */
    uint32_t unissued;        /* accesses of tasks not yet issued; those with an empty box too */
    uint32_t users;           /* accesses of tasks that have not retired */
    uint8_t stage;            /* an enum datum_stage */
    uint8_t pin;              /* an enum pin_state */
    bool studied;             /* by automatic replay */
    struct turn *newest_turn; /* of those that commuting tasks have claimed */
    uint8_t journey;          /* an enum journey_state */
    uint8_t journey_from : 7;
    bool evicted_idle : 1; /* and it was last used at `idle_since` */
    /* Fixed, but here is room. By side, a bit for each axis along which a tile has a neighbour. */
    uint8_t parent_goes_on[2];
    struct instance *instances;
    struct region first_region;
    struct replica home_replica;
    struct instance home;
    struct link homeward;
    uint32_t idle_since;
    uint32_t item; /* in the outline */

    struct axis axes[]; /* `rank` of them, then any length, callback and pinning, and its name */
};

struct callback {
    void (*release)(void *user);
    void *user;
};

/* Guarded by the scheduler's lock. */
static inline uint64_t *datum_length(const berth_data *data)
{
    return (uint64_t *)&data->axes[data->rank];
}

static inline struct callback *datum_callback(const berth_data *data)
{
    return (struct callback *)(datum_length(data) + data->has_length);
}

static inline struct pinning *datum_pinning(const berth_data *data)
{
    return (struct pinning *)(datum_callback(data) + data->has_callback);
}

static inline char *datum_name(const berth_data *data)
{
    return (char *)(datum_pinning(data) + data->has_pinning);
}

static inline struct instance *datum_instance(const berth_data *data, memory_id memory)
{
    struct instance *instance = data->instances;
    while (instance && instance->memory != memory)
        instance = instance->next;
    return instance;
}

static inline struct span box_span(const berth_data *data, const struct span *box, unsigned axis)
{
    return box ? box[axis] : (struct span){0, data->axes[axis].extent};
}

/* Neither box is empty. */
static inline bool boxes_overlap(const berth_data *data, const struct span *a, const struct span *b)
{
    for (unsigned axis = 0; a && b && axis < data->rank; axis++)
        if (a[axis].end <= b[axis].begin || b[axis].end <= a[axis].begin)
            return false;
    return true;
}

static inline bool box_covers(const berth_data *data, const struct span *outer,
                              const struct span *inner)
{
    for (unsigned axis = 0; outer && axis < data->rank; axis++) {
        struct span span = box_span(data, inner, axis);
        if (span.begin < outer[axis].begin || span.end > outer[axis].end)
            return false;
    }
    return true;
}

/* The two overlap. */
static inline void box_intersect(const berth_data *data, const struct span *a, const struct span *b,
                                 struct span *common)
{
    for (unsigned axis = 0; axis < data->rank; axis++) {
        struct span first = box_span(data, a, axis);
        struct span second = box_span(data, b, axis);
        common[axis] =
            (struct span){max_u64(first.begin, second.begin), min_u64(first.end, second.end)};
    }
}

static inline bool datum_is_closed_in(const berth_data *data, memory_id memory)
{
    return data->home_is_closed && memory == data->home_memory;
}

/* Makes the wrapped memory the datum's one, valid, instance. */
void datum_set_home(berth_data *data, void *address, memory_id memory);

/* As it is packed. */
berth_shape datum_shape(const berth_data *data);

/* The geometry of the datum's instance in a memory. Strides are in elements, offsets in bytes. */
uint64_t datum_stride(const berth_data *data, memory_id memory, unsigned axis);
uint64_t datum_box_bytes(const berth_data *data, const struct span *box);
uint64_t datum_offset(const berth_data *data, memory_id memory, const struct span *box);
struct footprint datum_footprint(const berth_data *data, memory_id memory, const struct span *box,
                                 void *box_address);

/* Where a box begins in an instance. */
struct spot {
    const struct instance *instance;
    char *address;
};

static inline struct spot spot_of(const struct instance *instance, const struct span *box)
{
    return (struct spot){instance,
                         instance->address + datum_offset(instance->data, instance->memory, box)};
}

/* A copy of a box between two places that hold it. */
struct box_end {
    const berth_data *data;
    memory_id memory;
    char *address; /* of the box */
};

void datum_describe_copy(struct box_end to, struct box_end from, const struct span *box,
                         struct box_copy *copy);

/* The address in `to` of the byte that `address` is in `from`, or null if it is none of the
 * datum's. */
void *datum_translate(const struct instance *from, const void *address, const struct instance *to);

static inline struct footprint datum_home_footprint(const berth_data *data)
{
    return datum_footprint(data, data->home_memory, NULL, data->home.address);
}

#endif
