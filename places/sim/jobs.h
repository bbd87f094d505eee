/* What a node of a graph does. A job never changes, so graphs and executables share it. */
#ifndef BERTH_PLACES_SIM_JOBS_H
#define BERTH_PLACES_SIM_JOBS_H

#include "places/sim/checker.h"
#include "places/sim/timeline.h"

struct site {
    struct sim_device *device; /* null for a node that needs no context */
    struct sim_green *green;
    int priority;
};

struct sim_job {
    uint64_t references;
    CUgraphNodeType type;
    struct site site;
    struct operation operation;
    struct block *block; /* that it allocates or frees, and keeps from retiring */
    uint32_t count;
    struct access accesses[];
};

static inline struct site sim_site_of(const struct stream *stream)
{
    return (struct site){stream->device, stream->green, stream->priority};
}

/* It does nothing yet, and has room for so many accesses. Null if memory has run out. */
struct sim_job *sim_job_create(CUgraphNodeType type, struct site site, size_t room);
void sim_job_touches(struct sim_job *job, const struct access *access);

/* Allocates or frees a block that graphs own. Null if memory has run out. */
struct sim_job *sim_memory_job(CUgraphNodeType type, struct block *block);

static inline struct sim_job *sim_job_retain(struct sim_job *job)
{
    job->references++;
    return job;
}

void sim_job_release(struct sim *sim, struct sim_job *job);

#endif
