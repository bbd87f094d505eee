#include "tests/runtime/random/program.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static bool start_line(const struct program *program)
{
    if (program->verbose)
        printf("# %3u  ", program->step);
    return program->verbose;
}

void narrate(const struct program *program, const char *format, ...)
{
    if (!start_line(program))
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

static void print_exec(berth_exec exec)
{
    char text[128];
    berth_exec_format(exec, text, sizeof text);
    fputs(text, stdout);
}

static void print_partition(const berth_partition *partition)
{
    static const char *const rules[] = {"whole", "blocked", "cyclic", "tiled"};
    for (int axis = 0; axis < WORK_AXES; axis++) {
        berth_axis_rule rule = partition->axis[axis];
        if (rule.rule != BERTH_WHOLE)
            printf(" axis %d %s(%" PRIu64 ") over %u", axis, rules[rule.rule], rule.tile,
                   rule.grid_axis);
    }
    fputs(partition->owner ? " by a function" : "", stdout);
}

void narrate_grid(const struct program *program, const struct crew *grid)
{
    if (!start_line(program))
        return;
    printf("g%td:", grid - program->grids);
    for (uint32_t axis = 0; axis < grid->shape.rank; axis++)
        printf("%s%u", axis > 0 ? "x" : " ", grid->shape.extent[axis]);
    for (uint32_t member = 0; member < grid->count; member++) {
        fputs(member > 0 ? "; " : " of ", stdout);
        print_exec(grid->runners[member].exec);
        if (grid->runners[member].kind == IN_STREAM)
            printf(" of device %d", grid->runners[member].device);
    }
    putchar('\n');
}

void narrate_datum(const struct program *program, const struct datum *datum)
{
    static const char *const kinds[] = {"pageable", "pinned", "managed", "device"};
    if (!start_line(program))
        return;
    printf("define %s:%s", datum->name, is_token(datum) ? " token" : "");
    for (unsigned axis = 0; axis < datum->rank; axis++)
        printf("%s%u", axis > 0 ? "x" : " ", datum->extent[axis]);
    if (datum->last_word > 0)
        printf(" of %u words", datum->last_word + 1);
    if (datum->memory.words) {
        const uint32_t *stride = datum->home.stride;
        printf(", strides %u %u %u, wrapping %s memory (of device %d) at %p%s%s%s", stride[0],
               stride[1], stride[2], kinds[datum->memory.kind], datum->memory.device,
               (void *)datum->home.base, datum->read_only ? ", read-only" : "",
               datum->write_back ? "" : ", no write-back",
               datum->in_own_streams ? ", after a kernel of the caller's" : "");
    }
    putchar('\n');
}

void narrate_tiling(const struct program *program, const struct tiling *tiling)
{
    if (!start_line(program))
        return;
    printf("split %s, halo %u %u %u%s:", tiling->parent->name, tiling->halo[0], tiling->halo[1],
           tiling->halo[2], tiling->corners ? " with corners" : "");
    for (const struct datum *tile = tiling->tiles; tile < tiling->tiles + tiling->count; tile++) {
        printf(" %s", tile->name);
        for (unsigned axis = 0; axis < tile->rank; axis++)
            printf("[%u+%u]", tile->origin[axis], tile->extent[axis]);
    }
    putchar('\n');
}

static void print_spot(const struct program *program, const struct spot *spot)
{
    if (spot->kind != AT_AFFINE)
        printf(" at %s", whereabouts_name(spot->kind));
    if (spot->device != HOST)
        printf(" %d", spot->device);
    if (spot->crew)
        printf(" g%td", spot->crew - program->grids);
    print_partition(&spot->partition);
}

static void print_access(const struct program *program, const struct access *access)
{
    static const char *const modes[] = {[BERTH_READ] = "read",
                                        [BERTH_WRITE] = "write",
                                        [BERTH_UPDATE] = "update",
                                        [BERTH_COMMUTE] = "commute",
                                        [BERTH_REDUCE] = "reduce"};
    const uint64_t *halo = access->reach.halo;
    printf(" %s(%s", modes[access->mode], access->datum->name);
    for (unsigned axis = 0; axis < access->box.rank; axis++)
        printf("[%" PRIu64 "+%" PRIu64 "]", access->box.origin[axis], access->box.extent[axis]);
    print_spot(program, &access->spot);
    if (access->has_reach)
        printf(", halo %" PRIu64 " %" PRIu64 " %" PRIu64 ", periodic %" PRIu64, halo[0], halo[1],
               halo[2], access->reach.periodic);
    taints taint = datum_taints(access->datum);
    printf("%s%s)%s", access->has_halo ? " with halo" : "", access->joint ? ", jointly" : "",
           taint & SPOILED   ? "!spoiled"
           : taint & DOUBTED ? "!doubted"
                             : "");
}

void narrate_action(const struct program *program, const char *verb, berth_exec on,
                    const struct action *action)
{
    if (!start_line(program))
        return;
    printf("%s%s, ", action->collective ? "collective " : action->hybrid ? "hybrid " : "", verb);
    if (action->grid)
        printf("g%td", action->grid - program->grids);
    else
        print_exec(on);
    putchar(':');
    for (unsigned i = 0; i < action->access_count; i++)
        print_access(program, &action->accesses[i]);

    if (action->partition_source == PARTITION_GIVEN) {
        fputs(", partition", stdout);
        print_partition(&action->partition);
    }
    const struct job *job = &action->job;
    if (job->scratch_bytes > 0)
        printf(", scratch %u", job->scratch_bytes);
    if (job->seconds > 0)
        printf(", %g s", job->seconds);
    if (action->group != NO_GROUP)
        printf(", group %u", action->group);
    if (job->outcome != BERTH_OK || job->word != 0)
        printf(", member %u fails%s", job->culprit, job->word != 0 ? " by status word" : "");
    if (job->digest)
        printf(", digest %td", job->digest - program->seen_digests.words);
    putchar('\n');
}

void narrate_spot(const struct program *program, const char *verb, const struct datum *datum,
                  const struct spot *spot)
{
    if (!start_line(program))
        return;
    printf("%s %s", verb, datum->name);
    print_spot(program, spot);
    putchar('\n');
}
