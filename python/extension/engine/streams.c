/* Streams. The package sees to it that the calls on one take turns, and that frames fit. */
#include "python/extension/engine/engine.h"

static PyObject *stream_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_model *model = NULL;
    rn_stream_options *options = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_model, &model, as_stream_options, &options)) {
        return NULL;
    }

    rn_stream *stream = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_stream_open(model, options, &stream);
    PyEval_RestoreThread(thread);
    return own_stream(status, stream, PyTuple_GetItem(args, 0));
}

static PyObject *stream_clone(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *source = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_stream, &source)) {
        return NULL;
    }

    rn_stream *stream = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_stream_clone(source, &stream);
    PyEval_RestoreThread(thread);
    return own_stream(status, stream, needs_of(PyTuple_GetItem(args, 0)));
}

static PyObject *stream_push(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    Py_ssize_t input = 0;
    Py_buffer frames;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(args, "O&ny*n", as_stream, &stream, &input, &frames, &count)) {
        return NULL;
    }

    size_t taken = 0;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_stream_push(stream, (size_t)input, frames.buf, (size_t)count, &taken);
    PyEval_RestoreThread(thread);

    PyBuffer_Release(&frames);
    return succeeded(status) ? PyLong_FromSize_t(taken) : NULL;
}

static PyObject *stream_pull(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    Py_ssize_t output = 0;
    Py_buffer frames;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(args, "O&nw*n", as_stream, &stream, &output, &frames, &count)) {
        return NULL;
    }

    size_t pulled = 0;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_stream_pull(stream, (size_t)output, frames.buf, (size_t)count, &pulled);
    PyEval_RestoreThread(thread);

    PyBuffer_Release(&frames);
    return succeeded(status) ? PyLong_FromSize_t(pulled) : NULL;
}

static PyObject *stream_flush(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_stream, &stream)) {
        return NULL;
    }

    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_stream_flush(stream);
    PyEval_RestoreThread(thread);
    return none_or_raise(status);
}

static PyObject *stream_reset(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_stream, &stream)) {
        return NULL;
    }

    rn_stream_reset(stream);
    return Py_NewRef(Py_None);
}

static PyObject *stream_set_cancelled(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    int cancelled = 0;
    if (!PyArg_ParseTuple(args, "O&p", as_stream, &stream, &cancelled)) {
        return NULL;
    }

    rn_stream_set_cancelled(stream, cancelled);
    return Py_NewRef(Py_None);
}

static PyObject *stream_set_seed(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    unsigned long long seed = 0;
    if (!PyArg_ParseTuple(args, "O&K", as_stream, &stream, &seed)) {
        return NULL;
    }

    rn_stream_set_seed(stream, seed);
    return Py_NewRef(Py_None);
}

static PyObject *stream_set_time_limit(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    double seconds = 0;
    if (!PyArg_ParseTuple(args, "O&d", as_stream, &stream, &seconds)) {
        return NULL;
    }
    return none_or_raise(rn_stream_set_time_limit(stream, seconds));
}

static PyObject *stream_set_input(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    const char *name = NULL;
    rn_tensor *value = NULL;
    if (!PyArg_ParseTuple(args, "O&yO&", as_stream, &stream, &name, as_tensor, &value)) {
        return NULL;
    }
    return none_or_raise(rn_stream_set_input(stream, name, value));
}

static PyObject *describe_frame(const rn_tensor *frame, int axis)
{
    return Py_BuildValue("iNi", rn_tensor_dtype(frame), shape_of(frame), axis);
}

static PyObject *stream_input_frame(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    Py_ssize_t input = 0;
    if (!PyArg_ParseTuple(args, "O&n", as_stream, &stream, &input)) {
        return NULL;
    }

    const rn_tensor *frame = rn_stream_input_frame(stream, (size_t)input);
    return frame != NULL ? describe_frame(frame, rn_stream_input_axis(stream, (size_t)input))
                         : Py_NewRef(Py_None);
}

static PyObject *stream_output_frame(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    Py_ssize_t output = 0;
    if (!PyArg_ParseTuple(args, "O&n", as_stream, &stream, &output)) {
        return NULL;
    }

    const rn_tensor *frame = rn_stream_output_frame(stream, (size_t)output);
    return frame != NULL ? describe_frame(frame, rn_stream_output_axis(stream, (size_t)output))
                         : Py_NewRef(Py_None);
}

static PyObject *stream_output_timing(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream *stream = NULL;
    Py_ssize_t output = 0;
    if (!PyArg_ParseTuple(args, "O&n", as_stream, &stream, &output)) {
        return NULL;
    }

    int64_t frames = 0;
    int64_t input_frames = 0;
    rn_stream_output_rate(stream, (size_t)output, &frames, &input_frames);
    return Py_BuildValue("LLLL", (long long)frames, (long long)input_frames,
                         (long long)rn_stream_output_lookahead(stream, (size_t)output),
                         (long long)rn_stream_output_steady_lookahead(stream, (size_t)output));
}

PyMethodDef stream_functions[] = {
    FUNCTION(stream_open),           FUNCTION(stream_clone),
    FUNCTION(stream_push),           FUNCTION(stream_pull),
    FUNCTION(stream_flush),          FUNCTION(stream_reset),
    FUNCTION(stream_set_cancelled),  FUNCTION(stream_set_seed),
    FUNCTION(stream_set_time_limit), FUNCTION(stream_set_input),
    FUNCTION(stream_input_frame),    FUNCTION(stream_output_frame),
    FUNCTION(stream_output_timing),  {0},
};
