/* The module `chats`, which binds runnel/chat.h. */
#include "python/extension/shared/handles.h"

#include "runnel/chat.h"

#include <stdlib.h>

DEFINE_HANDLE(chat_template, rn_chat_template_free)

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "y", &path)) {
        return NULL;
    }

    rn_chat_template *chat = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_chat_template_load(path, &chat);
    PyEval_RestoreThread(thread);
    return own_chat_template(status, chat, NULL);
}

static PyObject *render(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_chat_template *chat = NULL;
    rn_conversation conversation = {0};
    if (!PyArg_ParseTuple(args, "O&s", as_chat_template, &chat, &conversation.variables)) {
        return NULL;
    }

    char *text = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_chat_template_render(chat, &conversation, &text);
    PyEval_RestoreThread(thread);

    PyObject *result = succeeded(status) ? text_from(text) : NULL;
    free(text);
    return result;
}

static PyMethodDef functions[] = {FUNCTION(load), FUNCTION(render), {0}};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.chats",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_chats(void);

PyMODINIT_FUNC PyInit_chats(void)
{
    return PyModuleDef_Init(&definition);
}
