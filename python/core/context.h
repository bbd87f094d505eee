#ifndef BERTH_PYTHON_CORE_CONTEXT_H
#define BERTH_PYTHON_CORE_CONTEXT_H

#include "python/core/machine.h"

/* The GIL guards all of it. Its data, groups and recordings hold references to it. The collector is
 * not shown its dicts, so nothing that a pending task needs is ever taken for garbage. */
struct context {
    PyObject base;
    berth_context *handle; /* null once it is closed, when theirs are gone too */
    struct machine *machine;
    unsigned generation;
    bool simulated;
    char cancelled;       /* callables that have not started are to fail */
    size_t users;         /* calls under way, and open blocks; it cannot be closed under them */
    unsigned long closer; /* at exit, the only thread that may use it, but for callbacks */

    PyObject *names;   /* a dict that keeps the names of tasks, which Berth does not copy */
    PyObject *pending; /* a dict, by ticket, of what submitted tasks may still need */
    unsigned long long tickets;
    PyObject *recordings; /* a dict, by thread, of the list of what its open recording needs */
};

/* Counts a user. False, with an exception raised, if the context is closed or null. */
bool context_enter(struct context *context);

/* The same for a deallocator: it raises nothing. */
bool context_try_enter(struct context *context);

/* Ends the use, and raises the status if that is a failure. */
bool context_leave(struct context *context, berth_status status);

/* The same, giving None or null. */
PyObject *context_answer(struct context *context, berth_status status);

/* Keeps the object until a wait that begins after now has finished. Returns its ticket. */
PyObject *context_retain(struct context *context, PyObject *object);

/* The list for the calling thread's open recording, borrowed; or null. */
PyObject *context_recording(const struct context *context);

/* For a failed wait: raises if that did not wait, and otherwise returns the failure's exception. */
PyObject *context_outcome(struct context *context, berth_status status);

PyObject *context_read_counters(struct context *context, PyObject *unused);

int context_init(struct context *context, PyObject *args, PyObject *keywords);

#endif
