/* The module `embedders`, which binds runnel/embed.h. */
#include "python/extension/shared/handles.h"
#include "python/extension/shared/texts.h"

#include "runnel/embed.h"

DEFINE_HANDLE(embedder, rn_embedder_free)

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    rn_model *model = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_card, &card, as_model, &model)) {
        return NULL;
    }

    rn_embedder *embedder = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_embedder_create(card, model, &embedder);
    PyEval_RestoreThread(thread);
    return own_embedder(status, embedder, args);
}

static PyObject *set_time_limit(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_embedder *embedder = NULL;
    double seconds = 0;
    if (!PyArg_ParseTuple(args, "O&d", as_embedder, &embedder, &seconds)) {
        return NULL;
    }
    return none_or_raise(rn_session_set_time_limit(rn_embedder_session(embedder), seconds));
}

static PyObject *set_prompt(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_embedder *embedder = NULL;
    const char *prompt = NULL;
    if (!PyArg_ParseTuple(args, "O&y", as_embedder, &embedder, &prompt)) {
        return NULL;
    }
    return none_or_raise(rn_embedder_set_prompt(embedder, prompt));
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_embedder *embedder = NULL;
    text_list texts = {0};
    if (!PyArg_ParseTuple(args, "O&O&", as_embedder, &embedder, as_texts, &texts)) {
        return NULL;
    }

    rn_tensor *vectors = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_embedder_run(embedder, texts.items, texts.count, &vectors);
    PyEval_RestoreThread(thread);

    PyMem_Free(texts.items);
    return own_tensor(status, vectors, NULL);
}

static PyMethodDef functions[] = {
    FUNCTION(create), FUNCTION(set_time_limit), FUNCTION(set_prompt), FUNCTION(run), {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.embedders",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_embedders(void);

PyMODINIT_FUNC PyInit_embedders(void)
{
    return PyModuleDef_Init(&definition);
}
