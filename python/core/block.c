/* `with context.task(...)`: an open task. */
#include "python/core/task.h"

struct block {
    PyObject base;
    struct request request;
    struct task *member; /* that is open, or null */
    bool busy;           /* from the start of entering until it has been left */
};

PyObject *block_create(struct context *context, PyObject *deps, PyObject *keywords)
{
    struct block *self = object_new(block_class.type);
    if (self && !request_read(&self->request, context, NULL, deps, keywords))
        Py_CLEAR(self);
    return (PyObject *)self;
}

/* A simulated stream does its copies only when it is waited for, and Python's code runs at once. */
static void catch_up(const struct context *context, berth_task *handle)
{
    if (context->simulated && berth_task_device(handle) >= 0)
        berth_stream_wait(context->machine->handle, berth_task_stream(handle));
}

static berth_status begin(const struct request *request, berth_task **handle)
{
    berth_status status = berth_task_begin(request->context->handle, &request->desc, handle);
    if (status == BERTH_OK)
        catch_up(request->context, *handle);
    return status;
}

static berth_status go_on(const struct context *context, berth_task **handle)
{
    berth_status status = berth_task_next(handle);
    if (status == BERTH_OK)
        catch_up(context, *handle);
    return status;
}

/* The block counts as a user of its context for as long as it has a member. */
static PyObject *open_member(struct block *self, struct task *member, berth_task *handle)
{
    member->handle = handle;
    member->block = self;
    self->member = member;
    return Py_NewRef(&member->base);
}

static PyObject *enter(struct block *self, PyObject *Py_UNUSED(unused))
{
    if (self->busy)
        return PyErr_Format(PyExc_RuntimeError, "the block has been entered already");
    PyObject *forms = request_enter(&self->request);
    if (!forms)
        return NULL;
    self->busy = true;
    struct task *member = task_new(self->request.context, forms);
    Py_DECREF(forms);
    berth_task *handle = NULL;
    berth_status status = BERTH_OK;
    if (member)
        WITHOUT_GIL(status = begin(&self->request, &handle));
    self->busy = handle != NULL;
    self->request.context->users += self->busy;
    request_leave(&self->request, status);
    if (handle)
        return open_member(self, member, handle);
    Py_XDECREF((PyObject *)member);
    return NULL;
}

/* `exception` may be null. */
static berth_status end(struct block *self, berth_task *handle, PyObject *exception)
{
    berth_status outcome = BERTH_OK, status;
    /* With nothing to spoil, the exception is the caller's own affair. */
    bool concerns_others = self->request.writes || self->request.desc.on.kind == BERTH_EXEC_GRID;
    if (exception && concerns_others)
        outcome = task_fail(handle, task_blame(self->request.context, exception));
    WITHOUT_GIL(status = berth_task_end(handle, outcome));
    return status;
}

/* Ends the task with the exception that is raised, and leaves that raised. */
static void end_by_raised(struct block *self, berth_task *handle)
{
    PyObject *exception = exception_take();
    end(self, handle, exception);
    context_leave(self->request.context, BERTH_OK);
    exception_raise(exception);
}

/* Takes the open member's handle. If its exits raise, it ends the task instead, and gives null. */
static berth_task *close_member(struct block *self)
{
    struct task *member = self->member;
    berth_task *handle = member->handle;
    self->member = NULL;
    member->block = NULL;
    bool closed = task_close(member);
    Py_DECREF(&member->base);
    if (closed)
        return handle;
    end_by_raised(self, handle);
    return NULL;
}

PyObject *block_advance(struct block *block)
{
    struct context *context = block->request.context;
    if (in_python_callback())
        return PyErr_Format(PyExc_RuntimeError, "a callback cannot go on to a block's next member");
    struct task *next = task_new(context, block->member->forms);
    berth_task *handle = next ? close_member(block) : NULL;
    if (handle) {
        berth_status status;
        WITHOUT_GIL(status = go_on(context, &handle));
        if (succeeded(status, &context->base))
            return open_member(block, next, handle);
        context->users--;
    }
    Py_XDECREF((PyObject *)next);
    return NULL;
}

/* In the child of a fork, the task is the parent's to end. */
static bool is_inherited(const struct block *self)
{
    return self->request.context->generation != process_generation();
}

static PyObject *leave(struct block *self, PyObject *const *args, Py_ssize_t count)
{
    if (count != 3)
        return PyErr_Format(PyExc_TypeError, "__exit__ takes 3 arguments");
    self->busy = false;
    if (!self->member || is_inherited(self))
        return Py_NewRef(Py_None);
    PyObject *exception = args[1] == Py_None ? NULL : args[1];
    berth_task *handle = close_member(self);
    if (!handle)
        return NULL;
    if (!exception && self->request.desc.on.kind == BERTH_EXEC_GRID) {
        berth_member last = berth_task_member(handle);
        if (last.index + 1 < last.count) {
            PyErr_Format(PyExc_RuntimeError,
                         "the block was left after %u of its grid's %u members; go through them "
                         "all, with `for member in task`",
                         last.index + 1, last.count);
            end_by_raised(self, handle);
            return NULL;
        }
    }
    return context_answer(self->request.context, end(self, handle, exception));
}

static void destroy(struct block *self)
{
    if (self->member && is_inherited(self)) {
        self->member->block = NULL;
    } else if (self->member) {
        PyObject *type, *exception, *traceback;
        PyErr_Fetch(&type, &exception, &traceback);
        berth_task *handle = close_member(self);
        if (handle) {
            berth_status outcome = berth_task_fail(handle, "its block was never left");
            WITHOUT_GIL(berth_task_end(handle, outcome));
            self->request.context->users--;
        }
        PyErr_Restore(type, exception, traceback);
    }
    request_clear(&self->request);
    object_free(self);
}

static PyMethodDef methods[] = {
    METHOD("__enter__", enter, METH_NOARGS),
    METHOD("__exit__", leave, METH_FASTCALL),
    {0},
};

struct python_class block_class = CLASS("Block", struct block, Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                        {Py_tp_dealloc, destroy}, {Py_tp_methods, methods});
