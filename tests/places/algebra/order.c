/* Equality, order and hashes, over places of every kind. */
#include "tests/places/algebra/specimens.h"

enum {
    MOST = 64
};

/* No two are built alike. */
struct collection {
    size_t place_count, exec_count;
    berth_place places[MOST];
    berth_exec execs[MOST];
};

static void collect_execs(struct rig *rig, const struct specimens *specimens,
                          struct collection *all)
{
    berth_exec pair[] = {berth_exec_device(0), berth_exec_device(1)};
    berth_exec execs[] = {
        {0},
        {0},
        berth_exec_auto(),
        berth_exec_host(),
        berth_exec_host_node(0),
        berth_exec_host_node(1),
        pair[0],
        pair[1],
        berth_exec_domain(0, 0),
        berth_exec_domain(0, 1),
        berth_exec_domain(1, 0),
        berth_exec_stream(NULL),
        berth_exec_stream(CU_STREAM_PER_THREAD),
        green_of(rig, 0, 0),
        green_of(rig, 0, 1),
        green_of(rig, 1, 0),
        GRID(rig, pair[0], pair[1]),
        GRID(rig, pair[1], pair[0]),
        GRID(rig, pair[0], pair[1], pair[1]),
        GRID(rig, pair[0], berth_exec_domain(1, 0)),
        GRID(rig, pair[0], berth_exec_host()),
        grid_of(rig, pair, GRID_SHAPE(1, 2)),
        grid_of(rig, pair, GRID_SHAPE(2, 1)),
    };
    EXPECT_OK(berth_exec_cuda_context(rig->machine, specimens->context, &execs[0]));
    EXPECT_OK(berth_exec_green(rig->machine, 0, 2 * GREEN_SMS, 0, &execs[1]));
    for (size_t i = 0; i < COUNT_OF(execs); i++)
        all->execs[all->exec_count++] = execs[i];
}

static struct collection collect(struct rig *rig, const struct specimens *specimens)
{
    berth_machine *machine = rig->machine;
    struct collection all = {0};
    collect_execs(rig, specimens, &all);
    berth_place *next = all.places;
    for (size_t kind = 0; kind < COUNT_OF(specimens->of); kind++)
        *next++ = specimens->of[kind];
    for (uint32_t i = 0; i < 2; i++) {
        *next++ = berth_place_host_node(i);
        *next++ = berth_place_device((int)i);
        *next++ = berth_place_domain(0, i);
        EXPECT_OK(berth_place_green(machine, 0, GREEN_SMS, i, next++));
    }
    berth_exec members[] = {berth_exec_device(0), berth_exec_device(0), berth_exec_device(0),
                            berth_exec_device(0)};
    berth_exec square = grid_of(rig, members, GRID_SHAPE(2, 2));
    for (uint32_t axes = 1; axes <= 3; axes++) {
        berth_partition partition = {.axis = {{BERTH_TILED, 0, axes}}};
        EXPECT_OK(berth_place_replicated(machine, square, axes, next++));
        EXPECT_OK(berth_place_composite(machine, square, &partition, next++));
    }
    all.place_count = (size_t)(next - all.places);
    return all;
}

struct relations {
    size_t count;
    int order[MOST][MOST];
    bool equal[MOST][MOST], same_hash[MOST][MOST];
};

/* Between two collections that were built alike. */
static void expect_lawful(const struct relations *between)
{
    for (size_t a = 0; a < between->count; a++) {
        for (size_t b = 0; b < between->count; b++) {
            test_note("places %zu and %zu", a, b);
            EXPECT_EQ(between->equal[a][b], a == b);
            EXPECT_EQ(between->same_hash[a][b], a == b);
            EXPECT_EQ(between->order[a][b] == 0, a == b);
            EXPECT_EQ(between->order[a][b]<0, between->order[b][a]> 0);
            for (size_t c = 0; c < between->count; c++)
                EXPECT(between->order[a][b] > 0 || between->order[b][c] > 0 ||
                       between->order[a][c] <= 0);
        }
    }
}

