/* Tasks: the object that Python code is given, and the two ways to run that code. */
#ifndef BERTH_PYTHON_CORE_TASK_H
#define BERTH_PYTHON_CORE_TASK_H

#include "python/core/request.h"

/* One member of a task, while its code runs. */
struct task {
    PyObject base;
    berth_task *handle; /* null once it has ended */
    struct context *context;
    PyObject *forms;     /* a tuple, by dependency */
    struct block *block; /* borrowed until it has ended; null for a callable's */
    PyObject *exits;     /* a contextlib.ExitStack, or null */
};

/* Names the subclass that task_new makes. */
PyObject *task_set_class(PyObject *module, PyObject *subclass);

/* It has no handle yet. */
struct task *task_new(struct context *context, PyObject *forms);

/* Unwinds its exits, and takes its handle away. False if one raised. */
bool task_close(struct task *task);

/* Has the context remember the exception, and returns bytes that name it. Null, with nothing
 * raised, if that fails. */
PyObject *task_blame(struct context *context, PyObject *exception);

/* berth_task_fail with those words, whose reference it takes over. */
berth_status task_fail(berth_task *task, PyObject *words);

/* Context.task and Context.submit. */
PyObject *block_create(struct context *context, PyObject *deps, PyObject *keywords);
PyObject *job_submit(struct context *context, PyObject *args, PyObject *keywords);

/* Ends the block's member, which is not the last, and returns the next. */
PyObject *block_advance(struct block *block);

#endif
