/* Reading a model's ports and metadata. */
#include "runtime/exec/model.h"

#include "runtime/exec/caches.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

const rn_device *rn_model_device(const rn_model *model)
{
    return model->device;
}

size_t rn_model_input_count(const rn_model *model)
{
    return model->input_count;
}

size_t rn_model_output_count(const rn_model *model)
{
    return model->output_count;
}

const rn_port *rn_model_input(const rn_model *model, size_t index)
{
    return index < model->input_count ? &model->inputs[index] : NULL;
}

const rn_port *rn_model_output(const rn_model *model, size_t index)
{
    return index < model->output_count ? &model->outputs[index] : NULL;
}

size_t rn_model_default_input_count(const rn_model *model)
{
    return model->default_count;
}

const rn_port *rn_model_default_input_at(const rn_model *model, size_t index)
{
    return index < model->default_count ? &model->inputs[model->input_count + index] : NULL;
}

const rn_port *rn_model_default_input(const rn_model *model, const char *name)
{
    return rn_table_find_named(&model->default_inputs, name);
}

static rn_status refuse_name(const rn_port *ports, size_t count, const char *kind, const char *name)
{
    char known[RN_MESSAGE_CAPACITY / 2];
    rn_text text = rn_text_over(known, sizeof known);

    for (size_t i = 0; i < count; i++) {
        rn_text_append(&text, "%s\"%s\" ", i > 0 ? ", " : "", ports[i].name);
        rn_text_append_fact(&text, &ports[i].fact);
    }
    return RN_FAIL(RN_BAD_INPUT, "the model has no %s \"%s\"; it has %s", kind, name,
                   count > 0 ? known : "none");
}

static rn_status find_port(const rn_port *ports, size_t count, const char *kind, const char *name,
                           size_t *index)
{
    for (*index = 0; *index < count; ++*index) {
        if (strcmp(ports[*index].name, name) == 0) {
            return RN_OK;
        }
    }
    return refuse_name(ports, count, kind, name);
}

rn_status rn_model_find_input(const rn_model *model, const char *name, size_t *index)
{
    return find_port(model->inputs, model->input_count, "input", name, index);
}

rn_status rn_model_find_feedable(const rn_model *model, const char *name, size_t *index)
{
    const rn_port *port = rn_model_default_input(model, name);
    if (port == NULL) {
        return rn_model_find_input(model, name, index);
    }

    *index = (size_t)(port - model->inputs);
    if (*index >= rn_model_feedable_count(model)) {
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\" was pinned at the load, so it cannot be fed",
                       name);
    }
    return RN_OK;
}

rn_status rn_model_find_output(const rn_model *model, const char *name, size_t *index)
{
    return find_port(model->outputs, model->output_count, "output", name, index);
}

rn_status rn_check_port_index(size_t index, size_t count, const char *kind)
{
    if (index >= count) {
        return RN_FAIL(RN_BAD_INPUT, "there is no %s %zu: the model has %zu, counted from 0", kind,
                       index, count);
    }
    return RN_OK;
}

size_t rn_model_metadata_count(const rn_model *model)
{
    return model->metadata_count;
}

const char *rn_model_metadata_key(const rn_model *model, size_t index)
{
    return index < model->metadata_count ? model->metadata[index].key : NULL;
}

const char *rn_model_metadata_value(const rn_model *model, size_t index)
{
    return index < model->metadata_count ? model->metadata[index].value : NULL;
}

const char *rn_model_metadata(const rn_model *model, const char *key)
{
    for (size_t i = 0; i < model->metadata_count; i++) {
        if (strcmp(model->metadata[i].key, key) == 0) {
            return model->metadata[i].value;
        }
    }
    return NULL;
}

const char *rn_model_graph_doc(const rn_model *model)
{
    return model->graph_doc;
}

size_t rn_model_file_count(const rn_model *model)
{
    return model->file_count;
}

const char *rn_model_file(const rn_model *model, size_t index)
{
    return index < model->file_count ? model->files[index] : NULL;
}

const char *rn_port_name(const rn_port *port)
{
    return port->name;
}