TEST(places_built_alike_are_equal_and_all_are_totally_ordered, ON_H100X8)
{
    struct specimens specimens = specimens_open(rig);
    struct collection first = collect(rig, &specimens);
    struct collection again = collect(rig, &specimens);
    struct relations places = {.count = first.place_count};
    struct relations execs = {.count = first.exec_count};
    for (size_t a = 0; a < MOST; a++) {
        for (size_t b = 0; b < MOST; b++) {
            berth_place p = first.places[a];
            berth_place q = again.places[b];
            places.order[a][b] = berth_place_compare(p, q);
            places.equal[a][b] = berth_place_equal(p, q);
            places.same_hash[a][b] = berth_place_hash(p) == berth_place_hash(q);
            berth_exec e = first.execs[a];
            berth_exec f = again.execs[b];
            execs.order[a][b] = berth_exec_compare(e, f);
            execs.equal[a][b] = berth_exec_equal(e, f);
            execs.same_hash[a][b] = berth_exec_hash(e) == berth_exec_hash(f);
        }
    }
    expect_lawful(&places);
    expect_lawful(&execs);
    specimens_close(rig, &specimens);
}

TEST(order_and_hashes_do_not_depend_on_addresses, ON_H100X8)
{
    struct rig rigs[] = {second_rig(rig, 1), second_rig(rig, 1)};
    berth_exec execs[2][4];
    berth_place places[2][4];
    for (size_t r = 0; r < 2; r++) {
        execs[r][0] = green_of(&rigs[r], 0, 0);
        execs[r][1] = green_of(&rigs[r], 0, 1);
        execs[r][2] = GRID(&rigs[r], execs[r][1], execs[r][0]);
        execs[r][3] = GRID(&rigs[r], execs[r][0], execs[r][1]);
        for (size_t i = 0; i < 4; i++)
            EXPECT_OK(berth_exec_affine_place(rigs[r].machine, execs[r][i], &places[r][i]));
    }
    for (size_t i = 0; i < 4; i++) {
        EXPECT_EQ(berth_exec_hash(execs[0][i]), berth_exec_hash(execs[1][i]));
        EXPECT_EQ(berth_place_hash(places[0][i]), berth_place_hash(places[1][i]));
        EXPECT(!berth_exec_equal(execs[0][i], execs[1][i]));
        EXPECT(berth_exec_compare(execs[0][i], execs[1][i]) != 0);
        EXPECT(berth_place_compare(places[0][i], places[1][i]) != 0);
    }
    for (size_t r = 0; r < 2; r++) {
        for (size_t i = 0; i < 3; i++) {
            EXPECT(berth_exec_compare(execs[r][i], execs[1 - r][i + 1]) < 0);
            EXPECT(berth_place_compare(places[r][i], places[1 - r][i + 1]) < 0);
        }
    }
    EXPECT_OK(berth_machine_destroy(rigs[0].machine));
    EXPECT_OK(berth_machine_destroy(rigs[1].machine));
}

TEST(a_place_of_another_machine_is_refused, ON_H100X1)
{
    struct specimens specimens = specimens_open(rig);
    berth_machine *other = second_rig(rig, 1).machine;
    const berth_place_kind owned[] = {BERTH_PLACE_GREEN, BERTH_PLACE_CUDA_CONTEXT,
                                      BERTH_PLACE_COMPOSITE, BERTH_PLACE_REPLICATED,
                                      BERTH_PLACE_USER};
    for (size_t i = 0; i < COUNT_OF(owned); i++) {
        berth_place place = specimens.of[owned[i]];
        void *address;
        berth_stream stream;
        berth_resource *resource;
        EXPECT_INVALID(berth_place_allocate(other, place, 8, NULL, &address), "another machine");
        EXPECT_INVALID(berth_place_stream(other, place, &stream), "another machine");
        EXPECT_INVALID(berth_place_resource(other, place, &resource), "another machine");
    }
    berth_place place;
    berth_exec green = green_of(rig, 0, 0);
    EXPECT_INVALID(berth_place_replicated(other, specimens.grid, 0, &place), "another machine");
    EXPECT_INVALID(berth_grid_create(other, &green, 1, NULL, &green), "another machine");
    EXPECT_OK(berth_machine_destroy(other));
    specimens_close(rig, &specimens);
}
