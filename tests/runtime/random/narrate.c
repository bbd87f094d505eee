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

void narrate_datum(const struct program *program, const struct datum *datum)
{
    static const char *const kinds[] = {"pageable", "pinned", "managed", "device"};
    if (!start_line(program))
        return;
    printf("define %s:%s", datum->name, is_token(datum) ? " token" : "");
    for (unsigned axis = 0; axis < datum->rank; axis++)
        printf("%s%u", axis > 0 ? "x" : " ", datum->extent[axis]);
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

static void print_place(berth_place place)
{
    static const char *const kinds[] = {"", "@auto", "@host", "@managed", "@device"};
    fputs(kinds[place.kind], stdout);
    if (place.kind == BERTH_PLACE_DEVICE)
        printf("%d", place.device);
}

static void print_access(const struct access *access)
{
    static const char *const modes[] = {"", "read", "write", "update"};
    printf(" %s(%s", modes[access->mode], access->datum->name);
    for (unsigned axis = 0; axis < access->box.rank; axis++)
        printf("[%" PRIu64 "+%" PRIu64 "]", access->box.origin[axis], access->box.extent[axis]);
    print_place(access->place);
    printf(")%s", access->datum->spoiled ? "!spoiled" : "");
}

void narrate_action(const struct program *program, const char *verb, int device,
                    const struct action *action)
{
    if (!start_line(program))
        return;
    if (device == HOST)
        printf("%s, host:", verb);
    else
        printf("%s, device %d:", verb, device);
    for (unsigned i = 0; i < action->access_count; i++)
        print_access(&action->accesses[i]);

    const struct job *job = &action->job;
    if (job->scratch_bytes > 0)
        printf(", scratch %u", job->scratch_bytes);
    if (job->seconds > 0)
        printf(", %g s", job->seconds);
    if (action->group != NO_GROUP)
        printf(", group %u", action->group);
    printf("%s%s\n", job->outcome != BERTH_OK ? ", fails" : "",
           job->word != 0 ? ", fails by status word" : "");
}

void narrate_place(const struct program *program, const char *verb, const struct datum *datum,
                   berth_place place)
{
    if (!start_line(program))
        return;
    printf("%s %s", verb, datum->name);
    print_place(place);
    putchar('\n');
}
