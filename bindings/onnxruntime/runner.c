/* Where a program's values meet the engine's inputs and outputs. */
#include "bindings/onnxruntime/runner.h"

#include "bindings/onnxruntime/run_options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TYPE_TEXT_CAPACITY = 320
};

static OrtStatus *set_up(ort_runner *runner, const rn_model *model)
{
    size_t needed_count = rn_model_input_count(model);
    size_t input_count = needed_count + rn_model_default_input_count(model);

    runner->model = model;
    runner->inputs = calloc(input_count + 1, sizeof *runner->inputs);
    runner->usual_inputs = calloc(input_count + 1, sizeof(size_t));
    runner->usual_outputs = calloc(rn_model_output_count(model) + 1, sizeof(size_t));
    if (runner->inputs == NULL || runner->usual_inputs == NULL || runner->usual_outputs == NULL) {
        return ort_fail_memory();
    }

    runner->input_count = input_count;
    for (size_t i = 0; i < input_count; i++) {
        runner->inputs[i].port = i < needed_count
                                     ? rn_model_input(model, i)
                                     : rn_model_default_input_at(model, i - needed_count);
    }

    ORT_TRY(ort_check(rn_session_create(model, &runner->session)));
    return ort_check(rn_session_share_outputs(runner->session));
}

OrtStatus *ort_runner_create(const rn_model *model, ort_runner **runner)
{
    *runner = calloc(1, sizeof **runner);
    ORT_TRY(ort_check_memory(*runner));

    OrtStatus *status = set_up(*runner, model);
    if (status != NULL) {
        ort_runner_free(*runner);
        *runner = NULL;
    }
    return status;
}

void ort_runner_free(ort_runner *runner)
{
    rn_session_free(runner->session);
    for (size_t i = 0; i < runner->input_count; i++) {
        rn_tensor_free(runner->inputs[i].unstaged);
    }
    free(runner->inputs);
    free(runner->usual_inputs);
    free(runner->usual_outputs);
    free(runner);
}

static bool is_called(const rn_port *port, const char *name)
{
    return port != NULL && strcmp(rn_port_name(port), name) == 0;
}

/* `place` is where the name stands in the request. */
static OrtStatus *find_input(ort_runner *runner, const char *name, size_t place, size_t *index)
{
    if (name == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the name of input %zu is NULL", place);
    }

    size_t *usual = &runner->usual_inputs[place < runner->input_count ? place : 0];
    for (size_t i = 0; i < runner->input_count; i++) {
        *index = (*usual + i) % runner->input_count;
        if (is_called(runner->inputs[*index].port, name)) {
            *usual = *index;
            return NULL;
        }
    }

    /* This fails too, and lists the inputs that there are. */
    return ort_check(rn_model_find_input(runner->model, name, index));
}

static OrtStatus *find_output(ort_runner *runner, const char *name, size_t place, size_t *index)
{
    if (name == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the name of output %zu is NULL", place);
    }

    const rn_model *model = runner->model;
    size_t *usual = &runner->usual_outputs[place < rn_model_output_count(model) ? place : 0];
    *index = *usual;
    if (!is_called(rn_model_output(model, *index), name)) {
        ORT_TRY(ort_check(rn_model_find_output(model, name, index)));
        *usual = *index;
    }
    return NULL;
}

/* `tensor` may be NULL for an optional. */
static rn_status bind_tensor(ort_runner *runner, size_t index, const rn_tensor *tensor)
{
    ort_runner_input *input = &runner->inputs[index];
    input->is_fed = true;
    input->is_bound = true;

    bool is_bare = tensor == NULL || rn_tensor_dtype(tensor) != RN_DTYPE_OPTIONAL;
    if (rn_port_dtype(input->port) != RN_DTYPE_OPTIONAL || !is_bare) {
        return rn_session_bind_tensor(runner->session, index, tensor);
    }

    input->item = tensor;
    int64_t count = tensor != NULL;
    return rn_session_bind_at(runner->session, index, RN_DTYPE_OPTIONAL, &count, 1, &input->item);
}

static OrtStatus *feed(ort_runner *runner, const char *name, size_t place, const OrtValue *value)
{
    size_t index = 0;
    ORT_TRY(find_input(runner, name, place, &index));
    if (value == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the value of input \"%s\" is NULL", name);
    }
    if (value->staged == NULL) {
        return ort_check(bind_tensor(runner, index, value->tensor));
    }

    ort_runner_input *input = &runner->inputs[index];
    rn_tensor_free(input->unstaged);
    ORT_TRY(ort_value_unstage(value, &input->unstaged));
    return ort_check(bind_tensor(runner, index, input->unstaged));
}

/* An optional is then empty, and a default applies again. */
static OrtStatus *leave_unfed(ort_runner *runner, size_t index)
{
    ort_runner_input *input = &runner->inputs[index];
    const char *name = rn_port_name(input->port);
    if (index >= rn_model_input_count(runner->model)) {
        bool was_bound = input->is_bound;
        input->is_bound = false;
        return was_bound ? ort_check(rn_session_unbind(runner->session, name)) : NULL;
    }

    if (rn_port_dtype(input->port) != RN_DTYPE_OPTIONAL) {
        return ort_fail(ORT_FAIL, "input \"%s\" is missing: the model needs %s %s", name,
                        rn_port_type_text(input->port), rn_port_shape_text(input->port));
    }
    return ort_check(bind_tensor(runner, index, NULL));
}

