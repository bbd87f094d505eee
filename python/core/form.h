/* How a datum looks as an array. A datum, its tasks and the arrays that they give out all share it,
 * and so keep wrapped memory alive. */
#ifndef BERTH_PYTHON_CORE_FORM_H
#define BERTH_PYTHON_CORE_FORM_H

#include "python/core/dlpack.h"
#include "python/core/objects.h"

struct form {
    PyObject base;
    berth_shape shape;
    uint64_t axes[BERTH_MAX_RANK]; /* Berth's axis for each of the array's */
    PyObject *lender;              /* of wrapped memory; else None */
    bool read_only;
};

/* The same form for tasks that only read. */
PyObject *form_for_readers(const struct form *form);

struct export_request {
    const berth_task *task;
    size_t dep;
    struct dl_device device;
    bool versioned;
    PyObject *machine; /* which must outlast the memory */
};

/* A DLPack capsule for one dependency of a task. */
PyObject *form_export(struct form *form, struct export_request request);

#endif
