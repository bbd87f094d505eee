#include "python/core/task.h"

#include "python/core/form.h"

static PyObject *subclass_in_use;

PyObject *task_set_class(PyObject *Py_UNUSED(module), PyObject *subclass)
{
    if (!PyType_Check(subclass) || !PyType_IsSubtype((PyTypeObject *)subclass, task_class.type))
        return PyErr_Format(PyExc_TypeError, "%R is no class of tasks", subclass);
    subclass_in_use = Py_NewRef(subclass);
    return Py_NewRef(Py_None);
}

struct task *task_new(struct context *context, PyObject *forms)
{
    struct task *task =
        object_new(subclass_in_use ? (PyTypeObject *)subclass_in_use : task_class.type);
    if (task) {
        task->context = (struct context *)Py_NewRef(&context->base);
        task->forms = Py_NewRef(forms);
    }
    return task;
}

bool task_close(struct task *task)
{
    bool good = true;
    if (task->exits) {
        PyObject *result = PyObject_CallMethod(task->exits, "close", NULL);
        good = result != NULL;
        Py_XDECREF(result);
        Py_CLEAR(task->exits);
    }
    task->handle = NULL;
    task->block = NULL;
    Py_CLEAR(task->forms);
    return good;
}

PyObject *task_blame(struct context *context, PyObject *exception)
{
    PyObject *words = PyObject_CallMethod(&context->base, "_blame", "(O)", exception);
    if (!words)
        Py_DECREF(callback_catch());
    return words;
}

berth_status task_fail(berth_task *task, PyObject *words)
{
    const char *text = words ? PyBytes_AsString(words) : NULL;
    berth_status status = berth_task_fail(task, "%s", text ? text : "it raised an exception");
    Py_XDECREF(words);
    return status;
}

static int traverse(struct task *self, visitproc visit, void *arg)
{
    return object_traverse(self, self->context, visit, arg);
}

static void destroy(struct task *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->exits);
    Py_XDECREF(self->forms);
    Py_XDECREF((PyObject *)self->context);
    object_free(self);
}

static bool check_running(const struct task *self)
{
    if (!self->handle)
        PyErr_SetString(PyExc_ValueError, "the task, or this member of it, has ended");
    return self->handle;
}

static struct form *form_at(const struct task *self, Py_ssize_t dep)
{
    if (!check_running(self))
        return NULL;
    if (dep < 0 || dep >= PyTuple_Size(self->forms)) {
        PyErr_Format(PyExc_IndexError, "the task has no dependency %zd", dep);
        return NULL;
    }
    PyObject *form = PyTuple_GetItem(self->forms, dep);
    if (form != Py_None)
        return (struct form *)form;
    PyErr_Format(PyExc_ValueError, "dependency %zd is a token, which has no array", dep);
    return NULL;
}

/* Simulated memory is the host's. Otherwise a task reaches all that it is given from where it runs.
 */
static bool locate(const struct task *self, struct dl_device *where)
{
    *where = (struct dl_device){DL_CPU, 0};
    int device = berth_task_device(self->handle);
    if (self->context->simulated || device < 0)
        return true;
    berth_machine *machine = self->context->machine->handle;
    berth_device_info info;
    if (!succeeded(berth_device_query(machine, device, &info), NULL))
        return false;
    *where = (struct dl_device){DL_CUDA, info.cuda_device};
    return true;
}

static PyObject *location(struct task *self, PyObject *args)
{
    Py_ssize_t dep;
    struct dl_device where;
    if (!PyArg_ParseTuple(args, "n", &dep) || !form_at(self, dep) || !locate(self, &where))
        return NULL;
    return Py_BuildValue("ii", where.type, where.id);
}

/* _capsule(dep, versioned) */
static PyObject *capsule(struct task *self, PyObject *args)
{
    Py_ssize_t dep;
    int versioned;
    struct form *form;
    struct export_request request = {.task = self->handle};
    if (!PyArg_ParseTuple(args, "np", &dep, &versioned) || !(form = form_at(self, dep)) ||
        !locate(self, &request.device))
        return NULL;
    request.dep = (size_t)dep;
    request.versioned = versioned;
    request.machine = &self->context->machine->base;
    return form_export(form, request);
}

