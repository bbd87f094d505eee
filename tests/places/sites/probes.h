/* Short ways to ask about sites. Each expects success. */
#ifndef BERTH_TESTS_PLACES_SITES_PROBES_H
#define BERTH_TESTS_PLACES_SITES_PROBES_H

#include "places/sites/site.h"
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

uint32_t green_count(struct rig *rig, int device, uint32_t sms);
berth_exec green_exec(struct rig *rig, int device, uint32_t sms, uint32_t index);
uint32_t sm_count(struct rig *rig, berth_exec exec);

/* The first stream that the machine keeps at a device, a green context or a domain. */
berth_stream stream_at(struct rig *rig, berth_exec exec);

/* Replaces the rig's machine with one whose devices present that many domains. */
void present_domains(struct rig *rig, uint32_t domains);

CUcontext context_now(struct rig *rig);

#endif
