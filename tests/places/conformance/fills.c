/* The memsets. */
#include "tests/places/conformance/trial.h"

TRIAL(fills_count_words)
{
    fill(x, 0, BYTES, a);
    MUST(MemsetD16Async, address(x), 0x0201, 3, a);
    MUST(MemsetD32Async, address(x + 8), 0x06050403, 2, a);
    MUST(MemsetD2D8Async, address(x + 17), 3, 7, 2, 2, a);
    MUST(MemsetD2D16Async, address(x + 22), 6, 0x0908, 1, 2, a);
    MUST(MemsetD2D32Async, address(x + 32), 12, 0x0d0c0b0a, 1, 2, a);
    static const char expected[48] = {1,  2,  1,  2,  1, 2, 0, 0, 3, 4, 5, 6, 3,  4,  5,  6,
                                      0,  7,  7,  0,  7, 7, 8, 9, 0, 0, 0, 0, 8,  9,  0,  0,
                                      10, 11, 12, 13, 0, 0, 0, 0, 0, 0, 0, 0, 10, 11, 12, 13};
    for (size_t i = 0; i < sizeof expected; i++)
        SAME(byte_at(x + i), expected[i]);
}

TRIAL(fills_are_aligned)
{
    INVALID(MemsetD16Async, address(x + 1), 0, 4, a);
    INVALID(MemsetD32Async, address(x + 2), 0, 4, a);
    INVALID(MemsetD2D16Async, address(x), 9, 0, 4, 2, a);
    INVALID(MemsetD2D32Async, address(x), 18, 0, 4, 2, a);
    INVALID(MemsetD2D32Async, address(x + 2), 16, 0, 4, 2, a);
    INVALID(MemsetD2D8Async, address(x), 3, 0, 4, 2, a);
    TOLERATES(MemsetD2D8Async, address(x), 0, 0, 4, 1, a);
}

TRIAL(a_fill_stays_within_memory_that_cuda_knows)
{
    MUST(MemsetD8Async, 0, 0, 0, a);
    MUST(MemsetD2D8Async, address(x), 16, 0, 0, 2, a);
    MUST(MemsetD2D8Async, address(x), 16, 0, 4, 0, a);
    INVALID(MemsetD8Async, 0, 0, 4, a);
    INVALID(MemsetD8Async, address(pageable), 0, 4, a);
    INVALID(MemsetD8Async, address(x), 0, BYTES + 1, a);
    INVALID(MemsetD32Async, address(x), 0, BYTES / 4 + 1, a);
    INVALID(MemsetD2D8Async, address(x), PAGE, 0, 1, 5, a);
    MUST(MemsetD2D8Async, address(x + PAGE - 1), PAGE, 1, 1, 4, a);
    MUST(MemsetD2D8Async, address(pinned + PAGE - 1), PAGE, 2, 1, 4, a);
    SAME(byte_at(x + BYTES - 1) + byte_at(pinned + BYTES - 1), 3);
}

TRIAL(planes_may_be_tall)
{
    const size_t rows = 1 << 17;
    char *from = device_memory(4 * rows), *to = device_memory(4 * rows);
    MUST(MemsetD2D8Async, address(from), 4, 5, 3, rows, a);
    CUDA_MEMCPY3D box = box_of(to, from, 4, rows, 1);
    box.WidthInBytes = 3;
    MUST(Memcpy3DAsync, &box, a);
    SAME(byte_at(to + 4 * rows - 2), 5);
    CUgraph graph = new_graph();
    MUST(GraphAddMemcpyNode, &(CUgraphNode){0}, graph, NULL, 0, &box, context_of(0));
    run_graph(instantiated(graph), a);
}
