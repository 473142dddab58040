/* The members of a description, of a model and of options. */
#include "compiler/cache/described.h"

#include "ops/shared/operators.h"
#include "runtime/base/frozen.h"
#include "runtime/graph/frozen.h"

static void list_declared_axis(rn_members *members, const void *object)
{
    const rn_declared_axis *axis = object;
    RN_LIST_NUMBER(members, axis, size);
    RN_LIST_TEXT(members, axis, symbol);
}

static const rn_type declared_axis_type = RN_STRUCT_TYPE(rn_declared_axis, list_declared_axis);

static void list_source_port(rn_members *members, const void *object)
{
    const rn_source_port *port = object;
    RN_LIST_TEXT(members, port, name);
    RN_LIST_NUMBER(members, port, dtype);
    RN_LIST_NUMBER(members, port, rank);
    RN_LIST_POINTER(members, port, axes, &declared_axis_type, RN_MAX(port->rank, 0));
    RN_LIST_POINTER(members, port, items, &rn_fact_type, port->dtype == RN_DTYPE_MAP ? 2 : 1);
}

static const rn_type source_port_type = RN_STRUCT_TYPE(rn_source_port, list_source_port);

static void list_source_weight(rn_members *members, const void *object)
{
    const rn_source_weight *weight = object;
    RN_LIST_TEXT(members, weight, name);
    RN_LIST_MEMBER(members, weight, tensor, &rn_tensor_type);
}

static const rn_type source_weight_type = RN_STRUCT_TYPE(rn_source_weight, list_source_weight);

static void list_source_node(rn_members *members, const void *object)
{
    const rn_source_node *node = object;
    RN_LIST_TEXT(members, node, name);
    RN_LIST_TEXT(members, node, domain);
    RN_LIST_TEXT(members, node, type);
    RN_LIST_TEXT(members, node, overload);
    RN_LIST_POINTER(members, node, inputs, &rn_text_type, node->input_count);
    RN_LIST_NUMBER(members, node, input_count);
    RN_LIST_POINTER(members, node, outputs, &rn_text_type, node->output_count);
    RN_LIST_NUMBER(members, node, output_count);
    RN_LIST_POINTER(members, node, attrs, &rn_attr_type, node->attr_count);
    RN_LIST_NUMBER(members, node, attr_count);
}

const rn_type rn_source_node_type = RN_STRUCT_TYPE(rn_source_node, list_source_node);

static void list_source_graph(rn_members *members, const void *object)
{
    const rn_source_graph *graph = object;
    RN_LIST_POINTER(members, graph, nodes, &rn_source_node_type, graph->node_count);
    RN_LIST_NUMBER(members, graph, node_count);
    RN_LIST_POINTER(members, graph, weights, &source_weight_type, graph->weight_count);
    RN_LIST_NUMBER(members, graph, weight_count);
    RN_LIST_POINTER(members, graph, inputs, &source_port_type, graph->input_count);
    RN_LIST_NUMBER(members, graph, input_count);
    RN_LIST_POINTER(members, graph, outputs, &source_port_type, graph->output_count);
    RN_LIST_NUMBER(members, graph, output_count);
}

const rn_type rn_source_graph_type = RN_STRUCT_TYPE(rn_source_graph, list_source_graph);

static void list_opset(rn_members *members, const void *object)
{
    const rn_source_opset *opset = object;
    RN_LIST_TEXT(members, opset, domain);
    RN_LIST_NUMBER(members, opset, version);
}

static const rn_type opset_type = RN_STRUCT_TYPE(rn_source_opset, list_opset);

static void list_function(rn_members *members, const void *object)
{
    const rn_source_function *function = object;
    RN_LIST_TEXT(members, function, domain);
    RN_LIST_TEXT(members, function, name);
    RN_LIST_TEXT(members, function, overload);
    RN_LIST_MEMBER(members, function, body, &rn_source_graph_type);
    RN_LIST_POINTER(members, function, defaults, &rn_attr_type, function->default_count);
    RN_LIST_NUMBER(members, function, default_count);
    RN_LIST_POINTER(members, function, opsets, &opset_type, function->opset_count);
    RN_LIST_NUMBER(members, function, opset_count);
    RN_LIST_POINTER(members, function, file_opsets, &opset_type, function->file_opset_count);
    RN_LIST_NUMBER(members, function, file_opset_count);
}

static const rn_type function_type = RN_STRUCT_TYPE(rn_source_function, list_function);
static const rn_type function_index_type = RN_TABLE_TYPE(&function_type);

static void list_property(rn_members *members, const void *object)
{
    const rn_property *property = object;
    RN_LIST_TEXT(members, property, key);
    RN_LIST_TEXT(members, property, value);
}

static const rn_type property_type = RN_STRUCT_TYPE(rn_property, list_property);

