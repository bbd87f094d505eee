#include "python/core/place.h"

#include <berth/sim.h>

/* _create(driver, sim_machine, sim_seed, sim_threads, sim_timing_only, device_split, domains) */
static PyObject *create(struct machine *self, PyObject *args)
{
    berth_machine_desc desc = {0};
    if (!check_new(self->handle) ||
        !PyArg_ParseTuple(args, "zzO&O&O&O&O&", &desc.driver, &desc.sim_machine, to_count,
                          &desc.sim_seed, to_switch, &desc.sim_threads, to_switch,
                          &desc.sim_timing_only, to_count, &desc.device_split, to_count,
                          &desc.domains))
        return NULL;
    berth_status status;
    WITHOUT_GIL(status = berth_machine_create(&desc, &self->handle));
    self->generation = process_generation();
    return none_or_raise(status, NULL);
}

/* It is refused, and so left, if a context could not be closed. */
static void destroy(struct machine *self)
{
    if (self->handle && self->generation == process_generation() && !interpreter_is_exiting())
        WITHOUT_GIL(berth_machine_destroy(self->handle));
    object_free(self);
}

static PyObject *query(struct machine *self, PyObject *Py_UNUSED(unused))
{
    berth_machine_info info;
    berth_status status;
    WITHOUT_GIL(status = berth_machine_query(self->handle, &info));
    if (!succeeded(status, NULL))
        return NULL;
    return Py_BuildValue("szi", info.driver, info.no_device, info.devices);
}

static PyObject *query_device(struct machine *self, PyObject *args)
{
    int device;
    berth_device_info info;
    berth_status status;
    if (!PyArg_ParseTuple(args, "i", &device))
        return NULL;
    WITHOUT_GIL(status = berth_device_query(self->handle, device, &info));
    if (!succeeded(status, NULL))
        return NULL;
    return Py_BuildValue("sKii", info.name, (unsigned long long)info.memory_bytes, info.sms,
                         info.cuda_device);
}

static PyObject *stream_at(struct machine *self, PyObject *args)
{
    berth_place place;
    berth_stream stream;
    berth_status status;
    if (!PyArg_ParseTuple(args, "O&", to_place, &place))
        return NULL;
    WITHOUT_GIL(status = berth_place_stream(self->handle, place, &stream));
    return succeeded(status, NULL) ? PyLong_FromVoidPtr(stream) : NULL;
}

/* _order(consumer, producer) */
static PyObject *order(struct machine *self, PyObject *args)
{
    berth_stream consumer, producer;
    berth_status status;
    if (!PyArg_ParseTuple(args, "O&O&", to_stream, &consumer, to_stream, &producer))
        return NULL;
    WITHOUT_GIL(status = berth_stream_wait_stream(self->handle, consumer, producer));
    return none_or_raise(status, NULL);
}

static PyObject *check(struct machine *self, PyObject *Py_UNUSED(unused))
{
    berth_status status;
    WITHOUT_GIL(status = berth_sim_check(self->handle));
    return none_or_raise(status, NULL);
}

static PyObject *now(struct machine *self, PyObject *Py_UNUSED(unused))
{
    double seconds;
    WITHOUT_GIL(seconds = berth_machine_now(self->handle));
    return PyFloat_FromDouble(seconds);
}

static PyMethodDef methods[] = {
    METHOD("_create", create, METH_VARARGS),
    METHOD("_query", query, METH_NOARGS),
    METHOD("_query_device", query_device, METH_VARARGS),
    METHOD("_stream", stream_at, METH_VARARGS),
    METHOD("_order", order, METH_VARARGS),
    METHOD("check", check, METH_NOARGS),
    METHOD("now", now, METH_NOARGS),
    {0},
};

struct python_class machine_class = CLASS("Machine", struct machine, Py_TPFLAGS_BASETYPE,
                                          {Py_tp_dealloc, destroy}, {Py_tp_methods, methods});
