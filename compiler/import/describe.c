/* Filling in a model's ports, metadata and opsets. */
#include "compiler/import/describe.h"

#include "compiler/import/inputs.h"

#include <string.h>

typedef void fact_printer(rn_text *text, const rn_fact *fact);

/* NULL when out of memory. */
static const char *print_fact(fact_printer *print, const rn_fact *fact, rn_arena *arena)
{
    rn_text measure = rn_text_over(NULL, 0);
    print(&measure, fact);

    char *buffer = RN_ARENA_NEW(arena, char, measure.length + 1);
    if (buffer != NULL) {
        rn_text text = rn_text_over(buffer, measure.length + 1);
        print(&text, fact);
    }
    return buffer;
}

static rn_status describe_port(rn_port *port, const rn_source_port *declared, const rn_fact *fact,
                               rn_arena *arena)
{
    rn_port *items = RN_ARENA_NEW(arena, rn_port, (size_t)rn_fact_item_count(fact));
    *port = (rn_port){
        .name = declared->name,
        .shape_text = print_fact(rn_text_append_shape, fact, arena),
        .fact = *fact,
        .type_text = print_fact(rn_text_append_type, fact, arena),
        .items = items,
        .declared_rank = declared->rank,
        .declared_axes = declared->axes,
    };
    if (items == NULL || port->shape_text == NULL || port->type_text == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_source_port item = {.name = declared->name, .rank = RN_RANK_UNKNOWN};
    for (int i = 0; i < rn_fact_item_count(fact); i++) {
        RN_TRY(describe_port(&items[i], &item, &fact->items[i], arena));
    }
    return RN_OK;
}

/* `value` is the default, whose dtype stands in for one that is not declared. */
static rn_status describe_default(rn_model *model, const rn_source_port *declared,
                                  const rn_tensor *value, const rn_options *options,
                                  rn_arena *arena)
{
    rn_source_port typed = *declared;
    typed.dtype = declared->dtype != RN_DTYPE_UNKNOWN ? declared->dtype : value->dtype;

    rn_fact fact;
    rn_options sizes = {.dim_pins = options->dim_pins};
    RN_TRY(rn_input_fact(&typed, &sizes, &model->main->dims, &fact));

    rn_port *port = &model->inputs[model->input_count + model->default_inputs.count];
    RN_TRY(describe_port(port, declared, &fact, arena));
    return rn_table_add_named(&model->default_inputs, arena, port) ? RN_OK : RN_FAIL_MEMORY();
}

/* Adds the inputs that have a default and are not pinned, or else all the rest. */
static rn_status add_defaults(rn_model *model, rn_source *source, const rn_options *options,
                              const rn_table *weights, bool takes_pinned)
{
    for (size_t i = 0; i < source->graph.input_count; i++) {
        const rn_source_port *declared = &source->graph.inputs[i];
        const rn_source_weight *weight = rn_table_find_named(weights, declared->name);

        if (weight != NULL && rn_model_default_input(model, declared->name) == NULL &&
            (takes_pinned || rn_pin_find(options->input_pins, declared->name) == NULL)) {
            RN_TRY(describe_default(model, declared, &weight->tensor, options, &source->arena));
        }
    }
    return RN_OK;
}

static rn_status describe_defaults(rn_model *model, rn_source *source, const rn_options *options)
{
    const rn_source_graph *graph = &source->graph;
    if (graph->input_count == model->input_count) {
        return RN_OK;
    }

    rn_table weights = {0};
    for (size_t i = 0; i < graph->weight_count; i++) {
        if (!rn_table_add_named(&weights, &source->arena, (void *)&graph->weights[i])) {
            return RN_FAIL_MEMORY();
        }
    }

    RN_TRY(add_defaults(model, source, options, &weights, false));
    model->default_count = model->default_inputs.count;
    return add_defaults(model, source, options, &weights, true);
}

rn_status rn_model_describe_ports(rn_model *model, rn_source *source, const rn_options *options)
{
    const rn_graph *graph = model->main->graph;

    model->input_count = (size_t)graph->input_count;
    model->output_count = source->graph.output_count;
    model->inputs = RN_ARENA_NEW(&source->arena, rn_port, source->graph.input_count);
    model->outputs = RN_ARENA_NEW(&source->arena, rn_port, model->output_count);
    if (model->inputs == NULL || model->outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    /* The graph has the file's inputs in their order, but for those with a default or a pin. */
    for (size_t i = 0, next = 0; next < model->input_count; i++) {
        const rn_source_port *declared = &source->graph.inputs[i];
        const rn_value *input = graph->inputs[next];
        if (strcmp(declared->name, input->name) == 0) {
            RN_TRY(describe_port(&model->inputs[next++], declared, &input->fact, &source->arena));
        }
    }

    /* Declared output shapes go stale, but a declared dtype is better than none. */
    for (size_t i = 0; i < model->output_count; i++) {
        const rn_source_port *declared = &source->graph.outputs[i];
        rn_fact fact = graph->sink->inputs[i]->fact;
        fact.dtype = fact.dtype != RN_DTYPE_UNKNOWN ? fact.dtype : declared->dtype;
        if (fact.dtype == declared->dtype &&
            (fact.items == NULL || fact.items->dtype == RN_DTYPE_UNKNOWN)) {
            fact.items = declared->items;
        }
        RN_TRY(describe_port(&model->outputs[i], declared, &fact, &source->arena));
    }
    return describe_defaults(model, source, options);
}

rn_status rn_model_describe_source(rn_model *model, rn_source *source)
{
    model->metadata = source->metadata;
    model->metadata_count = source->metadata_count;
    model->graph_doc = source->graph_doc != NULL ? source->graph_doc : "";

    for (size_t i = source->opset_count; i-- > 0;) {
        const rn_source_opset *opset = &source->opsets[i];
        const char *domain = opset->domain[0] != '\0' ? opset->domain : "ai.onnx";

        rn_tally entry = {domain, opset->version, model->opsets};
        model->opsets = rn_arena_copy(&source->arena, &entry, 1, sizeof entry);
        if (model->opsets == NULL) {
            return RN_FAIL_MEMORY();
        }
    }

    return rn_source_list_files(source, &model->files, &model->file_count);
}
