/* Grids, and every kind of place. */
#include "tests/runtime/tour/tour.h"

static const berth_reach own_share = {0}, with_a_halo = {.halo = {1}, .periodic = 1};

static berth_status add_one_to_share(berth_task *task)
{
    uint32_t *words = berth_task_data(task, 0);
    berth_range own = berth_task_share(task, 0).axis[0];
    for (uint64_t i = own.begin; i < own.end; i = berth_range_next(own, i))
        words[i]++;
    return BERTH_OK;
}

static const berth_kind adder = {"adder", add_one_to_share, .cpu = add_one_to_share};

static berth_exec grid_of(struct tour *tour, const berth_exec *members, size_t count)
{
    berth_exec grid = {0};
    INSIST(berth_grid_create(tour->rig->machine, members, count, NULL, &grid));
    return grid;
}

static berth_exec pair(struct tour *tour)
{
    return grid_of(tour, (berth_exec[]){tour_device(tour, 0), tour_device(tour, 1)}, 2);
}

/* The second device if the first two reach each other, and else the first. */
static berth_exec peer(const struct tour *tour)
{
    return tour_device(tour, tour->rig->backend & (ON_PEERS | ON_SPLIT) ? 1 : 0);
}

static void add_by_shares(struct tour *tour, struct tally *x, const berth_kind *kind,
                          berth_exec grid)
{
    INSIST(BERTH_SUBMIT(tour->rig->context, .kind = kind, .on = grid,
                        BERTH_DEPS(berth_reaching(berth_update(x->data), &own_share))));
    x->value++;
}

static void add_at(struct tour *tour, struct tally *x, berth_exec on, berth_place at)
{
    INSIST_ADD(1, .on = on, BERTH_DEPS(berth_at(berth_update(x->data), at)));
    x->value++;
}

/* The words go through a box that lies across a device's block and the host's. */
static void through_a_composite(struct tour *tour, struct tally *x)
{
    const uint64_t block = WORDS_IN(tour->block_bytes);
    const berth_box across = {1, {block - WORDS / 2}, {WORDS}};
    const berth_exec members[] = {tour_device(tour, 0), berth_exec_host()};
    berth_exec grid = grid_of(tour, members, COUNT_OF(members));
    berth_place at = {0};
    INSIST(berth_place_composite(tour->rig->machine, grid, NULL, &at));
    berth_data *large = tour_blank(tour, 2 * block);
    berth_dep write = berth_within(berth_at(berth_write(large), at), &across);
    berth_dep read = berth_within(berth_read(large), &across);
    INSIST_ADD(1, .on = members[0], BERTH_DEPS(berth_read(x->data), write));
    INSIST_ADD(0, .on = members[1], BERTH_DEPS(read, berth_write(x->data)));
    x->value++;
    berth_data_destroy(large);
}

static void writing_together(struct tour *tour, struct tally *x)
{
    berth_exec grid = grid_of(tour, (berth_exec[]){tour_device(tour, 0), peer(tour)}, 2);
    berth_place at = {0};
    INSIST(berth_place_composite(tour->rig->machine, grid, NULL, &at));
    INSIST(BERTH_SUBMIT(tour->rig->context, .kind = &adder, .on = grid,
                        BERTH_DEPS(berth_at(berth_update(x->data), at))));
    x->value++;
}

static void by_shares_and_broadcasts(struct tour *tour, struct tally *x)
{
    berth_context *context = tour->rig->context;
    berth_exec grid = pair(tour);
    berth_place replicas = {0};
    add_by_shares(tour, x, &adder, grid);
    INSIST(BERTH_SUBMIT(context, .kind = &idle_kind, .on = grid,
                        BERTH_DEPS(berth_reaching(berth_read(x->data), &with_a_halo))));
    INSIST(BERTH_SUBMIT(context, .kind = &idle_kind, .on = grid,
                        BERTH_DEPS(berth_at(berth_read(x->data), berth_place_deferred()))));
    add_at(tour, x, berth_exec_host(), berth_place_host());
    INSIST(berth_place_replicated(tour->rig->machine, grid, BERTH_ALL_AXES, &replicas));
    INSIST(berth_data_prefetch(x->data, replicas));
    add_by_shares(tour, x, &adder, grid);
}

