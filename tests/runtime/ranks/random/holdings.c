/* Which ranks hold each version, and so what must travel. */
#include "support/bits.h"
#include "tests/runtime/ranks/random/spread.h"

void feature_if(struct program *program, enum feature feature, bool seen)
{
    spread_of(program)->features |= seen ? BIT(feature) : 0;
}

int draw_rank(struct program *program)
{
    return (int)draw(program, (uint32_t)spread_of(program)->ranks);
}

struct holding *holding_of(struct program *program, const struct datum *datum)
{
    return &spread_of(program)->holdings[datum - program->data];
}

/* Whether all of it has a value, so that it can travel. */
bool is_whole(struct datum *datum)
{
    return is_written(&(struct access){.datum = datum});
}

/* What spoils a part may spoil all of it, for other ranks. */
void spread_doubt(struct datum *datum)
{
    datum_taint(datum, datum_taints(datum) ? DOUBTED : 0);
}

static void deliver(struct program *program, int rank, uint64_t bytes)
{
    struct spread *spread = spread_of(program);
    spread->bytes_due += rank == spread->rank ? bytes : 0;
}

void holding_read(struct program *program, struct holding *holding, int rank, uint64_t bytes)
{
    if (rank != holding->owner && !(holding->holders & BIT(rank)))
        deliver(program, rank, bytes);
    holding->holders |= BIT(rank);
}

void holding_write(struct program *program, struct holding *holding, int rank, uint64_t bytes)
{
    if (rank != holding->owner)
        deliver(program, holding->owner, bytes);
    holding->holders = BIT(rank);
}

static void note_crossing(struct program *program, const struct access *access)
{
    static const enum feature by_memory[MEMORY_KINDS] = {FEATURE_PAGEABLE, FEATURE_PINNED,
                                                         FEATURE_MANAGED, FEATURE_ON_DEVICE};
    struct datum *datum = access->datum;
    feature_if(program, FEATURE_TOKEN, is_token(datum));
    if (is_token(datum))
        return;
    bool is_own = datum->reducer >= REDUCER_OWN;
    feature_if(program, datum->memory.words ? by_memory[datum->memory.kind] : FEATURE_SHAPE_ONLY,
               true);
    bool is_strided = datum->home.stride[1] > datum->extent[0] * (datum->last_word + 1);
    feature_if(program, FEATURE_STRIDED, is_strided);
    feature_if(program, is_strided ? FEATURE_BULKY_AND_STRIDED : FEATURE_BULKY, datum->last_word);
    feature_if(program, FEATURE_WRAPPED_ON_ALL, holding_of(program, datum)->is_wrapped_on_all);
    feature_if(program, FEATURE_READ_ONLY, datum->read_only);
    feature_if(program, FEATURE_BOX, access->box.rank > 0);
    feature_if(program, FEATURE_READ, access->mode == BERTH_READ);
    feature_if(program, FEATURE_WRITE, access->mode == BERTH_WRITE);
    feature_if(program, FEATURE_UPDATE, access->mode == BERTH_UPDATE);
    feature_if(program, FEATURE_COMMUTE, access->mode == BERTH_COMMUTE);
    feature_if(program, is_own ? FEATURE_CUSTOM_REDUCTION : FEATURE_BUILT_IN_REDUCTION,
               access->mode == BERTH_REDUCE);
    feature_if(program, access->mode == BERTH_WRITE ? FEATURE_RECOVERY : FEATURE_SPOILED_INPUT,
               datum_taints(datum) & SPOILED);
}

/* Comes before the serial run's step. A task's reads must be noted before its writes. */
void note_access(struct program *program, const struct access *access, int rank)
{
    struct datum *datum = access->datum;
    struct holding *holding = holding_of(program, datum);
    if (rank != holding->owner)
        note_crossing(program, access);
    spread_of(program)->is_blurred |= access->mode == BERTH_REDUCE || datum_taints(datum);
    if (access->mode & BERTH_READ || access->box.rank > 0)
        holding_read(program, holding, rank, datum_bytes(datum));
    if (access->mode & BERTH_WRITE) {
        holding_write(program, holding, rank, datum_bytes(datum));
        datum->write_back &= spread_of(program)->rank == holding->owner;
    }
}
