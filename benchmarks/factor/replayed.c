#include "benchmarks/factor/replayed.h"

#include <stdlib.h>

#include "benchmarks/harness/machine.h"
#include "examples/common/memory_limit.h"
#include "examples/tiled/cholesky.h"

/* Contenders take turns, so one state is enough. */
static struct replayed {
    tiled_matrix *matrix;
    berth_context *context;
    berth_exec on;
    uint64_t count;
    berth_data **tiles;
    berth_recording *algorithm;
    berth_counters before, after; /* the latest run */
    failure why_uncaptured;       /* empty if nothing was */
} self;

static const char *error_of(berth_status status)
{
    return status == BERTH_OK ? NULL : berth_last_error();
}

static const char *close_replayed(void *state)
{
    (void)state;
    free(self.tiles);
    return error_of(berth_context_destroy(self.context));
}

static const char *open_replayed(tiled_matrix *matrix, void **state)
{
    self = (struct replayed){.matrix = matrix, .count = cholesky_tile_index(matrix->side, 0)};
    self.tiles = allocate_or_exit(self.count, sizeof(berth_data *));
    berth_status status = cholesky_choose_exec(matrix->machine, &self.on);
    if (status == BERTH_OK)
        status = create_context((berth_context_desc){0}, &self.context);
    if (status == BERTH_OK)
        status = cholesky_wrap(self.context, matrix, self.tiles);
    if (status != BERTH_OK)
        close_replayed(state);
    return error_of(status);
}

/* The leases leave the new values in host memory alone. */
static const char *refill(void *state)
{
    (void)state;
    berth_lease **leases = allocate_or_exit(self.count, sizeof(berth_lease *));
    berth_status status = BERTH_OK;
    for (uint64_t i = 0; i < self.count && status == BERTH_OK; i++)
        status = berth_data_acquire(self.tiles[i], berth_place_host(), BERTH_WRITE, &leases[i]);
    if (status == BERTH_OK)
        tiled_matrix_generate(self.matrix);
    for (uint64_t i = 0; i < self.count && leases[i]; i++) {
        berth_status released = berth_lease_release(leases[i]);
        status = status == BERTH_OK ? released : status;
    }
    free(leases);
    if (status == BERTH_OK)
        status = berth_context_wait(self.context);
    return error_of(status == BERTH_OK ? berth_context_counters(self.context, &self.before)
                                       : status);
}

static berth_status record(void)
{
    berth_status status = berth_recording_begin(self.context, &self.algorithm);
    if (status == BERTH_OK)
        status = cholesky_submit(self.context, self.matrix, self.tiles, self.on);
    return status == BERTH_OK ? berth_recording_end(self.algorithm) : status;
}

static const char *factor(void *state)
{
    (void)state;
    berth_status status = self.algorithm ? BERTH_OK : record();
    if (status == BERTH_OK)
        status = berth_recording_launch(self.algorithm);
    return error_of(status == BERTH_OK ? berth_context_wait(self.context) : status);
}

static const char *take_stock(void *state)
{
    (void)state;
    if (berth_recording_check(self.algorithm) != BERTH_OK)
        failure_set(&self.why_uncaptured, "%s", berth_last_error());
    return error_of(berth_context_counters(self.context, &self.after));
}

const solver replayed_solver = {open_replayed, refill, factor, take_stock, close_replayed};

void report_replay(report *out, double first_seconds)
{
    const berth_counters *before = &self.before, *after = &self.after;
    report_open(out, "replay");
    report_number(out, "first_run", first_seconds, 3, "s");
    report_count(out, "tasks", after->tasks_replayed - before->tasks_replayed);
    report_count(out, "tasks_in_graphs", after->tasks_in_graphs - before->tasks_in_graphs);
    report_count(out, "graph_launches", after->graph_launches - before->graph_launches);
    report_bytes(out, "bytes_up", after->bytes_up - before->bytes_up);
    report_bytes(out, "bytes_down", after->bytes_down - before->bytes_down);
    if (self.why_uncaptured.message[0])
        report_text(out, "uncaptured", self.why_uncaptured.message);
    report_close(out);
}
