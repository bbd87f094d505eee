/* One dependency of a task. It never changes, so it may serve many. */
#include "python/core/data.h"
#include "python/core/place.h"

static bool read_box(struct dep *self, PyObject *box)
{
    PyObject *origin, *extent;
    if (!PyArg_Parse(box, "(OO)", &origin, &extent))
        return false;
    Py_ssize_t rank = read_counts(origin, self->box.origin, BERTH_MAX_RANK);
    self->box.rank = (uint64_t)rank;
    self->dep.box = &self->box;
    return rank >= 0 && read_counts(extent, self->box.extent, rank) >= 0;
}

static bool read_reach(struct dep *self, PyObject *reach)
{
    PyObject *halo;
    self->dep.reach = &self->reach;
    return PyArg_Parse(reach, "(OO&)", &halo, to_count, &self->reach.periodic) &&
           read_counts(halo, self->reach.halo, BERTH_MAX_RANK) >= 0;
}

/* Dep(data, mode, place, (origin, extent), (halo, periodic)), in Berth's order of axes. */
static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *data, *place = Py_None, *box = Py_None, *reach = Py_None;
    int mode;
    if (!PyArg_ParseTuple(args, "O!i|OOO", data_class.type, &data, &mode, &place, &box, &reach))
        return NULL;
    struct dep *self = object_new(type);
    if (!self)
        return NULL;
    self->data = (struct data *)Py_NewRef(data);
    self->place = Py_NewRef(place);
    self->dep.mode = (berth_mode)mode;
    if ((place != Py_None && !to_place(place, &self->dep.place)) ||
        (box != Py_None && !read_box(self, box)) || (reach != Py_None && !read_reach(self, reach)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static int traverse(struct dep *self, visitproc visit, void *arg)
{
    return object_traverse(self, self->data, visit, arg);
}

static void destroy(struct dep *self)
{
    PyObject_GC_UnTrack(self);
    Py_DECREF(&self->data->base);
    Py_DECREF(self->place);
    object_free(self);
}

struct python_class dep_class = CLASS("Dep", struct dep, Py_TPFLAGS_HAVE_GC, {Py_tp_new, create},
                                      {Py_tp_traverse, traverse}, {Py_tp_dealloc, destroy});
