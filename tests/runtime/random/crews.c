/* Execution places. */
#include "support/bits.h"
#include "tests/runtime/random/program.h"

static berth_exec draw_green(struct program *program, int device)
{
    berth_machine *machine = program->rig->machine;
    uint32_t sms = one_in(program, 2) ? 8 : 16;
    uint32_t count;
    berth_exec green;
    EXPECT_OK(berth_device_green_count(machine, device, sms, &count));
    EXPECT_OK(berth_exec_green(machine, device, sms, draw(program, count < 3 ? count : 3), &green));
    return green;
}

static berth_exec draw_domain(struct program *program, int device)
{
    uint32_t count;
    EXPECT_OK(berth_device_domain_count(program->rig->machine, device, &count));
    return berth_exec_domain(device, draw(program, count));
}

static berth_exec own_context(struct program *program, int device)
{
    berth_exec exec;
    EXPECT_OK(berth_exec_cuda_context(program->rig->machine,
                                      caller_own_context(program->rig, device).context, &exec));
    return exec;
}

static berth_exec draw_exec(struct program *program, enum setting_kind kind, int device)
{
    switch (kind) {
    case IN_HOST:
        return berth_exec_host();
    case IN_HOST_NODE:
        return berth_exec_host_node(draw_node(program));
    case IN_DEVICE:
        return berth_exec_device(device);
    case IN_GREEN:
        return draw_green(program, device);
    case IN_DOMAIN:
        return draw_domain(program, device);
    case IN_STREAM:
        return berth_exec_stream(draw_stream(program, device));
    case IN_CUDA_CONTEXT:
        return own_context(program, device);
    default:
        return berth_exec_auto();
    }
}

/* Of that kind if the device can have one, and else the plain host or device. */
struct runner draw_runner(struct program *program, enum setting_kind kind, int device)
{
    bool wants_host = kind == IN_HOST || kind == IN_HOST_NODE;
    if (kind == IN_AUTO)
        wants_host = program->device_count == 0;
    if (wants_host != (device == HOST) ||
        (kind == IN_CUDA_CONTEXT && device != program->context_device))
        kind = device == HOST ? IN_HOST : IN_DEVICE;
    return (struct runner){kind, draw_exec(program, kind, device), device};
}

struct crew crew_of(struct runner runner)
{
    return (struct crew){.exec = runner.exec, .count = 1, .runners = {runner}};
}

/* Never a caller's stream, which has steps of its own. */
struct crew draw_lone_crew(struct program *program)
{
    static const enum setting_kind on_host[] = {IN_AUTO, IN_HOST, IN_HOST_NODE};
    static const enum setting_kind on_device[] = {IN_AUTO,   IN_AUTO,  IN_AUTO,   IN_DEVICE,
                                                  IN_DEVICE, IN_GREEN, IN_DOMAIN, IN_CUDA_CONTEXT};
    if (keeps_to_graphs(program)) {
        bool may_roam = !program->leaning.to_one_device || program->device_count == 1;
        enum setting_kind kind = may_roam && one_in(program, 3) ? IN_AUTO : IN_DEVICE;
        return crew_of(draw_runner(program, kind, draw_device(program)));
    }
    if (program->runs_ahead && one_in(program, 2))
        return crew_of(draw_runner(program, IN_AUTO, draw_device(program)));
    int device = draw_device_or_host(program);
    enum setting_kind kind = device == HOST ? on_host[draw(program, COUNT_OF(on_host))]
                                            : on_device[draw(program, COUNT_OF(on_device))];
    return crew_of(draw_runner(program, kind, device));
}

static bool suits_graphs(const struct program *program, const struct crew *grid)
{
    for (const struct runner *each = grid->runners; each < grid->runners + grid->count; each++)
        if (each->kind != IN_DEVICE ||
            (program->leaning.to_one_device && each->device != program->leaning.device))
            return false;
    return true;
}

/* One of the grids, or else `lone`, which is drawn. A grid with a stream always blocks. */
const struct crew *draw_crew(struct program *program, bool may_block, struct crew *lone)
{
    const struct crew *grid = &program->grids[draw(program, GRIDS)];
    bool takes_streams = may_block && !program->runs_ahead && !program->open;
    bool suits = takes_streams || !crew_has(grid, IN_STREAM);
    bool is_seldom_a_grid = program->runs_ahead || program->leaning.degree == TO_GRAPHS;
    if (keeps_to_graphs(program))
        suits = suits_graphs(program, grid);
    if (one_in(program, is_seldom_a_grid ? 12 : 3) && suits)
        return grid;
    *lone = draw_lone_crew(program);
    return lone;
}

static void draw_shape(struct program *program, struct crew *grid)
{
    do {
        grid->shape = (berth_grid_shape){.rank = 1 + draw(program, BERTH_GRID_AXES)};
        grid->count = 1;
        for (uint32_t axis = 0; axis < grid->shape.rank; axis++) {
            grid->shape.extent[axis] = 1 + draw(program, grid->shape.rank > 2 ? 2 : 4);
            grid->count *= grid->shape.extent[axis];
        }
    } while (grid->count < 2);
}

/* The first member that differs from this one only along axes that share a memory. */
static uint32_t first_sharer(const struct crew *grid, uint32_t member)
{
    uint32_t first = member;
    uint32_t stride = 1;
    for (uint32_t axis = 0; grid->axes && axis < grid->shape.rank; axis++) {
        if (!(grid->axes & BIT(axis)))
            first -= member / stride % grid->shape.extent[axis] * stride;
        stride *= grid->shape.extent[axis];
    }
    return first;
}

