/* Making places. Grids come with their axes in Berth's order. */
#include "python/core/place.h"

/* Either may be null. */
static PyObject *make(PyTypeObject *type, const berth_place *memory, const berth_exec *exec,
                      void *owner)
{
    struct place *self = object_new(type);
    if (!self)
        return NULL;
    if ((self->holds_data = memory))
        self->memory = *memory;
    if ((self->runs_tasks = exec))
        self->exec = *exec;
    self->owner = Py_XNewRef((PyObject *)owner);
    return (PyObject *)self;
}

/* A place to run, which also stands for the memory there if that is one. */
static PyObject *make_seat(PyTypeObject *type, berth_exec exec, struct machine *machine)
{
    berth_place memory;
    berth_status status = BERTH_OK;
    bool has_memory = exec.kind != BERTH_EXEC_GRID && exec.kind != BERTH_EXEC_STREAM;
    if (has_memory)
        WITHOUT_GIL(status = berth_exec_affine_place(machine->handle, exec, &memory));
    return succeeded(status, NULL) ? make(type, has_memory ? &memory : NULL, &exec, machine) : NULL;
}

/* _plain(kind, device, index): those that need no machine. A host's index is its node plus one. */
static PyObject *plain(PyTypeObject *type, PyObject *args)
{
    int kind, device = 0;
    uint32_t index = 0;
    if (!PyArg_ParseTuple(args, "i|iO&", &kind, &device, to_small_count, &index))
        return NULL;
    berth_place memory = {.kind = (berth_place_kind)kind, .device = device};
    berth_exec exec = berth_exec_auto();
    if (kind == BERTH_PLACE_HOST) {
        memory = index ? berth_place_host_node(index - 1) : berth_place_host();
        exec = index ? berth_exec_host_node(index - 1) : berth_exec_host();
    } else if (kind == BERTH_PLACE_DOMAIN) {
        memory = berth_place_domain(device, index);
        exec = berth_exec_domain(device, index);
    } else if (kind == BERTH_PLACE_DEVICE) {
        exec = berth_exec_device(device);
    } else if (kind != BERTH_PLACE_AUTO) {
        return make(type, &memory, NULL, NULL);
    }
    return make(type, &memory, &exec, NULL);
}

/* _stream(handle, owner) */
static PyObject *stream(PyTypeObject *type, PyObject *args)
{
    berth_stream handle;
    PyObject *owner;
    if (!PyArg_ParseTuple(args, "O&O", to_stream, &handle, &owner))
        return NULL;
    berth_exec exec = berth_exec_stream(handle);
    return make(type, NULL, &exec, owner);
}

static PyObject *user(PyTypeObject *type, PyObject *resource)
{
    if (!check_class(resource, &resource_class, "a berth.Resource"))
        return NULL;
    berth_place memory = berth_place_user(((struct resource *)resource)->handle);
    return make(type, &memory, NULL, resource);
}

