#include "python/core/request.h"

#include "python/core/place.h"

static bool read_name(struct request *request, PyObject *name)
{
    if (!PyUnicode_Check(name)) {
        PyErr_Format(PyExc_TypeError, "a task's name must be a str, not %R", name);
        return false;
    }
    PyObject *names = request->context->names, *kept = PyDict_GetItemWithError(names, name);
    if (!kept && (PyErr_Occurred() || PyDict_SetItem(names, name, name) < 0))
        return false;
    return PyArg_Parse(kept ? kept : name, "s", &request->kind.name);
}

static bool name_after(struct request *request, PyObject *callable)
{
    static PyObject *attribute;
    if (!attribute && !(attribute = PyUnicode_InternFromString("__name__")))
        return false;
    PyObject *name = PyObject_GetAttr(callable, attribute);
    if (!name && PyErr_ExceptionMatches(PyExc_AttributeError)) {
        PyErr_Clear();
        name = PyType_GetName(Py_TYPE(callable));
    }
    bool good = name && read_name(request, name);
    Py_XDECREF(name);
    return good;
}

static bool read_group(struct request *request, PyObject *group)
{
    if (!check_class(group, &group_class, "a berth.Group"))
        return false;
    /* The handle of another context's may be gone. */
    if (((struct group *)group)->context != request->context) {
        PyErr_SetString(PyExc_ValueError, "the task's group belongs to another context");
        return false;
    }
    request->group = group;
    request->desc.group = ((struct group *)group)->handle;
    return true;
}

static bool read_keywords(struct request *request, bool deferred)
{
    static char *names[] = {"on",    "name",   "group",     "priority", "seconds",
                            "flops", "nbytes", "partition", "capture",  NULL};
    berth_task_desc *desc = &request->desc;
    PyObject *on = Py_None, *name = Py_None, *group = Py_None, *rules = Py_None;
    int capture = -1;
    PyObject *nothing = PyTuple_New(0);
    bool parsed = nothing && PyArg_ParseTupleAndKeywords(
                                 nothing, request->keywords,
                                 deferred ? "|$OOOidddOp:submit" : "|$OOOidddOp:task", names, &on,
                                 &name, &group, &desc->priority, &desc->cost.seconds,
                                 &desc->cost.flops, &desc->cost.bytes, &rules, &capture);
    Py_XDECREF(nothing);
    if (parsed && capture >= 0 && !deferred) {
        PyErr_SetString(PyExc_TypeError, "only a callable can be captured, not a block");
        return false;
    }
    /* Not BERTH_ON: automatic replay would know a callable by an address, which is reused. */
    if (capture > 0)
        request->kind.replayable = BERTH_DEFAULT;
    if (rules != Py_None)
        desc->partition = &request->partition;
    return parsed && (on == Py_None || to_exec(on, &desc->on)) &&
           (name == Py_None || read_name(request, name)) &&
           (group == Py_None || read_group(request, group)) &&
           (rules == Py_None || read_partition(rules, desc->on, &request->partition));
}

static struct dep *dep_at(const struct request *request, size_t index)
{
    return (struct dep *)PyTuple_GetItem(request->deps, (Py_ssize_t)index);
}

static bool read_deps(struct request *request)
{
    size_t count = (size_t)PyTuple_Size(request->deps);
    for (size_t index = 0; index < count; index++) {
        struct dep *dep = dep_at(request, index);
        if (!check_class(&dep->base, &dep_class, "a dependency, such as data.read()"))
            return false;
        if (dep->data->context != request->context) {
            PyErr_Format(PyExc_ValueError, "dependency %zu belongs to another context", index);
            return false;
        }
        request->writes |= dep->dep.mode != BERTH_READ;
    }
    request->desc.dep_count = count;
    request->desc.deps =
        count <= FEW_DEPS ? request->few_deps : PyMem_Calloc(count, sizeof(berth_dep));
    return request->desc.deps || PyErr_NoMemory();
}

bool request_read(struct request *request, struct context *context, PyObject *callable,
                  PyObject *deps, PyObject *keywords)
{
    if (!context_enter(context))
        return false;
    request->context = (struct context *)Py_NewRef(&context->base);
    request->deps = Py_NewRef(deps);
    request->kind.replayable = BERTH_OFF;
    request->desc.kind = &request->kind;
    bool good = !keywords ||
                ((request->keywords = PyDict_Copy(keywords)) && read_keywords(request, callable));
    if (good && !request->kind.name) {
        request->kind.name = "block";
        good = !callable || name_after(request, callable);
    }
    context->users--;
    return good && read_deps(request);
}

void request_clear(struct request *request)
{
    if (request->desc.deps != request->few_deps)
        PyMem_Free((void *)request->desc.deps);
    request->desc.deps = NULL;
    Py_CLEAR(request->deps);
    Py_CLEAR(request->keywords);
    Py_CLEAR(request->context);
}

static void leave_data(const struct request *request, size_t count)
{
    for (size_t index = 0; index < count; index++)
        data_leave(dep_at(request, index)->data);
    request->context->users--;
}

PyObject *request_enter(struct request *request)
{
    if (!context_enter(request->context))
        return NULL;
    berth_dep *deps = (berth_dep *)request->desc.deps;
    PyObject *forms = PyTuple_New((Py_ssize_t)request->desc.dep_count);
    size_t entered = 0;
    for (; forms && entered < request->desc.dep_count; entered++) {
        const struct dep *dep = dep_at(request, entered);
        if (!data_enter(dep->data))
            break;
        deps[entered] = dep->dep;
        deps[entered].data = dep->data->handle;
        PyObject *form = dep->dep.mode == BERTH_READ ? dep->data->readers_form : dep->data->form;
        PyTuple_SetItem(forms, (Py_ssize_t)entered, Py_NewRef(form));
    }
    if (forms && entered == request->desc.dep_count)
        return forms;
    leave_data(request, entered);
    Py_XDECREF(forms);
    return NULL;
}

bool request_leave(struct request *request, berth_status status)
{
    bool good = succeeded(status, &request->context->base);
    leave_data(request, request->desc.dep_count);
    return good;
}
