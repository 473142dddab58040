/*
 * Between NumPy's arrays and tensors. This reads arrays through the buffer protocol and makes them
 * by calling NumPy's Python functions, so it depends on no version of NumPy's own ABI.
 */
#include "python/extension/engine/engine.h"

/* The `base` of an array that lies in a tensor. */
typedef struct {
    PyObject base;
    PyObject *handle;
    void *data;
    Py_ssize_t size;
} tensor_memory;

/* These last as long as the process. */
static PyObject *ndarray;
static PyObject *empty;
static PyObject *array;
static PyObject *dtypes[RN_U64 + 1];
static PyObject *base_name;
static PyTypeObject *memory_type;

static int export_memory(PyObject *self, Py_buffer *view, int flags)
{
    const tensor_memory *memory = (const tensor_memory *)self;
    return PyBuffer_FillInfo(view, self, memory->data, memory->size, false, flags);
}

static void free_memory(PyObject *self)
{
    Py_DECREF(((tensor_memory *)self)->handle);
    PyObject_Free(self);
    Py_DECREF((PyObject *)memory_type);
}

static PyType_Spec memory_spec = {
    .name = "runnel._native.engine.TensorMemory",
    .basicsize = sizeof(tensor_memory),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_bf_getbuffer, export_memory}, {Py_tp_dealloc, free_memory}, {0}},
};

static bool read_numpy(PyObject *numpy)
{
    for (rn_dtype dtype = RN_F32; dtype <= RN_U64; dtype++) {
        const char *name = dtype == RN_STRING ? "object" : rn_dtype_name(dtype);
        dtypes[dtype] = PyObject_CallMethod(numpy, "dtype", "s", name);
        if (dtypes[dtype] == NULL) {
            return false;
        }
    }

    ndarray = PyObject_GetAttrString(numpy, "ndarray");
    empty = ndarray != NULL ? PyObject_GetAttrString(numpy, "empty") : NULL;
    array = empty != NULL ? PyObject_GetAttrString(numpy, "array") : NULL;
    return array != NULL;
}

bool import_numpy(void)
{
    PyObject *numpy = PyImport_ImportModule("numpy");
    base_name = numpy != NULL && read_numpy(numpy) ? PyUnicode_InternFromString("base") : NULL;
    memory_type = base_name != NULL ? (PyTypeObject *)PyType_FromSpec(&memory_spec) : NULL;
    Py_XDECREF(numpy);
    return memory_type != NULL;
}

rn_dtype visible_dtype(rn_dtype dtype)
{
    if (dtype == RN_U4 || dtype == RN_U2) {
        return RN_U8;
    }
    if (dtype == RN_I4 || dtype == RN_I2) {
        return RN_I8;
    }
    return dtype <= RN_U64 ? dtype : RN_F32;
}

static PyObject *tuple_of(const int64_t *numbers, int count, int64_t factor)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple != NULL && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i] * factor);
        if (number == NULL || PyTuple_SetItem(tuple, i, number) < 0) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

PyObject *shape_of(const rn_tensor *tensor)
{
    return tuple_of(rn_tensor_shape(tensor), rn_tensor_rank(tensor), 1);
}

static PyObject *copy_numbers(const rn_tensor *tensor)
{
    PyObject *shape = shape_of(tensor);
    PyObject *dtype = dtypes[rn_tensor_dtype(tensor)];
    PyObject *copy = shape != NULL ? PyObject_CallFunctionObjArgs(empty, shape, dtype, NULL) : NULL;
    Py_XDECREF(shape);

    Py_buffer view;
    if (copy == NULL || PyObject_GetBuffer(copy, &view, PyBUF_WRITABLE) < 0) {
        Py_XDECREF(copy);
        return NULL;
    }

    if (view.len > 0) {
        memcpy(view.buf, rn_tensor_data(tensor), (size_t)view.len);
    }
    PyBuffer_Release(&view);
    return copy;
}

PyObject *array_copy_of(const rn_tensor *tensor)
{
    rn_dtype dtype = visible_dtype(rn_tensor_dtype(tensor));
    if (dtype == rn_tensor_dtype(tensor)) {
        return copy_numbers(tensor);
    }

    rn_tensor *wide = NULL;
    PyObject *copy = succeeded(rn_tensor_convert(tensor, dtype, &wide)) ? copy_numbers(wide) : NULL;
    rn_tensor_free(wide);
    return copy;
}

