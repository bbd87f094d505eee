/* A context's counters, as a dict. */
#include "python/core/context.h"

#define COUNTER(name)                         \
    {                                         \
#name, offsetof(berth_counters, name) \
    }

static const struct {
    const char *name;
    size_t offset;
} counters[] = {
    COUNTER(tasks_submitted),   COUNTER(tasks_on_host),
    COUNTER(tasks_on_device),   COUNTER(tasks_failed),
    COUNTER(tasks_skipped),     COUNTER(copies),
    COUNTER(bytes_up),          COUNTER(bytes_down),
    COUNTER(bytes_peer),        COUNTER(bytes_host),
    COUNTER(allocations),       COUNTER(evictions),
    COUNTER(stream_waits),      COUNTER(events),
    COUNTER(devices_used),      COUNTER(device_bytes),
    COUNTER(peak_device_bytes), COUNTER(registered_bytes),
    COUNTER(bytes_local),       COUNTER(tasks_replayed),
    COUNTER(tasks_in_graphs),   COUNTER(graph_launches),
    COUNTER(graphs_built),      COUNTER(graph_updates),
    COUNTER(graph_tasks),
};

PyObject *context_read_counters(struct context *context, PyObject *Py_UNUSED(unused))
{
    berth_counters values;
    berth_status status;
    if (!context_enter(context))
        return NULL;
    WITHOUT_GIL(status = berth_context_counters(context->handle, &values));
    PyObject *dict = context_leave(context, status) ? PyDict_New() : NULL;
    for (size_t i = 0; dict && i < Py_ARRAY_LENGTH(counters); i++) {
        PyObject *value =
            PyLong_FromUnsignedLongLong(*(uint64_t *)((char *)&values + counters[i].offset));
        if (!value || PyDict_SetItemString(dict, counters[i].name, value) < 0)
            Py_CLEAR(dict);
        Py_XDECREF(value);
    }
    return dict;
}
