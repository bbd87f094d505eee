#include "python/core/data.h"

#include "python/core/form.h"
#include "python/core/place.h"

bool data_enter(struct data *data)
{
    if (!context_enter(data->context))
        return false;
    if (!data->form) {
        data->context->users--;
        PyErr_SetString(PyExc_ValueError, "the datum has been destroyed or unwrapped");
        return false;
    }
    data->users++;
    return true;
}

void data_leave(struct data *data)
{
    if (--data->users == 0 && !data->form) {
        berth_data_destroy(data->handle);
        data->handle = NULL;
    }
    data->context->users--;
}

static PyObject *answer(struct data *self, berth_status status)
{
    PyObject *result = none_or_raise(status, &self->context->base);
    data_leave(self);
    return result;
}

static berth_status define(struct data *self, berth_data_desc desc, PyObject *form)
{
    berth_context *context = self->context->handle;
    berth_status status;
    if (form == Py_None) {
        WITHOUT_GIL(status = berth_data_create_token(context, &self->handle));
        return status;
    }
    desc.shape = ((struct form *)form)->shape;
    if (desc.memory) {
        desc.release = callback_drop;
        desc.user = Py_NewRef(form);
    }
    WITHOUT_GIL(status = berth_data_define(context, &desc, &self->handle));
    if (status != BERTH_OK)
        Py_XDECREF((PyObject *)desc.user);
    return status;
}

/* Data(context, form, name, address, read_only, write_back, pin) */
static int init(struct data *self, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    struct context *context;
    PyObject *form;
    uint64_t address = 0;
    berth_data_desc desc = {0};
    if (!check_new(self->context) ||
        !PyArg_ParseTuple(args, "O!O|zO&O&O&O&", context_class.type, &context, &form, &desc.name,
                          to_count, &address, to_switch, &desc.read_only, to_switch,
                          &desc.write_back, to_switch, &desc.pin) ||
        (form != Py_None && !check_class(form, &form_class, "a form")) || !context_enter(context))
        return -1;
    self->context = (struct context *)Py_NewRef(&context->base);
    desc.memory = (void *)(uintptr_t)address;
    self->readers_form = form == Py_None ? Py_NewRef(form) : form_for_readers((struct form *)form);
    if (!self->readers_form) {
        context->users--;
        return -1;
    }
    if (!context_leave(context, define(self, desc, form)))
        return -1;
    self->form = Py_NewRef(form);
    return 0;
}

static void give_up(struct data *self)
{
    PyObject *form = self->form;
    self->form = NULL;
    if (form && context_try_enter(self->context)) {
        self->users++;
        data_leave(self);
    }
    if (form)
        Py_CLEAR(self->readers_form);
    Py_XDECREF(form);
}

static PyObject *destroy_now(struct data *self, PyObject *Py_UNUSED(unused))
{
    give_up(self);
    return Py_NewRef(Py_None);
}

static int traverse(struct data *self, visitproc visit, void *arg)
{
    return object_traverse(self, self->context, visit, arg);
}

static void destroy(struct data *self)
{
    PyObject_GC_UnTrack(self);
    give_up(self);
    Py_XDECREF(self->readers_form);
    Py_XDECREF((PyObject *)self->context);
    object_free(self);
}

static PyObject *unwrap(struct data *self, PyObject *Py_UNUSED(unused))
{
    if (!data_enter(self))
        return NULL;
    if (self->users > 1 || context_recording(self->context)) {
        data_leave(self);
        PyErr_SetString(PyExc_RuntimeError, "a datum cannot be unwrapped while another thread is "
                                            "using it, or while this one is recording");
        return NULL;
    }
    PyObject *form = self->form;
    berth_status status;
    self->form = NULL;
    WITHOUT_GIL(status = berth_data_unwrap(self->handle));
    if (status == BERTH_ERROR_DEADLOCK) {
        self->form = form;
        return answer(self, status);
    }
    self->handle = NULL;
    PyObject *result = answer(self, status);
    Py_CLEAR(self->readers_form);
    Py_DECREF(form);
    return result;
}

static PyObject *request(struct data *self, berth_status (*call)(berth_data *))
{
    berth_status status;
    if (!data_enter(self))
        return NULL;
    WITHOUT_GIL(status = call(self->handle));
    return answer(self, status);
}

static PyObject *wait_for_writers(struct data *self, PyObject *Py_UNUSED(unused))
{
    return request(self, berth_data_wait);
}

static PyObject *discard(struct data *self, PyObject *Py_UNUSED(unused))
{
    return request(self, berth_data_discard);
}

static PyObject *prefetch(struct data *self, PyObject *to)
{
    berth_place place;
    berth_status status;
    if (!to_place(to, &place) || !data_enter(self))
        return NULL;
    WITHOUT_GIL(status = berth_data_prefetch(self->handle, place));
    return answer(self, status);
}

static PyObject *reduce_by(struct data *self, PyObject *args)
{
    int op;
    berth_status status;
    if (!PyArg_ParseTuple(args, "i", &op) || !data_enter(self))
        return NULL;
    WITHOUT_GIL(status =
                    berth_data_reduce_by(self->handle, (berth_reduce_op)op, BERTH_SCALAR_OF_SHAPE));
    return answer(self, status);
}

static PyMethodDef methods[] = {
    METHOD("wait", wait_for_writers, METH_NOARGS),
    METHOD("destroy", destroy_now, METH_NOARGS),
    METHOD("unwrap", unwrap, METH_NOARGS),
    METHOD("_discard", discard, METH_NOARGS),
    METHOD("_prefetch", prefetch, METH_O),
    METHOD("_reduce_by", reduce_by, METH_VARARGS),
    {0},
};

struct python_class data_class =
    CLASS("Data", struct data, Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, {Py_tp_init, init},
          {Py_tp_traverse, traverse}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods});
