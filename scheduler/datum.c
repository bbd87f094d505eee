#include "scheduler/datum.h"

void datum_set_home(berth_data *data, void *address, memory_id memory)
{
    data->home_memory = memory;
    data->home = (struct instance){.address = address, .data = data, .memory = memory};
    data->home_replica = (struct replica){.memory = memory, .valid = true};
    data->instances = &data->home;
    data->first_region.replicas = &data->home_replica;
    data->defined = true;
}

berth_shape datum_shape(const berth_data *data)
{
    berth_shape shape = {
        .element_size = data->element_size, .rank = data->rank, .dtype = data->dtype};
    for (unsigned axis = 0; axis < data->rank; axis++)
        shape.extent[axis] = data->axes[axis].extent;
    return shape;
}

uint64_t datum_stride(const berth_data *data, memory_id memory, unsigned axis)
{
    if (memory == data->home_memory)
        return data->axes[axis].home_stride;
    uint64_t stride = 1;
    for (unsigned inner = 0; inner < axis; inner++)
        stride *= data->frame ? data->frame->extent[inner] : data->axes[inner].extent;
    return stride;
}

uint64_t datum_box_bytes(const berth_data *data, const struct span *box)
{
    if (!box && !data->frame)
        return data->bytes;
    uint64_t bytes = data->element_size;
    for (unsigned axis = 0; axis < data->rank; axis++) {
        struct span span = box_span(data, box, axis);
        bytes *= span.end - span.begin;
    }
    return bytes;
}

uint64_t datum_offset(const berth_data *data, memory_id memory, const struct span *box)
{
    uint64_t elements = 0;
    for (unsigned axis = 0; box && axis < data->rank; axis++)
        elements += box[axis].begin * datum_stride(data, memory, axis);
    uint64_t origin = data->frame && memory != data->home_memory ? data->frame->origin : 0;
    return origin + elements * data->element_size;
}

struct footprint datum_footprint(const berth_data *data, memory_id memory, const struct span *box,
                                 void *box_address)
{
    struct footprint bytes = footprint_linear(box_address, box_address ? data->element_size : 0);
    for (unsigned axis = 0; axis < data->rank; axis++) {
        struct span span = box_span(data, box, axis);
        footprint_add_axis(&bytes, span.end - span.begin,
                           datum_stride(data, memory, axis) * data->element_size);
    }
    return bytes;
}

void datum_describe_copy(struct box_end to, struct box_end from, const struct span *box,
                         struct box_copy *copy)
{
    uint64_t element_size = to.data->element_size;
    copy->to = to.address;
    copy->from = from.address;
    copy->width = element_size;
    copy->rank = 0;
    for (unsigned axis = 0; axis < to.data->rank; axis++) {
        struct span span = box_span(to.data, box, axis);
        copy_add_axis(copy,
                      (struct copy_axis){
                          .extent = span.end - span.begin,
                          .to_stride = datum_stride(to.data, to.memory, axis) * element_size,
                          .from_stride = datum_stride(from.data, from.memory, axis) * element_size,
                      });
    }
}

void *datum_translate(const struct instance *from, const void *address, const struct instance *to)
{
    const berth_data *data = from->data;
    uint64_t rest = (uintptr_t)address - (uintptr_t)spot_of(from, NULL).address;
    uint64_t offset = datum_offset(data, to->memory, NULL);
    for (unsigned axis = data->rank; axis--;) {
        if (data->axes[axis].extent == 1)
            continue;
        uint64_t stride = datum_stride(data, from->memory, axis) * data->element_size;
        if (rest / stride >= data->axes[axis].extent)
            return NULL;
        offset += rest / stride * datum_stride(data, to->memory, axis) * data->element_size;
        rest %= stride;
    }
    return rest < data->element_size ? to->address + offset + rest : NULL;
}
