/* Loading a model, and reading what it says of itself. */
#include "python/extension/engine/engine.h"

static PyObject *model_load(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *path = NULL;
    rn_options *options = NULL;
    if (!PyArg_ParseTuple(args, "yO&", &path, as_options, &options)) {
        return NULL;
    }

    rn_model *model = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_model_load(path, options, &model);
    PyEval_RestoreThread(thread);
    return own_model(status, model, NULL);
}

static PyObject *model_load_memory(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    rn_options *options = NULL;
    if (!PyArg_ParseTuple(args, "y#O&", &bytes, &size, as_options, &options)) {
        return NULL;
    }

    rn_model *model = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_model_load_memory(bytes, (size_t)size, options, &model);
    PyEval_RestoreThread(thread);
    return own_model(status, model, PyTuple_GetItem(args, 0));
}

static PyObject *describe_axis(const rn_port *port, int axis)
{
    if (rn_port_size(port, axis) >= 0) {
        return PyLong_FromLongLong(rn_port_size(port, axis));
    }

    size_t capacity = rn_dim_print(rn_port_dim(port, axis), NULL, 0) + 1;
    char *buffer = PyMem_Malloc(capacity);
    if (buffer == NULL) {
        return PyErr_NoMemory();
    }

    rn_dim_print(rn_port_dim(port, axis), buffer, capacity);
    PyObject *formula = text_from(buffer);
    PyMem_Free(buffer);
    return formula;
}

static PyObject *describe_type(const rn_port *port)
{
    if (port == NULL) {
        return Py_NewRef(Py_None);
    }
    return Py_BuildValue("iNN", rn_port_dtype(port), describe_type(rn_port_item(port, 0)),
                         describe_type(rn_port_item(port, 1)));
}

static PyObject *describe_declared_shape(const rn_port *port)
{
    const rn_declared_axis *axes = NULL;
    int rank = rn_port_declared_shape(port, &axes);
    PyObject *shape = rank >= 0 ? PyList_New(0) : Py_NewRef(Py_None);
    for (int i = 0; shape != NULL && i < rank; i++) {
        append_or_clear(&shape, axes[i].size >= 0 ? PyLong_FromLongLong(axes[i].size)
                                                  : text_from(axes[i].symbol));
    }
    return shape;
}

static PyObject *describe_port(const rn_port *port)
{
    PyObject *shape = PyList_New(0);
    for (int axis = 0; shape != NULL && axis < rn_port_rank(port); axis++) {
        append_or_clear(&shape, describe_axis(port, axis));
    }
    return shape != NULL ? Py_BuildValue("NNNN", text_from(rn_port_name(port)), describe_type(port),
                                         shape, describe_declared_shape(port))
                         : NULL;
}

static PyObject *describe_ports(PyObject *args, const rn_port *port_at(const rn_model *, size_t))
{
    rn_model *model = NULL;
    PyObject *ports = PyArg_ParseTuple(args, "O&", as_model, &model) ? PyList_New(0) : NULL;
    for (size_t i = 0; ports != NULL && port_at(model, i) != NULL; i++) {
        append_or_clear(&ports, describe_port(port_at(model, i)));
    }
    return ports;
}

static PyObject *model_inputs(PyObject *Py_UNUSED(module), PyObject *args)
{
    return describe_ports(args, rn_model_input);
}

static PyObject *model_default_inputs(PyObject *Py_UNUSED(module), PyObject *args)
{
    return describe_ports(args, rn_model_default_input_at);
}

static PyObject *model_outputs(PyObject *Py_UNUSED(module), PyObject *args)
{
    return describe_ports(args, rn_model_output);
}

static PyObject *model_caches(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_model *model = NULL;
    PyObject *pairs = PyArg_ParseTuple(args, "O&", as_model, &model) ? PyList_New(0) : NULL;
    for (size_t i = 0; pairs != NULL && i < rn_model_input_count(model); i++) {
        size_t output = 0;
        if (rn_model_find_cache(model, i, &output)) {
            append_or_clear(&pairs, Py_BuildValue("nn", (Py_ssize_t)i, (Py_ssize_t)output));
        }
    }
    return pairs;
}

static PyObject *model_files(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_model *model = NULL;
    PyObject *paths = PyArg_ParseTuple(args, "O&", as_model, &model) ? PyList_New(0) : NULL;
    for (size_t i = 0; paths != NULL && i < rn_model_file_count(model); i++) {
        append_or_clear(&paths, PyUnicode_DecodeFSDefault(rn_model_file(model, i)));
    }
    return paths;
}

static PyObject *model_metadata(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_model *model = NULL;
    PyObject *entries = PyArg_ParseTuple(args, "O&", as_model, &model) ? PyList_New(0) : NULL;
    for (size_t i = 0; entries != NULL && i < rn_model_metadata_count(model); i++) {
        append_or_clear(&entries, Py_BuildValue("NN", text_from(rn_model_metadata_key(model, i)),
                                                text_from(rn_model_metadata_value(model, i))));
    }
    return entries;
}

static PyObject *model_graph_doc(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_model *model = NULL;
    return PyArg_ParseTuple(args, "O&", as_model, &model) ? text_from(rn_model_graph_doc(model))
                                                          : NULL;
}

static PyObject *model_cache_use(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_model *model = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_model, &model)) {
        return NULL;
    }
    return Py_BuildValue("iN", (int)rn_model_cache_use(model),
                         text_from(rn_model_cache_problem(model)));
}

PyMethodDef model_functions[] = {
    FUNCTION(model_load),
    FUNCTION(model_load_memory),
    FUNCTION(model_inputs),
    FUNCTION(model_default_inputs),
    FUNCTION(model_outputs),
    FUNCTION(model_caches),
    FUNCTION(model_files),
    FUNCTION(model_metadata),
    FUNCTION(model_graph_doc),
    FUNCTION(model_cache_use),
    {0},
};