static void list_source(rn_members *members, const void *object)
{
    const rn_source *source = object;
    RN_LIST_NOT(source, arena);
    RN_LIST_NOT(source, files);
    RN_LIST_NUMBER(members, source, stored_bytes);
    RN_LIST_NOT(source, maps_files);
    RN_LIST_NOT(source, has_aliases);
    RN_LIST_NOT(source, entry);
    RN_LIST_MEMBER(members, source, graph, &rn_source_graph_type);
    RN_LIST_POINTER(members, source, opsets, &opset_type, source->opset_count);
    RN_LIST_NUMBER(members, source, opset_count);
    RN_LIST_POINTER(members, source, functions, &function_type, source->function_count);
    RN_LIST_NUMBER(members, source, function_count);
    RN_LIST_MEMBER(members, source, function_index, &function_index_type);
    RN_LIST_POINTER(members, source, metadata, &property_type, source->metadata_count);
    RN_LIST_NUMBER(members, source, metadata_count);
    RN_LIST_TEXT(members, source, graph_doc);
}

const rn_type rn_source_type = RN_STRUCT_TYPE(rn_source, list_source);

static const rn_type port_type;

static void list_port(rn_members *members, const void *object)
{
    const rn_port *port = object;
    RN_LIST_TEXT(members, port, name);
    RN_LIST_TEXT(members, port, shape_text);
    RN_LIST_MEMBER(members, port, fact, &rn_fact_type);
    RN_LIST_TEXT(members, port, type_text);
    RN_LIST_POINTER(members, port, items, &port_type, rn_fact_item_count(&port->fact));
    RN_LIST_NUMBER(members, port, declared_rank);
    RN_LIST_POINTER(members, port, declared_axes, &declared_axis_type,
                    RN_MAX(port->declared_rank, 0));
}

static const rn_type port_type = RN_STRUCT_TYPE(rn_port, list_port);
static const rn_type port_index_type = RN_TABLE_TYPE(&port_type);
static const rn_type tally_type;

static void list_tally(rn_members *members, const void *object)
{
    const rn_tally *tally = object;
    RN_LIST_TEXT(members, tally, name);
    RN_LIST_NUMBER(members, tally, number);
    RN_LIST_POINTER(members, tally, next, &tally_type, 1);
}

static const rn_type tally_type = RN_STRUCT_TYPE(rn_tally, list_tally);

static void list_main(rn_members *members, const void *object)
{
    const rn_executable *executable = object;
    RN_LIST_NOT(executable, arena);
    RN_LIST_NOT(executable, packed);
    RN_LIST_MEMBER(members, executable, dims, &rn_dims_type);
    RN_LIST_POINTER(members, executable, graph, &rn_graph_type, 1);
    RN_LIST_NOT(executable, regions);
    RN_LIST_NOT(executable, key);
    RN_LIST_NOT(executable, key_size);
    RN_LIST_NOT(executable, extension);
    RN_LIST_NOT(executable, users);
    RN_LIST_NOT(executable, next);
}

static const rn_type main_type = RN_STRUCT_TYPE(rn_executable, list_main);

static void list_model(rn_members *members, const void *object)
{
    const rn_model *model = object;
    RN_LIST_NOT(model, allocator);
    RN_LIST_NOT(model, arena);
    RN_LIST_NOT(model, machine);
    RN_LIST_NOT(model, device);
    RN_LIST_NOT(model, isa);
    RN_LIST_NOT(model, threads);
    RN_LIST_POINTER(members, model, inputs, &port_type,
                    model->input_count + model->default_inputs.count);
    RN_LIST_NUMBER(members, model, input_count);
    RN_LIST_NUMBER(members, model, default_count);
    RN_LIST_POINTER(members, model, outputs, &port_type, model->output_count);
    RN_LIST_NUMBER(members, model, output_count);
    RN_LIST_MEMBER(members, model, default_inputs, &port_index_type);
    RN_LIST_POINTER(members, model, metadata, &property_type, model->metadata_count);
    RN_LIST_NUMBER(members, model, metadata_count);
    RN_LIST_TEXT(members, model, graph_doc);
    RN_LIST_NOT(model, files);
    RN_LIST_NOT(model, file_count);
    RN_LIST_NUMBER(members, model, source_node_count);
    RN_LIST_POINTER(members, model, opsets, &tally_type, 1);
    RN_LIST_POINTER(members, model, rule_firings, &tally_type, 1);
    RN_LIST_PLAIN(members, model, needs_operator, RN_ID_COUNT);
    RN_LIST_POINTER(members, model, main, &main_type, 1);
    RN_LIST_NOT(model, variants_lock);
    RN_LIST_NOT(model, variants);
    RN_LIST_NOT(model, kept_shapes);
    RN_LIST_NOT(model, build_variant);
}

static const rn_type model_type = RN_STRUCT_TYPE(rn_model, list_model);

