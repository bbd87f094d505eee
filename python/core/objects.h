/* The extension's types, and what helps to write them. The package in python/berth/ derives its
 * classes from these, and adds whatever need not be fast. */
#ifndef BERTH_PYTHON_CORE_OBJECTS_H
#define BERTH_PYTHON_CORE_OBJECTS_H

#include "python/core/interpreter.h"

#include <structmember.h>

struct python_class {
    PyType_Spec spec;
    PyTypeObject *type; /* set as the module is imported */
};

extern struct python_class block_class, context_class, data_class, dep_class, form_class,
    group_class, job_class, machine_class, place_class, recording_class, resource_class, task_class,
    tensor_class;

/* The rest are its slots. */
#define CLASS(name, layout, flags, ...)              \
    {                                                \
        .spec = {                                    \
            "berth._core." name,                     \
            sizeof(layout),                          \
            0,                                       \
            Py_TPFLAGS_DEFAULT | (flags),            \
            (PyType_Slot[]){__VA_ARGS__, {0, NULL}}, \
        }                                            \
    }

#define METHOD(name, function, flags)                              \
    {                                                              \
        name, (PyCFunction)(void (*)(void))(function), flags, NULL \
    }

/* For a public method that the package does not wrap. The text starts with its signature. */
#define DOCUMENTED(name, function, flags, text)                         \
    {                                                                   \
        name, (PyCFunction)(void (*)(void))(function), flags, name text \
    }

#define GETTER(name, function)                     \
    {                                              \
        name, (getter)(function), NULL, NULL, NULL \
    }

/* Zeroed, or null with an exception raised. */
static inline void *object_new(PyTypeObject *type)
{
    return PyType_GenericAlloc(type, 0);
}

/* The last step of a deallocator. */
void object_free(void *object);

/* Shows the collector an object's type and one of its references. */
int object_traverse(void *object, void *referent, visitproc visit, void *arg);

/* For an initialiser: raises unless the field, which it is about to set, is still null. */
bool check_new(const void *field);

/* Raises TypeError unless the object is of the class. */
bool check_class(PyObject *object, const struct python_class *wanted, const char *what);

/* Converters for "O&": to a uint64_t, a uint32_t, a stream from its handle, and a berth_switch
 * from None or a truth value. */
int to_count(PyObject *number, void *count);
int to_small_count(PyObject *number, void *count);
int to_stream(PyObject *handle, void *stream);
int to_switch(PyObject *value, void *result);

/* Reads a tuple of at most `most` counts. Returns how many, or -1 with an exception raised. */
Py_ssize_t read_counts(PyObject *tuple, uint64_t *counts, Py_ssize_t most);

#endif
