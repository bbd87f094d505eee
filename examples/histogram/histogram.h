/* Counting bytes. */
#ifndef EXAMPLES_HISTOGRAM_HISTOGRAM_H
#define EXAMPLES_HISTOGRAM_HISTOGRAM_H

#include <berth/berth.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    BYTE_VALUES = 256,
    USUAL_BUFFER_BYTES = 4 << 20
};

typedef struct histogram {
    uint64_t counts[BYTE_VALUES];
    uint64_t bytes;
    double seconds;    /* from opening the file until the counts are here, allocations included */
    const char *route; /* that the bytes took */
} histogram;

/* Uses a context of its own. Exits on any failure. */
void histogram_of_file(const char *path, uint64_t buffer_bytes, histogram *result);

/* Reads bytes, up to their length, and updates BYTE_VALUES counts of 64 bits. */
extern const berth_kind histogram_kind;

/* Where those tasks can run, given how the program was built. */
berth_exec histogram_exec(const berth_machine_info *machine);

/* The kernel alone, on bytes aligned to 16. Returns null, or CUDA's error. */
const char *histogram_launch(const void *bytes, uint64_t count, uint64_t *counts,
                             berth_stream stream);

#ifdef __cplusplus
}
#endif

#endif
