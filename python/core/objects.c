#include "python/core/objects.h"

void object_free(void *object)
{
    PyTypeObject *type = Py_TYPE(object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

int object_traverse(void *object, void *referent, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(object));
    Py_VISIT(referent);
    return 0;
}

bool check_new(const void *field)
{
    if (field)
        PyErr_SetString(PyExc_TypeError, "the object has been initialised already");
    return !field;
}

bool check_class(PyObject *object, const struct python_class *wanted, const char *what)
{
    if (PyObject_TypeCheck(object, wanted->type))
        return true;
    PyErr_Format(PyExc_TypeError, "expected %s, not %R", what, Py_TYPE(object));
    return false;
}

static bool read_count(PyObject *number, uint64_t most, uint64_t *count)
{
    PyObject *index = PyNumber_Index(number);
    if (!index)
        return false;
    *count = PyLong_AsUnsignedLongLong(index);
    Py_DECREF(index);
    if (!PyErr_Occurred() && *count <= most)
        return true;
    PyErr_Clear();
    PyErr_Format(PyExc_ValueError, "%R is not between 0 and %llu", number,
                 (unsigned long long)most);
    return false;
}

int to_count(PyObject *number, void *count)
{
    return read_count(number, UINT64_MAX, count);
}

int to_small_count(PyObject *number, void *count)
{
    uint64_t wide;
    if (!read_count(number, UINT32_MAX, &wide))
        return false;
    *(uint32_t *)count = (uint32_t)wide;
    return true;
}

int to_stream(PyObject *handle, void *stream)
{
    uint64_t address;
    if (!read_count(handle, UINTPTR_MAX, &address))
        return false;
    *(berth_stream *)stream = (berth_stream)(uintptr_t)address;
    return true;
}

int to_switch(PyObject *value, void *result)
{
    int truth = PyObject_IsTrue(value);
    *(berth_switch *)result = value == Py_None ? BERTH_DEFAULT : truth ? BERTH_ON : BERTH_OFF;
    return truth >= 0;
}

Py_ssize_t read_counts(PyObject *tuple, uint64_t *counts, Py_ssize_t most)
{
    if (!PyTuple_Check(tuple) || PyTuple_Size(tuple) > most) {
        PyErr_Format(PyExc_ValueError, "expected a tuple of at most %zd axes, not %R", most, tuple);
        return -1;
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++)
        if (!to_count(PyTuple_GetItem(tuple, i), &counts[i]))
            return -1;
    return PyTuple_Size(tuple);
}
