/* Turning the library's statuses and strings into Python's exceptions and objects. */
#include "python/extension/shared/python.h"

bool succeeded(rn_status status)
{
    if (status == RN_OK) {
        return true;
    }

    /* The message comes first, since any Python code may call into the library again. */
    PyObject *message = PyBytes_FromString(rn_last_error());
    PyObject *errors = message != NULL ? PyImport_ImportModule("runnel._errors") : NULL;
    PyObject *error =
        errors != NULL ? PyObject_CallMethod(errors, "error_of", "iO", status, message) : NULL;
    if (error != NULL) {
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    }

    Py_XDECREF(error);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return false;
}

PyObject *none_or_raise(rn_status status)
{
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *text_from_string(rn_string string)
{
    return PyUnicode_DecodeUTF8(string.bytes, (Py_ssize_t)string.length, "surrogateescape");
}

PyObject *text_from(const char *bytes)
{
    return bytes != NULL ? text_from_string((rn_string){bytes, strlen(bytes)}) : Py_NewRef(Py_None);
}

void append_or_clear(PyObject **list, PyObject *item)
{
    if (item == NULL || PyList_Append(*list, item) < 0) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(item);
}
