/* Where a simulated machine's wiring comes from. Each function fills a zeroed one. */
#ifndef BERTH_PLACES_SIM_MACHINES_H
#define BERTH_PLACES_SIM_MACHINES_H

#include "places/topology/wiring.h"

#define SIM_PRESETS "h100x1, h100x8, pciex4 or mixedx3"

enum {
    SIM_PCI_DOMAIN = 0xfffe /* of the presets; no real device is found there */
};

/* False if there is no such preset. Null names the first. */
bool sim_preset_find(const char *name, struct wiring *wiring, bool *mixed);

/* Reads an hwloc XML file. The message says what is wrong with "it". */
berth_status sim_file_read(const char *path, struct wiring *wiring);

#endif
