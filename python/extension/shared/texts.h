/* Converters from bytes to C strings, for the "O&" of PyArg_ParseTuple. */
#ifndef EXTENSION_TEXTS_H
#define EXTENSION_TEXTS_H

#include "python/extension/shared/python.h"

/* None gives NULL. */
static inline int as_optional_text(PyObject *bytes, void *address)
{
    *(const char **)address = NULL;
    return bytes == Py_None || PyArg_Parse(bytes, "y", address);
}

/* The strings are the tuple's. Free the items with PyMem_Free. */
typedef struct {
    const char **items;
    size_t count;
} text_list;

/* Takes a tuple. It must be the last argument, so that no other can then fail. */
static inline int as_texts(PyObject *tuple, void *address)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0) {
        return false;
    }

    const char **items = PyMem_Calloc((size_t)count, sizeof *items);
    if (items == NULL) {
        PyErr_NoMemory();
        return false;
    }

    for (Py_ssize_t i = 0; i < count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &items[i])) {
            PyMem_Free(items);
            return false;
        }
    }
    *(text_list *)address = (text_list){items, (size_t)count};
    return true;
}

#endif
