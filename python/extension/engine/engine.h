/* The parts of the module `engine`, and how they turn arrays into tensors and back. */
#ifndef EXTENSION_ENGINE_H
#define EXTENSION_ENGINE_H

#include "python/extension/shared/handles.h"

/* NumPy's limit, which is above the library's. */
enum {
    MOST_AXES = 64
};

extern PyMethodDef option_functions[];
extern PyMethodDef device_functions[];
extern PyMethodDef model_functions[];
extern PyMethodDef tensor_functions[];
extern PyMethodDef stream_option_functions[];
extern PyMethodDef stream_functions[];
extern PyType_Spec session_spec;

/* arrays.c */

/* Call this once, before the rest. */
bool import_numpy(void);

/* The dtype in which Python sees numbers: a wider one, for those that NumPy lacks. */
rn_dtype visible_dtype(rn_dtype dtype);

/* A tuple. */
PyObject *shape_of(const rn_tensor *tensor);

/* An array with a copy of a tensor's numbers, in their visible dtype. */
PyObject *array_copy_of(const rn_tensor *tensor);

/* An array of objects, from a list of as many as a tensor has elements. */
PyObject *array_of_objects(PyObject *list, const rn_tensor *tensor);

/* An array in the memory of a tensor's handle, which it keeps alive. NumPy must have its dtype. */
PyObject *array_over(PyObject *handle);

/*
 * A tensor's handle for `value`, if that is an array of `dtype` which the library can read where it
 * lies, and otherwise None. For an array that array_over made, it is that same handle.
 */
PyObject *tensor_over(PyObject *value, rn_dtype dtype);

/* tensors.c */

typedef struct {
    int64_t sizes[MOST_AXES];
    int rank;
} tensor_shape;

/* A converter from a tuple. */
int as_shape(PyObject *tuple, void *address);

/* values.c */

/* An array, a list, a dict or None that shares no memory with the tensor. */
PyObject *value_copy_of(const rn_tensor *tensor);

#endif
