/* The module `processors`, which binds the part of librunnel-pipeline for audio callbacks. */
#include "python/extension/shared/handles.h"

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_model *model = NULL;
    rn_stream_options *options = NULL;
    int model_rate = 0;
    int host_rate = 0;
    if (!PyArg_ParseTuple(args, "O&O&ii", as_model, &model, as_stream_options, &options,
                          &model_rate, &host_rate)) {
        return NULL;
    }

    rn_processor *processor = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_processor_open(model, options, model_rate, host_rate, &processor);
    PyEval_RestoreThread(thread);
    return own_processor(status, processor, PyTuple_GetItem(args, 0));
}

static PyObject *copy(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_processor *source = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_processor, &source)) {
        return NULL;
    }

    rn_processor *processor = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_processor_clone(source, &processor);
    PyEval_RestoreThread(thread);
    return own_processor(status, processor, needs_of(PyTuple_GetItem(args, 0)));
}

static void let_go_of_processor(PyObject *stream)
{
    Py_DECREF(needs_of(stream));
}

static PyObject *stream_of(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_processor *processor = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_processor, &processor)) {
        return NULL;
    }

    PyObject *stream =
        PyCapsule_New(rn_processor_stream(processor), "rn_stream", let_go_of_processor);
    if (stream != NULL) {
        PyCapsule_SetContext(stream, Py_NewRef(PyTuple_GetItem(args, 0)));
    }
    return stream;
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_processor *processor = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_processor, &processor)) {
        return NULL;
    }
    return Py_BuildValue("nnn", (Py_ssize_t)rn_processor_latency(processor),
                         (Py_ssize_t)rn_processor_input_channels(processor),
                         (Py_ssize_t)rn_processor_output_channels(processor));
}

static PyObject *channels_of(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_processor *processor = NULL;
    Py_ssize_t output = 0;
    if (!PyArg_ParseTuple(args, "O&n", as_processor, &processor, &output)) {
        return NULL;
    }

    size_t first = 0;
    size_t count = rn_processor_channels_of(processor, (size_t)output, &first);
    return Py_BuildValue("nn", (Py_ssize_t)first, (Py_ssize_t)count);
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_processor *processor = NULL;
    Py_buffer input;
    Py_buffer output;
    Py_ssize_t frames = 0;
    if (!PyArg_ParseTuple(args, "O&z*w*n", as_processor, &processor, &input, &output, &frames)) {
        return NULL;
    }

    PyThreadState *thread = PyEval_SaveThread();
    rn_status status =
        rn_processor_run_interleaved(processor, input.buf, output.buf, (size_t)frames);
    PyEval_RestoreThread(thread);

    PyBuffer_Release(&input);
    PyBuffer_Release(&output);
    return none_or_raise(status);
}

static PyObject *flush(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_processor *processor = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_processor, &processor)) {
        return NULL;
    }

    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_processor_flush(processor);
    PyEval_RestoreThread(thread);
    return none_or_raise(status);
}

static PyObject *reset(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_processor *processor = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_processor, &processor)) {
        return NULL;
    }

    rn_processor_reset(processor);
    return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    FUNCTION(create),   FUNCTION(copy),        FUNCTION(stream_of),
    FUNCTION(describe), FUNCTION(channels_of), FUNCTION(run),
    FUNCTION(flush),    FUNCTION(reset),       {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.processors",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_processors(void);

PyMODINIT_FUNC PyInit_processors(void)
{
    return PyModuleDef_Init(&definition);
}
