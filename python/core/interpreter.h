/* Crossing between Python and Berth.
 *
 * Berth's threads take the GIL to run callables, and any thread that waits may stand in for them.
 * So every call that can block, reach the driver or run a callback is made without the GIL.
 *
 * Py_RETURN_NONE and its like are avoided: built with a newer Python, they would break on 3.11. */
#ifndef BERTH_PYTHON_CORE_INTERPRETER_H
#define BERTH_PYTHON_CORE_INTERPRETER_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <berth/berth.h>
#include <stdlib.h>
#include <string.h>

struct absence {
    PyThreadState *thread;
    berth_interrupter *outer;
};

/* Meanwhile, Berth's waits run Python's signal handlers, and give up if one raises. */
struct absence python_leave(void);
void python_return(struct absence absence);

#define WITHOUT_GIL(statement)                   \
    do {                                         \
        struct absence absence = python_leave(); \
        statement;                               \
        python_return(absence);                  \
    } while (0)

/* Takes the GIL, on any thread. False once the interpreter has begun to exit. */
bool callback_enter(PyGILState_STATE *gil);
void callback_leave(PyGILState_STATE gil);

/* The same, but a thread of Berth's keeps its Python state until it ends. Libraries put their
 * handles and current streams there. */
bool callback_enter_to_stay(PyGILState_STATE *gil);

bool in_python_callback(void);

/* Takes the raised exception. Raising takes over the reference, and returns -1. */
PyObject *exception_take(void);
int exception_raise(void *exception);

/* Takes it in a callback. If it is Ctrl-C's, the call that this thread is in raises it too. */
PyObject *callback_catch(void);

/* Py_DECREF, as a callback. */
void callback_drop(void *object);

/* Raises the status, if it is a failure. `context` may be null; it has its tasks' exceptions. */
bool succeeded(berth_status status, PyObject *context);

/* None, or null with the status raised. */
PyObject *none_or_raise(berth_status status, PyObject *context);

/* The exception for a failure, not raised. */
PyObject *exception_for(berth_status status, PyObject *context);

/* It differs in the child of a fork, where Berth's threads are gone. */
unsigned process_generation(void);

bool interpreter_is_exiting(void);

/* Lets no more callbacks in, and waits for those that are. */
PyObject *interpreter_shut(PyObject *module, PyObject *unused);

bool interpreter_init(void);

#endif
