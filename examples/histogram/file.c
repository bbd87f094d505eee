/* Streams a file through a few buffers. Reading, uploading and counting overlap, though the program
 * only lists the steps in order. */
#include "examples/histogram/histogram.h"

#include "examples/common/command.h"

enum {
    BUFFERS = 16
};

static void submit_counting(berth_context *context, berth_file *file, uint64_t buffer_bytes,
                            berth_data *totals, berth_exec on)
{
    berth_data *buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) {
        berth_data_desc desc = {.shape = BERTH_SHAPE(char, buffer_bytes), .has_length = BERTH_ON};
        command_check(berth_data_define(context, &desc, &buffers[i]));
    }
    uint64_t size = berth_file_bytes(file);
    for (uint64_t offset = 0; offset < size; offset += buffer_bytes) {
        berth_data *buffer = buffers[offset / buffer_bytes % BUFFERS];
        uint64_t bytes = size - offset < buffer_bytes ? size - offset : buffer_bytes;
        command_check(berth_file_read(file, offset, bytes, buffer, NULL));
        command_check(BERTH_SUBMIT(context, .kind = &histogram_kind, .on = on,
                                   BERTH_DEPS(berth_read(buffer), berth_update(totals)),
                                   .cost.bytes = (double)bytes));
    }
}

void histogram_of_file(const char *path, uint64_t buffer_bytes, histogram *result)
{
    berth_context *context;
    berth_file *file;
    berth_data *totals;
    *result = (histogram){0};
    berth_machine_info machine = command_require_bodies(NULL);
    command_check(berth_context_create(NULL, &context));
    command_check(
        berth_data_wrap(context, result->counts, BERTH_SHAPE(uint64_t, BYTE_VALUES), &totals));

    /* Starting CUDA takes longer than counting most files, and is not what is being timed. */
    command_check(berth_data_prefetch(totals, berth_place_auto()));
    command_check(berth_context_wait(context));

    double start = berth_machine_now(NULL);
    command_check(berth_file_open(context, path, BERTH_FILE_READ, &file));
    submit_counting(context, file, buffer_bytes, totals, histogram_exec(&machine));
    command_check(berth_context_wait(context));
    result->seconds = berth_machine_now(NULL) - start;
    result->bytes = berth_file_bytes(file);
    result->route = berth_file_route(file);
    command_check(berth_context_destroy(context));
}
