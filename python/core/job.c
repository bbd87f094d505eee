/* `context.submit(...)`: a task whose body is a Python callable. */
#include "python/core/task.h"
#include "python/core/turnstile.h"

/* The context's `pending` keeps it until it has run on every member, or a wait shows that it never
 * will. A recording keeps its own. */
struct job {
    PyObject base;
    struct context *context;
    PyObject *callable, *forms;
    PyObject *group;  /* may be null */
    PyObject *ticket; /* null unless it is pending */
    int64_t runs_left;
};

/* Calling a generator function or an `async def` runs none of its code. Takes the reference. */
static bool check_has_run(PyObject *result)
{
    PyTypeObject *type = Py_TYPE(result);
    bool suspended = PyType_GetSlot(type, Py_am_send) || PyType_GetSlot(type, Py_am_anext);
    if (suspended)
        PyErr_Format(PyExc_TypeError,
                     "a task's callable must do its work when it is called, but this returned %R",
                     result);
    Py_DECREF(result);
    return !suspended;
}

/* Returns the exception that it raised, or null. */
static PyObject *call(const struct job *job, berth_task *handle)
{
    struct task *task = task_new(job->context, job->forms);
    if (!task)
        return callback_catch();
    task->handle = handle;
    PyObject *result = PyObject_CallFunctionObjArgs(job->callable, task, NULL);
    PyObject *exception = result && check_has_run(result) ? NULL : callback_catch();
    if (!task_close(task)) {
        Py_XDECREF(exception);
        exception = callback_catch();
    }
    Py_DECREF(&task->base);
    return exception;
}

static void note_run(struct job *job)
{
    if (--job->runs_left == 0 && job->ticket &&
        PyDict_DelItem(job->context->pending, job->ticket) < 0)
        PyErr_Clear();
}

static berth_status run_with_gil(berth_task *handle)
{
    struct job *job = *(struct job *const *)berth_task_args(handle);
    PyGILState_STATE gil;
    if (!callback_enter_to_stay(&gil))
        return berth_task_fail(handle, "Python is exiting");
    Py_INCREF(&job->base);
    bool cancelled = job->context->cancelled;
    PyObject *exception = cancelled ? NULL : call(job, handle);
    PyObject *words = exception ? task_blame(job->context, exception) : NULL;
    /* Finalisers may call Berth, so the failure is worded after them. */
    Py_XDECREF(exception);
    note_run(job);
    Py_DECREF(&job->base);
    berth_status status = BERTH_OK;
    if (cancelled)
        status = berth_task_fail(handle, "it was called off by Ctrl-C");
    else if (exception)
        status = task_fail(handle, words);
    callback_leave(gil);
    return status;
}

static berth_status run(berth_task *handle)
{
    int64_t ticket = turnstile_enter();
    berth_status status = run_with_gil(handle);
    turnstile_leave(ticket);
    return status;
}

/* Letting go of the GIL would hand it to a waiting callable, and keep the submitter from running
 * ahead. A simulator may run bodies within any call, so it gets no such short cut. */
static berth_status post(const struct request *request)
{
    berth_context *context = request->context->handle;
    berth_exec_kind on = request->desc.on.kind;
    berth_status status = BERTH_NOT_READY;
    if (!request->context->simulated && on != BERTH_EXEC_STREAM && on != BERTH_EXEC_GRID)
        status = berth_task_try_submit(context, &request->desc);
    if (status == BERTH_NOT_READY)
        WITHOUT_GIL(status = berth_task_submit(context, &request->desc));
    return status;
}

/* For a job that Berth has accepted. */
static bool keep(struct job *job, const struct request *request)
{
    PyObject *needs = context_recording(job->context);
    if (!needs)
        return job->runs_left == 0 || (job->ticket = context_retain(job->context, &job->base));
    PyObject_GC_Track(job);
    if (PyList_Append(needs, &job->base) == 0)
        return PyList_Append(needs, request->deps) == 0;
    /* A leak is better than a launch that finds it gone. */
    Py_INCREF(&job->base);
    return false;
}

static bool submit(struct request *request, PyObject *callable)
{
    struct job *job = object_new(job_class.type);
    if (!job)
        return false;
    /* Only a recorded one can be garbage, so the collector is spared the rest. */
    PyObject_GC_UnTrack(job);
    if (!(job->forms = request_enter(request))) {
        Py_DECREF(&job->base);
        return false;
    }
    job->context = (struct context *)Py_NewRef(&request->context->base);
    job->callable = Py_NewRef(callable);
    job->group = Py_XNewRef(request->group);
    job->runs_left = berth_grid_size(request->desc.on);
    request->kind.cpu = request->kind.cuda = run;
    request->desc.args = &job;
    request->desc.args_size = sizeof(struct job *);
    berth_status status = post(request);
    request->desc.args = NULL;
    bool kept = status == BERTH_OK && keep(job, request);
    request_leave(request, status);
    Py_DECREF(&job->base);
    return kept;
}

PyObject *job_submit(struct context *context, PyObject *args, PyObject *keywords)
{
    PyObject *callable = PyTuple_Size(args) ? PyTuple_GetItem(args, 0) : Py_None;
    if (!PyCallable_Check(callable))
        return PyErr_Format(PyExc_TypeError, "expected a callable first, not %R", callable);
    PyObject *deps = PyTuple_GetSlice(args, 1, PY_SSIZE_T_MAX);
    struct request request = {0};
    bool good = deps && request_read(&request, context, callable, deps, keywords) &&
                submit(&request, callable);
    request_clear(&request);
    Py_XDECREF(deps);
    return good ? Py_NewRef(Py_None) : NULL;
}

static int traverse(struct job *self, visitproc visit, void *arg)
{
    Py_VISIT(self->callable);
    Py_VISIT(self->group);
    return object_traverse(self, self->context, visit, arg);
}

static void destroy(struct job *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->callable);
    Py_XDECREF(self->forms);
    Py_XDECREF(self->group);
    Py_XDECREF(self->ticket);
    Py_XDECREF((PyObject *)self->context);
    object_free(self);
}

static PyMemberDef members[] = {{"group", T_OBJECT, offsetof(struct job, group), READONLY, NULL},
                                {0}};

struct python_class job_class =
    CLASS("Job", struct job, Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_GC,
          {Py_tp_traverse, traverse}, {Py_tp_dealloc, destroy}, {Py_tp_members, members});