static void list_compiled(rn_members *members, const void *object)
{
    const rn_compiled_model *compiled = object;
    RN_LIST_MEMBER(members, compiled, model, &model_type);
    RN_LIST_POINTER(members, compiled, source, &rn_source_type, 1);
    RN_LIST_NOT(compiled, options);
    RN_LIST_NOT(compiled, originals);
    RN_LIST_NOT(compiled, own_pool);
    RN_LIST_PLAIN(members, compiled, half_caches.at, compiled->half_caches.count);
    RN_LIST_NUMBER(members, compiled, half_caches.count);
    RN_LIST_NOT(compiled, cache_use);
    RN_LIST_NOT(compiled, cache_problem);
}

static const rn_type compiled_type = RN_STRUCT_TYPE(rn_compiled_model, list_compiled);

static void list_transposed(rn_members *members, const void *object)
{
    const rn_transposed *transposed = object;
    RN_LIST_TEXT(members, transposed, name);
    RN_LIST_NUMBERS(members, transposed, axes, RN_MAX_RANK);
}

static const rn_type transposed_type = RN_STRUCT_TYPE(rn_transposed, list_transposed);
static const rn_type note_type;

static void list_note(rn_members *members, const void *object)
{
    const rn_kept_note *note = object;
    RN_LIST_POINTER(members, note, value, &rn_value_type, 1);
    RN_LIST_POINTER(members, note, transposed, &transposed_type, 1);
    RN_LIST_POINTER(members, note, next, &note_type, 1);
}

static const rn_type note_type = RN_STRUCT_TYPE(rn_kept_note, list_note);

static void list_root(rn_members *members, const void *object)
{
    const rn_entry_root *root = object;
    RN_LIST_POINTER(members, root, compiled, &compiled_type, 1);
    RN_LIST_POINTER(members, root, notes, &note_type, 1);
}

const rn_type rn_entry_root_type = RN_STRUCT_TYPE(rn_entry_root, list_root);

/* A key takes the lists of the options one link at a time, since they may be long. */
static void list_pin(rn_members *members, const void *object)
{
    const rn_pin *pin = object;
    RN_LIST_TEXT(members, pin, name);
    RN_LIST_NUMBER(members, pin, size);
    RN_LIST_MEMBER(members, pin, tensor, &rn_tensor_type);
    RN_LIST_NUMBER(members, pin, may_be_unused);
    RN_LIST_NOT(pin, next);
}

static const rn_type pin_type = RN_STRUCT_TYPE(rn_pin, list_pin);

static void list_gradient(rn_members *members, const void *object)
{
    const rn_gradient_request *request = object;
    RN_LIST_TEXT(members, request, name);
    RN_LIST_TEXT(members, request, y);
    RN_LIST_TEXT(members, request, x);
    RN_LIST_TEXT(members, request, seed);
    RN_LIST_NOT(request, next);
}

static const rn_type gradient_type = RN_STRUCT_TYPE(rn_gradient_request, list_gradient);

static void list_pins(rn_members *members, const rn_pin *pins)
{
    for (; pins != NULL; pins = pins->next) {
        rn_list_pointer(members, NULL, (const void *)&pins, &pin_type, 1);
    }
    rn_list_pointer(members, NULL, (const void *)&pins, &pin_type, 1);
}

static void list_options(rn_members *members, const void *object)
{
    const rn_options *options = object;
    RN_LIST_NOT(options, arena);
    RN_LIST_NOT(options, allocator);
    RN_LIST_NOT(options, memory_limit);
    RN_LIST_NOT(options, load_time_limit_ns);
    RN_LIST_NOT(options, threads);
    RN_LIST_NOT(options, thread_pool);
    RN_LIST_NUMBER(members, options, opset);
    RN_LIST_NUMBER(members, options, only_lowers);
    RN_LIST_NOT(options, maps_files);
    RN_LIST_NUMBER(members, options, has_half_caches);
    RN_LIST_NOT(options, is_to_be_frozen);
    RN_LIST_NUMBER(members, options, gemm);
    RN_LIST_NOT(options, data_folder);
    RN_LIST_NOT(options, cache_folder);
    RN_LIST_NOT(options, cache_listener);
    RN_LIST_NOT(options, cache_listener_user);

    RN_LIST_NOT(options, has_chosen_device);
    RN_LIST_NOT(options, device);
    if (options->device != NULL) {
        members->refusal = "it runs on a device";
    }

    /* The key has the names of the kernels and of the custom operators instead. */
    RN_LIST_NOT(options, isa);
    RN_LIST_NOT(options, kernels);
    RN_LIST_NOT(options, customs);

    list_pins(members, options->dim_pins);
    list_pins(members, options->input_pins);
    list_pins(members, options->weights);
    list_pins(members, options->data_files);
    for (const rn_gradient_request *each = options->gradients; each != NULL; each = each->next) {
        rn_list_member(members, NULL, each, &gradient_type);
    }
}

const rn_type rn_options_type = RN_STRUCT_TYPE(rn_options, list_options);
