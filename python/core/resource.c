/* A memory resource whose functions are Python's. */
#include "python/core/place.h"

enum function {
    ALLOCATE,
    FREE
};

/* Berth answers a lack of memory by evicting. Any other exception can only be printed. */
static berth_status status_of_exception(PyObject *function)
{
    bool short_of_memory = PyErr_ExceptionMatches(PyExc_MemoryError);
    bool interrupted = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
    if (short_of_memory || interrupted)
        Py_DECREF(callback_catch());
    else
        PyErr_WriteUnraisable(function);
    return short_of_memory ? BERTH_ERROR_OUT_OF_MEMORY : BERTH_ERROR_DRIVER;
}

static berth_status call(PyObject *functions, enum function which, void **address, uint64_t bytes,
                         berth_stream stream)
{
    PyGILState_STATE gil;
    if (!callback_enter_to_stay(&gil))
        return BERTH_ERROR_UNSUPPORTED;
    PyObject *function = PyTuple_GetItem(functions, which);
    unsigned long long size = bytes, handle = (uintptr_t)stream;
    PyObject *result =
        which == ALLOCATE
            ? PyObject_CallFunction(function, "KK", size, handle)
            : PyObject_CallFunction(function, "NKK", PyLong_FromVoidPtr(*address), size, handle);
    if (result && which == ALLOCATE)
        *address = PyLong_AsVoidPtr(result);
    Py_XDECREF(result);
    berth_status status = PyErr_Occurred() ? status_of_exception(function) : BERTH_OK;
    callback_leave(gil);
    return status;
}

static berth_status allocate_in(void *functions, uint64_t bytes, uint64_t Py_UNUSED(alignment),
                                berth_stream stream, void **address)
{
    return call(functions, ALLOCATE, address, bytes, stream);
}

static berth_status free_in(void *functions, void *address, uint64_t bytes,
                            uint64_t Py_UNUSED(alignment), berth_stream stream)
{
    return call(functions, FREE, &address, bytes, stream);
}

static berth_status allocate_now(void *functions, uint64_t bytes, uint64_t alignment,
                                 void **address)
{
    return allocate_in(functions, bytes, alignment, NULL, address);
}

static berth_status free_now(void *functions, void *address, uint64_t bytes, uint64_t alignment)
{
    return free_in(functions, address, bytes, alignment, NULL);
}

/* Resource(machine, place, allocate, free, name, alignment, pinned) */
static int init(struct resource *self, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    struct machine *machine;
    PyObject *allocator, *deallocator;
    int pinned;
    berth_resource_desc desc = {.destroy = callback_drop};
    if (!check_new(self->handle) ||
        !PyArg_ParseTuple(args, "O!O&OOsO&p", machine_class.type, &machine, to_place, &desc.place,
                          &allocator, &deallocator, &desc.name, to_count, &desc.alignment,
                          &pinned) ||
        !(desc.user = PyTuple_Pack(2, allocator, deallocator)))
        return -1;
    desc.machine = machine->handle;
    desc.capabilities = pinned ? BERTH_RESOURCE_PINNED | BERTH_RESOURCE_DEVICE_ACCESSIBLE : 0;
    if (desc.place.kind == BERTH_PLACE_DEVICE) {
        desc.allocate_async = allocate_in;
        desc.deallocate_async = free_in;
    } else {
        desc.allocate = allocate_now;
        desc.deallocate = free_now;
    }
    berth_status status;
    WITHOUT_GIL(status = berth_resource_create(&desc, &self->handle));
    if (!succeeded(status, NULL)) {
        Py_DECREF((PyObject *)desc.user);
        return -1;
    }
    self->machine = (struct machine *)Py_NewRef((PyObject *)machine);
    return 0;
}

static void destroy(struct resource *self)
{
    berth_resource_release(self->handle);
    Py_XDECREF((PyObject *)self->machine);
    object_free(self);
}

struct python_class resource_class = CLASS("Resource", struct resource, Py_TPFLAGS_BASETYPE,
                                           {Py_tp_init, init}, {Py_tp_dealloc, destroy});
