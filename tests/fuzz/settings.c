/* Gives the input to every setting, and holds the outcome against a second reading of the text. */
#include "support/settings.h"
#include "tests/fuzz/target.h"

#include <berth/settings.h>

#include <ctype.h>
#include <regex.h>
#include <string.h>

enum {
    MOST_BYTES = 256,
    UNTOUCHED = 77
};

struct reading {
    bool is_number, has_unit;
    uint64_t value;
};

static struct reading read_by_pattern(const char *text)
{
    static regex_t pattern;
    if (!pattern.re_nsub)
        HOLDS(!regcomp(&pattern, "^([0-9]+) ?(B|([KMGT])(I?B)?)?$", REG_EXTENDED | REG_ICASE));
    regmatch_t parts[4];
    if (regexec(&pattern, text, 4, parts, 0) != 0)
        return (struct reading){0};

    unsigned __int128 value = 0;
    for (regoff_t at = 0; at < parts[1].rm_eo && value <= UINT64_MAX; at++)
        value = value * 10 + (unsigned)(text[at] - '0');
    if (parts[3].rm_so >= 0)
        for (const char *prefix = " KMGT"; *prefix != toupper(text[parts[3].rm_so]); prefix++)
            value *= 1024;
    return (struct reading){value <= UINT64_MAX, text[parts[1].rm_eo] != '\0', (uint64_t)value};
}

/* Not by setenv, which keeps every value that it has been given. */
static berth_status read_as(enum setting setting, const char *name, const char *text,
                            uint64_t *value)
{
    char entry[2 * MOST_BYTES];
    snprintf(entry, sizeof entry, "%s=%s", name, text);
    putenv(entry);
    berth_status status = setting_number(setting, 0, value);
    unsetenv(name);
    return status;
}

/* The range is the setting's own affair, but it may not depend on how a number is spelled. */
static bool should_take(enum setting setting, const char *name, struct reading reading)
{
    uint64_t value;
    if (!reading.is_number || (reading.has_unit && read_as(setting, name, "1B", &value)))
        return false;
    return BERTH_OK == (reading.value ? setting_number(setting, reading.value, &value)
                                      : read_as(setting, name, "0", &value));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char text[MOST_BYTES] = "";
    memcpy(text, bytes, size < MOST_BYTES ? size : MOST_BYTES - 1);
    struct reading reading = read_by_pattern(text);
    /* An empty variable counts as unset. */
    for (size_t index = 0; *text && index < berth_setting_count(); index++) {
        berth_setting_info info;
        HOLDS(berth_setting_query(index, &info) == BERTH_OK);
        uint64_t value = UNTOUCHED;
        berth_status status = read_as(index, info.name, text, &value);
        if (status == BERTH_OK) {
            HOLDS(value == reading.value);
        } else {
            HOLDS(status == BERTH_ERROR_INVALID && value == UNTOUCHED);
            HOLDS(strstr(berth_last_error(), info.name) && strstr(berth_last_error(), info.help));
        }
        HOLDS((status == BERTH_OK) == should_take(index, info.name, reading));
    }
    return 0;
}
