/* The module `pipelines`, which binds the part of librunnel-pipeline that carries out cards. */
#include "python/extension/shared/handles.h"
#include "python/extension/shared/sounds.h"
#include "python/extension/shared/texts.h"

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_card *card = NULL;
    rn_model *model = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_card, &card, as_model, &model)) {
        return NULL;
    }

    rn_pipeline *pipeline = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_pipeline_create(card, model, &pipeline);
    PyEval_RestoreThread(thread);
    return own_pipeline(status, pipeline, args);
}

static PyObject *set_time_limit(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_pipeline *pipeline = NULL;
    double seconds = 0;
    if (!PyArg_ParseTuple(args, "O&d", as_pipeline, &pipeline, &seconds)) {
        return NULL;
    }
    return none_or_raise(rn_pipeline_set_time_limit(pipeline, seconds));
}

static PyObject *set_seed(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_pipeline *pipeline = NULL;
    unsigned long long seed = 0;
    if (!PyArg_ParseTuple(args, "O&K", as_pipeline, &pipeline, &seed)) {
        return NULL;
    }

    if (rn_pipeline_session(pipeline) != NULL) {
        rn_session_set_seed(rn_pipeline_session(pipeline), seed);
    }
    return Py_NewRef(Py_None);
}

/* A tensor of [height, width, channels], which are gray, RGB or RGBA. */
static rn_picture picture_of(const rn_tensor *pixels)
{
    const int64_t *shape = rn_tensor_shape(pixels);
    rn_pixel_format color = shape[2] == 3 ? RN_PIXELS_RGB : RN_PIXELS_RGBA;
    return (rn_picture){
        .pixels = rn_tensor_data(pixels),
        .width = shape[1],
        .height = shape[0],
        .format = shape[2] == 1 ? RN_PIXELS_GRAY : color,
    };
}

/* A tensor of [frames, channels]. */
static PyObject *set_picture(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_pipeline *pipeline = NULL;
    const char *input = NULL;
    rn_tensor *pixels = NULL;
    if (!PyArg_ParseTuple(args, "O&yO&", as_pipeline, &pipeline, &input, as_tensor, &pixels)) {
        return NULL;
    }

    rn_picture picture = picture_of(pixels);
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_pipeline_set_picture(pipeline, input, &picture);
    PyEval_RestoreThread(thread);
    return none_or_raise(status);
}

static PyObject *set_sound(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_pipeline *pipeline = NULL;
    const char *input = NULL;
    rn_tensor *samples = NULL;
    int sample_rate = 0;
    if (!PyArg_ParseTuple(args, "O&yO&i", as_pipeline, &pipeline, &input, as_tensor, &samples,
                          &sample_rate)) {
        return NULL;
    }

    rn_sound sound = sound_of(samples, sample_rate);
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_pipeline_set_sound(pipeline, input, &sound);
    PyEval_RestoreThread(thread);
    return none_or_raise(status);
}

static PyObject *set_text(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_pipeline *pipeline = NULL;
    const char *text = NULL;
    const char *pair = NULL;
    if (!PyArg_ParseTuple(args, "O&yO&", as_pipeline, &pipeline, &text, as_optional_text, &pair)) {
        return NULL;
    }
    return none_or_raise(rn_pipeline_set_text(pipeline, text, pair, NULL));
}

static PyObject *set_tensor(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_pipeline *pipeline = NULL;
    const char *input = NULL;
    rn_tensor *value = NULL;
    if (!PyArg_ParseTuple(args, "O&yO&", as_pipeline, &pipeline, &input, as_tensor, &value)) {
        return NULL;
    }

    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_pipeline_set_tensor(pipeline, input, value);
    PyEval_RestoreThread(thread);
    return none_or_raise(status);
}

static PyObject *clear_inputs(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_pipeline *pipeline = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_pipeline, &pipeline)) {
        return NULL;
    }

    rn_pipeline_clear_inputs(pipeline);
    return Py_NewRef(Py_None);
}

static PyObject *copy_labels(const rn_result *result)
{
    PyObject *labels = PyList_New(0);
    for (size_t i = 0; labels != NULL && rn_result_label(result, i) != NULL; i++) {
        const rn_scored_label *label = rn_result_label(result, i);
        append_or_clear(&labels, Py_BuildValue("Ndnnnd", text_from(label->name), label->score,
                                               (Py_ssize_t)label->index, (Py_ssize_t)label->output,
                                               (Py_ssize_t)label->row, label->seconds));
    }
    return labels;
}

static PyObject *copy_segments(const rn_result *result)
{
    PyObject *segments = PyList_New(0);
    for (size_t i = 0; segments != NULL && rn_result_segment(result, i) != NULL; i++) {
        const rn_time_segment *segment = rn_result_segment(result, i);
        append_or_clear(&segments, Py_BuildValue("ddn", segment->start, segment->end,
                                                 (Py_ssize_t)segment->output));
    }
    return segments;
}

