/* An array that another library has lent through DLPack, until the last reference goes. */
#include "python/core/dlpack.h"
#include "python/core/objects.h"

struct tensor {
    PyObject base;
    struct dl_legacy *legacy;
    struct dl_versioned *versioned; /* if not that */
};

static bool consume(struct tensor *self, PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, DL_LEGACY_CAPSULE)) {
        self->legacy = PyCapsule_GetPointer(capsule, DL_LEGACY_CAPSULE);
        return PyCapsule_SetName(capsule, DL_USED DL_LEGACY_CAPSULE) == 0;
    }
    if (!PyCapsule_IsValid(capsule, DL_VERSIONED_CAPSULE)) {
        PyErr_Format(PyExc_BufferError, "expected an unused DLPack capsule, not %R", capsule);
        return false;
    }
    struct dl_versioned *versioned = PyCapsule_GetPointer(capsule, DL_VERSIONED_CAPSULE);
    if (versioned->major != DL_MAJOR_VERSION) {
        PyErr_Format(PyExc_BufferError, "the array is of DLPack %u.%u, and Berth knows only %d.x",
                     versioned->major, versioned->minor, DL_MAJOR_VERSION);
        return false;
    }
    self->versioned = versioned;
    return PyCapsule_SetName(capsule, DL_USED DL_VERSIONED_CAPSULE) == 0;
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *capsule;
    struct tensor *self = PyArg_ParseTuple(args, "O", &capsule) ? object_new(type) : NULL;
    if (self && !consume(self, capsule))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void destroy(struct tensor *self)
{
    /* A deleter may run Python code, and an exception may be on its way up. */
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    if (self->legacy && self->legacy->deleter)
        self->legacy->deleter(self->legacy);
    if (self->versioned && self->versioned->deleter)
        self->versioned->deleter(self->versioned);
    PyErr_Restore(type, exception, traceback);
    object_free(self);
}

static PyObject *list_axes(const int64_t *values, int32_t rank)
{
    if (!values)
        return Py_NewRef(Py_None);
    PyObject *tuple = PyTuple_New(rank);
    for (int32_t axis = 0; tuple && axis < rank; axis++) {
        PyObject *value = PyLong_FromLongLong(values[axis]);
        if (!value || PyTuple_SetItem(tuple, axis, value) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *describe(const struct tensor *self, PyObject *Py_UNUSED(unused))
{
    const struct dl_tensor *tensor =
        self->legacy ? &self->legacy->tensor : &self->versioned->tensor;
    uint64_t flags = self->legacy ? 0 : self->versioned->flags;
    return Py_BuildValue(
        "K(iii)NNNN", (unsigned long long)(uintptr_t)tensor->data + tensor->byte_offset,
        tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes,
        list_axes(tensor->shape, tensor->rank), list_axes(tensor->strides, tensor->rank),
        PyBool_FromLong(!!(flags & DL_READ_ONLY)), PyBool_FromLong(!!(flags & DL_COPIED)));
}

static PyMethodDef methods[] = {METHOD("describe", describe, METH_NOARGS), {0}};

struct python_class tensor_class = CLASS("Tensor", struct tensor, 0, {Py_tp_new, create},
                                         {Py_tp_dealloc, destroy}, {Py_tp_methods, methods});
