#include "python/core/interpreter.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    SHUTTING_POLL_MICROSECONDS = 1000
};

/* glibc's hook for thread_local destructors. A pthread key's would run after Python's own key had
 * been cleared. `within` is any address in this library. */
int at_thread_exit(void (*run)(void *), void *argument,
                   void *within) __asm__("__cxa_thread_atexit_impl");

static atomic_bool exiting;
static atomic_uint callbacks_inside;
static unsigned generation;

static _Thread_local unsigned callback_depth, absence_depth;
/* What a signal handler raised, until the call that it interrupted is back in Python. */
static _Thread_local PyObject *interruption;

bool callback_enter(PyGILState_STATE *gil)
{
    callbacks_inside++;
    if (exiting) {
        callbacks_inside--;
        return false;
    }
    *gil = PyGILState_Ensure();
    callback_depth++;
    return true;
}

void callback_leave(PyGILState_STATE gil)
{
    callback_depth--;
    PyGILState_Release(gil);
    callbacks_inside--;
}

static void end_stay(void *unused)
{
    (void)unused;
    PyGILState_STATE gil;
    if (!callback_enter(&gil))
        return;
    PyGILState_Release(PyGILState_LOCKED);
    callback_leave(gil);
}

bool callback_enter_to_stay(PyGILState_STATE *gil)
{
    bool newcomer = !exiting && !PyGILState_GetThisThreadState();
    if (!callback_enter(gil))
        return false;
    if (newcomer && at_thread_exit(end_stay, NULL, &generation) == 0)
        PyGILState_Ensure();
    return true;
}

bool in_python_callback(void)
{
    return callback_depth > 0;
}

void callback_drop(void *object)
{
    PyGILState_STATE gil;
    if (!callback_enter(&gil))
        return;
    Py_DECREF((PyObject *)object);
    callback_leave(gil);
}

PyObject *exception_take(void)
{
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback)
        PyException_SetTraceback(exception, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
}

int exception_raise(void *exception)
{
    PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_DECREF((PyObject *)exception);
    return -1;
}

PyObject *callback_catch(void)
{
    bool interrupts = absence_depth && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
    PyObject *exception = exception_take();
    if (interrupts && !interruption)
        interruption = Py_NewRef(exception);
    return exception;
}

static bool heed_signals(void)
{
    PyGILState_STATE gil;
    if (!interruption && callback_enter(&gil)) {
        if (PyErr_CheckSignals() < 0)
            interruption = exception_take();
        callback_leave(gil);
    }
    return interruption != NULL;
}

struct absence python_leave(void)
{
    absence_depth++;
    return (struct absence){PyEval_SaveThread(), berth_thread_set_interrupter(heed_signals)};
}

void python_return(struct absence absence)
{
    berth_thread_set_interrupter(absence.outer);
    PyEval_RestoreThread(absence.thread);
    absence_depth--;
}

PyObject *exception_for(berth_status status, PyObject *context)
{
    /* A name in it may have been cut short within a character. */
    const char *text = berth_last_error();
    PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
    PyObject *errors = message ? PyImport_ImportModule("berth._errors") : NULL;
    PyObject *exception = errors ? PyObject_CallMethod(errors, "from_status", "iOO", (int)status,
                                                       message, context ? context : Py_None)
                                 : NULL;
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return exception;
}

bool succeeded(berth_status status, PyObject *context)
{
    PyObject *signalled = interruption;
    interruption = NULL;
    if (status == BERTH_ERROR_INTERRUPTED && signalled) {
        exception_raise(signalled);
        return false;
    }
    PyObject *exception = status == BERTH_OK ? NULL : exception_for(status, context);
    if (exception)
        exception_raise(exception);
    /* The call ended all the same, so it is as if the signal had come just after. */
    if (signalled && Py_AddPendingCall(exception_raise, signalled) < 0)
        Py_DECREF(signalled);
    return status == BERTH_OK;
}

PyObject *none_or_raise(berth_status status, PyObject *context)
{
    return succeeded(status, context) ? Py_NewRef(Py_None) : NULL;
}

unsigned process_generation(void)
{
    return generation;
}

bool interpreter_is_exiting(void)
{
    return exiting;
}

PyObject *interpreter_shut(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    exiting = true;
    while (callbacks_inside > callback_depth) {
        WITHOUT_GIL(usleep(SHUTTING_POLL_MICROSECONDS));
        if (PyErr_CheckSignals() < 0)
            return NULL;
    }
    return Py_NewRef(Py_None);
}

static void note_fork(void)
{
    generation++;
    callbacks_inside = callback_depth;
}

bool interpreter_init(void)
{
    if (pthread_atfork(NULL, NULL, note_fork) == 0)
        return true;
    PyErr_NoMemory();
    return false;
}