static OrtStatus *bind_inputs(ort_runner *runner, const ort_request *request)
{
    for (size_t i = 0; i < runner->input_count; i++) {
        runner->inputs[i].is_fed = false;
    }

    for (size_t i = 0; i < request->input_count; i++) {
        ORT_TRY(feed(runner, request->input_names[i], i, request->inputs[i]));
    }
    if (request->options != NULL) {
        const ort_named_values *adapted = &request->options->adapted_inputs;
        for (size_t i = 0; i < adapted->count; i++) {
            ORT_TRY(feed(runner, adapted->names[i], request->input_count + i, adapted->values[i]));
        }
    }

    for (size_t i = 0; i < runner->input_count; i++) {
        ORT_TRY(runner->inputs[i].is_fed ? NULL : leave_unfed(runner, i));
    }
    return NULL;
}

/* The engine writes to the program's tensor, so a cache that is its own input stays in place. */
static OrtStatus *lend_buffer(ort_runner *runner, size_t index, OrtValue *value)
{
    const rn_port *port = rn_model_output(runner->model, index);
    rn_dtype dtype = ort_value_dtype(value);
    rn_dtype wanted = rn_port_dtype(port);
    if (dtype != wanted && wanted != RN_DTYPE_UNKNOWN && wanted != RN_DTYPE_OPTIONAL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "output \"%s\" is %s, but the value for it is %s",
                        rn_port_name(port), rn_port_type_text(port), rn_dtype_name(dtype));
    }
    if (dtype != wanted || ort_kind(dtype) != ONNX_TYPE_TENSOR || dtype == RN_STRING ||
        value->staged != NULL) {
        return NULL;
    }

    void *data = NULL;
    ORT_TRY(GetTensorMutableData(value, &data));
    size_t size = rn_tensor_bytes(value->tensor);
    return ort_check(rn_session_bind_output(runner->session, index, data, size));
}

static OrtStatus *bind_outputs(ort_runner *runner, const ort_request *request)
{
    if (request->output_count == 0) {
        return ort_fail(ORT_INVALID_ARGUMENT, "a run must ask for at least one output");
    }

    for (size_t i = 0; i < rn_model_output_count(runner->model); i++) {
        ORT_TRY(ort_check(rn_session_bind_output(runner->session, i, NULL, 0)));
    }
    for (size_t i = 0; i < request->output_count; i++) {
        size_t index = 0;
        ORT_TRY(find_output(runner, request->output_names[i], i, &index));
        ORT_TRY(request->outputs[i] != NULL ? lend_buffer(runner, index, request->outputs[i])
                                            : NULL);
    }
    return NULL;
}

OrtStatus *ort_runner_bind(ort_runner *runner, const ort_request *request)
{
    ORT_TRY(bind_inputs(runner, request));
    return bind_outputs(runner, request);
}

static const char *describe(const rn_tensor *tensor, char text[TYPE_TEXT_CAPACITY])
{
    int length = snprintf(text, TYPE_TEXT_CAPACITY, "%s [", rn_dtype_name(rn_tensor_dtype(tensor)));
    for (int axis = 0; axis < rn_tensor_rank(tensor) && length < TYPE_TEXT_CAPACITY; axis++) {
        length += snprintf(text + length, TYPE_TEXT_CAPACITY - (size_t)length, "%s%" PRId64,
                           axis > 0 ? ", " : "", rn_tensor_shape(tensor)[axis]);
    }
    return text;
}

static OrtStatus *fill_output(OrtValue *value, const rn_tensor *result, const char *name)
{
    rn_dtype dtype = rn_tensor_dtype(result);
    bool is_same_container = ort_kind(dtype) != ONNX_TYPE_TENSOR && ort_value_dtype(value) == dtype;
    if (is_same_container || ort_value_is_like(value, result)) {
        return ort_value_store(value, result);
    }

    char made[TYPE_TEXT_CAPACITY];
    char given[TYPE_TEXT_CAPACITY];
    return ort_fail(ORT_INVALID_ARGUMENT, "output \"%s\" is %s], but the value for it is %s]", name,
                    describe(result, made), describe(value->tensor, given));
}

/* Fills the value that the request has at `place`, or else makes one. */
static OrtStatus *deliver(ort_runner *runner, const ort_request *request, size_t place,
                          OrtValue **made)
{
    const char *name = request->output_names[place];
    size_t index = 0;
    ORT_TRY(find_output(runner, name, place, &index));

    const rn_tensor *output = rn_session_output_at(runner->session, index);
    bool is_wrapped = rn_tensor_dtype(output) == RN_DTYPE_OPTIONAL && rn_tensor_count(output) > 0;
    const rn_tensor *result = is_wrapped ? rn_tensor_item(output, 0) : output;
    if (request->outputs[place] != NULL) {
        return fill_output(request->outputs[place], result, name);
    }
    if (is_wrapped) {
        return ort_value_copy(result, made);
    }

    rn_tensor *kept = NULL;
    ORT_TRY(ort_check(rn_session_keep_output(runner->session, index, &kept)));
    return ort_value_adopt(kept, made);
}

OrtStatus *ort_runner_deliver(ort_runner *runner, const ort_request *request)
{
    OrtValue **made = calloc(request->output_count, sizeof *made);
    ORT_TRY(ort_check_memory(made));

    OrtStatus *status = NULL;
    for (size_t i = 0; i < request->output_count && status == NULL; i++) {
        status = deliver(runner, request, i, &made[i]);
    }

    for (size_t i = 0; i < request->output_count; i++) {
        if (status != NULL) {
            ReleaseValue(made[i]);
        } else if (made[i] != NULL) {
            request->outputs[i] = made[i];
        }
    }
    free(made);
    return status;
}
