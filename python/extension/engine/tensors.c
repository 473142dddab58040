/* Tensors that borrow Python's objects, and the dtypes of their elements. */
#include "python/extension/engine/engine.h"

int as_shape(PyObject *tuple, void *address)
{
    tensor_shape *shape = address;
    Py_ssize_t rank = PyTuple_Size(tuple);
    for (shape->rank = 0; shape->rank < Py_MIN(rank, MOST_AXES); shape->rank++) {
        shape->sizes[shape->rank] = PyLong_AsLongLong(PyTuple_GetItem(tuple, shape->rank));
    }
    return PyErr_Occurred() == NULL;
}

static PyObject *dtype_describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    int dtype = 0;
    if (!PyArg_ParseTuple(args, "i", &dtype)) {
        return NULL;
    }
    return Py_BuildValue("sni", rn_dtype_name(dtype), (Py_ssize_t)rn_dtype_size(dtype),
                         visible_dtype(dtype));
}

static PyObject *wrap(rn_dtype dtype, const tensor_shape *shape, void *data, PyObject *needs)
{
    rn_tensor *tensor = NULL;
    rn_status status = rn_tensor_wrap(dtype, shape->sizes, shape->rank, data, &tensor);
    return own_tensor(status, tensor, needs);
}

static PyObject *tensor_of_numbers(PyObject *Py_UNUSED(module), PyObject *args)
{
    int dtype = 0;
    tensor_shape shape;
    Py_buffer numbers;
    if (!PyArg_ParseTuple(args, "iO&y*", &dtype, as_shape, &shape, &numbers)) {
        return NULL;
    }

    PyObject *handle = wrap(dtype, &shape, numbers.buf, args);
    PyBuffer_Release(&numbers);
    return handle;
}

static PyObject *tensor_in_place(PyObject *Py_UNUSED(module), PyObject *args)
{
    int dtype = 0;
    PyObject *value = NULL;
    return PyArg_ParseTuple(args, "iO", &dtype, &value) ? tensor_over(value, dtype) : NULL;
}

static bool point_at(PyObject *item, rn_dtype dtype, void *element)
{
    if (dtype != RN_STRING) {
        return as_tensor(item, element);
    }

    const char *bytes = PyBytes_AsString(item);
    *(rn_string *)element = (rn_string){bytes, bytes != NULL ? (size_t)PyBytes_Size(item) : 0};
    return bytes != NULL;
}

static PyObject *tensor_of_items(PyObject *Py_UNUSED(module), PyObject *args)
{
    int dtype = 0;
    tensor_shape shape;
    PyObject *items = NULL;
    if (!PyArg_ParseTuple(args, "iO&O!", &dtype, as_shape, &shape, &PyTuple_Type, &items)) {
        return NULL;
    }

    Py_ssize_t element_size = (Py_ssize_t)rn_dtype_size(dtype);
    PyObject *block = PyBytes_FromStringAndSize(NULL, PyTuple_Size(items) * element_size);
    if (block == NULL) {
        return NULL;
    }

    char *elements = PyBytes_AsString(block);
    PyObject *needs = Py_BuildValue("NO", block, items);
    for (Py_ssize_t i = 0; needs != NULL && i < PyTuple_Size(items); i++) {
        if (!point_at(PyTuple_GetItem(items, i), dtype, elements + i * element_size)) {
            Py_CLEAR(needs);
        }
    }

    PyObject *handle = needs != NULL ? wrap(dtype, &shape, elements, needs) : NULL;
    Py_XDECREF(needs);
    return handle;
}

static PyObject *tensor_convert(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_tensor *source = NULL;
    int dtype = 0;
    if (!PyArg_ParseTuple(args, "O&i", as_tensor, &source, &dtype)) {
        return NULL;
    }

    rn_tensor *converted = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_tensor_convert(source, dtype, &converted);
    PyEval_RestoreThread(thread);

    PyObject *bytes = NULL;
    if (succeeded(status)) {
        bytes = PyBytes_FromStringAndSize(rn_tensor_data(converted),
                                          (Py_ssize_t)rn_tensor_bytes(converted));
    }
    rn_tensor_free(converted);
    return bytes;
}

static PyObject *tensor_value(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_tensor *tensor = NULL;
    return PyArg_ParseTuple(args, "O&", as_tensor, &tensor) ? value_copy_of(tensor) : NULL;
}

PyMethodDef tensor_functions[] = {
    FUNCTION(dtype_describe),
    FUNCTION(tensor_of_numbers),
    FUNCTION(tensor_in_place),
    FUNCTION(tensor_of_items),
    FUNCTION(tensor_convert),
    FUNCTION(tensor_value),
    {0},
};
