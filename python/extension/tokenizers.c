/* The module `tokenizers`, which binds runnel/tokenizer.h. */
#include "python/extension/shared/handles.h"

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "y", &path)) {
        return NULL;
    }

    rn_tokenizer *tokenizer = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_tokenizer_load(path, &tokenizer);
    PyEval_RestoreThread(thread);
    return own_tokenizer(status, tokenizer, NULL);
}

static PyObject *size(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_tokenizer *tokenizer = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_tokenizer, &tokenizer)) {
        return NULL;
    }
    return PyLong_FromSize_t(rn_tokenizer_size(tokenizer));
}

static PyObject *find(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_tokenizer *tokenizer = NULL;
    const char *token = NULL;
    if (!PyArg_ParseTuple(args, "O&y", as_tokenizer, &tokenizer, &token)) {
        return NULL;
    }
    return PyLong_FromLongLong(rn_tokenizer_find(tokenizer, token));
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_tokenizer *tokenizer = NULL;
    long long id = 0;
    if (!PyArg_ParseTuple(args, "O&L", as_tokenizer, &tokenizer, &id)) {
        return NULL;
    }

    rn_string token = rn_tokenizer_token(tokenizer, id);
    return Py_BuildValue("s#N", token.bytes, (Py_ssize_t)token.length,
                         PyBool_FromLong(rn_tokenizer_is_special(tokenizer, id)));
}

static PyObject *list_of_integers(const int64_t *values, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < count; i++) {
        append_or_clear(&list, PyLong_FromLongLong(values[i]));
    }
    return list;
}

static PyObject *list_of_places(const rn_encoding *encoding)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && i < encoding->count; i++) {
        rn_token_span span = encoding->offsets[i];
        append_or_clear(&list, Py_BuildValue("inn", encoding->texts[i], (Py_ssize_t)span.start,
                                             (Py_ssize_t)span.end));
    }
    return list;
}

/* The caller frees the encoding, which is NULL on failure. */
static rn_encoding *encode_arguments(PyObject *args, bool wants_offsets)
{
    rn_tokenizer *tokenizer = NULL;
    rn_encode_request request = {.wants_offsets = wants_offsets};
    Py_ssize_t lengths[2] = {0};
    int has_special = 0;
    Py_ssize_t max_length = 0;
    if (!PyArg_ParseTuple(args, "O&y#z#pn", as_tokenizer, &tokenizer, &request.text.bytes,
                          &lengths[0], &request.pair.bytes, &lengths[1], &has_special,
                          &max_length)) {
        return NULL;
    }

    request.text.length = (size_t)lengths[0];
    request.pair.length = (size_t)lengths[1];
    request.omits_special = !has_special;
    request.max_length = (size_t)max_length;

    rn_encoding *encoding = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_tokenizer_encode(tokenizer, &request, &encoding);
    PyEval_RestoreThread(thread);
    return succeeded(status) ? encoding : NULL;
}

static PyObject *encode(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_encoding *encoding = encode_arguments(args, false);
    PyObject *ids = encoding != NULL ? list_of_integers(encoding->ids, encoding->count) : NULL;
    rn_encoding_free(encoding);
    return ids;
}

static PyObject *encode_with_offsets(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_encoding *encoding = encode_arguments(args, true);
    if (encoding == NULL) {
        return NULL;
    }

    PyObject *ids = list_of_integers(encoding->ids, encoding->count);
    PyObject *types = ids != NULL ? list_of_integers(encoding->types, encoding->count) : NULL;
    PyObject *places = types != NULL ? list_of_places(encoding) : NULL;
    PyObject *result = Py_BuildValue("NNNn", ids, types, places, (Py_ssize_t)encoding->cut_count);
    rn_encoding_free(encoding);
    return result;
}

static PyObject *create_detokenizer(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *handle = NULL;
    int keeps_special = 0;
    rn_tokenizer *tokenizer = NULL;
    if (!PyArg_ParseTuple(args, "Op", &handle, &keeps_special) ||
        !as_tokenizer(handle, &tokenizer)) {
        return NULL;
    }

    rn_detokenizer *detokenizer = NULL;
    rn_status status = rn_detokenizer_create(tokenizer, keeps_special, &detokenizer);
    return own_detokenizer(status, detokenizer, handle);
}

/* This keeps the interpreter's lock, so that threads cannot use one detokenizer at once. */
static PyObject *push(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_detokenizer *detokenizer = NULL;
    Py_buffer ids;
    if (!PyArg_ParseTuple(args, "O&y*", as_detokenizer, &detokenizer, &ids)) {
        return NULL;
    }

    rn_string piece = {0};
    rn_status status =
        rn_detokenizer_push(detokenizer, ids.buf, (size_t)ids.len / sizeof(int64_t), &piece);
    PyBuffer_Release(&ids);
    return succeeded(status) ? text_from_string(piece) : NULL;
}

static PyObject *flush(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_detokenizer *detokenizer = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_detokenizer, &detokenizer)) {
        return NULL;
    }

    rn_string piece = {0};
    return succeeded(rn_detokenizer_flush(detokenizer, &piece)) ? text_from_string(piece) : NULL;
}

static PyMethodDef functions[] = {
    FUNCTION(load),
    FUNCTION(size),
    FUNCTION(find),
    FUNCTION(describe),
    FUNCTION(encode),
    FUNCTION(encode_with_offsets),
    FUNCTION(create_detokenizer),
    FUNCTION(push),
    FUNCTION(flush),
    {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.tokenizers",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_tokenizers(void);

PyMODINIT_FUNC PyInit_tokenizers(void)
{
    return PyModuleDef_Init(&definition);
}
