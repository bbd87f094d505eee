#include "python/core/form.h"

#include "python/core/host_memory.h"

struct export
{
    union {
        struct dl_legacy legacy;
        struct dl_versioned versioned;
    };
    int64_t shape[BERTH_MAX_RANK], strides[BERTH_MAX_RANK];
    PyObject *form, *machine;
    struct host_block *block;
};

/* A consumer may call it on any thread, with or without the GIL. */
static void end_export(struct export *export)
{
    PyGILState_STATE gil;
    if (!callback_enter(&gil))
        return;
    if (host_block_let_go(export->block))
        WITHOUT_GIL(host_block_free(export->block));
    Py_DECREF(export->form);
    Py_DECREF(export->machine);
    callback_leave(gil);
    free(export);
}

static void delete_legacy(struct dl_legacy *legacy)
{
    end_export(legacy->manager);
}

static void delete_versioned(struct dl_versioned *versioned)
{
    end_export(versioned->manager);
}

/* A consumer renames the capsule as it takes the export over. */
static void delete_if_unused(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, DL_LEGACY_CAPSULE) ||
        PyCapsule_IsValid(capsule, DL_VERSIONED_CAPSULE))
        end_export(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

/* A member whose share is empty may be given no memory, and must then be shown no elements. */
static uint64_t extent_shown(struct export_request request, unsigned axis)
{
    if (!berth_task_data(request.task, request.dep) &&
        !berth_range_count(berth_task_share(request.task, request.dep).axis[axis]))
        return 0;
    return berth_task_extent(request.task, request.dep, axis);
}

PyObject *form_export(struct form *form, struct export_request request)
{
    struct export *export = malloc(sizeof *export);
    if (!export)
        return PyErr_NoMemory();
    struct dl_tensor tensor = {.data = berth_task_data(request.task, request.dep),
                               .device = request.device,
                               .rank = (int32_t)form->shape.rank,
                               .dtype = form->shape.dtype,
                               .shape = export->shape,
                               .strides = export->strides};
    for (uint32_t axis = 0; axis < form->shape.rank; axis++) {
        unsigned ours = (unsigned)form->axes[axis];
        export->shape[axis] = (int64_t)extent_shown(request, ours);
        export->strides[axis] = (int64_t)berth_task_stride(request.task, request.dep, ours);
    }
    export->form = Py_NewRef((PyObject *)form);
    export->machine = Py_NewRef(request.machine);
    export->block = host_block_hold(tensor.data);
    if (request.versioned)
        export->versioned = (struct dl_versioned){DL_MAJOR_VERSION,
                                                  0,
                                                  export,
                                                  delete_versioned,
                                                  form->read_only ? DL_READ_ONLY : 0,
                                                  tensor};
    else
        export->legacy = (struct dl_legacy){tensor, export, delete_legacy};
    PyObject *capsule = PyCapsule_New(
        export, request.versioned ? DL_VERSIONED_CAPSULE : DL_LEGACY_CAPSULE, delete_if_unused);
    if (!capsule)
        end_export(export);
    return capsule;
}

PyObject *form_for_readers(const struct form *form)
{
    struct form *twin = object_new(form_class.type);
    if (twin) {
        twin->shape = form->shape;
        memcpy(twin->axes, form->axes, sizeof twin->axes);
        twin->lender = Py_XNewRef(form->lender);
        twin->read_only = true;
    }
    return (PyObject *)twin;
}

/* Form(lender, dtype, extents, strides, axes) */
static int init(struct form *self, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    berth_shape *shape = &self->shape;
    PyObject *lender, *extents, *strides, *axes;
    if (!check_new(self->lender) ||
        !PyArg_ParseTuple(args, "O(bbH)OOO", &lender, &shape->dtype.code, &shape->dtype.bits,
                          &shape->dtype.lanes, &extents, &strides, &axes))
        return -1;
    Py_ssize_t rank = read_counts(extents, shape->extent, BERTH_MAX_RANK);
    if (rank < 0 || read_counts(strides, shape->stride, rank) < 0 ||
        read_counts(axes, self->axes, rank) < 0)
        return -1;
    shape->rank = (uint32_t)rank;
    shape->element_size = (uint64_t)shape->dtype.bits * shape->dtype.lanes / CHAR_BIT;
    self->lender = Py_NewRef(lender);
    return 0;
}

static void destroy(struct form *self)
{
    Py_XDECREF(self->lender);
    object_free(self);
}

struct python_class form_class =
    CLASS("Form", struct form, 0, {Py_tp_init, init}, {Py_tp_dealloc, destroy});
