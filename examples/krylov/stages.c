#include "examples/krylov/stages.h"

#include <string.h>

enum {
    MOST_USES = 8
};

/* The dependencies of each stage. A shorter list ends at a use with no mode. */
static const struct use {
    cg_operand operand;
    berth_mode mode;
} uses[CG_STAGES][MOST_USES] = {
    [CG_MULTIPLY] = {{CG_ROW_STARTS, BERTH_READ},
                     {CG_COLUMNS, BERTH_READ},
                     {CG_VALUES, BERTH_READ},
                     {CG_P, BERTH_READ},
                     {CG_Q, BERTH_WRITE},
                     {CG_PQ_SUMS, BERTH_WRITE}},
    [CG_ADVANCE] = {{CG_INVERSE_DIAGONAL, BERTH_READ},
                    {CG_P, BERTH_READ},
                    {CG_Q, BERTH_READ},
                    {CG_PQ_SUMS, BERTH_READ},
                    {CG_X, BERTH_UPDATE},
                    {CG_R, BERTH_UPDATE},
                    {CG_PROGRESS, BERTH_UPDATE},
                    {CG_R_SUMS, BERTH_WRITE}},
    [CG_STEER] = {{CG_INVERSE_DIAGONAL, BERTH_READ},
                  {CG_R, BERTH_READ},
                  {CG_R_SUMS, BERTH_READ},
                  {CG_P, BERTH_UPDATE},
                  {CG_PROGRESS, BERTH_UPDATE},
                  {CG_GOING, BERTH_WRITE}},
};

static double add_up(const double *sums, uint32_t count)
{
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += sums[i];
    return total;
}

/* A CPU does the work of every block. */
static void leave_sum(double *sums, uint32_t count, double total)
{
    memset(sums, 0, count * sizeof *sums);
    sums[0] = total;
}

static void multiply(void *const *operands, cg_sizes sizes)
{
    const uint32_t *starts = operands[CG_ROW_STARTS], *columns = operands[CG_COLUMNS];
    const double *values = operands[CG_VALUES], *p = operands[CG_P];
    double *q = operands[CG_Q];
    double pq = 0;
    for (uint32_t row = 0; row < sizes.n; row++) {
        double sum = 0;
        for (uint32_t k = starts[row]; k < starts[row + 1]; k++)
            sum += values[k] * p[columns[k]];
        q[row] = sum;
        pq += p[row] * sum;
    }
    leave_sum(operands[CG_PQ_SUMS], sizes.multiply_blocks, pq);
}

static void advance(void *const *operands, cg_sizes sizes)
{
    const double *inverse = operands[CG_INVERSE_DIAGONAL], *p = operands[CG_P], *q = operands[CG_Q];
    double *x = operands[CG_X], *r = operands[CG_R], *sums = operands[CG_R_SUMS];
    cg_progress *progress = operands[CG_PROGRESS];
    progress->pq = add_up(operands[CG_PQ_SUMS], sizes.multiply_blocks);
    progress->previous_rz = progress->rz;
    double alpha = cg_alpha(progress->rz, progress->pq), rz = 0, rr = 0;
    for (uint32_t i = 0; i < sizes.n; i++) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        rz += r[i] * inverse[i] * r[i];
        rr += r[i] * r[i];
    }
    leave_sum(sums, sizes.vector_blocks, rz);
    leave_sum(sums + sizes.vector_blocks, sizes.vector_blocks, rr);
}

static void steer(void *const *operands, cg_sizes sizes)
{
    const double *inverse = operands[CG_INVERSE_DIAGONAL], *r = operands[CG_R];
    const double *sums = operands[CG_R_SUMS];
    double *p = operands[CG_P];
    cg_progress *progress = operands[CG_PROGRESS];
    double rz = add_up(sums, sizes.vector_blocks);
    double rr = add_up(sums + sizes.vector_blocks, sizes.vector_blocks);
    double beta = rz / progress->previous_rz;
    for (uint32_t i = 0; i < sizes.n; i++)
        p[i] = inverse[i] * r[i] + beta * p[i];
    *(uint32_t *)operands[CG_GOING] = cg_conclude(progress, rz, rr);
}

typedef struct stage_args {
    cg_stage stage;
    cg_sizes sizes;
} stage_args;

static stage_args unpack(const berth_task *task, void **operands)
{
    stage_args args = *(const stage_args *)berth_task_args(task);
    for (size_t dep = 0; dep < MOST_USES && uses[args.stage][dep].mode; dep++)
        operands[uses[args.stage][dep].operand] = berth_task_data(task, dep);
    return args;
}

static berth_status stage_on_cpu(berth_task *task)
{
    static void (*const stages[CG_STAGES])(void *const *, cg_sizes) = {multiply, advance, steer};
    void *operands[CG_OPERANDS] = {0};
    stage_args args = unpack(task, operands);
    stages[args.stage](operands, args.sizes);
    return BERTH_OK;
}

#ifdef HAVE_KERNELS
const bool cg_has_kernels = true;

static berth_status stage_on_cuda(berth_task *task)
{
    void *operands[CG_OPERANDS] = {0};
    stage_args args = unpack(task, operands);
    const char *error = cg_launch(args.stage, operands, args.sizes, berth_task_stream(task));
    return error ? berth_task_fail(task, "%s", error) : BERTH_OK;
}
#else
const bool cg_has_kernels = false;
#endif

static const berth_kind kinds[CG_STAGES] = {
    {.name = "multiply", .cuda = CUDA_BODY(stage_on_cuda), .cpu = stage_on_cpu},
    {.name = "advance", .cuda = CUDA_BODY(stage_on_cuda), .cpu = stage_on_cpu},
    {.name = "steer", .cuda = CUDA_BODY(stage_on_cuda), .cpu = stage_on_cpu},
};

berth_status cg_submit_iteration(berth_context *context, berth_exec on, berth_data *const *data,
                                 cg_sizes sizes, uint64_t nonzeros)
{
    const uint64_t vector = sizes.n * sizeof(double);
    const uint64_t traffic[CG_STAGES] = {
        nonzeros * (sizeof(double) + sizeof(uint32_t)) + 2 * vector, 7 * vector, 4 * vector};
    berth_status status = BERTH_OK;
    for (cg_stage stage = 0; stage < CG_STAGES && status == BERTH_OK; stage++) {
        berth_dep deps[MOST_USES];
        uint64_t count = 0;
        for (; count < MOST_USES && uses[stage][count].mode; count++)
            deps[count] = (berth_dep){.data = data[uses[stage][count].operand],
                                      .mode = uses[stage][count].mode,
                                      .place = berth_place_affine()};
        const stage_args args = {stage, sizes};
        status =
            BERTH_SUBMIT(context, .kind = &kinds[stage], .on = on, BERTH_ARGS(args), .deps = deps,
                         .dep_count = count, .cost.bytes = (double)traffic[stage]);
    }
    return status;
}
