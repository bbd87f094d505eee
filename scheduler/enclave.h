/* A context's streams in one site: a green context, or a CUDA context of the caller's.
 *
 * Stamps have room for only so many lanes, so a site gets none of its own. A lane is just an order,
 * and the issuer carries it from one CUDA stream to another as its tasks require. Sites are dealt
 * different lanes while there are enough, so that this is rare. */
#ifndef BERTH_SCHEDULER_ENCLAVE_H
#define BERTH_SCHEDULER_ENCLAVE_H

#include "places/sites/site.h"
#include "scheduler/stream.h"

struct enclave {
    struct node node;
    const struct site *site;
    unsigned number;  /* among its device's */
    CUevent handover; /* in a foreign context, whose streams take no other event */
    struct venue venues[ORDINARY_LANES];
};

/* Finds or makes the enclave. May let go of the lock. */
berth_status enclave_open(struct gpu *gpu, const struct site *site, struct enclave **enclave);

/* The lanes that its tasks use at present. */
uint64_t enclave_lanes(const struct gpu *gpu, const struct enclave *enclave);

/* The rest is for the issuer, without the lock and with the device current. */

/* Continues the lane in the venue, and makes its context current. */
berth_status lane_visit(struct stream *stream, const struct venue *venue);

/* Undoes that, but stays in a venue that serves as well as the lane's own. */
berth_status lane_return(struct stream *stream);

void enclave_quiesce(struct gpu *gpu, struct enclave *enclave, bool device_usable);
void enclave_close(struct gpu *gpu, struct enclave *enclave);

#endif
