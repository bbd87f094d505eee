#ifndef BERTH_PYTHON_CORE_DATA_H
#define BERTH_PYTHON_CORE_DATA_H

#include "python/core/context.h"

struct data {
    PyObject base;
    struct context *context;
    berth_data *handle;
    PyObject *form; /* None for a token; null once it is destroyed */
    PyObject *readers_form;
    size_t users; /* calls under way; the last destroys the handle if the form has gone */
};

struct dep {
    PyObject base;
    struct data *data;
    PyObject *place; /* or None */
    berth_dep dep;
    berth_box box;
    berth_reach reach;
};

/* Count a user of the datum and of its context. Entering raises if either is gone. */
bool data_enter(struct data *data);
void data_leave(struct data *data);

#endif
