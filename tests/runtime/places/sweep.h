/* Arithmetic over a member's share, for kernels, CPU bodies and the serial model alike. */
#ifndef BERTH_TESTS_RUNTIME_PLACES_SWEEP_H
#define BERTH_TESTS_RUNTIME_PLACES_SWEEP_H

#include "tests/fixtures/work.h"

#include <berth/member.h>

struct plane {
    uint32_t *words;
    uint64_t pitch;
};

/* Each element of `to` becomes the addend, plus its old value if that is kept, plus the same
 * element of `from` and those at the edges and corners of its halo. */
struct sweep {
    uint64_t width, height;
    uint32_t addend;
    bool keeps;
    berth_reach reach;
    struct plane to, from;
};

WORK_FUNCTION bool range_holds(const berth_range *range, uint64_t coordinate)
{
    return range->run == range->step || (coordinate - range->begin) % range->step < range->run;
}

/* Off the edge, the result is the extent or more. */
WORK_FUNCTION uint64_t sweep_step(const struct sweep *sweep, unsigned axis, uint64_t from, int side)
{
    uint64_t extent = axis ? sweep->height : sweep->width;
    uint64_t to = from + (uint64_t)side * sweep->reach.halo[axis];
    return sweep->reach.periodic >> axis & 1 ? (to + extent) % extent : to;
}

WORK_FUNCTION uint32_t sweep_gather(const struct sweep *sweep, uint64_t x, uint64_t y)
{
    int across = sweep->reach.halo[0] > 0, down = sweep->reach.halo[1] > 0;
    uint32_t sum = 0;
    for (int dy = -down; dy <= down; dy++) {
        uint64_t row = sweep_step(sweep, 1, y, dy);
        for (int dx = -across; dx <= across && row < sweep->height; dx++) {
            uint64_t column = sweep_step(sweep, 0, x, dx);
            if (column < sweep->width)
                sum = 3 * sum + sweep->from.words[row * sweep->from.pitch + column];
        }
    }
    return sum;
}

WORK_FUNCTION void sweep_do(const struct sweep *sweep, const berth_share *share, struct lane rows,
                            struct lane columns)
{
    const berth_range across = share->axis[0], down = share->axis[1];
    for (uint64_t y = down.begin + rows.index; y < down.end; y += rows.count) {
        if (!range_holds(&down, y))
            continue;
        uint32_t *row = sweep->to.words + y * sweep->to.pitch;
        for (uint64_t x = across.begin + columns.index; x < across.end; x += columns.count)
            if (range_holds(&across, x))
                row[x] = sweep->addend + (sweep->keeps ? row[x] : 0) +
                         (sweep->from.words ? sweep_gather(sweep, x, y) : 0);
    }
}

/* Depends on each word and on where it stands. */
WORK_FUNCTION uint32_t checksum_of(const uint32_t *words, uint64_t count, struct lane lane)
{
    uint32_t sum = 0;
    for (uint64_t i = lane.index; i < count; i += lane.count)
        sum += words[i] * (uint32_t)(2 * i + 1);
    return lanes_meet(sum);
}

enum {
    SWEEP_BLOCKS = 64
};

/* Each function uses the current context, and returns a cudaError_t. */
struct sweep_kernels {
    int (*launch_sweep)(berth_stream stream, const struct sweep *sweep, const berth_share *share);
    int (*launch_checksum)(berth_stream stream, const uint32_t *words, uint64_t count,
                           uint32_t *sum);
    /* For a launch descriptor. It takes a datum, a sweep without pointers, and its member. */
    int (*find_sweep)(const void **function);
};

/* Null in a build without nvcc. */
#ifdef __cplusplus
extern "C" const struct sweep_kernels *const sweep_kernels;
#else
extern const struct sweep_kernels *const sweep_kernels;
#endif

#endif
