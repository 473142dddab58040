/* Devices, and the tensors that the package's Tensor holds on them or on the CPU. */
#include "python/extension/engine/engine.h"

static int as_device(PyObject *name, void *address)
{
    const char *text = NULL;
    if (!PyArg_Parse(name, "y", &text)) {
        return false;
    }

    /* The first call loads a driver, which can take seconds. */
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_device_find(text, address);
    PyEval_RestoreThread(thread);
    return succeeded(status);
}

static PyObject *describe(const rn_device *device)
{
    return Py_BuildValue("sNK", rn_device_name(device), text_from(rn_device_description(device)),
                         (unsigned long long)rn_device_memory_size(device));
}

static PyObject *device_list(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    const rn_device *const *devices = NULL;
    size_t count = 0;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_device_list(&devices, &count);
    PyEval_RestoreThread(thread);

    PyObject *list =
        status == RN_UNSUPPORTED || succeeded(status) ? Py_BuildValue("[N]", describe(NULL)) : NULL;
    for (size_t i = 0; list != NULL && i < count; i++) {
        append_or_clear(&list, describe(devices[i]));
    }
    return list;
}

static PyObject *options_set_device(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_options *options = NULL;
    const rn_device *device = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_options, &options, as_device, &device)) {
        return NULL;
    }

    rn_options_set_device(options, device);
    return Py_NewRef(Py_None);
}

static PyObject *model_device(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_model *model = NULL;
    return PyArg_ParseTuple(args, "O&", as_model, &model)
               ? text_from(rn_device_name(rn_model_device(model)))
               : NULL;
}

static PyObject *tensor_describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_tensor *tensor = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_tensor, &tensor)) {
        return NULL;
    }
    return Py_BuildValue("siN", rn_device_name(rn_tensor_device(tensor)), rn_tensor_dtype(tensor),
                         shape_of(tensor));
}

static PyObject *tensor_create_on(PyObject *Py_UNUSED(module), PyObject *args)
{
    const rn_device *device = NULL;
    int dtype = 0;
    tensor_shape shape;
    if (!PyArg_ParseTuple(args, "O&iO&", as_device, &device, &dtype, as_shape, &shape)) {
        return NULL;
    }

    rn_tensor *tensor = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_tensor_create_on(device, dtype, shape.sizes, shape.rank, &tensor);
    PyEval_RestoreThread(thread);
    return own_tensor(status, tensor, NULL);
}

static PyObject *tensor_copy_to(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_tensor *source = NULL;
    const rn_device *device = NULL;
    int dtype = 0;
    if (!PyArg_ParseTuple(args, "O&O&i", as_tensor, &source, as_device, &device, &dtype)) {
        return NULL;
    }

    rn_tensor *copy = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_tensor_copy_to(source, device, dtype, &copy);
    PyEval_RestoreThread(thread);
    return own_tensor(status, copy, NULL);
}

/* Python's numbers are weak ones. */
static const rn_tensor *operand_of(rn_scope *scope, PyObject *value)
{
    if (PyFloat_Check(value)) {
        return rn_number(scope, PyFloat_AsDouble(value));
    }
    if (PyLong_Check(value)) {
        return rn_integer(scope, PyLong_AsLongLong(value));
    }

    rn_tensor *tensor = NULL;
    as_tensor(value, &tensor);
    return tensor;
}

static PyObject *apply_in(rn_scope *scope, const char *name, PyObject *values, int keeps_dims)
{
    const rn_tensor *operands[2] = {NULL};
    size_t count = (size_t)Py_MIN(PyTuple_Size(values), 2);
    for (size_t i = 0; i < count && PyErr_Occurred() == NULL; i++) {
        operands[i] = operand_of(scope, PyTuple_GetItem(values, (Py_ssize_t)i));
    }
    if (PyErr_Occurred() != NULL) {
        return NULL;
    }

    const rn_attribute reducing[] = {rn_int_attribute("keepdims", keeps_dims),
                                     rn_int_attribute("noop_with_empty_axes", true)};
    rn_attributes attributes = {reducing, keeps_dims >= 0 ? sizeof reducing / sizeof *reducing : 0};

    rn_tensor *kept = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_scope_keep(
        scope, rn_apply(scope, "", name, (rn_tensors){operands, count}, attributes), &kept);
    PyEval_RestoreThread(thread);
    return own_tensor(status, kept, NULL);
}

static PyObject *tensor_apply(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    PyObject *values = NULL;
    int keeps_dims = -1;
    rn_scope *scope = NULL;
    if (!PyArg_ParseTuple(args, "sO!|p", &name, &PyTuple_Type, &values, &keeps_dims) ||
        !succeeded(rn_scope_create(NULL, &scope))) {
        return NULL;
    }

    PyObject *result = apply_in(scope, name, values, keeps_dims);
    rn_scope_free(scope);
    return result;
}

PyMethodDef device_functions[] = {
    FUNCTION(device_list),      FUNCTION(options_set_device),
    FUNCTION(model_device),     FUNCTION(tensor_describe),
    FUNCTION(tensor_create_on), FUNCTION(tensor_copy_to),
    FUNCTION(tensor_apply),     {0},
};