static PyObject *copy_boxes(const rn_result *result)
{
    PyObject *boxes = PyList_New(0);
    for (size_t i = 0; boxes != NULL && rn_result_box(result, i) != NULL; i++) {
        const rn_box *box = rn_result_box(result, i);
        append_or_clear(&boxes, Py_BuildValue("Ndnndddd", text_from(box->name), box->score,
                                              (Py_ssize_t)box->index, (Py_ssize_t)box->output,
                                              box->left, box->top, box->right, box->bottom));
    }
    return boxes;
}

static PyObject *copy_mask(const rn_mask *mask)
{
    PyObject *shares = PyList_New(0);
    for (size_t i = 0; shares != NULL && i < mask->share_count; i++) {
        const rn_class_share *share = &mask->shares[i];
        append_or_clear(&shares, Py_BuildValue("Ndn", text_from(share->name), share->share,
                                               (Py_ssize_t)share->index));
    }
    if (shares == NULL) {
        return NULL;
    }

    Py_ssize_t size = (Py_ssize_t)(mask->width * mask->height) * (Py_ssize_t)sizeof *mask->classes;
    return Py_BuildValue("NLNn", PyByteArray_FromStringAndSize((const char *)mask->classes, size),
                         (long long)mask->width, shares, (Py_ssize_t)mask->output);
}

static PyObject *copy_masks(const rn_result *result)
{
    PyObject *masks = PyList_New(0);
    for (size_t i = 0; masks != NULL && rn_result_mask(result, i) != NULL; i++) {
        append_or_clear(&masks, copy_mask(rn_result_mask(result, i)));
    }
    return masks;
}

static PyObject *set_choices(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_pipeline *pipeline = NULL;
    Py_ssize_t top_k = 0;
    double threshold = 0;
    if (!PyArg_ParseTuple(args, "O&nd", as_pipeline, &pipeline, &top_k, &threshold)) {
        return NULL;
    }

    rn_pipeline_set_top_k(pipeline, (size_t)top_k);
    rn_pipeline_set_threshold(pipeline, threshold);
    return Py_NewRef(Py_None);
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *args)
{
    static PyObject *(*const copiers[])(const rn_result *) = {copy_labels, copy_segments,
                                                              copy_boxes, copy_masks};

    rn_pipeline *pipeline = NULL;
    if (!PyArg_ParseTuple(args, "O&", as_pipeline, &pipeline)) {
        return NULL;
    }

    rn_result *result = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_pipeline_run(pipeline, &result);
    PyEval_RestoreThread(thread);

    PyObject *lists = succeeded(status) ? PyList_New(0) : NULL;
    for (size_t i = 0; lists != NULL && i < sizeof copiers / sizeof *copiers; i++) {
        append_or_clear(&lists, copiers[i](result));
    }
    rn_result_free(result);

    PyObject *tuple = lists != NULL ? PyList_AsTuple(lists) : NULL;
    Py_XDECREF(lists);
    return tuple;
}

static PyObject *run_and_draw(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_pipeline *pipeline = NULL;
    rn_tensor *pixels = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", as_pipeline, &pipeline, as_tensor, &pixels)) {
        return NULL;
    }

    rn_picture picture = picture_of(pixels);
    rn_result *result = NULL;
    rn_tensor *drawn = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_pipeline_run(pipeline, &result);
    if (status == RN_OK) {
        status = rn_result_draw(result, &picture, &drawn);
    }
    rn_result_free(result);
    PyEval_RestoreThread(thread);
    return own_tensor(status, drawn, NULL);
}

static PyObject *prepare_sound(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_tensor *samples = NULL;
    int sample_rate = 0;
    int new_rate = 0;
    int channels = 0;
    if (!PyArg_ParseTuple(args, "O&iii", as_tensor, &samples, &sample_rate, &new_rate, &channels)) {
        return NULL;
    }

    rn_sound sound = sound_of(samples, sample_rate);
    rn_audio_section section = {.sample_rate = new_rate, .channels = channels};
    rn_tensor *prepared = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_sound_prepare(&sound, &section, NULL, &prepared);
    PyEval_RestoreThread(thread);
    return own_tensor(status, prepared, NULL);
}

static PyMethodDef functions[] = {
    FUNCTION(create),
    FUNCTION(set_time_limit),
    FUNCTION(set_seed),
    FUNCTION(set_picture),
    FUNCTION(set_sound),
    FUNCTION(set_text),
    FUNCTION(set_tensor),
    FUNCTION(clear_inputs),
    FUNCTION(set_choices),
    FUNCTION(run),
    FUNCTION(run_and_draw),
    FUNCTION(prepare_sound),
    {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "runnel._native.pipelines",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_pipelines(void);

PyMODINIT_FUNC PyInit_pipelines(void)
{
    return PyModuleDef_Init(&definition);
}
