/* The module `tables`, which binds runnel/table.h. */
#include "python/extension/shared/handles.h"
#include "python/extension/shared/texts.h"

#include "runnel/table.h"

DEFINE_HANDLE(table_scorer, rn_table_scorer_free)

static int as_optional_card(PyObject *handle, void *address)
{
    return handle == Py_None || as_card(handle, address);
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    rn_model *model = NULL;
    rn_table_options options = {0};
    int format = 0;
    int decimal = 0;
    Py_ssize_t column_count = 0;
    text_list names = {0};
    if (!PyArg_ParseTuple(args, "O&O&iiO&nO&", as_optional_card, &card, as_model, &model, &format,
                          &decimal, as_optional_text, &options.output, &column_count, as_texts,
                          &names)) {
        return NULL;
    }

    size_t first_kept = Py_MIN((size_t)column_count, names.count);
    options.format = (rn_table_format)format;
    options.table = (rn_table_section){
        .columns = names.items,
        .column_count = first_kept,
        .kept = names.items + first_kept,
        .kept_count = names.count - first_kept,
        .decimal = (rn_decimal_mark)decimal,
    };

    rn_table_scorer *scorer = NULL;
    rn_status status = rn_table_scorer_create(card, model, &options, &scorer);
    PyMem_Free(names.items);
    return own_table_scorer(status, scorer, args);
}

static PyObject *set_time_limit(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_table_scorer *scorer = NULL;
    double seconds = 0;
    if (!PyArg_ParseTuple(args, "O&d", as_table_scorer, &scorer, &seconds)) {
        return NULL;
    }
    return none_or_raise(rn_session_set_time_limit(rn_table_scorer_session(scorer), seconds));
}

static PyObject *push(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_table_scorer *scorer = NULL;
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(args, "O&s#", as_table_scorer, &scorer, &bytes, &size)) {
        return NULL;
    }

    rn_string results;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_table_scorer_push(scorer, bytes, (size_t)size, &results);
    PyEval_RestoreThread(thread);
    return succeeded(status) ? text_from_string(results) : NULL;
}

static PyObject *finish(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_table_scorer *scorer = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_table_scorer, &scorer)) {
        return NULL;
    }

    rn_string results;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_table_scorer_finish(scorer, &results);
    PyEval_RestoreThread(thread);
    return succeeded(status) ? text_from_string(results) : NULL;
}

static PyObject *summary(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_table_scorer *scorer = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_table_scorer, &scorer)) {
        return NULL;
    }

    const rn_table_summary *facts = rn_table_scorer_summary(scorer);
    return Py_BuildValue("nnN", (Py_ssize_t)facts->nan_rows, (Py_ssize_t)facts->empty_rows,
                         PyBool_FromLong(facts->goes_by_order));
}

static PyMethodDef functions[] = {
    FUNCTION(create), FUNCTION(set_time_limit), FUNCTION(push),
    FUNCTION(finish), FUNCTION(summary),        {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.tables",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_tables(void);

PyMODINIT_FUNC PyInit_tables(void)
{
    return PyModuleDef_Init(&definition);
}
