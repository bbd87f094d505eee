/* A tool that NVTX loads, and that writes down the ranges that it hears of. */
#ifndef BERTH_TESTS_TRACE_LISTENER_H
#define BERTH_TESTS_TRACE_LISTENER_H

struct hearing {
    char domain[16];
    char names[1024]; /* each as "[name]" */
    int open;         /* ranges that have begun and not ended */
};

/* Returns what has been heard, and forgets the names. */
struct hearing listener_take(void);

/* How many nested ranges are open on the calling thread. */
int listener_depth(void);

#endif