static void with_many_dependencies(struct tour *tour, struct tally *x)
{
    berth_exec grid = pair(tour);
    berth_dep deps[40];
    for (size_t i = 0; i < COUNT_OF(deps); i++)
        deps[i] = berth_read(x->data);
    INSIST(BERTH_SUBMIT(tour->rig->context, .kind = &idle_kind, .on = grid, .deps = deps,
                        .dep_count = COUNT_OF(deps)));
}

static void collectively(struct tour *tour, struct tally *x)
{
    static const berth_kind collective = {"collective", add_one_to_share, add_one_to_share,
                                          .collective = BERTH_ON};
    if (tour->rig->devices > tour->rig->split)
        add_by_shares(tour, x, &collective, pair(tour));
}

static void by_members_that_reduce(struct tour *tour, struct tally *x)
{
    berth_exec grid = pair(tour);
    INSIST(berth_data_reduce_by(x->data, BERTH_REDUCE_SUM, BERTH_UINT32));
    INSIST_ADD(1, .on = grid, BERTH_DEPS(berth_reduce(x->data)));
    x->value += 2;
}

static void by_open_members(struct tour *tour, struct tally *x)
{
    berth_exec grid = grid_of(tour, (berth_exec[]){berth_exec_host(), tour_device(tour, 0)}, 2);
    berth_task *task = NULL;
    CALL(BERTH_BEGIN(tour->rig->context, &task, .on = grid,
                     BERTH_DEPS(berth_reaching(berth_update(x->data), &own_share))));
    while (task)
        FINALLY(berth_task_next(&task));
}

static void in_parts_of_a_device(struct tour *tour, struct tally *x)
{
    static const struct {
        berth_scope scope;
        uint32_t amount;
    } splits[] = {{BERTH_SCOPE_GREEN, 16}, {BERTH_SCOPE_DOMAIN, 0}, {BERTH_SCOPE_STREAM, 2}};
    for (size_t i = 0; i < COUNT_OF(splits) && tour->rig->devices > 0; i++, x->value++) {
        berth_exec parts = {0}, two = {0};
        INSIST(berth_exec_split(tour->rig->machine, berth_exec_device(0), splits[i].scope,
                                splits[i].amount, &parts));
        INSIST(berth_grid_tile(parts, (uint32_t[]){2}, (uint32_t[]){0}, &two));
        CALL(BERTH_SUBMIT(tour->rig->context, .kind = &adder, .on = two,
                          BERTH_DEPS(berth_update(x->data))));
    }
}

static void at_plain_places(struct tour *tour, struct tally *x)
{
    add_at(tour, x, berth_exec_host_node(0), berth_place_host_node(0));
    add_at(tour, x, tour_device(tour, 0), berth_place_managed());
    add_at(tour, x, tour_device(tour, 1), berth_place_host());
    if (tour->rig->devices == 0)
        return;
    add_at(tour, x, berth_exec_auto(), berth_place_auto());
    add_at(tour, x, peer(tour), berth_place_device(0));
}

static void at_places_of_ones_own(struct tour *tour, struct tally *x)
{
    berth_machine *machine = tour->rig->machine;
    berth_resource *resource = NULL;
    INSIST(berth_resource_create_pinned(&(berth_pinned_desc){.machine = machine}, &resource));
    add_at(tour, x, tour_device(tour, 0), berth_place_user(resource));
    berth_resource_release(resource);
    if (!tour->own_context)
        return;
    berth_exec on = {0};
    INSIST(berth_exec_cuda_context(machine, tour->own_context, &on));
    add_at(tour, x, on, berth_place_affine());
}

static const struct stop stops[] = {
    STOP(through_a_composite),    STOP(writing_together),     STOP(by_shares_and_broadcasts),
    STOP(with_many_dependencies), STOP(collectively),         STOP(by_members_that_reduce),
    STOP(by_open_members),        STOP(in_parts_of_a_device), STOP(at_plain_places),
    STOP(at_places_of_ones_own),
};

const struct route place_route = {stops, COUNT_OF(stops)};
