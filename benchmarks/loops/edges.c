#include "benchmarks/loops/edges.h"

#include <stdlib.h>

#include "examples/common/memory_limit.h"

static bool writes_for(const step *writer, const step *other)
{
    for (uint32_t i = 0; i < other->source_count; i++)
        if (other->source[i] == writer->target)
            return true;
    return other->target == writer->target;
}

edges edges_of(const workload *tasks)
{
    /* An edge is for a word's last writer, or for a read that the next writer must follow. */
    edges order = {allocate_or_exit(tasks->count + 1, sizeof(uint32_t)),
                   allocate_or_exit(tasks->count * (2 * SOURCES + 1), sizeof(uint32_t))};
    const uint64_t row = tasks->count / 64 + 1;
    uint64_t *ancestors = allocate_or_exit(tasks->count * row, sizeof(uint64_t));
    uint32_t found = 0;
    for (uint32_t i = 0; i < tasks->count; i++) {
        const step *task = &tasks->steps[i];
        uint64_t *own = ancestors + i * row;
        /* Backwards, so that an edge comes before those that it implies. */
        for (uint32_t j = i; j-- > 0;) {
            const step *earlier = &tasks->steps[j];
            if (own[j / 64] >> j % 64 & 1 ||
                !(writes_for(earlier, task) || writes_for(task, earlier)))
                continue;
            order.before[found++] = j;
            own[j / 64] |= UINT64_C(1) << j % 64;
            for (uint64_t k = 0; k < row; k++)
                own[k] |= ancestors[j * row + k];
        }
        order.first[i + 1] = found;
    }
    free(ancestors);
    return order;
}

void edges_destroy(edges *order)
{
    free(order->first);
    free(order->before);
}
