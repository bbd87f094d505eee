/* StarPU on CPU workers, with its default scheduler. Tasks are filled in directly, which is faster
 * than starpu_task_insert. */
#include <starpu.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/tasks/contender.h"

typedef struct handles {
    uint32_t count;
    starpu_data_handle_t of[];
} handles;

static uint64_t *value_of(void *buffer)
{
    return (uint64_t *)STARPU_VARIABLE_GET_PTR(buffer);
}

static void update_alone_cpu(void *buffers[], void *salt)
{
    update_alone(value_of(buffers[0]), *(uint32_t *)salt);
}

static void update_from_cpu(void *buffers[], void *salt)
{
    update_from(value_of(buffers[0]), value_of(buffers[1]), value_of(buffers[2]),
                value_of(buffers[3]), *(uint32_t *)salt);
}

static struct starpu_codelet alone = {
    .cpu_funcs = {update_alone_cpu},
    .nbuffers = 1,
    .modes = {STARPU_RW},
};

static struct starpu_codelet from = {
    .cpu_funcs = {update_from_cpu},
    .nbuffers = SOURCES + 1,
    .modes = {STARPU_R, STARPU_R, STARPU_R, STARPU_RW},
};

static const char *error_of(int result)
{
    return result == 0 ? NULL : strerror(-result);
}

static const char *start(uint64_t workers)
{
    setenv("STARPU_SILENT", "1", 0);
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = (int)workers;
    conf.ncuda = 0;
    conf.nopencl = 0;
    return error_of(starpu_init(&conf));
}

static const char *open_starpu(const board *data, void **state)
{
    handles *words = malloc(sizeof *words + data->count * sizeof(starpu_data_handle_t));
    const char *error = words ? start(data->venue->workers) : "out of memory";
    if (error) {
        free(words);
        return error;
    }
    words->count = data->count;
    for (uint32_t i = 0; i < data->count; i++)
        starpu_variable_data_register(&words->of[i], STARPU_MAIN_RAM,
                                      (uintptr_t)&data->host[i].value, sizeof(uint64_t));
    *state = words;
    return NULL;
}

static int submit(const handles *words, step *next)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = next->source_count ? &from : &alone;
    task->cl_arg = &next->salt;
    task->cl_arg_size = sizeof next->salt;
    for (uint32_t i = 0; i < next->source_count; i++)
        task->handles[i] = words->of[next->source[i]];
    task->handles[next->source_count] = words->of[next->target];
    return starpu_task_submit(task);
}

static const char *run_starpu(void *state, const workload *tasks)
{
    int result = 0;
    for (uint64_t i = 0; i < tasks->count && result == 0; i++)
        result = submit(state, &tasks->steps[i]);
    return error_of(result == 0 ? starpu_task_wait_for_all() : result);
}

static const char *close_starpu(void *state)
{
    handles *words = state;
    for (uint32_t i = 0; i < words->count; i++)
        starpu_data_unregister(words->of[i]);
    starpu_shutdown();
    free(words);
    return NULL;
}

const contender exported = {open_starpu, run_starpu, close_starpu};
