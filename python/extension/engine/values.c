/* Copying tensors of every kind into Python's values. */
#include "python/extension/engine/engine.h"

/*
 * The maps of a sequence mostly share their keys, whose objects are then made only once. Each dict
 * starts as a copy of the one before, so it never has to grow.
 */
typedef struct {
    const rn_tensor *tensor;
    PyObject *list;
    PyObject *dict; /* the last that has them, which its list keeps alive; or NULL */
} last_keys;

static PyObject *copy_value(const rn_tensor *tensor, last_keys *keys);

static PyObject *element_through_numpy(const void *element, rn_dtype dtype)
{
    rn_tensor *scalar = NULL;
    rn_status status = rn_tensor_wrap(dtype, NULL, 0, (void *)element, &scalar);
    PyObject *array = succeeded(status) ? array_copy_of(scalar) : NULL;
    PyObject *number = array != NULL ? PyObject_CallMethod(array, "item", NULL) : NULL;
    Py_XDECREF(array);
    rn_tensor_free(scalar);
    return number;
}

static PyObject *element_at(const void *data, rn_dtype dtype, size_t index)
{
    switch (dtype) {
    case RN_F32:
        return PyFloat_FromDouble(((const float *)data)[index]);
    case RN_I64:
        return PyLong_FromLongLong(((const int64_t *)data)[index]);
    case RN_STRING:
        return text_from_string(((const rn_string *)data)[index]);
    default:
        return element_through_numpy((const char *)data + index * rn_dtype_size(dtype), dtype);
    }
}

static PyObject *list_of_elements(const rn_tensor *tensor)
{
    rn_dtype dtype = rn_tensor_dtype(tensor);
    const void *data = rn_tensor_data(tensor);
    size_t count = rn_tensor_count(tensor);
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list != NULL && i < count; i++) {
        PyObject *element = element_at(data, dtype, i);
        if (element == NULL || PyList_SetItem(list, (Py_ssize_t)i, element) < 0) {
            Py_CLEAR(list);
        }
    }
    return list;
}

static PyObject *copy_map(const rn_tensor *map, last_keys *keys)
{
    const rn_tensor *own_keys = rn_tensor_item(map, RN_MAP_KEYS);
    if (own_keys != keys->tensor) {
        Py_XDECREF(keys->list);
        *keys = (last_keys){own_keys, list_of_elements(own_keys), NULL};
    }
    if (keys->list == NULL) {
        return NULL;
    }

    const rn_tensor *values = rn_tensor_item(map, RN_MAP_VALUES);
    const void *data = rn_tensor_data(values);
    rn_dtype dtype = rn_tensor_dtype(values);
    size_t count = rn_tensor_count(values);

    PyObject *dict = keys->dict != NULL ? PyDict_Copy(keys->dict) : PyDict_New();
    for (size_t i = 0; dict != NULL && i < count; i++) {
        PyObject *key = PyList_GetItem(keys->list, (Py_ssize_t)i);
        PyObject *value = element_at(data, dtype, i);
        if (value == NULL || PyDict_SetItem(dict, key, value) < 0) {
            Py_CLEAR(dict);
        }
        Py_XDECREF(value);
    }

    keys->dict = dict;
    return dict;
}

static PyObject *copy_sequence(const rn_tensor *sequence, last_keys *keys)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < rn_tensor_count(sequence); i++) {
        append_or_clear(&list, copy_value(rn_tensor_item(sequence, i), keys));
    }
    return list;
}

static PyObject *copy_strings(const rn_tensor *strings)
{
    PyObject *list = list_of_elements(strings);
    PyObject *array = list != NULL ? array_of_objects(list, strings) : NULL;
    Py_XDECREF(list);
    return array;
}

static PyObject *copy_value(const rn_tensor *tensor, last_keys *keys)
{
    switch (rn_tensor_dtype(tensor)) {
    case RN_DTYPE_SEQUENCE:
        return copy_sequence(tensor, keys);
    case RN_DTYPE_OPTIONAL:
        return rn_tensor_count(tensor) > 0 ? copy_value(rn_tensor_item(tensor, 0), keys)
                                           : Py_NewRef(Py_None);
    case RN_DTYPE_MAP:
        return copy_map(tensor, keys);
    case RN_STRING:
        return copy_strings(tensor);
    default:
        return array_copy_of(tensor);
    }
}

PyObject *value_copy_of(const rn_tensor *tensor)
{
    last_keys keys = {0};
    PyObject *value = copy_value(tensor, &keys);
    Py_XDECREF(keys.list);
    return value;
}
