/* A job is whatever the scheduler carries forward step by step: a task, or the release of a datum.
 * It is in at most one queue at a time. */
#ifndef BERTH_SCHEDULER_JOB_H
#define BERTH_SCHEDULER_JOB_H

#include "support/list.h"

#include <stdint.h>

enum job_type {
    JOB_COMPUTE,    /* a task whose body Berth runs */
    JOB_OPEN,       /* a task or lease whose body is the caller's code */
    JOB_PREFETCH,   /* makes an instance current */
    JOB_KEEP,       /* fixes an instance's address */
    JOB_WRITE_BACK, /* ends when a datum's writers have, and its home is current */
    JOB_DISCARD,
    JOB_COPY,    /* of a box, from one datum to another */
    JOB_PARCEL,  /* to or from another rank */
    JOB_REFUSAL, /* fails in the place of a task that other ranks count on */
    JOB_RELEASE  /* the only one that is part of a datum, not of a task */
};

struct job {
    struct node node;
    struct job *child;
    int64_t key; /* its rank in its present queue; in the inbox, a replayable task's signature */
    uint64_t serial; /* its position in the program */
    uint64_t turn;   /* and in the plan */
    enum job_type type : 8;
    /* A task has no room for these. */
    bool replayable : 1; /* a task that automatic replay may take */
    bool keeps_room : 1; /* a discard that leaves the instances where they are */
    bool uncounted : 1;  /* it does the work of a box copy, which is no task to the caller */
    uint16_t step;       /* among the tasks of an unrolled launch, which share a serial */
    int32_t priority;
};

/* Lowest key first, then earliest turn. Jobs mostly arrive in order, and those go to a plain list;
 * the rest go to a pairing heap. Empty when zeroed. */
struct job_queue {
    struct queue in_order;
    struct job *heap;
    uint64_t count;
};

void job_queue_push(struct job_queue *queue, struct job *job, int64_t key);

/* For a job that can go on: by priority. */
static inline void job_queue_push_ready(struct job_queue *queue, struct job *job)
{
    job_queue_push(queue, job, -(int64_t)job->priority);
}

struct job *job_queue_peek(const struct job_queue *queue);
struct job *job_queue_pop(struct job_queue *queue);

#endif
