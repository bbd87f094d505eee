#include "examples/slabs/slabs.h"

#include "examples/common/command.h"

static berth_status relax_on_cpu(berth_task *task)
{
    const slab_shape *shape = berth_task_args(task);
    const double *now = berth_task_data(task, 0);
    double *next = berth_task_data(task, 1);
    for (uint64_t row = 0; row < shape->rows; row++)
        for (uint64_t x = 0; x < shape->width; x++)
            next[row * shape->width + x] = slab_next(*shape, now, x, row);
    return BERTH_OK;
}

const berth_kind relax_kind = {
    .name = "relax", .cuda = CUDA_BODY(relax_on_cuda), .cpu = relax_on_cpu};

static berth_place place_of(const slab *part)
{
    return part->device < 0 ? berth_place_host() : berth_place_device(part->device);
}

/* With no CUDA to call, the machine stands in for it. */
static void create(slab *part, berth_machine *machine)
{
#ifdef HAVE_KERNELS
    if (part->on_cuda) {
        berth_device_info info;
        command_check(berth_device_query(machine, part->device, &info));
        slab_create_on_cuda(part, info.cuda_device);
        return;
    }
#endif
    command_check(berth_place_stream(machine, place_of(part), &part->stream));
    for (int parity = 0; parity < 2; parity++)
        command_check(berth_place_allocate(machine, place_of(part), slab_bytes(part->shape),
                                           part->stream, (void **)&part->cells[parity]));
}

static void destroy(slab *part, berth_machine *machine)
{
#ifdef HAVE_KERNELS
    if (part->on_cuda) {
        slab_destroy_on_cuda(part);
        return;
    }
#endif
    for (int parity = 0; parity < 2; parity++)
        command_check(berth_place_deallocate(machine, place_of(part), part->cells[parity],
                                             slab_bytes(part->shape), part->stream));
}

static void copy_own_rows(const slab *part, berth_machine *machine, double *to, const double *from)
{
    uint64_t bytes = part->shape.rows * part->shape.width * sizeof(double);
    command_check(berth_copy_async(machine, berth_view_of(to, bytes),
                                   berth_const_view_of(from, bytes), part->stream));
    command_check(berth_stream_wait(machine, part->stream));
}

void slab_open(slab *part, berth_machine *machine, const double *plate_cells)
{
    uint64_t width = part->shape.width;
    create(part, machine);
    copy_own_rows(part, machine, part->cells[0] + width,
                  plate_cells + part->shape.first_row * width);
}

void slab_close(slab *part, berth_machine *machine, uint64_t step, double *plate_cells)
{
    uint64_t width = part->shape.width;
    copy_own_rows(part, machine, plate_cells + part->shape.first_row * width,
                  part->cells[step % 2] + width);
    destroy(part, machine);
}