/* Most kinds of member rule out some places, so each is in only a few of the grids. */
static uint64_t draw_kinds(struct program *program)
{
    uint64_t hosts = BIT(IN_HOST) | BIT(IN_HOST_NODE);
    if (program->device_count == 0 || one_in(program, 12))
        return hosts;
    if ((program->has_recordings || program->repeats) && one_in(program, 2))
        return BIT(IN_DEVICE);
    uint64_t kinds = BIT(IN_DEVICE) | BIT(IN_GREEN) | BIT(IN_DOMAIN);
    kinds |= one_in(program, program->has_large_data ? 2 : 3) ? hosts : 0;
    kinds |= one_in(program, 4) ? BIT(IN_STREAM) : 0;
    kinds |= one_in(program, 4) ? BIT(IN_CUDA_CONTEXT) : 0;
    return kinds;
}

static enum setting_kind draw_kind_among(struct program *program, uint64_t kinds)
{
    for (;;) {
        enum setting_kind kind = draw(program, SETTING_KINDS);
        if (kinds & BIT(kind))
            return kind;
    }
}

static int draw_member_device(struct program *program, enum setting_kind kind, int only_device)
{
    if (kind < IN_DEVICE)
        return HOST;
    if (only_device != HOST)
        return only_device;
    return kind == IN_CUDA_CONTEXT && program->context_device != HOST ? program->context_device
                                                                      : draw_device(program);
}

static void draw_members(struct program *program, struct crew *grid)
{
    uint64_t kinds = draw_kinds(program);
    int only_device = one_in(program, 4) ? draw_device(program) : HOST;
    for (uint32_t member = 0; member < grid->count; member++) {
        enum setting_kind kind = draw_kind_among(program, kinds);
        const struct runner *sharer = &grid->runners[first_sharer(grid, member)];
        bool follows = sharer != &grid->runners[member];
        int device = follows ? sharer->device : draw_member_device(program, kind, only_device);
        struct runner runner = draw_runner(program, kind, device);
        grid->runners[member] =
            !follows || runners_share_memory(sharer, &runner) ? runner : *sharer;
    }
}

static void line_up_devices(struct program *program, struct crew *grid)
{
    grid->count = 2 + draw(program, program->device_count - 1);
    grid->shape = (berth_grid_shape){1, {grid->count}};
    uint32_t first = draw(program, program->device_count);
    for (uint32_t member = 0; member < grid->count; member++)
        grid->runners[member] = draw_runner(
            program, IN_DEVICE, program->devices[(first + member) % program->device_count]);
}

static void draw_runners(struct program *program, struct crew *grid)
{
    *grid = (struct crew){0};
    if (program->device_count > 1 && one_in(program, program->has_large_data ? 6 : 3)) {
        line_up_devices(program, grid);
        return;
    }
    draw_shape(program, grid);
    if (one_in(program, 2))
        grid->axes = draw(program, 1U << grid->shape.rank);
    draw_members(program, grid);
}

/* A program with large data is for composites, so its first grid can have them. */
void draw_grid(struct program *program, struct crew *grid)
{
    do
        draw_runners(program, grid);
    while (program->has_large_data && grid == program->grids &&
           !crew_has_only_peers(program, grid));
    berth_exec members[MAX_MEMBERS];
    for (uint32_t member = 0; member < grid->count; member++)
        members[member] = grid->runners[member].exec;
    EXPECT_OK(
        berth_grid_create(program->rig->machine, members, grid->count, &grid->shape, &grid->exec));
    if (program->has_composites)
        draw_composites(program, grid);
    narrate_grid(program, grid);
}

bool crew_has(const struct crew *crew, enum setting_kind kind)
{
    for (uint32_t member = 0; member < crew->count; member++)
        if (crew->runners[member].kind == kind)
            return true;
    return false;
}

bool crew_has_device(const struct crew *crew, int device)
{
    for (uint32_t member = 0; member < crew->count; member++)
        if (crew->runners[member].device == device)
            return true;
    return false;
}

bool crew_has_only_peers(const struct program *program, const struct crew *crew)
{
    for (const struct runner *a = crew->runners; a < crew->runners + crew->count; a++)
        for (const struct runner *b = crew->runners; b < crew->runners + crew->count; b++)
            if (a->device != HOST && b->device != HOST &&
                !device_reaches(program, a->device, b->device))
                return false;
    return true;
}

static bool has_memory_of_its_own(const struct runner *runner)
{
    return runner->kind == IN_HOST_NODE || runner->kind == IN_CUDA_CONTEXT;
}

bool runners_share_memory(const struct runner *a, const struct runner *b)
{
    if (has_memory_of_its_own(a) || has_memory_of_its_own(b))
        return berth_exec_equal(a->exec, b->exec);
    return a->device == b->device;
}

bool crew_shares_memory(const struct crew *crew)
{
    for (uint32_t member = 1; member < crew->count; member++)
        if (!runners_share_memory(crew->runners, &crew->runners[member]))
            return false;
    return true;
}

/* A real communicator takes a second to make. */
bool crew_suits_collectives(const struct program *program, const struct crew *crew)
{
    uint64_t gpus = 0;
    for (const struct runner *each = crew->runners; each < crew->runners + crew->count; each++) {
        if (each->kind != IN_DEVICE || gpus & BIT(rig_gpu_of(program->rig, each->device)))
            return false;
        gpus |= BIT(rig_gpu_of(program->rig, each->device));
    }
    return rig_is_simulated(program->rig);
}
