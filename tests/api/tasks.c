/* Bad arguments to tasks, groups, ready-made operations and recordings. */
#include "tests/api/table.h"

#define TASK(...) the.context, BERTH_TASK(.kind = &idle_kind, __VA_ARGS__)
#define USING(...) TASK(BERTH_DEPS(berth_write(the.blank), __VA_ARGS__))
#define AT(place) USING(berth_at(berth_read(the.data), place))
#define BOX(...) (&(berth_box){__VA_ARGS__})

TABLE(submitting)
{
    const berth_dep dep = berth_read(the.data);
    IS_NULL(berth_task_submit(NULL, BERTH_TASK(.kind = &idle_kind)), "context");
    IS_NULL(berth_task_submit(the.context, NULL), "desc");
    INVALID(berth_task_submit(the.context, BERTH_TASK(0)), "no body");
    INVALID(berth_task_submit(the.context, BERTH_TASK(&(berth_kind){.hybrid = 3})), "hybrid");
    INVALID(berth_task_submit(the.context, BERTH_TASK(&(berth_kind){.replayable = -1})),
            "replayable");
    INVALID(berth_task_submit(TASK(.kernel = &(berth_kernel){&dep, .takes_member = 3})),
            "takes_member");
    INVALID(berth_task_submit(TASK(.on = ODD_EXEC)), "99");
    INVALID(berth_task_submit(TASK(.on = HOLLOW_GRID)), "invalid");
    INVALID(berth_task_submit(TASK(.on = alien.grid)), "another machine");
    INVALID(berth_task_submit(TASK(.on = alien.green)), "another machine");
    NO_DEVICE(berth_task_submit(TASK(.on = berth_exec_device(-2))), "device -2");
    NO_DEVICE(berth_task_submit(TASK(.on = berth_exec_device(256))), "device 256");
    INVALID(berth_task_submit(TASK(.on = berth_exec_host_node(UINT32_MAX))), "node");
    IS_NULL(berth_task_submit(TASK(.args_size = 1)), "args");
    INVALID(berth_task_submit(TASK(.args = &dep, .args_size = UINT64_MAX)), "args_size");
    IS_NULL(berth_task_submit(TASK(.dep_count = 1)), "deps");
    INVALID(berth_task_submit(TASK(.deps = &dep, .dep_count = HALF + 1)), "dep_count");
    NO_MEMORY(berth_task_submit(TASK(.scratch_bytes = UINT64_MAX)), "scratch");
    NO_MEMORY(berth_task_submit(TASK(.scratch_bytes = HALF - 1)), "never fit");
    INVALID(berth_task_submit(TASK(.cost.flops = NAN)), "cost");
    INVALID(berth_task_submit(TASK(.cost.bytes = INFINITY)), "cost");
    INVALID(berth_task_submit(TASK(.cost.seconds = -1e-300)), "cost");
    INVALID(berth_task_submit(TASK(.group = alien.group)), "another context");
    INVALID(berth_task_submit(TASK(.rank_plus_one = UINT32_MAX)), "no rank");
    INVALID(berth_task_submit(TASK(.on = the.grid, .partition = &(berth_partition){{{99}}})),
            "rule");
    IS_NULL(berth_task_submit(USING(berth_read(NULL))), "dependency 1");
    INVALID(berth_task_submit(USING(berth_read(alien.data))), "another context");
    INVALID(berth_task_submit(USING({the.data, .mode = -1})), "mode");
    INVALID(berth_task_submit(USING({the.data, BERTH_READ, .halo = -1})), "halo");
    INVALID(berth_task_submit(USING(berth_reduce(the.data))), "no reducer");
    INVALID(berth_task_submit(USING(berth_within(dep, BOX(HALF + 1)))), "box");
    INVALID(berth_task_submit(USING(berth_within(dep, BOX(1, {HALF}, {HALF})))), "box");
    INVALID(berth_task_submit(USING(berth_reaching(dep, &(berth_reach){.periodic = HALF}))),
            "reach");
    INVALID(berth_task_submit(AT(ODD_PLACE)), "invalid place");
    INVALID(berth_task_submit(AT((berth_place){.kind = BERTH_PLACE_REPLICATED})), "invalid place");
    INVALID(berth_task_submit(AT(alien.composite)), "another machine");
    INVALID(berth_task_submit(AT(berth_place_domain(0, UINT32_MAX))), "domain");
    INVALID(berth_task_submit(TASK(.on = the.grid, BERTH_DEPS(berth_at(dep, HOLLOW_PLACE)))),
            "invalid place");
    IS_NULL(berth_task_try_submit(NULL, BERTH_TASK(.kind = &idle_kind)), "context");
    IS_NULL(berth_task_try_submit(the.context, NULL), "desc");
    INVALID(berth_task_try_submit(TASK(.on = berth_exec_stream(the.stream))), "always blocks");
}

