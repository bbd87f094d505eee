/* One Python type serves for where data lives and where a task runs. Most places are both. */
#ifndef BERTH_PYTHON_CORE_PLACE_H
#define BERTH_PYTHON_CORE_PLACE_H

#include "python/core/machine.h"

struct place {
    PyObject base;
    bool holds_data, runs_tasks;
    berth_place memory;
    berth_exec exec;
    PyObject *owner; /* what those are good for as long as; may be null */
};

/* Converters for "O&": to a berth_place, and to a berth_exec. */
int to_place(PyObject *place, void *memory);
int to_exec(PyObject *place, void *exec);

/* Reads a sequence of berth.Rule or None, for an array's axes from the slowest to the fastest. */
bool read_partition(PyObject *rules, berth_exec grid, berth_partition *partition);

/* The class methods that make places. */
extern PyMethodDef place_makers[];

#endif
