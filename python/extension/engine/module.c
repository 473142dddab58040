/* The module `engine`, which binds librunnel. */
#include "python/extension/engine/engine.h"

static PyObject *blas_use_one_thread(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    rn_blas_use_one_thread();
    return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {FUNCTION(blas_use_one_thread), {0}};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.engine",
    .m_size = -1,
    .m_methods = functions,
};

static bool fill(PyObject *module)
{
    PyMethodDef *parts[] = {option_functions, device_functions,        model_functions,
                            tensor_functions, stream_option_functions, stream_functions};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (PyModule_AddFunctions(module, parts[i]) < 0) {
            return false;
        }
    }

    PyObject *session = PyType_FromSpec(&session_spec);
    bool has_session = PyModule_AddObjectRef(module, "Session", session) == 0;
    Py_XDECREF(session);
    return has_session && PyModule_AddStringConstant(module, "VERSION", rn_version()) == 0;
}

PyMODINIT_FUNC PyInit_engine(void);

PyMODINIT_FUNC PyInit_engine(void)
{
    PyObject *module = import_numpy() ? PyModule_Create(&definition) : NULL;
    if (module != NULL && !fill(module)) {
        Py_CLEAR(module);
    }
    return module;
}
