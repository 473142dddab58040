/*
 * Python's stable ABI, and what every module needs to call the library from it. Python requires
 * that this comes before any system header.
 *
 * As in Python's own API, a function that fails returns NULL or false with an exception set, and
 * an object that is returned is a new reference. runnel/_native/ has each module's signatures.
 */
#ifndef EXTENSION_PYTHON_H
#define EXTENSION_PYTHON_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "runnel/runnel.h"

#include <limits.h>
#include <string.h>

/* An entry of a module's table, for a function that takes a tuple of arguments. */
#define FUNCTION(name)                  \
    {                                   \
#name, name, METH_VARARGS, NULL \
    }

/* Whether a call into the library succeeded. If not, this raises its status's exception. */
bool succeeded(rn_status status);

/* None, or the exception. */
PyObject *none_or_raise(rn_status status);

/* A str, in which bytes that are not UTF-8 survive a round trip. None for NULL. */
PyObject *text_from(const char *bytes);
PyObject *text_from_string(rn_string string);

/* Takes over `item`, which may be a failure's NULL. If it fails, it clears `*list`. */
void append_or_clear(PyObject **list, PyObject *item);

#endif
