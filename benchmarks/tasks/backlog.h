/* Timing tasks while a window of them is pending. Leases hold them back until it is full. */
#ifndef BENCHMARKS_TASKS_BACKLOG_H
#define BENCHMARKS_TASKS_BACKLOG_H

#include "benchmarks/harness/figure.h"
#include "benchmarks/tasks/workload.h"

typedef struct backlog {
    workload tasks; /* more than the window holds */
    uint32_t words; /* the data that they use */
    uint32_t room;  /* the data that fit the device; zero for all */
    double hint;    /* the seconds that each task claims to take */
    uint64_t window;
    uint64_t repeats;
} backlog;

typedef struct backlog_result {
    figure time;        /* of the host, in microseconds a task */
    double steady_time; /* the same for the last run, without filling and draining the window */
    double share;       /* of the window that was pending, on average, as the rest were submitted */
    double copies_per_task;
} backlog_result;

/* On the default machine. Exits on any failure but a wrong result. */
backlog_result backlog_measure(const backlog *trial);

#endif