/* _green(machine, device, sms): a list of all that the device splits into. */
static PyObject *green(PyTypeObject *type, PyObject *args)
{
    struct machine *machine;
    int device;
    uint32_t sms, count;
    berth_status status;
    if (!PyArg_ParseTuple(args, "O!iO&", machine_class.type, &machine, &device, to_small_count,
                          &sms))
        return NULL;
    WITHOUT_GIL(status = berth_device_green_count(machine->handle, device, sms, &count));
    PyObject *list = succeeded(status, NULL) ? PyList_New(count) : NULL;
    for (uint32_t index = 0; list && index < count; index++) {
        berth_exec exec;
        WITHOUT_GIL(status = berth_exec_green(machine->handle, device, sms, index, &exec));
        PyObject *place = succeeded(status, NULL) ? make_seat(type, exec, machine) : NULL;
        if (!place || PyList_SetItem(list, index, place) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* _cuda_context(machine, handle) */
static PyObject *cuda_context(PyTypeObject *type, PyObject *args)
{
    struct machine *machine;
    uint64_t handle;
    berth_exec exec;
    berth_status status;
    if (!PyArg_ParseTuple(args, "O!O&", machine_class.type, &machine, to_count, &handle))
        return NULL;
    WITHOUT_GIL(status = berth_exec_cuda_context(machine->handle,
                                                 (berth_cuda_context)(uintptr_t)handle, &exec));
    return succeeded(status, NULL) ? make_seat(type, exec, machine) : NULL;
}

static bool read_grid_shape(PyObject *extents, berth_grid_shape *shape)
{
    uint64_t wide[BERTH_GRID_AXES];
    Py_ssize_t rank = read_counts(extents, wide, BERTH_GRID_AXES);
    *shape = (berth_grid_shape){.rank = (uint32_t)rank};
    for (Py_ssize_t axis = 0; axis < rank; axis++)
        shape->extent[axis] = (uint32_t)Py_MIN(wide[axis], UINT32_MAX);
    return rank >= 0;
}

/* _grid(machine, members, extents) */
static PyObject *grid(PyTypeObject *type, PyObject *args)
{
    struct machine *machine;
    PyObject *places, *extents;
    berth_grid_shape shape;
    if (!PyArg_ParseTuple(args, "O!O!O", machine_class.type, &machine, &PyTuple_Type, &places,
                          &extents) ||
        !read_grid_shape(extents, &shape))
        return NULL;
    Py_ssize_t count = PyTuple_Size(places), done = 0;
    berth_exec exec, *members = PyMem_Calloc((size_t)count, sizeof *members);
    if (!members)
        return PyErr_NoMemory();
    while (done < count && to_exec(PyTuple_GetItem(places, done), &members[done]))
        done++;
    berth_status status = BERTH_OK;
    if (done == count)
        WITHOUT_GIL(status =
                        berth_grid_create(machine->handle, members, (size_t)count, &shape, &exec));
    PyMem_Free(members);
    return done == count && succeeded(status, NULL) ? make_seat(type, exec, machine) : NULL;
}

/* _split(machine, place, scope, amount) */
static PyObject *split(PyTypeObject *type, PyObject *args)
{
    struct machine *machine;
    berth_exec whole, parts;
    int scope;
    uint32_t amount;
    berth_status status;
    if (!PyArg_ParseTuple(args, "O!O&iO&", machine_class.type, &machine, to_exec, &whole, &scope,
                          to_small_count, &amount))
        return NULL;
    WITHOUT_GIL(status =
                    berth_exec_split(machine->handle, whole, (berth_scope)scope, amount, &parts));
    return succeeded(status, NULL) ? make_seat(type, parts, machine) : NULL;
}

/* _composite(machine, grid, rules) */
static PyObject *composite(PyTypeObject *type, PyObject *args)
{
    struct machine *machine;
    berth_exec over;
    PyObject *rules;
    berth_partition partition;
    berth_place memory;
    berth_status status;
    if (!PyArg_ParseTuple(args, "O!O&O", machine_class.type, &machine, to_exec, &over, &rules) ||
        !read_partition(rules, over, &partition))
        return NULL;
    WITHOUT_GIL(status = berth_place_composite(machine->handle, over, &partition, &memory));
    return succeeded(status, NULL) ? make(type, &memory, NULL, machine) : NULL;
}

/* _replicated(machine, grid, a bit for each axis) */
static PyObject *replicated(PyTypeObject *type, PyObject *args)
{
    struct machine *machine;
    berth_exec over;
    uint32_t axes;
    berth_place memory;
    berth_status status;
    if (!PyArg_ParseTuple(args, "O!O&O&", machine_class.type, &machine, to_exec, &over,
                          to_small_count, &axes))
        return NULL;
    WITHOUT_GIL(status = berth_place_replicated(machine->handle, over, axes, &memory));
    return succeeded(status, NULL) ? make(type, &memory, NULL, machine) : NULL;
}

static PyObject *member(struct place *self, PyObject *args)
{
    berth_exec over, exec;
    uint32_t index;
    if (!PyArg_ParseTuple(args, "O&", to_small_count, &index) || !to_exec(&self->base, &over) ||
        !succeeded(berth_grid_member(over, index, &exec), NULL))
        return NULL;
    if (over.kind != BERTH_EXEC_GRID)
        return Py_NewRef(&self->base);
    return make_seat(Py_TYPE(&self->base), exec, (struct machine *)self->owner);
}

static PyObject *grid_shape(PyObject *self, PyObject *Py_UNUSED(unused))
{
    berth_exec over;
    if (!to_exec(self, &over))
        return NULL;
    berth_grid_shape shape = berth_grid_shape_of(over);
    return Py_BuildValue("I(IIII)", shape.rank, shape.extent[0], shape.extent[1], shape.extent[2],
                         shape.extent[3]);
}

PyMethodDef place_makers[] = {
    METHOD("_plain", plain, METH_CLASS | METH_VARARGS),
    METHOD("_stream", stream, METH_CLASS | METH_VARARGS),
    METHOD("_user", user, METH_CLASS | METH_O),
    METHOD("_green", green, METH_CLASS | METH_VARARGS),
    METHOD("_cuda_context", cuda_context, METH_CLASS | METH_VARARGS),
    METHOD("_grid", grid, METH_CLASS | METH_VARARGS),
    METHOD("_split", split, METH_CLASS | METH_VARARGS),
    METHOD("_composite", composite, METH_CLASS | METH_VARARGS),
    METHOD("_replicated", replicated, METH_CLASS | METH_VARARGS),
    METHOD("_member", member, METH_VARARGS),
    METHOD("_grid_shape", grid_shape, METH_NOARGS),
    {0},
};
