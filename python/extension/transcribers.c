/* The module `transcribers`, which binds runnel/transcribe.h. */
#include "python/extension/shared/handles.h"
#include "python/extension/shared/sounds.h"
#include "python/extension/shared/texts.h"

#include "runnel/transcribe.h"

DEFINE_HANDLE(speech_model, rn_speech_model_free)
DEFINE_HANDLE(transcriber, rn_transcriber_free)

static PyObject *create_model(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    rn_options *options = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_card, &card, as_options, &options)) {
        return NULL;
    }

    rn_speech_model *model = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_speech_model_create(card, options, &model);
    PyEval_RestoreThread(thread);
    return own_speech_model(status, model, args);
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_speech_model *model = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_speech_model, &model)) {
        return NULL;
    }

    rn_transcriber *transcriber = NULL;
    rn_status status = rn_transcriber_create(model, &transcriber);
    return own_transcriber(status, transcriber, args);
}

static PyObject *start(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_transcriber *transcriber = NULL;
    rn_tensor *samples = NULL;
    int sample_rate = 0;
    rn_transcribe_request request = {0};
    int translates = 0;
    int wants_times = 0;
    if (!PyArg_ParseTuple(args, "O&O&iO&pp", as_transcriber, &transcriber, as_tensor, &samples,
                          &sample_rate, as_optional_text, &request.language, &translates,
                          &wants_times)) {
        return NULL;
    }

    request.translates = translates;
    request.wants_times = wants_times;
    rn_sound sound = sound_of(samples, sample_rate);
    return none_or_raise(rn_transcriber_start(transcriber, &sound, &request));
}

static PyObject *advance(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_transcriber *transcriber = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_transcriber, &transcriber)) {
        return NULL;
    }

    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_transcriber_advance(transcriber);
    PyEval_RestoreThread(thread);
    if (!succeeded(status)) {
        return NULL;
    }

    const rn_transcript *made = rn_transcriber_result(transcriber);
    return Py_BuildValue("ddN", made->seconds_done, made->seconds,
                         PyBool_FromLong(made->is_complete));
}

static PyObject *result(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_transcriber *transcriber = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_transcriber, &transcriber)) {
        return NULL;
    }

    const rn_transcript *made = rn_transcriber_result(transcriber);
    PyObject *phrases = PyList_New(0);
    for (size_t i = 0; phrases != NULL && i < made->phrase_count; i++) {
        const rn_phrase *phrase = &made->phrases[i];
        append_or_clear(&phrases, Py_BuildValue("ddN", phrase->start, phrase->end,
                                                text_from_string(phrase->text)));
    }
    return Py_BuildValue("NNN", text_from_string(made->text), text_from(made->language), phrases);
}

static PyObject *set_cancelled(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_transcriber *transcriber = NULL;
    int is_cancelled = 0;
    if (!PyArg_ParseTuple(args, "O&p", as_transcriber, &transcriber, &is_cancelled)) {
        return NULL;
    }

    rn_transcriber_set_cancelled(transcriber, is_cancelled);
    return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    FUNCTION(create_model),
    FUNCTION(create),
    FUNCTION(start),
    FUNCTION(advance),
    FUNCTION(result),
    FUNCTION(set_cancelled),
    {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.transcribers",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_transcribers(void);

PyMODINIT_FUNC PyInit_transcribers(void)
{
    return PyModuleDef_Init(&definition);
}
