#include "python/core/place.h"

enum {
    TEXT_BYTES = 256
};

static bool check_place(PyObject *object)
{
    return check_class(object, &place_class, "a berth.Place");
}

int to_place(PyObject *place, void *memory)
{
    if (!check_place(place))
        return false;
    const struct place *self = (struct place *)place;
    if (self->holds_data)
        *(berth_place *)memory = self->memory;
    else
        PyErr_Format(PyExc_ValueError, "%R runs tasks, but holds no data", place);
    return self->holds_data;
}

int to_exec(PyObject *place, void *exec)
{
    if (!check_place(place))
        return false;
    const struct place *self = (struct place *)place;
    if (self->runs_tasks)
        *(berth_exec *)exec = self->exec;
    else
        PyErr_Format(PyExc_ValueError, "%R holds data, but runs no tasks", place);
    return self->runs_tasks;
}

static bool read_rule(PyObject *rule, uint32_t grid_rank, berth_axis_rule *axis)
{
    int kind;
    uint32_t grid_axis;
    if (!PyTuple_Check(rule)) {
        PyErr_Format(PyExc_TypeError, "expected a berth.Rule or None, not %R", rule);
        return false;
    }
    if (!PyArg_ParseTuple(rule, "iO&O&", &kind, to_small_count, &grid_axis, to_count, &axis->tile))
        return false;
    if (grid_axis >= grid_rank) {
        PyErr_Format(PyExc_ValueError, "a rule names axis %u of a grid that has %u", grid_axis,
                     grid_rank);
        return false;
    }
    axis->rule = (berth_rule)kind;
    axis->grid_axis = grid_rank - 1 - grid_axis;
    return true;
}

bool read_partition(PyObject *rules, berth_exec grid, berth_partition *partition)
{
    PyObject *tuple = PySequence_Tuple(rules);
    if (!tuple)
        return false;
    Py_ssize_t rank = PyTuple_Size(tuple);
    bool good = rank <= BERTH_MAX_RANK;
    if (!good)
        PyErr_Format(PyExc_ValueError, "a partition has at most %d rules", BERTH_MAX_RANK);
    *partition = (berth_partition){0};
    uint32_t grid_rank = Py_MAX(berth_grid_shape_of(grid).rank, 1);
    for (Py_ssize_t axis = 0; good && axis < rank; axis++) {
        PyObject *rule = PyTuple_GetItem(tuple, rank - 1 - axis);
        good = rule == Py_None || read_rule(rule, grid_rank, &partition->axis[axis]);
    }
    Py_DECREF(tuple);
    return good;
}

static PyObject *describe(const struct place *self)
{
    char text[TEXT_BYTES];
    if (self->holds_data)
        berth_place_format(self->memory, text, sizeof text);
    else
        berth_exec_format(self->exec, text, sizeof text);
    return PyUnicode_FromFormat("<berth.Place: %s>", text);
}

static Py_hash_t hash(const struct place *self)
{
    return (Py_hash_t)((berth_place_hash(self->memory) ^ berth_exec_hash(self->exec)) >> 1);
}

static PyObject *compare(const struct place *self, PyObject *object, int operation)
{
    if ((operation != Py_EQ && operation != Py_NE) || !PyObject_TypeCheck(object, place_class.type))
        return Py_NewRef(Py_NotImplemented);
    const struct place *other = (struct place *)object;
    bool equal = self->holds_data == other->holds_data && self->runs_tasks == other->runs_tasks &&
                 berth_place_equal(self->memory, other->memory) &&
                 berth_exec_equal(self->exec, other->exec);
    return PyBool_FromLong(equal == (operation == Py_EQ));
}

static void destroy(struct place *self)
{
    Py_XDECREF(self->owner);
    object_free(self);
}

struct python_class place_class =
    CLASS("Place", struct place, Py_TPFLAGS_BASETYPE, {Py_tp_dealloc, destroy},
          {Py_tp_methods, place_makers}, {Py_tp_repr, describe}, {Py_tp_hash, hash},
          {Py_tp_richcompare, compare});
