#include "examples/krylov/solver.h"

#include <string.h>

static berth_status define_operand(cg_solver *solver, cg_operand which)
{
    static const char *const names[CG_OPERANDS] = {
        "row starts", "columns", "values",      "inverse diagonal",   "x", "r", "p", "progress",
        "going",      "q",       "sums of p.q", "sums of r.z and r.r"};
    cg_array array = solver->problem->operands[which];
    berth_data_desc desc = {.name = names[which],
                            .shape = berth_shape_packed(array.element_bytes, 1, &array.count)};
    if (cg_is_constant(which)) {
        desc.memory = array.first_value;
        desc.read_only = BERTH_ON;
    }
    return berth_data_define(solver->context, &desc, &solver->data[which]);
}

berth_status cg_solver_open(berth_machine *machine, const cg_problem *problem, cg_mode mode,
                            cg_solver *solver)
{
    *solver = (cg_solver){.problem = problem, .mode = mode};
    berth_machine_info info;
    berth_status status = berth_machine_query(machine, &info);
    if (status != BERTH_OK)
        return status;
    bool on_device = info.devices > 0 && (cg_has_kernels || strcmp(info.driver, "sim") == 0);
    solver->on = on_device ? berth_exec_device(0) : berth_exec_host();
    const berth_context_desc desc = {
        .machine = machine,
        .devices = on_device ? &(const int){0} : NULL,
        .device_count = on_device,
        .auto_replay = BERTH_OFF,
    };
    status = berth_context_create(&desc, &solver->context);
    for (cg_operand which = 0; which < CG_OPERANDS && status == BERTH_OK; which++)
        status = define_operand(solver, which);
    return status;
}

berth_status cg_solver_close(cg_solver *solver)
{
    return berth_context_destroy(solver->context);
}

/* Copies an operand from host memory with BERTH_WRITE, or to it with BERTH_READ. */
static berth_status exchange(const cg_solver *solver, cg_operand which, berth_mode mode,
                             void *memory)
{
    berth_lease *lease;
    berth_status status = berth_data_acquire(solver->data[which], berth_place_host(), mode, &lease);
    if (status != BERTH_OK)
        return status;
    uint64_t bytes = cg_array_bytes(solver->problem->operands[which]);
    if (mode == BERTH_WRITE)
        memcpy(berth_lease_data(lease), memory, bytes);
    else
        memcpy(memory, berth_lease_data(lease), bytes);
    return berth_lease_release(lease);
}

static berth_status submit_iteration(const cg_solver *solver)
{
    const cg_problem *problem = solver->problem;
    return cg_submit_iteration(solver->context, solver->on, solver->data, problem->sizes,
                               problem->matrix.nonzeros);
}

static berth_status record_iteration(cg_solver *solver)
{
    berth_recording *recording = NULL;
    berth_status status = berth_recording_begin(solver->context, &recording);
    if (status == BERTH_OK)
        status = submit_iteration(solver);
    if (status == BERTH_OK)
        status = berth_recording_end(recording);
    if (status == BERTH_OK)
        solver->iteration = recording;
    else
        berth_recording_destroy(recording);
    return status;
}

static berth_status iterate(const cg_solver *solver)
{
    uint64_t most = solver->problem->most_iterations;
    if (solver->mode == CG_DEVICE_LOOP)
        return berth_recording_repeat_while(solver->iteration, solver->data[CG_GOING], most);

    berth_status status = BERTH_OK;
    uint32_t going = 1;
    for (uint64_t turn = 0; turn < most && going && status == BERTH_OK; turn++) {
        status = solver->mode == CG_REPLAY ? berth_recording_launch(solver->iteration)
                                           : submit_iteration(solver);
        if (status == BERTH_OK)
            status = exchange(solver, CG_GOING, BERTH_READ, &going);
    }
    return status;
}

berth_status cg_solve(cg_solver *solver, cg_solution *solution)
{
    berth_status status = BERTH_OK;
    for (cg_operand which = CG_X; which <= CG_GOING && status == BERTH_OK; which++)
        status = exchange(solver, which, BERTH_WRITE, solver->problem->operands[which].first_value);
    if (status == BERTH_OK && solver->mode != CG_PLAIN && !solver->iteration)
        status = record_iteration(solver);
    if (status == BERTH_OK)
        status = iterate(solver);
    if (status == BERTH_OK)
        status = exchange(solver, CG_PROGRESS, BERTH_READ, &solution->progress);
    if (status == BERTH_OK)
        status = exchange(solver, CG_X, BERTH_READ, solution->x);
    return status == BERTH_OK ? berth_context_wait(solver->context) : status;
}