TABLE(open_tasks)
{
    berth_task *none = NULL;
    IS_NULL(berth_task_begin(NULL, BERTH_TASK(0), &out.task), "context");
    IS_NULL(berth_task_begin(the.context, NULL, &out.task), "desc");
    IS_NULL(berth_task_begin(the.context, BERTH_TASK(0), NULL), "task");
    INVALID(berth_task_begin(USING(berth_read(alien.data)), &out.task), "another context");
    IS_NULL(berth_task_end(NULL, BERTH_OK), "task");
    IS_NULL(berth_task_next(NULL), "task");
    IS_NULL(berth_task_next(&none), "task");
    ANSWERS(berth_task_data(NULL, 0) == NULL);
    ANSWERS(berth_task_data(the.task, SIZE_MAX) == NULL);
    ANSWERS(berth_task_extent(NULL, 0, 0) == 0);
    ANSWERS(berth_task_extent(the.task, HALF, 0) == 0);
    ANSWERS(berth_task_extent(the.task, 0, UINT_MAX) == 0);
    ANSWERS(berth_task_stride(NULL, 0, 0) == 0);
    ANSWERS(berth_task_stride(the.task, 0, UINT_MAX) == 0);
    ANSWERS(berth_task_length(NULL, 0) == 0);
    ANSWERS(berth_task_length(the.task, HALF) == 0);
    IS_NULL(berth_task_set_length(NULL, 0, 0), "task");
    INVALID(berth_task_set_length(the.task, HALF, 0), "dependency");
    INVALID(berth_task_set_length(the.task, 0, HALF), "exceeds");
    ANSWERS(berth_task_args(NULL) == NULL);
    ANSWERS(berth_task_scratch(NULL) == NULL);
    ANSWERS(berth_task_device(NULL) == -1);
    ANSWERS(berth_task_stream(NULL) == NULL);
    ANSWERS(berth_task_status_word(NULL) == NULL);
    ANSWERS(berth_task_communicator(NULL) == NULL);
    ANSWERS(berth_task_member(NULL).count == 0);
    ANSWERS(berth_task_share(NULL, 0).axis[0].end == 0);
    ANSWERS(berth_task_share(the.task, HALF).axis[0].end == 0);
    IS_NULL(berth_task_fail(NULL, "why"), "task");
    IS_NULL(berth_task_fail(the.task, NULL), "format");
    IS_NULL(berth_task_state(NULL, &(berth_state_kind){0}, &out.address), "task");
    IS_NULL(berth_task_state(the.task, NULL, &out.address), "kind");
    IS_NULL(berth_task_state(the.task, &(berth_state_kind){0}, &out.address), "create");
}

TABLE(groups)
{
    IS_NULL(berth_group_create(NULL, &out.group), "context");
    IS_NULL(berth_group_create(the.context, NULL), "group");
    IGNORED(berth_group_destroy(NULL));
    IS_NULL(berth_group_wait(NULL), "group");
    IS_NULL(berth_group_wait_for(NULL, 0), "group");
    INVALID(berth_group_wait_for(the.group, NAN), "seconds");
    INVALID(berth_group_wait_for(the.group, -INFINITY), "seconds");
    IS_NULL(berth_group_test(NULL), "group");
    IS_NULL(berth_group_cancel(NULL), "group");
}

#define HOW(...) (&(berth_operation_desc){__VA_ARGS__})
#define WORD BERTH_CONST_VIEW(the.words[0])

