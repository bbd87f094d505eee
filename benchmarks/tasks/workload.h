/* The tasks that every contender runs. Each mixes its inputs into one word, in a way that any lost,
 * repeated or reordered update changes for good. */
#ifndef BENCHMARKS_TASKS_WORKLOAD_H
#define BENCHMARKS_TASKS_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>

#include "examples/common/kernels.h"

enum {
    PATTERN_WORDS = 256,
    INDEPENDENT_WORDS = 64,
    STENCIL_WIDTH = 16,
    SOURCES = 3,
    SLOW_KERNEL_NANOSECONDS = 100000
};

/* A datum, alone on its cache line. */
typedef struct word {
    uint64_t value;
    uint64_t padding[7];
} word;

/* One task: it reads no words or three, and updates another. */
typedef struct step {
    uint32_t salt;
    uint32_t target;
    uint32_t source_count;
    uint32_t source[SOURCES];
} step;

typedef enum work {
    WORK_CPU,        /* a CPU task */
    WORK_EMPTY,      /* a GPU task that launches nothing; its body updates a copy on the host */
    WORK_KERNEL,     /* a kernel of one thread */
    WORK_SLOW_KERNEL /* the same, but it first spins; it has no sources */
} work;

typedef struct workload {
    work work;
    uint64_t count;
    step *steps;
} workload;

typedef enum pattern {
    CHAIN,
    INDEPENDENT,
    STENCIL,
    RANDOM,
    PATTERNS
} pattern;

/* These exit if memory is short. */
workload workload_of_pattern(work what, uint64_t count, pattern shape);
workload workload_of_cycle(work what, uint64_t count,
                           uint32_t words); /* updates word i mod words */
void workload_destroy(workload *tasks);

ANYWHERE static inline uint64_t mix(uint64_t value, uint64_t input)
{
    value = (value + input) * 0x9e3779b97f4a7c15U;
    return value ^ (value >> 32);
}

ANYWHERE static inline void update_alone(uint64_t *target, uint32_t salt)
{
    *target = mix(*target, salt);
}

ANYWHERE static inline void update_from(const uint64_t *a, const uint64_t *b, const uint64_t *c,
                                        uint64_t *target, uint32_t salt)
{
    *target = mix(mix(mix(mix(*target, *a), *b), *c), salt);
}

static inline void apply_step(word *words, const step *task)
{
    if (task->source_count == 0)
        update_alone(&words[task->target].value, task->salt);
    else
        update_from(&words[task->source[0]].value, &words[task->source[1]].value,
                    &words[task->source[2]].value, &words[task->target].value, task->salt);
}

#endif
