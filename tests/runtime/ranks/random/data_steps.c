/* Steps that define, gather, lend and give up data that have owners.
 *
 * Away from the owner, a datum's `write_back` says whether its memory is promised the value. */
#include "tests/runtime/ranks/random/spread.h"

#include <string.h>

/* Gives the memory other values than the owner's, and leaves the draws in step with that rank's. */
static void fill_with_decoys(struct program *program, const struct datum *datum)
{
    struct contents contents;
    struct datum decoy = {.contents = &contents,
                          .memory = datum->memory,
                          .home = datum->home,
                          .last_word = datum->last_word};
    memcpy(decoy.extent, datum->extent, sizeof decoy.extent);
    uint64_t random = program->random;
    home_fill(program, &decoy);
    program->random = random;
}

static void adapt_to_a_stranger(struct program *program, struct datum *datum, berth_data_desc *desc)
{
    struct holding *holding = holding_of(program, datum);
    if (holding->is_wrapped_on_all && !datum->read_only) {
        holding->takes_gathers = datum->write_back;
        fill_with_decoys(program, datum);
    } else {
        home_take_back(program, datum);
    }
    datum->write_back = false;
    if (!holding->is_wrapped_on_all)
        desc->memory = NULL;
}

/* Leaves room for it to be rounded up to whole elements. */
static uint32_t draw_bulk(struct program *program)
{
    return BERTH_MAX_NOTE_BYTES +
           draw(program, MAX_BULKY_BYTES - BERTH_MAX_NOTE_BYTES - MAX_SMALL_BYTES);
}

/* An array like `pattern`, or of any shape if that is null. Null if there are too many. */
struct datum *define_owned(struct program *program, const struct datum *pattern)
{
    if (program->data_count == MAX_DATA)
        return NULL;
    struct datum *datum = new_datum(program);
    struct holding *holding = holding_of(program, datum);
    draw_extents(program, datum, pattern ? pattern->rank : 1 + draw(program, WORK_AXES));
    if (pattern) {
        memcpy(datum->extent, pattern->extent, sizeof datum->extent);
        datum->last_word = pattern->last_word;
    } else if (spread_of(program)->has_bulky_data && !one_in(program, 3)) {
        datum->last_word = draw_bulk(program) / (uint32_t)datum_bytes(datum);
    }
    if (!one_in(program, 3))
        draw_home(program, datum);
    holding->owner = draw_rank(program);
    holding->is_wrapped_on_all = datum->memory.words && one_in(program, 2);
    narrate_datum(program, datum);
    narrate(program, "  owned by rank %d%s", holding->owner,
            holding->is_wrapped_on_all ? ", and wrapped on all" : "");

    berth_data_desc desc = describe_datum(program, datum);
    desc.owner = holding->owner;
    if (spread_of(program)->rank != holding->owner)
        adapt_to_a_stranger(program, datum, &desc);
    EXPECT_OK(berth_data_define(program->rig->context, &desc, &datum->handle));
    return datum;
}

void step_define_owned(struct program *program)
{
    if (program->data_count == MAX_DATA || !one_in(program, 10)) {
        define_owned(program, NULL);
        return;
    }
    struct datum *token = new_datum(program);
    narrate_datum(program, token);
    EXPECT_OK(berth_data_create_token(program->rig->context, &token->handle));
}

static void note_read_by_all(struct program *program, struct datum *datum)
{
    for (int rank = 0; rank < spread_of(program)->ranks; rank++)
        note_access(program, &(struct access){datum, .mode = BERTH_READ}, rank);
}

void step_gather(struct program *program)
{
    struct datum *datum = draw_array(program);
    if (!datum || !is_whole(datum))
        return;
    struct holding *holding = holding_of(program, datum);
    int rank = one_in(program, 2) ? BERTH_EVERY_RANK : draw_rank(program);
    narrate(program, "gather %s to rank %d", datum->name, rank);
    EXPECT_OK(berth_data_gather(datum->handle, rank));
    note_trouble(program, NO_GROUP, datum_taints(datum));
    if (rank == BERTH_EVERY_RANK)
        note_read_by_all(program, datum);
    else
        note_access(program, &(struct access){datum, .mode = BERTH_READ}, rank);
    if (rank == BERTH_EVERY_RANK || rank == spread_of(program)->rank)
        datum->write_back |= holding->takes_gathers;
    feature_if(program, rank == BERTH_EVERY_RANK ? FEATURE_GATHER_TO_ALL : FEATURE_GATHER_TO_ONE,
               holding->is_wrapped_on_all && rank != holding->owner);
}

/* Every rank checks what it is lent, but only the owner writes the right values. */
static void work_on_loan(struct program *program, berth_lease *lease, const struct action *action,
                         int device)
{
    const struct datum *datum = action->accesses->datum;
    struct work work = work_of_lease(lease, action->job, datum->extent);
    caller_run(program->rig, device, &work);
    work.job.digest = NULL;
    work.job.operand++;
    if (spread_of(program)->rank != holding_of(program, datum)->owner)
        caller_run(program->rig, device, &work);
    EXPECT_OK(berth_lease_release(lease));
}

void step_lend_everywhere(struct program *program)
{
    struct access access = {draw_array(program), .spot.device = HOST};
    struct datum *datum = access.datum;
    if (!datum)
        return;
    berth_mode mode = draw_mode(program, &access);
    access.mode = mode == BERTH_COMMUTE ? BERTH_UPDATE : mode;
    int device = draw_device_or_host(program);
    struct action action = {draw_job(program, 1), {access}, 1, .group = NO_GROUP};
    action.job.approaches[0].last_word = datum->last_word;
    action.job.modes[0] = (uint8_t)access.mode;
    narrate_action(program, "acquire", draw_runner(program, IN_DEVICE, device).exec, &action);

    berth_lease *lease;
    berth_place place = device == HOST ? berth_place_host() : berth_place_device(device);
    berth_status status = berth_data_acquire(datum->handle, place, access.mode, &lease);
    spread_of(program)->is_blurred |= status != BERTH_OK;
    if (!EXPECT_TROUBLE(program, status, input_taints(program, &action))) {
        /* The copies that were gathered may have been given up for the write. */
        datum->write_back &= spread_of(program)->rank == holding_of(program, datum)->owner;
        return;
    }
    if (access.mode & BERTH_READ)
        note_read_by_all(program, datum);
    note_access(program, &access, holding_of(program, datum)->owner);
    model_do(program, &action);
    work_on_loan(program, lease, &action, device);
    feature_if(program, access.mode == BERTH_READ ? FEATURE_READ_LEASE : FEATURE_WRITE_LEASE, true);
}

void step_give_up(struct program *program)
{
    bool unwraps = one_in(program, 3);
    feature_if(program, unwraps ? FEATURE_UNWRAPPING : FEATURE_DESTRUCTION, draw_whole(program));
    (unwraps ? step_unwrap : step_destroy)(program);
}

void step_discard_everywhere(struct program *program)
{
    struct datum *datum = draw_array(program);
    if (!datum || datum->read_only)
        return;
    struct holding *holding = holding_of(program, datum);
    feature_if(program, FEATURE_DISCARD, holding->holders);
    note_access(program, &(struct access){datum, .mode = BERTH_WRITE}, holding->owner);
    discard(program, datum);
}
