/* The settings that Berth takes from the environment, for a program that wants to show them. */
#ifndef BERTH_SETTINGS_H
#define BERTH_SETTINGS_H

#include <berth/base.h>

typedef struct berth_setting_info {
    const char *name;
    /* The environment's, unchecked, or else the default. It lasts until the environment changes. */
    const char *value;
    const char *default_value;
    const char *help;
} berth_setting_info;

BERTH_API uint64_t berth_setting_count(void);

BERTH_API berth_status berth_setting_query_sized(uint64_t index, berth_setting_info *info,
                                                 size_t info_size);

static inline berth_status berth_setting_query(uint64_t index, berth_setting_info *info)
{
    return berth_setting_query_sized(index, info, sizeof *info);
}

#endif