rn_dtype rn_port_dtype(const rn_port *port)
{
    return port->fact.dtype;
}

const char *rn_port_type_text(const rn_port *port)
{
    return port->type_text;
}

const rn_port *rn_port_item(const rn_port *port, size_t index)
{
    return index < (size_t)rn_fact_item_count(&port->fact) ? &port->items[index] : NULL;
}

int rn_port_rank(const rn_port *port)
{
    return port->fact.rank;
}

int64_t rn_port_size(const rn_port *port, int axis)
{
    return rn_dim_is_int(port->fact.shape[axis]) ? port->fact.shape[axis].constant : -1;
}

rn_dim rn_port_dim(const rn_port *port, int axis)
{
    return port->fact.shape[axis];
}

const char *rn_port_shape_text(const rn_port *port)
{
    return port->shape_text;
}

int rn_port_declared_shape(const rn_port *port, const rn_declared_axis **axes)
{
    *axes = port->declared_axes;
    return port->declared_rank;
}

rn_status rn_port_check(const rn_port *port, const rn_tensor *tensor)
{
    const rn_fact *wanted = &port->fact;

    if (wanted->dtype != RN_DTYPE_UNKNOWN && tensor->dtype != wanted->dtype) {
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\" is %s, but the model needs %s (shape %s)",
                       port->name, rn_dtype_name(tensor->dtype), rn_dtype_name(wanted->dtype),
                       port->shape_text);
    }
    if (wanted->rank != RN_RANK_UNKNOWN && tensor->rank != wanted->rank) {
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\" has rank %d, but the model needs %d (shape %s)",
                       port->name, tensor->rank, wanted->rank, port->shape_text);
    }

    for (int axis = 0; axis < wanted->rank; axis++) {
        int64_t size = tensor->shape[axis];
        int64_t fixed = rn_port_size(port, axis);

        if (fixed >= 0 && size != fixed) {
            return RN_FAIL(RN_BAD_INPUT,
                           "input \"%s\": axis %d has %" PRId64 " elements, but the model needs "
                           "%" PRId64 " (shape %s)",
                           port->name, axis, size, fixed, port->shape_text);
        }
        if (fixed < 0 && size > RN_MAX_SYMBOL) {
            return RN_FAIL(RN_LIMIT,
                           "input \"%s\": axis %d has %" PRId64 " elements, but the limit is %d",
                           port->name, axis, size, RN_MAX_SYMBOL);
        }
    }
    return RN_OK;
}

bool rn_model_find_cache(const rn_model *model, size_t input, size_t *output)
{
    const rn_use *present =
        input < model->input_count ? rn_find_present(model->main->graph->inputs[input]) : NULL;
    if (present != NULL) {
        *output = (size_t)present->index;
    }
    return present != NULL;
}

rn_status rn_port_fit(const rn_port *port, rn_tensor *tensor)
{
    if (port->fact.rank == 0 && rn_tensor_count(tensor) == 1) {
        tensor->rank = 0;
    }
    return rn_port_check(port, tensor);
}

static rn_status check_item_types(const rn_fact *wanted, const rn_tensor *container)
{
    for (size_t i = 0; wanted->items != NULL && i < rn_tensor_count(container); i++) {
        const rn_fact *fact = &wanted->items[wanted->dtype == RN_DTYPE_MAP ? i : 0];
        const rn_tensor *item = rn_tensor_item(container, i);

        if (fact->dtype != RN_DTYPE_UNKNOWN && item->dtype != fact->dtype) {
            return RN_FAIL(RN_BAD_INPUT, "item %zu is %s, but the model needs %s", i,
                           rn_dtype_name(item->dtype), rn_dtype_name(fact->dtype));
        }
        RN_TRY(check_item_types(fact, item));
    }
    return RN_OK;
}

rn_status rn_port_check_contents(const rn_port *port, const rn_tensor *tensor)
{
    rn_status status = rn_tensor_check_deep(tensor);
    status = status == RN_OK ? check_item_types(&port->fact, tensor) : status;
    return status == RN_OK ? RN_OK : RN_FAIL_WITHIN(status, "input \"%s\"", port->name);
}