TABLE(operations)
{
    IS_NULL(berth_data_copy(NULL, the.data, NULL), "to");
    IS_NULL(berth_data_copy(the.blank, NULL, NULL), "from");
    INVALID(berth_data_copy(the.blank, the.flag, NULL), "1 and 1024 elements");
    INVALID(berth_data_copy(the.blank, alien.data, NULL), "another context");
    INVALID(berth_data_copy(the.blank, the.data, HOW(ODD_EXEC)), "99");
    INVALID(berth_data_copy(the.blank, the.data, HOW(.reserved = 1)), "reserved");
    IS_NULL(berth_data_copy_box(NULL, NULL, the.data, NULL, NULL), "to");
    IS_NULL(berth_data_copy_box(the.blank, NULL, NULL, NULL, NULL), "from");
    INVALID(berth_data_copy_box(the.blank, NULL, alien.data, NULL, NULL), "context");
    INVALID(berth_data_copy_box(the.blank, BOX(HALF), the.data, NULL, NULL), "box");
    INVALID(berth_data_copy_box(the.blank, NULL, the.data, BOX(1, {-1}, {WORDS}), NULL), "box");
    INVALID(berth_data_copy_box(the.blank, NULL, the.data, NULL, HOW(ODD_EXEC)), "`on`");
    INVALID(berth_data_copy_box(the.blank, NULL, the.data, NULL, HOW(.group = alien.group)),
            "context");
    IS_NULL(berth_data_fill(NULL, WORD, NULL), "data");
    IS_NULL(berth_data_fill(the.blank, berth_const_view_of(NULL, 4), NULL), "element");
    INVALID(berth_data_fill(the.blank, berth_const_view_of(the.words, 0), NULL), "`element` has 0");
    INVALID(berth_data_fill(the.blank, berth_const_view_of(the.words, HALF + 4), NULL), "bytes");
    INVALID(berth_data_fill(the.blank, WORD, HOW(.group = alien.group)), "another context");
    IS_NULL(berth_data_set_reducer(NULL, &(berth_reducer){0}), "data");
    IS_NULL(berth_data_set_reducer(the.data, NULL), "reducer");
    INVALID(berth_data_set_reducer(the.data, &(berth_reducer){0}), "needs an `op`");
    INVALID(berth_data_reduce_by(the.data, -1, BERTH_UINT32), "`op` is -1");
    INVALID(berth_data_reduce_by(the.data, BERTH_REDUCE_SUM, 99), "`scalar` is 99");
    INVALID(berth_data_reduce_by(the.data, BERTH_REDUCE_SUM, BERTH_INT64), "8 bytes");
}

TABLE(files)
{
    IS_NULL(berth_file_open(NULL, "", BERTH_FILE_READ, &out.file), "context");
    IS_NULL(berth_file_open(the.context, NULL, BERTH_FILE_READ, &out.file), "path");
    IS_NULL(berth_file_open(the.context, "", BERTH_FILE_READ, NULL), "file");
    INVALID(berth_file_open(the.context, "", 0, &out.file), "no mode");
    REFUSED(berth_file_open(the.context, "", BERTH_FILE_READ, &out.file), BERTH_ERROR_IO,
            "No such");
    IGNORED(berth_file_close(NULL));
    ANSWERS(berth_file_bytes(NULL) == 0);
    ANSWERS(berth_file_route(NULL) != NULL);
    IS_NULL(berth_file_read(NULL, 0, BYTES, the.blank, NULL), "file");
    IS_NULL(berth_file_read(the.file, 0, BYTES, NULL, NULL), "to");
    INVALID(berth_file_read(the.file, 0, 0, the.blank, NULL), "do not fit");
    INVALID(berth_file_read(the.file, 0, UINT64_MAX, the.blank, NULL), "do not fit");
    INVALID(berth_file_read(the.file, UINT64_MAX, BYTES, the.blank, NULL), "offset");
    INVALID(berth_file_read(alien.file, 0, BYTES, the.blank, NULL), "another context");
    IS_NULL(berth_file_write(NULL, 0, the.data, NULL), "file");
    IS_NULL(berth_file_write(the.file, 0, NULL, NULL), "from");
    INVALID(berth_file_write(the.file, HALF - 1, the.data, NULL), "offset");
    INVALID(berth_file_write(the.file, 0, the.data, HOW(ODD_EXEC)), "`on`");
}

TABLE(recordings)
{
    IS_NULL(berth_recording_begin(NULL, &out.recording), "context");
    IS_NULL(berth_recording_begin(the.context, NULL), "recording");
    IS_NULL(berth_recording_end(NULL), "recording");
    INVALID(berth_recording_end(the.recording), "recording");
    IGNORED(berth_recording_destroy(NULL));
    IS_NULL(berth_recording_launch(NULL), "recording");
    IS_NULL(berth_recording_repeat(NULL, UINT64_MAX), "recording");
    ANSWERS(berth_recording_repeat(the.recording, 0) == BERTH_OK);
    IS_NULL(berth_recording_repeat_while(NULL, the.flag, 1), "recording");
    IS_NULL(berth_recording_repeat_while(the.recording, NULL, 1), "condition");
    INVALID(berth_recording_repeat_while(the.recording, the.data, UINT64_MAX), "one element");
    INVALID(berth_recording_repeat_while(the.recording, alien.flag, HALF), "another context");
    ANSWERS(berth_recording_task_count(NULL) == 0);
    IS_NULL(berth_recording_set_args(NULL, 0, the.words, 4), "recording");
    IS_NULL(berth_recording_set_args(the.recording, 0, NULL, 4), "args");
    INVALID(berth_recording_set_args(the.recording, HALF, the.words, 4), "no task");
    INVALID(berth_recording_set_args(the.recording, 0, the.words, 0), "not 0");
    INVALID(berth_recording_set_args(the.recording, 0, the.words, HALF + 4), "has 4 bytes");
    IS_NULL(berth_recording_check(NULL), "recording");
}
