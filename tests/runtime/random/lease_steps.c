/* Steps that borrow a datum, and work on it themselves. */
#include "tests/runtime/random/program.h"

/* Who works on what a blocking lease lends. Any member's device can address a whole composite. */
static struct runner draw_borrower(struct program *program, const struct spot *spot)
{
    if (spot->kind == AT_COMPOSITE) {
        int device = spot->crew->runners[draw(program, spot->crew->count)].device;
        return draw_runner(program, IN_DEVICE, device);
    }
    enum setting_kind kind = spot->kind == AT_CUDA_CONTEXT ? IN_CUDA_CONTEXT : IN_DEVICE;
    return draw_runner(program, kind, spot->device);
}

static void work_on_loan(struct program *program, const struct runner *borrower,
                         const struct work *work)
{
    if (borrower->kind == IN_STREAM) {
        caller_launch(program->rig, borrower->exec.detail, work);
    } else if (borrower->kind == IN_CUDA_CONTEXT) {
        berth_stream stream = caller_own_context(program->rig, borrower->device).stream;
        caller_launch(program->rig, stream, work);
        caller_synchronize(program->rig, stream);
    } else {
        caller_run(program->rig, borrower->device, work);
    }
}

static bool may_borrow(const struct program *program, struct runner borrower,
                       const struct access *access)
{
    struct crew crew = crew_of(borrower);
    uint64_t room = room_needed(&access->spot, access->datum);
    if (access->spot.kind == AT_COMPOSITE && borrower.device == HOST)
        return room == 0;
    return crew_may_name(program, &crew, access) && room <= program->task_room;
}

/* Lends a datum: in the borrower's stream if it is one, and else blocking. */
static void lend(struct program *program, struct access access, struct runner borrower)
{
    struct datum *datum = access.datum;
    berth_place place = access.spot.place;
    berth_stream stream = borrower.kind == IN_STREAM ? borrower.exec.detail : NULL;
    berth_mode mode = access.mode = draw_mode(program, &access);
    if (!may_borrow(program, borrower, &access))
        return;
    struct action action = {draw_job(program, 1), {access}, 1, .group = NO_GROUP};
    action.job.modes[0] = (uint8_t)mode;
    action.job.approaches[0].last_word = datum->last_word;
    narrate_action(program, "acquire", borrower.exec, &action);

    berth_lease *lease;
    berth_status status =
        RISK(program, stream ? berth_data_acquire_on(datum->handle, place, mode, stream, &lease)
                             : berth_data_acquire(datum->handle, place, mode, &lease));
    datum->contents->write_was_refused |= status != BERTH_OK && mode == BERTH_WRITE;
    /* Unlike a task that is skipped, a lease that is refused spoils nothing. */
    if (!was_handed_over(program, status, input_taints(program, &action), !stream))
        return;
    model_do(program, &action);
    tally_spot(program, LEASE_PLACES, &access.spot, datum);
    submit_meanwhile(program);

    struct work work = work_of_lease(lease, action.job, datum->extent);
    /* A GPU is lent pinned memory, which need not be the instance kept at the host. */
    bool may_be_pinned = stream && place.kind == BERTH_PLACE_HOST;
    if (datum->kept_address && berth_place_equal(place, datum->kept_at.place) && !may_be_pinned)
        EXPECT(work.views[0].base == datum->kept_address);
    work_on_loan(program, &borrower, &work);
    narrate(program, "release");
    EXPECT_TROUBLE(program, RISK(program, berth_lease_release(lease)), 0);
}

static bool draw_loan(struct program *program, const struct crew *favourite, struct access *access)
{
    *access = (struct access){draw_datum(program), .spot.device = HOST};
    if (!access->datum || one_in(program, 4))
        return access->datum != NULL;
    if (access->datum->kept_address && one_in(program, 2)) {
        access->spot = access->datum->kept_at;
        return true;
    }
    return draw_spot(program, access->datum, favourite, &access->spot);
}

void step_acquire(struct program *program)
{
    struct access access;
    if (draw_loan(program, NULL, &access))
        lend(program, access, draw_borrower(program, &access.spot));
}

void step_acquire_on_stream(struct program *program)
{
    struct crew crew = crew_of(draw_runner(program, IN_STREAM, draw_device(program)));
    struct access access;
    if (draw_loan(program, &crew, &access))
        lend(program, access, crew.runners[0]);
}
