/* Parts of a device: green contexts and locality domains. They keep kernels to some of its SMs.
 * They share its memory, so data moves between them without a copy.
 *
 * A device has one locality domain, which is the whole of it, unless BERTH_DOMAINS presents more as
 * green contexts. Memory is not pinned to a domain. */
#ifndef BERTH_GREEN_H
#define BERTH_GREEN_H

#include <berth/machine.h>
#include <berth/place.h>

/* How many green contexts of at least `sms` SMs the device splits into. CUDA rounds `sms` up, on
 * Hopper to a multiple of 8, and may give fewer than division suggests: an H100 has 15 of 8. On a
 * part of a split GPU it may also make them uneven, and smaller than was asked.
 * BERTH_ERROR_UNSUPPORTED with a driver older than 12.5. May block. */
BERTH_API berth_status berth_device_green_count(berth_machine *machine, int device, uint32_t sms,
                                                uint32_t *count);

/* One of those. Sizes that round alike give the same places. Those of one size have no SM in
 * common; those of different sizes may. Starts the device. */
BERTH_API berth_status berth_exec_green(berth_machine *machine, int device, uint32_t sms,
                                        uint32_t index, berth_exec *exec);
BERTH_API berth_status berth_place_green(berth_machine *machine, int device, uint32_t sms,
                                         uint32_t index, berth_place *place);

/* BERTH_ERROR_INVALID if the SMs do not divide into as many as BERTH_DOMAINS asks. */
BERTH_API berth_status berth_device_domain_count(berth_machine *machine, int device,
                                                 uint32_t *count);

/* The SMs that kernels get at a device, a green context or a domain. */
BERTH_API berth_status berth_exec_sm_count(berth_machine *machine, berth_exec exec, uint32_t *sms);

#endif
