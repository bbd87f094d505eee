/* A task as its caller has described it, for a block or a callable. */
#ifndef BERTH_PYTHON_CORE_REQUEST_H
#define BERTH_PYTHON_CORE_REQUEST_H

#include "python/core/data.h"

enum {
    FEW_DEPS = 8
};

struct group {
    PyObject base;
    struct context *context;
    berth_group *handle;
};

struct request {
    struct context *context;
    PyObject *deps;     /* a tuple */
    PyObject *keywords; /* which keep the place and the group alive; may be null */
    PyObject *group;    /* among those, or null */
    berth_kind kind;
    berth_task_desc desc;
    berth_partition partition;
    bool writes;
    berth_dep few_deps[FEW_DEPS];
};

/* Fills a zeroed request, which must not move, and must be cleared even if this fails. `callable`
 * is null for a block. */
bool request_read(struct request *request, struct context *context, PyObject *callable,
                  PyObject *deps, PyObject *keywords);
void request_clear(struct request *request);

/* Counts a user of the context and of each datum, and completes `desc`. Returns a tuple of the
 * data's forms. */
PyObject *request_enter(struct request *request);

/* Ends those uses, and raises the status if that is a failure. */
bool request_leave(struct request *request, berth_status status);

#endif
