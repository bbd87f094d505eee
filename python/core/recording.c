#include "python/core/data.h"

struct recording {
    PyObject base;
    struct context *context;
    berth_recording *handle;
    PyObject *ticket; /* of its latest launch, or null */
    bool busy;        /* one thread at a time may use it */
};

static bool enter(struct recording *self)
{
    if (self->busy) {
        PyErr_SetString(PyExc_RuntimeError, "the recording is in use by another call");
        return false;
    }
    return self->busy = context_enter(self->context);
}

static PyObject *answer(struct recording *self, berth_status status)
{
    self->busy = false;
    return context_answer(self->context, status);
}

static PyObject *begin(struct recording *self, PyObject *context)
{
    if (!check_new(self->context) || !check_class(context, &context_class, "a berth.Context"))
        return NULL;
    if (in_python_callback())
        return PyErr_Format(PyExc_RuntimeError, "a task's callable cannot make a recording");
    self->context = (struct context *)Py_NewRef(context);
    berth_status status;
    if (!enter(self))
        return NULL;
    WITHOUT_GIL(status = berth_recording_begin(self->context->handle, &self->handle));
    return answer(self, status);
}

static PyObject *request(struct recording *self, berth_status (*call)(berth_recording *))
{
    berth_status status;
    if (!enter(self))
        return NULL;
    WITHOUT_GIL(status = call(self->handle));
    return answer(self, status);
}

static PyObject *end(struct recording *self, PyObject *Py_UNUSED(unused))
{
    return request(self, berth_recording_end);
}

/* A launch may outlast the recording, so the context keeps its jobs until a wait has passed it. */
static PyObject *answer_launch(struct recording *self, PyObject *jobs, berth_status status)
{
    PyObject *earlier = self->ticket;
    self->ticket = context_retain(self->context, jobs);
    /* A wait may have dropped the earlier one already. */
    if (!self->ticket || (earlier && PyDict_DelItem(self->context->pending, earlier) < 0))
        PyErr_Clear();
    Py_XDECREF(earlier);
    return answer(self, status);
}

static PyObject *launch(struct recording *self, PyObject *jobs)
{
    berth_status status;
    if (!enter(self))
        return NULL;
    WITHOUT_GIL(status = berth_recording_launch(self->handle));
    return answer_launch(self, jobs, status);
}

static PyObject *check(struct recording *self, PyObject *Py_UNUSED(unused))
{
    return request(self, berth_recording_check);
}

/* _repeat(jobs, times[, condition]) */
static PyObject *repeat(struct recording *self, PyObject *args)
{
    PyObject *jobs;
    uint64_t times;
    struct data *condition = NULL;
    if (!PyArg_ParseTuple(args, "OO&|O!", &jobs, to_count, &times, data_class.type, &condition) ||
        (condition && !data_enter(condition)))
        return NULL;
    PyObject *result = NULL;
    if (enter(self)) {
        berth_status status;
        WITHOUT_GIL(status = condition ? berth_recording_repeat_while(self->handle,
                                                                      condition->handle, times)
                                       : berth_recording_repeat(self->handle, times));
        result = answer_launch(self, jobs, status);
    }
    if (condition)
        data_leave(condition);
    return result;
}

static int traverse(struct recording *self, visitproc visit, void *arg)
{
    return object_traverse(self, self->context, visit, arg);
}

static void destroy(struct recording *self)
{
    PyObject_GC_UnTrack(self);
    if (context_try_enter(self->context)) {
        WITHOUT_GIL(berth_recording_destroy(self->handle));
        self->context->users--;
    }
    Py_XDECREF(self->ticket);
    Py_XDECREF((PyObject *)self->context);
    object_free(self);
}

static PyMethodDef methods[] = {
    METHOD("_begin", begin, METH_O),     METHOD("_end", end, METH_NOARGS),
    METHOD("_launch", launch, METH_O),   METHOD("_repeat", repeat, METH_VARARGS),
    METHOD("check", check, METH_NOARGS), {0},
};

struct python_class recording_class =
    CLASS("Recording", struct recording, Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
          {Py_tp_traverse, traverse}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods});
