#include "places/sim/jobs.h"

#include "places/sim/blocks.h"
#include "support/bits.h"

#include <stdlib.h>

struct sim_job *sim_job_create(CUgraphNodeType type, struct site site, size_t room)
{
    struct sim_job *job = malloc(sizeof *job + room * sizeof *job->accesses);
    if (job)
        *job = (struct sim_job){
            .references = 1, .type = type, .site = site, .operation.kind = OPERATION_EMPTY};
    return job;
}

void sim_job_touches(struct sim_job *job, const struct access *access)
{
    struct access *added = &job->accesses[job->count++];
    *added = *access;
    added->end = (struct point){0};
    added->device = job->site.device;
}

/* Each counts as a write of the whole block, so that every use must be ordered against it. An
 * allocation also poisons what the last launch left there. */
struct sim_job *sim_memory_job(CUgraphNodeType type, struct block *block)
{
    struct sim_job *job = sim_job_create(type, (struct site){.device = block->device}, 1);
    if (!job)
        return NULL;
    bool allocates = type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    struct footprint bytes = footprint_linear((void *)block->range.begin, block->bytes);
    struct access access =
        sim_access(allocates ? "cuMemAllocFromPoolAsync" : "cuMemFreeAsync", &bytes, true);
    sim_job_touches(job, &access);
    job->block = block;
    block->holders++;
    if (allocates)
        job->operation = (struct operation){
            .kind = OPERATION_COPY,
            .copy = {.to = bytes.base,
                     .width = min_u64(block->bytes, POISONED_BYTES),
                     .rows = 1,
                     .word_bytes = 1,
                     .word = {(char)FRESH_POISON}},
        };
    return job;
}

void sim_job_release(struct sim *sim, struct sim_job *job)
{
    if (--job->references > 0)
        return;
    if (job->block)
        sim_block_retire(sim, job->block);
    free(job);
}
