/* The module `cards`, which binds librunnel-card. */
#include "python/extension/shared/handles.h"
#include "python/extension/shared/texts.h"

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *path = NULL;
    const char *variant = NULL;
    if (!PyArg_ParseTuple(args, "yO&", &path, as_optional_text, &variant)) {
        return NULL;
    }

    rn_card *card = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status =
        variant != NULL ? rn_card_load_folder(path, variant, &card) : rn_card_open(path, &card);
    PyEval_RestoreThread(thread);
    return own_card(status, card, NULL);
}

static PyObject *model_path(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_card, &card)) {
        return NULL;
    }
    return PyUnicode_DecodeFSDefault(rn_card_model_path(card));
}

static PyObject *apply_pins(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    rn_options *options = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_card, &card, as_options, &options)) {
        return NULL;
    }

    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_card_apply_pins(card, options);
    PyEval_RestoreThread(thread);
    return none_or_raise(status);
}

static PyObject *read_model(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    rn_options *options = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_card, &card, as_options, &options)) {
        return NULL;
    }

    rn_model *model = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_card_read_model(card, options, &model);
    PyEval_RestoreThread(thread);
    return own_model(status, model, NULL);
}

static PyObject *apply_stream(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    rn_stream_options *options = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_card, &card, as_stream_options, &options)) {
        return NULL;
    }
    return none_or_raise(rn_card_apply_stream(card, options));
}

static PyObject *check_model(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    rn_model *model = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_card, &card, as_model, &model)) {
        return NULL;
    }
    return none_or_raise(rn_card_check_model(card, model));
}

static PyObject *sample_rate(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_card, &card)) {
        return NULL;
    }
    return PyLong_FromLong(rn_card_sample_rate(card));
}

static PyObject *media_inputs(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_card, &card)) {
        return NULL;
    }

    PyObject *inputs = PyList_New(0);
    for (size_t i = 0; inputs != NULL && rn_card_input_at(card, i) != NULL; i++) {
        const rn_card_port *port = rn_card_input_at(card, i);
        if (port->image != NULL || port->audio != NULL) {
            const char *section = port->image != NULL ? "image" : "audio";
            append_or_clear(&inputs, Py_BuildValue("Ns", text_from(port->name), section));
        }
    }
    return inputs;
}

static PyObject *has_results(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_card, &card)) {
        return NULL;
    }

    bool has_any = false;
    for (size_t i = 0; rn_card_output_at(card, i) != NULL; i++) {
        const rn_card_port *port = rn_card_output_at(card, i);
        has_any |= port->labels != NULL || port->segments != NULL;
    }
    return PyBool_FromLong(has_any);
}

static PyObject *has_vision(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_card, &card)) {
        return NULL;
    }

    bool has_any = false;
    for (size_t i = 0; rn_card_output_at(card, i) != NULL; i++) {
        const rn_card_port *port = rn_card_output_at(card, i);
        has_any |= port->boxes != NULL || port->mask != NULL;
    }
    return PyBool_FromLong(has_any);
}

static PyMethodDef functions[] = {
    FUNCTION(load),
    FUNCTION(model_path),
    FUNCTION(apply_pins),
    FUNCTION(apply_stream),
    FUNCTION(check_model),
    FUNCTION(sample_rate),
    FUNCTION(media_inputs),
    FUNCTION(has_results),
    FUNCTION(read_model),
    FUNCTION(has_vision),
    {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.cards",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_cards(void);

PyMODINIT_FUNC PyInit_cards(void)
{
    return PyModuleDef_Init(&definition);
}
