/* Starting a context. */
#include "python/core/context.h"
#include "python/core/host_memory.h"

enum {
    MOST_DEVICES = 64,
    MOST_RESOURCES = MOST_DEVICES + 3, /* and managed, pinned and pageable memory */
    HOST_MEMORIES = 2
};

static const uint64_t PINNED_AND_MAPPED = BERTH_RESOURCE_PINNED | BERTH_RESOURCE_DEVICE_ACCESSIBLE;

struct resources {
    berth_resource *each[MOST_RESOURCES + HOST_MEMORIES];
    uint64_t count;
};

/* Adds a reference to the resource, or for host memory to one that stands before it. */
static berth_status add(struct resources *to, berth_resource *resource, bool covered[HOST_MEMORIES])
{
    berth_resource_info info;
    berth_status status = berth_resource_query(resource, &info);
    if (status == BERTH_OK && info.place.kind == BERTH_PLACE_HOST) {
        covered[berth_resource_has(resource, PINNED_AND_MAPPED)] = true;
        status = host_memory_create(resource, &to->each[to->count]);
    } else if (status == BERTH_OK) {
        to->each[to->count] = berth_resource_retain(resource);
    }
    to->count += status == BERTH_OK;
    return status;
}

static berth_status add_all(struct resources *to, berth_machine *machine,
                            const struct resources *given, bool has_devices)
{
    bool covered[HOST_MEMORIES] = {false, !has_devices};
    berth_status status = BERTH_OK;
    for (uint64_t i = 0; i < given->count && status == BERTH_OK; i++)
        status = add(to, given->each[i], covered);
    for (int pinned = 0; pinned < HOST_MEMORIES && status == BERTH_OK; pinned++) {
        berth_resource *standard;
        if (covered[pinned])
            continue;
        status = pinned ? berth_place_resource(machine, berth_place_host(), &standard)
                        : berth_resource_pageable(machine, &standard);
        if (status == BERTH_OK)
            status = add(to, standard, covered);
    }
    return status;
}

static berth_status start(struct context *self, berth_context_desc desc,
                          const struct resources *given)
{
    berth_machine_info info;
    berth_status status = berth_machine_query(desc.machine, &info);
    if (status != BERTH_OK)
        return status;
    self->simulated = strcmp(info.driver, "sim") == 0;

    struct resources resources = {0};
    status = add_all(&resources, desc.machine, given, info.devices > 0);
    desc.resources = resources.each;
    desc.resource_count = resources.count;
    if (status == BERTH_OK)
        status = berth_context_create(&desc, &self->handle);
    for (uint64_t i = 0; i < resources.count; i++)
        berth_resource_release(resources.each[i]);
    return status;
}

static int to_resources(PyObject *tuple, void *result)
{
    struct resources *resources = result;
    if (!PyTuple_Check(tuple) || PyTuple_Size(tuple) > MOST_RESOURCES) {
        PyErr_SetString(PyExc_ValueError, "there are more resources than places");
        return false;
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++) {
        PyObject *resource = PyTuple_GetItem(tuple, i);
        if (!check_class(resource, &resource_class, "a berth.Resource"))
            return false;
        resources->each[resources->count++] = ((struct resource *)resource)->handle;
    }
    return true;
}

static int to_path(PyObject *bytes, void *path)
{
    return bytes == Py_None || PyArg_Parse(bytes, "y", path);
}

static bool read_devices(PyObject *tuple, int devices[MOST_DEVICES], berth_context_desc *desc)
{
    if (tuple == Py_None)
        return true;
    uint64_t wide[MOST_DEVICES];
    Py_ssize_t count = read_counts(tuple, wide, MOST_DEVICES);
    for (Py_ssize_t i = 0; i < count; i++)
        devices[i] = (int)Py_MIN(wide[i], INT_MAX);
    desc->devices = devices;
    desc->device_count = (uint64_t)count;
    return count >= 0;
}

/* Context(machine, devices, resources, budget, window, workers, streams, pin_cap, summary, trace,
 * dot) */
int context_init(struct context *context, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    struct machine *machine;
    PyObject *listed;
    int devices[MOST_DEVICES];
    struct resources given = {0};
    berth_context_desc desc = {.launchers = 1}; /* more would only contend for the interpreter */
    if (!check_new(context->machine) ||
        !PyArg_ParseTuple(args, "O!OO&O&O&O&O&O&O&O&O&", machine_class.type, &machine, &listed,
                          to_resources, &given, to_count, &desc.device_budget, to_count,
                          &desc.window, to_count, &desc.workers, to_count, &desc.streams, to_count,
                          &desc.pin_cap, to_switch, &desc.summary, to_path, &desc.trace, to_path,
                          &desc.dot) ||
        !read_devices(listed, devices, &desc))
        return -1;
    if (interpreter_is_exiting()) {
        PyErr_SetString(PyExc_RuntimeError, "a context cannot start while Python is exiting");
        return -1;
    }
    context->machine = (struct machine *)Py_NewRef(&machine->base);
    context->generation = process_generation();
    if (!(context->names = PyDict_New()) || !(context->pending = PyDict_New()) ||
        !(context->recordings = PyDict_New()))
        return -1;
    desc.machine = machine->handle;
    berth_status status;
    WITHOUT_GIL(status = start(context, desc, &given));
    return succeeded(status, NULL) ? 0 : -1;
}
