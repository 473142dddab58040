/* The choices for opening a stream. */
#include "python/extension/engine/engine.h"

static PyObject *stream_options_create(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    rn_stream_options *options = NULL;
    rn_status status = rn_stream_options_create(&options);
    return own_stream_options(status, options, NULL);
}

static PyObject *stream_options_add_axis(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    const char *axis = NULL;
    if (!PyArg_ParseTuple(args, "O&y", as_stream_options, &options, &axis)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_add_axis(options, axis));
}

static PyObject *stream_options_set_length_input(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    const char *input = NULL;
    if (!PyArg_ParseTuple(args, "O&y", as_stream_options, &options, &input)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_set_length_input(options, input));
}

static PyObject *stream_options_set_rate(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    const char *input = NULL;
    long long frames = 0;
    if (!PyArg_ParseTuple(args, "O&yL", as_stream_options, &options, &input, &frames)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_set_rate(options, input, frames));
}

static PyObject *stream_options_set_input(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    const char *name = NULL;
    rn_tensor *value = NULL;
    if (!PyArg_ParseTuple(args, "O&yO&", as_stream_options, &options, &name, as_tensor, &value)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_set_input(options, name, value));
}

static PyObject *stream_options_pin_dim(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    const char *symbol = NULL;
    long long size = 0;
    if (!PyArg_ParseTuple(args, "O&yL", as_stream_options, &options, &symbol, &size)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_pin_dim(options, symbol, size));
}

static PyObject *stream_options_set_remainder(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    long long modulus = 0;
    long long remainder = 0;
    if (!PyArg_ParseTuple(args, "O&LL", as_stream_options, &options, &modulus, &remainder)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_set_remainder(options, modulus, remainder));
}

static PyObject *stream_options_set_capacity(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    long long frames = 0;
    if (!PyArg_ParseTuple(args, "O&L", as_stream_options, &options, &frames)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_set_capacity(options, frames));
}

static PyObject *stream_options_set_quantum(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    long long frames = 0;
    if (!PyArg_ParseTuple(args, "O&L", as_stream_options, &options, &frames)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_set_quantum(options, frames));
}

static PyObject *stream_options_set_threads(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    int threads = 0;
    if (!PyArg_ParseTuple(args, "O&i", as_stream_options, &options, &threads)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_set_threads(options, threads));
}

static PyObject *stream_options_bind_state(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    const char *output = NULL;
    const char *input = NULL;
    if (!PyArg_ParseTuple(args, "O&yy", as_stream_options, &options, &output, &input)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_bind_state(options, output, input));
}

static PyObject *stream_options_set_window(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    const char *input = NULL;
    long long window = 0;
    long long hop = 0;
    if (!PyArg_ParseTuple(args, "O&yLL", as_stream_options, &options, &input, &window, &hop)) {
        return NULL;
    }
    return none_or_raise(rn_stream_options_set_window(options, input, window, hop));
}

static PyObject *stream_options_set_spread(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_stream_options *options = NULL;
    int spreads = 0;
    if (!PyArg_ParseTuple(args, "O&p", as_stream_options, &options, &spreads)) {
        return NULL;
    }

    rn_stream_options_set_spread(options, spreads);
    return Py_NewRef(Py_None);
}

PyMethodDef stream_option_functions[] = {
    FUNCTION(stream_options_create),           FUNCTION(stream_options_add_axis),
    FUNCTION(stream_options_set_length_input), FUNCTION(stream_options_set_rate),
    FUNCTION(stream_options_set_input),        FUNCTION(stream_options_pin_dim),
    FUNCTION(stream_options_set_remainder),    FUNCTION(stream_options_set_capacity),
    FUNCTION(stream_options_set_quantum),      FUNCTION(stream_options_set_threads),
    FUNCTION(stream_options_bind_state),       FUNCTION(stream_options_set_window),
    FUNCTION(stream_options_set_spread),       {0},
};
