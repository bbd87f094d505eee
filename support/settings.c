#include "support/settings.h"

#include "support/descriptor.h"
#include "support/status.h"

#include <berth/settings.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    const char *fallback;
    const char *help;
    uint64_t least, most;
    bool is_size;
} table[] = {
    [SETTING_DRIVER] = {"BERTH_DRIVER", "auto", "the driver: auto, cuda, sim or none", 0, 0, false},
    [SETTING_LOG] = {"BERTH_LOG", "off", "what to log: off, error, warning, info or debug", 0, 0,
                     false},
    [SETTING_SIM_MACHINE] = {"BERTH_SIM_MACHINE", "h100x1",
                             "the machine to simulate: a preset, or an hwloc XML file", 0, 0,
                             false},
    [SETTING_SIM_SEED] = {"BERTH_SIM_SEED", "0", "a whole number that seeds the simulator", 0,
                          UINT64_MAX, false},
    [SETTING_SIM_THREADS] = {"BERTH_SIM_THREADS", "0", "1 if threads drive the simulator, or 0", 0,
                             1, false},
    [SETTING_SIM_TIMING_ONLY] = {"BERTH_SIM_TIMING_ONLY", "0",
                                 "1 if the simulator only keeps time, or 0", 0, 1, false},
    [SETTING_SIM_LINK] =
        {"BERTH_SIM_LINK", "0",
         "a simulated host link's GB/s one way, up to 10000, or 0 for the machine's", 0, 10000,
         false},
    [SETTING_SIM_LINK_BOTH] =
        {"BERTH_SIM_LINK_BOTH", "0",
         "its GB/s up and down together, up to 20000, or 0 for 11/9 of one way", 0, 20000, false},
    [SETTING_DEVICE_SPLIT] = {"BERTH_DEVICE_SPLIT", "1",
                              "the devices that each GPU is presented as, from 1 to 16", 1, 16,
                              false},
    [SETTING_DOMAINS] = {"BERTH_DOMAINS", "1", "the locality domains of each device, from 1 to 16",
                         1, 16, false},
    [SETTING_DEVICE_BUDGET] =
        {"BERTH_DEVICE_BUDGET", "0",
         "the most bytes per device, such as 1073741824, 1GiB or 512M, or 0 for all", 0, UINT64_MAX,
         true},
    [SETTING_PIN_CAP] = {"BERTH_PIN_CAP", "8GiB",
                         "the most bytes to register, such as 1073741824, 1GiB or 512M", 0,
                         UINT64_MAX, true},
    [SETTING_COPY_BUDGET] = {"BERTH_COPY_BUDGET", "8GiB",
                             "the most bytes of other ranks' data to keep, such as 1GiB or 512M", 1,
                             UINT64_MAX, true},
    [SETTING_WINDOW] = {"BERTH_WINDOW", "32768", "the most pending tasks, from 1 to 2^30", 1,
                        1 << 30, false},
    [SETTING_WORKERS] = {"BERTH_WORKERS", "0", "the CPU workers, up to 4096, or 0 for one a core",
                         0, 4096, false},
    [SETTING_STREAMS] = {"BERTH_STREAMS", "8", "the streams per device for tasks, from 1 to 8", 1,
                         8, false},
    [SETTING_LAUNCHERS] =
        {"BERTH_LAUNCHERS", "0",
         "the threads that launch on each device, up to 8, or 0 for as many as pay", 0, 8, false},
    [SETTING_AUTO_REPLAY] = {"BERTH_AUTO_REPLAY", "1",
                             "1 if tasks that repeat are replayed as CUDA graphs, or 0", 0, 1,
                             false},
    [SETTING_TRACE] = {"BERTH_TRACE", "", "a file for a timeline that Perfetto opens", 0, 0, false},
    [SETTING_DOT] = {"BERTH_DOT", "", "a file for the task graph, for Graphviz", 0, 0, false},
    [SETTING_SUMMARY] = {"BERTH_SUMMARY", "0", "1 if a context prints where its time went, or 0", 0,
                         1, false},
};

berth_status setting_refuse(enum setting setting, const char *value)
{
    return FAIL(BERTH_ERROR_INVALID, "%s is \"%.100s\", but must be %s", table[setting].name, value,
                table[setting].help);
}

const char *setting_text(enum setting setting, const char *field)
{
    const char *text = field ? field : getenv(table[setting].name);
    return text && *text ? text : table[setting].fallback;
}

/* The bytes in a unit such as "M", "MB" or "MiB", all powers of 1024. Zero for anything else. */
static uint64_t unit_bytes(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (!*unit || strcasecmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit++));
    if (!prefix || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
        return 0;
    return (uint64_t)1 << (10 * (prefix - prefixes + 1));
}

static bool parse_number(const char *text, bool is_size, uint64_t *value)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *rest;
    errno = 0;
    uint64_t count = strtoull(text, &rest, 10);
    uint64_t unit = is_size ? unit_bytes(rest + (*rest == ' ')) : !*rest;
    return errno == 0 && unit && !__builtin_mul_overflow(count, unit, value);
}

berth_status setting_number(enum setting setting, uint64_t field, uint64_t *value)
{
    char field_text[24];
    (void)snprintf(field_text, sizeof field_text, "%" PRIu64, field);
    const char *text = setting_text(setting, field ? field_text : NULL);
    uint64_t number;
    if (!parse_number(text, table[setting].is_size, &number) || number < table[setting].least ||
        number > table[setting].most)
        return setting_refuse(setting, text);
    *value = number;
    return BERTH_OK;
}

berth_status setting_switch(enum setting setting, berth_switch field, bool *value)
{
    TRY(switch_check(field, table[setting].name));
    uint64_t number = field == BERTH_ON;
    if (field == BERTH_DEFAULT)
        TRY(setting_number(setting, 0, &number));
    *value = number;
    return BERTH_OK;
}

uint64_t berth_setting_count(void)
{
    return sizeof table / sizeof *table;
}

berth_status berth_setting_query_sized(uint64_t index, berth_setting_info *info, size_t info_size)
{
    REQUIRE(info);
    if (index >= berth_setting_count())
        return FAIL(BERTH_ERROR_INVALID, "there is no setting %zu: there are %zu", index,
                    berth_setting_count());
    berth_setting_info full = {
        .name = table[index].name,
        .value = setting_text((enum setting)index, NULL),
        .default_value = table[index].fallback,
        .help = table[index].help,
    };
    return descriptor_write(info, info_size, &full, sizeof full, "berth_setting_info");
}
