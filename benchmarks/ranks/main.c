/* What spanning ranks adds to a task. */
#include <berth/berth.h>
#include <berth/mpi.h>

#include "benchmarks/loops/series.h"
#include "examples/common/command.h"
#include "examples/common/noise.h"

enum {
    HOPS = 10000,
    SKIPPED_TASKS = 20000, /* in a run, so that the other rank never holds this one back */
    WORDS = 256
};

static berth_status add_up(berth_task *task)
{
    const uint64_t *sources = berth_task_args(task);
    uint64_t sum = 1;
    for (uint32_t source = 0; source < *sources; source++)
        sum += *(const uint64_t *)berth_task_data(task, source);
    *(uint64_t *)berth_task_data(task, (uint32_t)*sources) += sum;
    return BERTH_OK;
}

static berth_status pass_on(berth_task *task)
{
    *(uint64_t *)berth_task_data(task, 1) = *(const uint64_t *)berth_task_data(task, 0) + 1;
    return BERTH_OK;
}

static berth_data *wrap_word(berth_context *context, uint64_t *word, int owner)
{
    berth_data *data;
    const berth_data_desc desc = {
        .shape = BERTH_SHAPE(uint64_t, 1), .memory = word, .owner = owner};
    command_check(berth_data_define(context, &desc, &data));
    return data;
}

static bool on_both(bool holds)
{
    MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_C_BOOL, MPI_LAND, MPI_COMM_WORLD);
    return holds;
}

static void hop_by_hand(int rank, series *times)
{
    uint64_t word = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    for (int hop = 0; hop < HOPS; hop++) {
        if (hop % 2 == rank) {
            word++;
            MPI_Send(&word, 1, MPI_UINT64_T, 1 - rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&word, 1, MPI_UINT64_T, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    double microseconds = (now() - start) * 1e6 / HOPS;
    series_add(times, microseconds, on_both(word == HOPS));
}

static void hop_by_berth(berth_context *context, series *times)
{
    static const berth_kind kind = {.name = "pass on", .cpu = pass_on};
    uint64_t words[2] = {0};
    berth_data *data[2] = {wrap_word(context, &words[0], 0), wrap_word(context, &words[1], 1)};
    command_check(berth_context_wait(context));
    double start = now();
    for (int hop = 0; hop < HOPS; hop++)
        command_check(
            BERTH_SUBMIT(context, .kind = &kind, .on = berth_exec_host(),
                         BERTH_DEPS(berth_read(data[1 - hop % 2]), berth_write(data[hop % 2]))));
    command_check(berth_context_wait(context));
    double microseconds = (now() - start) * 1e6 / HOPS;
    command_check(berth_data_unwrap(data[0]));
    command_check(berth_data_unwrap(data[1]));
    int rank = berth_context_rank(context);
    series_add(times, microseconds, on_both(words[rank] == HOPS - 1 + (uint64_t)rank));
}

/* Returns the microseconds that it took to submit each. */
static double submit_sums(berth_context *context, berth_data *const *inputs,
                          berth_data *const *outputs, uint64_t *expected)
{
    static const berth_kind kind = {.name = "add up", .cpu = add_up};
    static const uint64_t sources = 3;
    static uint8_t picks[SKIPPED_TASKS][4];
    fill_with_noise(picks, sizeof picks, 1);
    for (uint64_t task = 0; task < SKIPPED_TASKS; task++) {
        const uint8_t *pick = picks[task];
        expected[pick[3]] += 1U + pick[0] + pick[1] + pick[2];
    }
    double start = now();
    for (uint8_t(*pick)[4] = picks; pick < picks + SKIPPED_TASKS; pick++)
        command_check(BERTH_SUBMIT(
            context, .kind = &kind, .on = berth_exec_host(), BERTH_ARGS(sources),
            BERTH_DEPS(berth_read(inputs[(*pick)[0]]), berth_read(inputs[(*pick)[1]]),
                       berth_read(inputs[(*pick)[2]]), berth_update(outputs[(*pick)[3]]))));
    return (now() - start) * 1e6 / SKIPPED_TASKS;
}

/* Rank 1 runs the tasks, on copies of rank 0's inputs, so rank 0 has those copies to keep track of.
 */
static void skip_tasks(berth_context *context, uint64_t repeats, series *times)
{
    static uint64_t given[WORDS], sums[WORDS], expected[WORDS];
    berth_data *inputs[WORDS], *outputs[WORDS];
    for (uint64_t index = 0; index < WORDS; index++) {
        given[index] = index;
        inputs[index] = wrap_word(context, &given[index], 0);
        outputs[index] = wrap_word(context, &sums[index], 1);
    }
    for (uint64_t run = 0; run <= repeats; run++) {
        double microseconds = submit_sums(context, inputs, outputs, expected);
        command_check(berth_context_wait(context));
        bool right = true;
        for (uint64_t index = 0; index < WORDS && berth_context_rank(context) == 1; index++)
            right &= sums[index] == expected[index];
        series_add(run ? times : &(series){0}, microseconds, on_both(right));
    }
}

static bool report_all(bool json, series *skips, series *by_berth, series *by_hand)
{
    figure skip, hop, bare_hop;
    report out = report_begin(json);
    report_open(&out, "foreign_task");
    bool sound = report_series(&out, "berth", skips, "us/task");
    figure_summarise(skips->samples, skips->runs, &skip);
    report_against(&out, "microseconds", skip.median, (target){AT_MOST, 0.2});
    report_close(&out);
    report_open(&out, "hop");
    sound &= report_series(&out, "berth", by_berth, "us");
    sound &= report_series(&out, "mpi", by_hand, "us");
    figure_summarise(by_berth->samples, by_berth->runs, &hop);
    figure_summarise(by_hand->samples, by_hand->runs, &bare_hop);
    report_against(&out, "berth-mpi", hop.median - bare_hop.median, (target){AT_MOST, 5});
    report_close(&out);
    report_flag(&out, "verified", sound);
    report_end(&out);
    return sound;
}

int main(int argc, char **argv)
{
    uint64_t repeats = 9;
    const command_option options[] = {
        {"repeats", "N", "timed runs; by default 9", .count = &repeats},
        {0},
    };
    const command program = {
        .name = "ranks",
        .summary =
            "Times CPU tasks on two ranks, and checks every result. Run it with mpirun -n 2.\n\n"
            "  foreign_task  what a rank spends on a task with four dependencies that the other\n"
            "                runs\n"
            "  hop           a task that reads the word which the other rank has just written,\n"
            "                submission included, beside MPI_Send and MPI_Recv of that word",
        .options = options,
    };
    bool json = command_parse(&program, argc, argv);
    if (repeats > MOST_REPEATS)
        command_refuse("--repeats is at most %d", MOST_REPEATS);
    int level, ranks, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (ranks != 2) {
        MPI_Finalize();
        command_refuse("it takes two ranks, and has %d", ranks);
    }

    /* MPI goes first, so that none of Berth's threads is there to disturb it. */
    static series skips, by_berth, by_hand, warm_up;
    for (uint64_t run = 0; run <= repeats; run++)
        hop_by_hand(rank, run ? &by_hand : &warm_up);
    berth_context *context;
    command_check(berth_mpi_context_create(MPI_COMM_WORLD, NULL, &context));
    warm_up.runs = 0;
    for (uint64_t run = 0; run <= repeats; run++)
        hop_by_berth(context, run ? &by_berth : &warm_up);
    skip_tasks(context, repeats, &skips);
    command_check(berth_context_destroy(context));
    MPI_Finalize();
    return rank == 0 && !report_all(json, &skips, &by_berth, &by_hand);
}
