/* The `_sized` twins, with sizes that no version of their structs can have. For those of older and
 * newer versions, see tests/runtime/descriptors.c. */
#include "tests/api/table.h"

#define BAD_SIZE(call, type) INVALID(call, "the size given for " #type " is")
#define EMPTY(type) &(type){0}, size

static void descriptors_of_memory(size_t size)
{
    berth_machine *machine = the.machine;
    BAD_SIZE(berth_machine_create_sized(EMPTY(berth_machine_desc), &out.machine),
             berth_machine_desc);
    BAD_SIZE(
        berth_machine_find_devices_sized(machine, EMPTY(berth_device_filter), NULL, 0, &out.u64),
        berth_device_filter);
    ANSWERS(berth_device_list_check_sized(machine, EMPTY(berth_device_list)) ==
            BERTH_LIST_MALFORMED);
    BAD_SIZE(berth_device_list_deal_sized(machine, EMPTY(berth_device_list), 0, &out.integer),
             berth_device_list);
    BAD_SIZE(berth_role_place_sized(machine, EMPTY(berth_roles), 0, 0, &out.place), berth_roles);
    BAD_SIZE(berth_role_resource_sized(machine, EMPTY(berth_roles), 0, 0, &out.resource),
             berth_roles);
    BAD_SIZE(berth_resource_create_sized(EMPTY(berth_resource_desc), &out.resource),
             berth_resource_desc);
    BAD_SIZE(berth_resource_create_pinned_sized(EMPTY(berth_pinned_desc), &out.resource),
             berth_pinned_desc);
    BAD_SIZE(berth_resource_create_hooked_sized(EMPTY(berth_hooks_desc), &out.resource),
             berth_hooks_desc);
    BAD_SIZE(berth_buffer_create_managed_sized(EMPTY(berth_managed_desc), &out.buffer),
             berth_managed_desc);
    BAD_SIZE(berth_array_create_sized(EMPTY(berth_array_desc), &out.array), berth_array_desc);
    BAD_SIZE(berth_registration_create_sized(EMPTY(berth_registration_desc), &out.registration),
             berth_registration_desc);
    BAD_SIZE(berth_copy_box_sized(machine, EMPTY(berth_copy_desc)), berth_copy_desc);
    BAD_SIZE(berth_copy_box_async_sized(machine, EMPTY(berth_copy_desc), NULL), berth_copy_desc);
}

#define HOW EMPTY(berth_operation_desc)

static void descriptors_of_work(size_t size)
{
    const berth_network network = lone_network(1);
    BAD_SIZE(berth_context_create_sized(EMPTY(berth_context_desc), &out.context),
             berth_context_desc);
    BAD_SIZE(berth_network_context_create_sized(&network, size, NULL, 0, &out.context),
             berth_network);
    BAD_SIZE(berth_network_context_create_sized(&network, sizeof network, EMPTY(berth_context_desc),
                                                &out.context),
             berth_context_desc);
    BAD_SIZE(berth_data_define_sized(the.context, EMPTY(berth_data_desc), &out.data),
             berth_data_desc);
    BAD_SIZE(berth_data_split_sized(the.data, EMPTY(berth_tiling_desc), &out.tiling),
             berth_tiling_desc);
    BAD_SIZE(berth_data_set_reducer_sized(the.data, EMPTY(berth_reducer)), berth_reducer);
    BAD_SIZE(berth_data_copy_sized(the.blank, the.data, HOW), berth_operation_desc);
    BAD_SIZE(berth_data_copy_box_sized(the.blank, NULL, the.data, NULL, HOW), berth_operation_desc);
    BAD_SIZE(berth_data_fill_sized(the.blank, BERTH_CONST_VIEW(the.words[0]), HOW),
             berth_operation_desc);
    BAD_SIZE(berth_file_read_sized(the.file, 0, BYTES, the.blank, HOW), berth_operation_desc);
    BAD_SIZE(berth_file_write_sized(the.file, 0, the.data, HOW), berth_operation_desc);
}

#define SIZES_BUT(field) (sizes = berth_task_sizes_here(), sizes.field = (uint16_t)size, sizes)

static void tasks(size_t size)
{
    berth_task_sizes sizes;
    const berth_task_desc *task =
        BERTH_TASK(&idle_kind, &(berth_kernel){&sizes}, BERTH_DEPS(berth_read(the.data)));
    BAD_SIZE(berth_task_submit_sized(the.context, task, SIZES_BUT(desc)), berth_task_desc);
    BAD_SIZE(berth_task_submit_sized(the.context, task, SIZES_BUT(kind)), berth_kind);
    BAD_SIZE(berth_task_submit_sized(the.context, task, SIZES_BUT(kernel)), berth_kernel);
    BAD_SIZE(berth_task_submit_sized(the.context, task, SIZES_BUT(dep)), berth_dep);
    BAD_SIZE(berth_task_try_submit_sized(the.context, task, SIZES_BUT(dep)), berth_dep);
    BAD_SIZE(berth_task_begin_sized(the.context, task, SIZES_BUT(dep), &out.task), berth_dep);
}

static void outputs(size_t size)
{
    BAD_SIZE(berth_setting_query_sized(0, &out.setting_info, size), berth_setting_info);
    BAD_SIZE(berth_machine_query_sized(the.machine, &out.machine_info, size), berth_machine_info);
    BAD_SIZE(berth_device_query_sized(the.machine, 0, &out.device_info, size), berth_device_info);
    BAD_SIZE(berth_node_query_sized(the.machine, 0, &out.node_info, size), berth_node_info);
    BAD_SIZE(berth_pointer_query_sized(the.machine, NULL, &out.pointer_info, size),
             berth_pointer_info);
    BAD_SIZE(berth_resource_query_sized(the.ordered, &out.resource_info, size),
             berth_resource_info);
    BAD_SIZE(berth_array_query_sized(the.array, &out.array_info, size), berth_array_info);
    BAD_SIZE(berth_plan_query_sized(the.plan, &out.plan_info, size), berth_plan_info);
    BAD_SIZE(berth_context_counters_sized(the.context, &out.counters, size), berth_counters);
}

TABLE(sizes_of_structs)
{
    static const size_t sizes[] = {0, 1, 12, 4104, HALF, SIZE_MAX - 7, SIZE_MAX};
    for (const size_t *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
        descriptors_of_memory(*size);
        descriptors_of_work(*size);
        tasks(*size);
        outputs(*size);
    }
}
