#include "benchmarks/loops/peers/cg.h"

#include "benchmarks/harness/cuda_errors.h"
#include "benchmarks/loops/series.h"

static void check(cudaError_t result)
{
    require(cuda_error(result));
}

static void upload(const hand_solver *solver, cg_operand which)
{
    cg_array array = solver->problem->operands[which];
    check(cudaMemcpyAsync(solver->operands[which], array.first_value, cg_array_bytes(array),
                          cudaMemcpyHostToDevice, solver->stream));
}

static void download(const hand_solver *solver, cg_operand which, void *to)
{
    check(cudaMemcpyAsync(to, solver->operands[which],
                          cg_array_bytes(solver->problem->operands[which]), cudaMemcpyDeviceToHost,
                          solver->stream));
}

hand_solver hand_solver_open(const cg_problem *problem)
{
    hand_solver solver = {.problem = problem};
    check(cudaStreamCreateWithFlags(&solver.stream, cudaStreamNonBlocking));
    for (cg_operand which = 0; which < CG_OPERANDS; which++) {
        void **address = &solver.operands[which];
        uint64_t bytes = cg_array_bytes(problem->operands[which]);
        check(which == CG_GOING ? cudaHostAlloc(address, bytes, cudaHostAllocMapped)
                                : cudaMalloc(address, bytes));
        if (cg_is_constant(which))
            upload(&solver, which);
    }
    return solver;
}

void hand_solver_close(hand_solver *solver)
{
    for (cg_operand which = 0; which < CG_OPERANDS; which++) {
        void *address = solver->operands[which];
        check(which == CG_GOING ? cudaFreeHost(address) : cudaFree(address));
    }
    check(cudaStreamDestroy(solver->stream));
}

void solve_by_hand(const hand_solver *solver, cg_solution *solution)
{
    const cg_problem *problem = solver->problem;
    for (cg_operand which = CG_X; which < CG_GOING; which++)
        upload(solver, which);
    volatile uint32_t *going = solver->operands[CG_GOING];
    *going = 1;
    for (uint64_t turn = 0; turn < problem->most_iterations && *going; turn++) {
        for (cg_stage stage = 0; stage < CG_STAGES; stage++)
            require(cg_launch(stage, solver->operands, problem->sizes, solver->stream));
        check(cudaStreamSynchronize(solver->stream));
    }
    download(solver, CG_PROGRESS, &solution->progress);
    download(solver, CG_X, solution->x);
    check(cudaStreamSynchronize(solver->stream));
}
