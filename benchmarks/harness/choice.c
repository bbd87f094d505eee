#include "benchmarks/harness/choice.h"

#include <string.h>

#include "examples/common/command.h"

static const char *next_name(const char *list)
{
    const char *comma = strchr(list, ',');
    return comma ? comma + 1 : NULL;
}

static bool holds(const char *list, const char *name, size_t length)
{
    for (; list; list = next_name(list))
        if (strcspn(list, ",") == length && strncmp(list, name, length) == 0)
            return true;
    return false;
}

bool is_chosen(const char *list, const char *name)
{
    return !list || holds(list, name, strlen(name));
}

void check_choice(const char *option, const char *list, const char *known)
{
    for (; list; list = next_name(list)) {
        size_t length = strcspn(list, ",");
        if (!holds(known, list, length))
            command_refuse("--%s takes names from %s, not '%.*s'", option, known, (int)length,
                           list);
    }
}
