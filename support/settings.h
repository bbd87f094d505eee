/* Settings. A descriptor's field wins over the environment, which wins over the default. */
#ifndef BERTH_SUPPORT_SETTINGS_H
#define BERTH_SUPPORT_SETTINGS_H

#include <berth/base.h>

enum setting {
    SETTING_DRIVER,
    SETTING_LOG,
    SETTING_SIM_MACHINE,
    SETTING_SIM_SEED,
    SETTING_SIM_THREADS,
    SETTING_SIM_TIMING_ONLY,
    SETTING_SIM_LINK,
    SETTING_SIM_LINK_BOTH,
    SETTING_DEVICE_SPLIT,
    SETTING_DOMAINS,
    SETTING_DEVICE_BUDGET,
    SETTING_PIN_CAP,
    SETTING_COPY_BUDGET,
    SETTING_WINDOW,
    SETTING_WORKERS,
    SETTING_STREAMS,
    SETTING_LAUNCHERS,
    SETTING_AUTO_REPLAY,
    SETTING_TRACE,
    SETTING_DOT,
    SETTING_SUMMARY
};

/* `field` is the descriptor's, where null or zero means that it was not set. */
const char *setting_text(enum setting setting, const char *field);
berth_status setting_number(enum setting setting, uint64_t field, uint64_t *value);
berth_status setting_switch(enum setting setting, berth_switch field, bool *value);

/* The error for a value that the setting does not take. */
berth_status setting_refuse(enum setting setting, const char *value);

#endif
