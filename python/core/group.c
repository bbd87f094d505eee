#include "python/core/request.h"

static int init(struct group *self, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    struct context *context;
    berth_status status;
    if (!check_new(self->context) || !PyArg_ParseTuple(args, "O!", context_class.type, &context) ||
        !context_enter(context))
        return -1;
    self->context = (struct context *)Py_NewRef(&context->base);
    WITHOUT_GIL(status = berth_group_create(context->handle, &self->handle));
    return context_leave(context, status) ? 0 : -1;
}

static int traverse(struct group *self, visitproc visit, void *arg)
{
    return object_traverse(self, self->context, visit, arg);
}

static void destroy(struct group *self)
{
    PyObject_GC_UnTrack(self);
    if (context_try_enter(self->context)) {
        berth_group_destroy(self->handle);
        self->context->users--;
    }
    Py_XDECREF((PyObject *)self->context);
    object_free(self);
}

/* False if the time ran out; otherwise as context_outcome. */
static PyObject *wait_for(struct group *self, PyObject *args)
{
    double seconds;
    berth_status status;
    if (!PyArg_ParseTuple(args, "d", &seconds) || !context_enter(self->context))
        return NULL;
    WITHOUT_GIL(status = seconds == 0 ? berth_group_test(self->handle)
                                      : berth_group_wait_for(self->handle, seconds));
    if (status != BERTH_NOT_READY)
        return context_outcome(self->context, status);
    context_leave(self->context, BERTH_OK);
    return Py_NewRef(Py_False);
}

static PyObject *cancel(struct group *self, PyObject *Py_UNUSED(unused))
{
    berth_status status;
    if (!context_enter(self->context))
        return NULL;
    WITHOUT_GIL(status = berth_group_cancel(self->handle));
    return context_answer(self->context, status);
}

static PyMethodDef methods[] = {
    METHOD("_wait", wait_for, METH_VARARGS),
    METHOD("cancel", cancel, METH_NOARGS),
    {0},
};

struct python_class group_class =
    CLASS("Group", struct group, Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, {Py_tp_init, init},
          {Py_tp_traverse, traverse}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods});