static PyObject *is_read_only(struct task *self, PyObject *args)
{
    Py_ssize_t dep;
    const struct form *form = PyArg_ParseTuple(args, "n", &dep) ? form_at(self, dep) : NULL;
    return form ? PyBool_FromLong(form->read_only) : NULL;
}

/* The rank, and a list of (begin, end, run, step), in the array's order of axes. */
static PyObject *share(struct task *self, PyObject *args)
{
    Py_ssize_t dep;
    const struct form *form = PyArg_ParseTuple(args, "n", &dep) ? form_at(self, dep) : NULL;
    if (!form)
        return NULL;
    berth_share own = berth_task_share(self->handle, (size_t)dep);
    /* The one element of an array with no axes is told as that of an axis. */
    uint32_t rank = Py_MAX(form->shape.rank, 1);
    PyObject *list = PyList_New(rank);
    for (uint32_t axis = 0; list && axis < rank; axis++) {
        berth_range range = own.axis[form->axes[axis]];
        PyObject *item = Py_BuildValue("KKKK", range.begin, range.end, range.run, range.step);
        if (!item || PyList_SetItem(list, axis, item) < 0)
            Py_CLEAR(list);
    }
    return Py_BuildValue("IN", form->shape.rank, list);
}

static PyObject *member(struct task *self, PyObject *Py_UNUSED(unused))
{
    if (!check_running(self))
        return NULL;
    berth_member own = berth_task_member(self->handle);
    return Py_BuildValue("II", own.index, own.count);
}

static PyObject *arrays(struct task *self, PyObject *Py_UNUSED(unused))
{
    PyObject *list = check_running(self) ? PyList_New(0) : NULL;
    for (Py_ssize_t dep = 0; list && dep < PyTuple_Size(self->forms); dep++) {
        if (PyTuple_GetItem(self->forms, dep) == Py_None)
            continue;
        PyObject *index = PyLong_FromSsize_t(dep);
        if (!index || PyList_Append(list, index) < 0)
            Py_CLEAR(list);
        Py_XDECREF(index);
    }
    return list;
}

static PyObject *next_member(struct task *self, PyObject *Py_UNUSED(unused))
{
    if (!check_running(self))
        return NULL;
    berth_member own = berth_task_member(self->handle);
    if (!self->block || own.index + 1 == own.count)
        return Py_NewRef(Py_None);
    return block_advance(self->block);
}

static PyObject *get_device(struct task *self, void *Py_UNUSED(unused))
{
    if (!check_running(self))
        return NULL;
    int device = berth_task_device(self->handle);
    return device < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(device);
}

static PyObject *get_stream(struct task *self, void *Py_UNUSED(unused))
{
    if (!check_running(self))
        return NULL;
    return berth_task_device(self->handle) < 0
               ? Py_NewRef(Py_None)
               : PyLong_FromVoidPtr(berth_task_stream(self->handle));
}

static PyMethodDef methods[] = {
    METHOD("_location", location, METH_VARARGS),
    METHOD("_capsule", capsule, METH_VARARGS),
    METHOD("_is_read_only", is_read_only, METH_VARARGS),
    METHOD("_share", share, METH_VARARGS),
    METHOD("_member", member, METH_NOARGS),
    METHOD("_arrays", arrays, METH_NOARGS),
    METHOD("_next", next_member, METH_NOARGS),
    {0},
};

static PyMemberDef members[] = {
    {"context", T_OBJECT_EX, offsetof(struct task, context), READONLY, NULL},
    {"_exits", T_OBJECT, offsetof(struct task, exits), 0, NULL},
    {0},
};

static PyGetSetDef properties[] = {GETTER("device", get_device), GETTER("stream", get_stream), {0}};

struct python_class task_class =
    CLASS("Task", struct task, Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, {Py_tp_traverse, traverse},
          {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {Py_tp_members, members},
          {Py_tp_getset, properties});
