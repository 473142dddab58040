/* The module `generations`, which binds runnel/generate.h. */
#include "python/extension/shared/handles.h"
#include "python/extension/shared/texts.h"

#include "runnel/generate.h"

DEFINE_HANDLE(language_model, rn_language_model_free)
DEFINE_HANDLE(generation, rn_generation_free)

static PyObject *create_model(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    rn_options *options = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_card, &card, as_options, &options)) {
        return NULL;
    }

    rn_language_model *model = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_language_model_create(card, options, &model);
    PyEval_RestoreThread(thread);
    return own_language_model(status, model, args);
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_language_model *model = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_language_model, &model)) {
        return NULL;
    }

    rn_generation *generation = NULL;
    rn_status status = rn_generation_create(model, &generation);
    return own_generation(status, generation, args);
}

static PyObject *sampling(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_generation *generation = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_generation, &generation)) {
        return NULL;
    }

    const rn_sampling *now = rn_generation_sampling(generation);
    return Py_BuildValue("dndndd", now->repetition_penalty, (Py_ssize_t)now->no_repeat_ngram,
                         now->temperature, (Py_ssize_t)now->top_k, now->top_p, now->min_p);
}

static PyObject *set_sampling(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_generation *generation = NULL;
    rn_sampling wanted = RN_SAMPLING_GREEDY;
    Py_ssize_t no_repeat_ngram = 0;
    Py_ssize_t top_k = 0;
    if (!PyArg_ParseTuple(args, "O&(dndndd)", as_generation, &generation,
                          &wanted.repetition_penalty, &no_repeat_ngram, &wanted.temperature, &top_k,
                          &wanted.top_p, &wanted.min_p)) {
        return NULL;
    }

    wanted.no_repeat_ngram = (size_t)no_repeat_ngram;
    wanted.top_k = (size_t)top_k;
    return none_or_raise(rn_generation_set_sampling(generation, &wanted));
}

static PyObject *set_seed(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_generation *generation = NULL;
    unsigned long long seed = 0;
    if (!PyArg_ParseTuple(args, "O&K", as_generation, &generation, &seed)) {
        return NULL;
    }

    rn_generation_set_seed(generation, seed);
    return Py_NewRef(Py_None);
}

static PyObject *set_ends(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_generation *generation = NULL;
    Py_ssize_t max_tokens = 0;
    text_list stops = {0};
    if (!PyArg_ParseTuple(args, "O&nO&", as_generation, &generation, &max_tokens, as_texts,
                          &stops)) {
        return NULL;
    }

    rn_generation_set_max_tokens(generation, (size_t)max_tokens);
    rn_status status = rn_generation_set_stop_strings(generation, stops.items, stops.count);
    PyMem_Free(stops.items);
    return none_or_raise(status);
}

static PyObject *set_cancelled(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_generation *generation = NULL;
    int is_cancelled = 0;
    if (!PyArg_ParseTuple(args, "O&p", as_generation, &generation, &is_cancelled)) {
        return NULL;
    }

    rn_generation_set_cancelled(generation, is_cancelled);
    return Py_NewRef(Py_None);
}

static PyObject *start(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_generation *generation = NULL;
    const char *prompt = NULL;
    if (!PyArg_ParseTuple(args, "O&y", as_generation, &generation, &prompt)) {
        return NULL;
    }
    return none_or_raise(rn_generation_start(generation, prompt));
}

static PyObject *start_chat(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_generation *generation = NULL;
    rn_conversation conversation = {.wants_reply = true};
    if (!PyArg_ParseTuple(args, "O&y", as_generation, &generation, &conversation.variables)) {
        return NULL;
    }
    return none_or_raise(rn_generation_start_chat(generation, &conversation));
}

static PyObject *next(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_generation *generation = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_generation, &generation)) {
        return NULL;
    }

    rn_string piece;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_generation_next(generation, &piece);
    PyEval_RestoreThread(thread);

    if (!succeeded(status)) {
        return NULL;
    }
    return piece.bytes != NULL ? text_from_string(piece) : Py_NewRef(Py_None);
}

static PyObject *result(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_generation *generation = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_generation, &generation)) {
        return NULL;
    }

    const rn_generated *made = rn_generation_result(generation);
    PyObject *tokens = PyList_New(0);
    for (size_t i = 0; tokens != NULL && i < made->tokens.count; i++) {
        append_or_clear(&tokens, PyLong_FromLongLong(made->tokens.ids[i]));
    }
    return Py_BuildValue("NNnni", text_from_string(made->text), tokens,
                         (Py_ssize_t)made->prompt_tokens, (Py_ssize_t)made->reused_tokens,
                         (int)made->end);
}

static PyMethodDef functions[] = {
    FUNCTION(create_model), FUNCTION(create),   FUNCTION(sampling),      FUNCTION(set_sampling),
    FUNCTION(set_seed),     FUNCTION(set_ends), FUNCTION(set_cancelled), FUNCTION(start),
    FUNCTION(start_chat),   FUNCTION(next),     FUNCTION(result),        {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.generations",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_generations(void);

PyMODINIT_FUNC PyInit_generations(void)
{
    return PyModuleDef_Init(&definition);
}