PyObject *array_of_objects(PyObject *list, const rn_tensor *tensor)
{
    PyObject *flat = PyObject_CallFunctionObjArgs(array, list, dtypes[RN_STRING], NULL);
    PyObject *shaped =
        flat != NULL ? PyObject_CallMethod(flat, "reshape", "(N)", shape_of(tensor)) : NULL;
    Py_XDECREF(flat);
    return shaped;
}

PyObject *array_over(PyObject *handle)
{
    rn_tensor *tensor = NULL;
    tensor_memory *memory =
        as_tensor(handle, &tensor) ? PyObject_New(tensor_memory, memory_type) : NULL;
    if (memory == NULL) {
        return NULL;
    }

    int64_t strides[MOST_AXES];
    memory->handle = Py_NewRef(handle);
    memory->data = (void *)rn_tensor_strided_data(tensor, strides);

    int rank = rn_tensor_rank(tensor);
    int64_t element_size = (int64_t)rn_dtype_size(rn_tensor_dtype(tensor));
    memory->size = element_size;
    for (int axis = 0; axis < rank; axis++) {
        memory->size += (rn_tensor_shape(tensor)[axis] - 1) * strides[axis] * element_size;
    }

    return PyObject_CallFunction(ndarray, "NONiN", shape_of(tensor),
                                 dtypes[rn_tensor_dtype(tensor)], memory, 0,
                                 tuple_of(strides, rank, element_size));
}

/* NumPy puts a prefix on the format of an array that is unaligned or in another byte order. */
static rn_dtype dtype_of(const Py_buffer *view)
{
    static const rn_dtype by_letter[UCHAR_MAX + 1] = {
        ['?'] = RN_BOOL,
        ['b'] = RN_I8,
        ['B'] = RN_U8,
        ['h'] = RN_I16,
        ['H'] = RN_U16,
        ['i'] = RN_I32,
        ['I'] = RN_U32,
        ['l'] = sizeof(long) == sizeof(int64_t) ? RN_I64 : RN_I32,
        ['L'] = sizeof(long) == sizeof(int64_t) ? RN_U64 : RN_U32,
        ['q'] = RN_I64,
        ['Q'] = RN_U64,
        ['e'] = RN_F16,
        ['f'] = RN_F32,
        ['d'] = RN_F64,
    };
    return by_letter[(unsigned char)view->format[0]];
}

/* The caller may have assigned another shape, strides or dtype to the array. */
static bool is_whole_of(const Py_buffer *view, const rn_tensor *tensor)
{
    int64_t strides[MOST_AXES];
    bool is_same = view->buf == rn_tensor_strided_data(tensor, strides) &&
                   view->ndim == rn_tensor_rank(tensor) &&
                   dtype_of(view) == rn_tensor_dtype(tensor);

    for (int axis = 0; is_same && axis < view->ndim; axis++) {
        is_same = view->shape[axis] == rn_tensor_shape(tensor)[axis] &&
                  (view->shape[axis] == 1 || view->strides[axis] == strides[axis] * view->itemsize);
    }
    return is_same;
}

static PyObject *tensor_over_view(PyObject *value, PyObject *base, const Py_buffer *view)
{
    rn_tensor *tensor = NULL;
    PyObject *kept = Py_TYPE(base) == memory_type ? ((tensor_memory *)base)->handle : NULL;
    if (kept != NULL && as_tensor(kept, &tensor) && is_whole_of(view, tensor)) {
        return Py_NewRef(kept);
    }
    if (!PyBuffer_IsContiguous(view, 'C')) {
        return Py_NewRef(Py_None);
    }

    int64_t shape[MOST_AXES];
    for (int axis = 0; axis < view->ndim; axis++) {
        shape[axis] = view->shape[axis];
    }
    rn_status status = rn_tensor_wrap(dtype_of(view), shape, view->ndim, view->buf, &tensor);
    return status == RN_OK ? own_tensor(status, tensor, value) : Py_NewRef(Py_None);
}

PyObject *tensor_over(PyObject *value, rn_dtype dtype)
{
    if ((PyObject *)Py_TYPE(value) != ndarray || dtype == RN_DTYPE_UNKNOWN) {
        return Py_NewRef(Py_None);
    }

    /* Arrays of some dtypes, such as dates, have no buffer. */
    Py_buffer view;
    if (PyObject_GetBuffer(value, &view, PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear();
        return Py_NewRef(Py_None);
    }

    PyObject *base = PyObject_GetAttr(value, base_name);
    PyObject *handle = NULL;
    if (base != NULL) {
        handle =
            dtype_of(&view) == dtype ? tensor_over_view(value, base, &view) : Py_NewRef(Py_None);
    }
    Py_XDECREF(base);
    PyBuffer_Release(&view);
    return handle;
}
