#include "python/core/context.h"

#include "python/core/place.h"
#include "python/core/task.h"

static bool is_open(const struct context *context)
{
    return context && context->handle && context->generation == process_generation();
}

bool context_try_enter(struct context *context)
{
    bool open = is_open(context);
    if (open)
        context->users++;
    return open;
}

static bool is_shut_out(const struct context *context)
{
    return context && context->closer && context->closer != PyThread_get_thread_ident() &&
           !in_python_callback();
}

bool context_enter(struct context *context)
{
    if (is_shut_out(context)) {
        PyErr_SetString(PyExc_ValueError, "the context is being closed, since Python is exiting");
        return false;
    }
    if (context_try_enter(context))
        return true;
    PyErr_SetString(PyExc_ValueError,
                    context && context->handle
                        ? "the context belongs to the process that forked this one"
                        : "the context is closed");
    return false;
}

bool context_leave(struct context *context, berth_status status)
{
    context->users--;
    return succeeded(status, &context->base);
}

PyObject *context_answer(struct context *context, berth_status status)
{
    return context_leave(context, status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *context_retain(struct context *context, PyObject *object)
{
    PyObject *ticket = PyLong_FromUnsignedLongLong(context->tickets++);
    if (ticket && PyDict_SetItem(context->pending, ticket, object) == 0)
        return ticket;
    /* A leak is better than a task that finds it gone. */
    Py_INCREF(object);
    Py_XDECREF(ticket);
    return NULL;
}

PyObject *context_recording(const struct context *context)
{
    if (!context->recordings || !PyDict_Size(context->recordings) || in_python_callback())
        return NULL;
    Py_ssize_t position = 0;
    PyObject *thread, *needs;
    while (PyDict_Next(context->recordings, &position, &thread, &needs))
        if (PyLong_AsUnsignedLong(thread) == PyThread_get_thread_ident())
            return needs;
    return NULL;
}

static PyObject *recording(struct context *self, PyObject *Py_UNUSED(unused))
{
    PyObject *needs = context_recording(self);
    return Py_NewRef(needs ? needs : Py_None);
}

PyObject *context_outcome(struct context *context, berth_status status)
{
    if (status == BERTH_OK || status == BERTH_ERROR_DEADLOCK || status == BERTH_ERROR_INTERRUPTED ||
        context_recording(context))
        return context_answer(context, status);
    PyObject *exception = exception_for(status, &context->base);
    context_leave(context, BERTH_OK);
    return exception;
}

static PyObject *wait_for_all(struct context *self, PyObject *Py_UNUSED(unused))
{
    berth_status status;
    if (!context_enter(self))
        return NULL;
    WITHOUT_GIL(status = berth_context_wait(self->handle));
    return context_outcome(self, status);
}

static PyObject *close_now(struct context *self, PyObject *Py_UNUSED(unused))
{
    if (!context_enter(self))
        return NULL;
    if (self->users > 1) {
        self->users--;
        PyErr_SetString(PyExc_RuntimeError,
                        "the context has an open task, or another thread is using it");
        return NULL;
    }
    berth_context *handle = self->handle;
    berth_status status;
    self->handle = NULL;
    WITHOUT_GIL(status = berth_context_destroy(handle));
    if (status == BERTH_ERROR_DEADLOCK)
        self->handle = handle;
    else
        PyDict_Clear(self->names);
    return context_outcome(self, status);
}

static PyObject *order(struct context *self, PyObject *handle,
                       berth_status (*call)(berth_context *, berth_stream))
{
    berth_stream stream;
    berth_status status;
    if (!to_stream(handle, &stream) || !context_enter(self))
        return NULL;
    WITHOUT_GIL(status = call(self->handle, stream));
    return context_answer(self, status);
}

static PyObject *after(struct context *self, PyObject *handle)
{
    return order(self, handle, berth_context_after);
}

static PyObject *fence(struct context *self, PyObject *handle)
{
    return order(self, handle, berth_context_fence);
}

static PyObject *trim(struct context *self, PyObject *Py_UNUSED(unused))
{
    berth_status status;
    if (!context_enter(self))
        return NULL;
    WITHOUT_GIL(status = berth_context_trim(self->handle));
    return context_answer(self, status);
}

static PyObject *link_bytes(struct context *self, PyObject *args)
{
    berth_place from, to;
    uint64_t bytes;
    berth_status status;
    if (!PyArg_ParseTuple(args, "O&O&", to_place, &from, to_place, &to) || !context_enter(self))
        return NULL;
    WITHOUT_GIL(status = berth_context_link_bytes(self->handle, from, to, &bytes));
    return context_leave(self, status) ? PyLong_FromUnsignedLongLong(bytes) : NULL;
}

static PyObject *get_closed(struct context *self, void *Py_UNUSED(unused))
{
    return PyBool_FromLong(!is_open(self));
}

/* One that could not be closed is left running, with the names that it uses. */
static void destroy(struct context *self)
{
    if (!self->handle)
        Py_XDECREF(self->names);
    Py_XDECREF(self->pending);
    Py_XDECREF(self->recordings);
    Py_XDECREF((PyObject *)self->machine);
    object_free(self);
}

#define TASK_OPTIONS \
    "on=None, name=None, group=None, priority=0, seconds=0, flops=0, nbytes=0, partition=None"

static PyMethodDef methods[] = {
    DOCUMENTED("task", block_create, METH_VARARGS | METH_KEYWORDS,
               "($self, /, *deps, " TASK_OPTIONS ")\n--\n\n"
               "A task that runs at once, as a `with` block."),
    DOCUMENTED("submit", job_submit, METH_VARARGS | METH_KEYWORDS,
               "($self, body, /, *deps, " TASK_OPTIONS ", capture=False)\n--\n\n"
               "A task that calls `body(task)` later, on any thread."),
    METHOD("counters", context_read_counters, METH_NOARGS),
    METHOD("link_bytes", link_bytes, METH_VARARGS),
    METHOD("_wait", wait_for_all, METH_NOARGS),
    METHOD("_close", close_now, METH_NOARGS),
    METHOD("_after", after, METH_O),
    METHOD("_fence", fence, METH_O),
    METHOD("_trim", trim, METH_NOARGS),
    METHOD("_recording", recording, METH_NOARGS),
    {0},
};

static PyMemberDef members[] = {
    {"_cancelled", T_BOOL, offsetof(struct context, cancelled), 0, NULL},
    {"_closer", T_ULONG, offsetof(struct context, closer), 0, NULL},
    {"_pending", T_OBJECT_EX, offsetof(struct context, pending), READONLY, NULL},
    {"_tickets", T_ULONGLONG, offsetof(struct context, tickets), READONLY, NULL},
    {"_recordings", T_OBJECT_EX, offsetof(struct context, recordings), READONLY, NULL},
    {0},
};

static PyGetSetDef properties[] = {GETTER("closed", get_closed), {0}};

struct python_class context_class =
    CLASS("Context", struct context, Py_TPFLAGS_BASETYPE, {Py_tp_init, context_init},
          {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {Py_tp_members, members},
          {Py_tp_getset, properties});
