/* The extension module berth._core. */
#include "python/core/task.h"

static struct python_class *const classes[] = {
    &block_class,    &context_class, &data_class,    &dep_class,   &form_class,
    &group_class,    &job_class,     &machine_class, &place_class, &recording_class,
    &resource_class, &task_class,    &tensor_class,
};

static PyMethodDef functions[] = {
    METHOD("set_task_class", task_set_class, METH_O),
    METHOD("shut", interpreter_shut, METH_NOARGS),
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "berth._core", .m_size = -1,
                                 .m_methods = functions};

static bool populate(PyObject *module)
{
    for (size_t i = 0; i < Py_ARRAY_LENGTH(classes); i++) {
        classes[i]->type = (PyTypeObject *)PyType_FromSpec(&classes[i]->spec);
        if (!classes[i]->type || PyModule_AddType(module, classes[i]->type) < 0)
            return false;
    }
    return PyModule_AddStringConstant(module, "version", berth_version()) == 0;
}

PyMODINIT_FUNC PyInit__core(void)
{
    PyObject *module = interpreter_init() ? PyModule_Create(&definition) : NULL;
    if (module && !populate(module))
        Py_CLEAR(module);
    return module;
}
