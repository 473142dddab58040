/* Reads graphs and the bodies of functions: their ports, weights and nodes. */
#include "loaders/onnx/reader.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

static rn_status read_shape(rn_onnx_reader *reader, const RnOnnx__Shape *shape,
                            rn_source_port *port)
{
    if (shape->n_dim > RN_MAX_RANK) {
        return RN_FAIL(RN_LIMIT, "it has rank %zu, but the limit is %d", shape->n_dim, RN_MAX_RANK);
    }

    rn_declared_axis *axes = RN_ARENA_NEW(&reader->source->arena, rn_declared_axis, shape->n_dim);
    if (axes == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < shape->n_dim; i++) {
        const RnOnnx__Axis *axis = shape->dim[i];
        axes[i].size = axis->has_dim_value ? axis->dim_value : -1;
        axes[i].symbol = rn_onnx_keep_string(reader, axis->dim_param);
    }

    port->rank = (int)shape->n_dim;
    port->axes = axes;
    return RN_OK;
}

static rn_status read_type(rn_onnx_reader *reader, const RnOnnx__Type *type, rn_source_port *port)
{
    static const rn_declared_axis any_length = {.size = -1, .symbol = ""};
    static const rn_declared_axis pair = {.size = 2, .symbol = ""};

    rn_fact declared;
    RN_TRY(rn_onnx_read_type(reader, type, &declared));
    port->dtype = declared.dtype;
    port->items = declared.items;

    if (rn_dtype_is_container(port->dtype)) {
        port->rank = 1;
        port->axes = port->dtype == RN_DTYPE_MAP ? &pair : &any_length;
        return RN_OK;
    }

    const RnOnnx__TensorType *tensor = type->tensor_type;
    return tensor != NULL && tensor->shape != NULL ? read_shape(reader, tensor->shape, port)
                                                   : RN_OK;
}

static rn_source_port undeclared_port(rn_onnx_reader *reader, const char *name)
{
    return (rn_source_port){.name = rn_onnx_keep_string(reader, name), .rank = -1};
}

static rn_status read_ports(rn_onnx_reader *reader, RnOnnx__Port *const *messages, size_t count,
                            const char *role, const rn_source_port **ports)
{
    rn_source_port *list = RN_ARENA_NEW(&reader->source->arena, rn_source_port, count);
    if (list == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        const RnOnnx__Type *type = messages[i]->type;
        list[i] = undeclared_port(reader, messages[i]->name);

        rn_status status = type != NULL ? read_type(reader, type, &list[i]) : RN_OK;
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "%s \"%s\"", role, list[i].name);
        }
    }

    *ports = list;
    return RN_OK;
}

static rn_status name_ports(rn_onnx_reader *reader, char *const *names, size_t count,
                            const rn_source_port **ports)
{
    rn_source_port *list = RN_ARENA_NEW(&reader->source->arena, rn_source_port, count);
    if (list == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        list[i] = undeclared_port(reader, names[i]);
    }

    *ports = list;
    return RN_OK;
}

/* The sparse weights are numbered after the dense ones. */
static rn_status read_weight(rn_onnx_reader *reader, const RnOnnx__Graph *graph, size_t index,
                             rn_source_weight *weight)
{
    if (index < graph->n_initializer) {
        return rn_onnx_read_dense_weight(reader, graph->initializer[index], weight);
    }

    const RnOnnx__SparseTensor *sparse = graph->sparse_initializer[index - graph->n_initializer];
    weight->name = rn_onnx_keep_string(reader, sparse->values != NULL ? sparse->values->name : "");
    return rn_onnx_read_sparse_tensor(reader, sparse, &weight->tensor);
}

/* Notes a name, and says whether it is new. */
static rn_status claim_name(rn_table *names, rn_arena *work, const char *const *name, bool *is_new)
{
    *is_new = (*name)[0] != '\0' && rn_table_find_named(names, *name) == NULL;
    return !*is_new || rn_table_add_named(names, work, (void *)name) ? RN_OK : RN_FAIL_MEMORY();
}

/*
 * Tools leave weights in a file twice. As in ONNX Runtime, the last of a name counts, a Constant
 * node comes after them all, and one without a name is of no account.
 */
static rn_status drop_stale_weights(rn_source_graph *graph, rn_arena *work)
{
    rn_table names = {0};
    bool is_new = false;
    for (size_t i = 0; i < graph->node_count; i++) {
        const rn_source_node *node = &graph->nodes[i];
        if (strcmp(node->type, "Constant") == 0 && node->domain[0] == '\0' &&
            node->output_count == 1) {
            RN_TRY(claim_name(&names, work, &node->outputs[0], &is_new));
        }
    }

    rn_source_weight *end = (rn_source_weight *)graph->weights + graph->weight_count;
    rn_source_weight *kept = end;
    for (size_t i = graph->weight_count; i-- > 0;) {
        kept[-1] = graph->weights[i];
        RN_TRY(claim_name(&names, work, &kept[-1].name, &is_new));
        kept -= is_new;
    }

    graph->weights = kept;
    graph->weight_count = (size_t)(end - kept);
    return RN_OK;
}

/* Weights that cannot be read do no harm if nothing uses them. */
typedef struct {
    rn_arena *work;
    rn_table uses; /* filled at the first fault */
    bool has_uses;
    rn_table names; /* of the weights that were passed over */
} faulty_weights;

/* Gives back `fault`, unless the weight can be passed over. No limit is waived. */
static rn_status pass_over(faulty_weights *faulty, const RnOnnx__Graph *message, const char *name,
                           rn_status fault)
{
    bool is_in_weight = fault == RN_INVALID_MODEL || fault == RN_UNSUPPORTED;
    if (is_in_weight && !faulty->has_uses) {
        faulty->has_uses = true;
        if (!rn_onnx_note_uses(message, faulty->work, &faulty->uses)) {
            return RN_FAIL_MEMORY();
        }
    }
    if (!is_in_weight || rn_table_find_named(&faulty->uses, name) != NULL) {
        return RN_FAIL_WITHIN(fault, "weight \"%s\"", name);
    }

    const char **kept = RN_ARENA_NEW(faulty->work, const char *, 1);
    if (kept == NULL) {
        return RN_FAIL_MEMORY();
    }

    bool is_new = false;
    *kept = name;
    return claim_name(&faulty->names, faulty->work, kept, &is_new);
}

static rn_status read_weights(rn_onnx_reader *reader, const RnOnnx__Graph *message,
                              faulty_weights *faulty, rn_source_graph *graph)
{
    size_t count = message->n_initializer + message->n_sparse_initializer;
    rn_source_weight *weights = RN_ARENA_NEW(&reader->source->arena, rn_source_weight, count);
    if (weights == NULL) {
        return RN_FAIL_MEMORY();
    }

    graph->weights = weights;
    for (size_t i = 0; i < count; i++) {
        rn_source_weight weight = {0};
        rn_status status = read_weight(reader, message, i, &weight);
        if (status == RN_OK) {
            weights[graph->weight_count++] = weight;
        } else {
            RN_TRY(pass_over(faulty, message, weight.name, status));
        }
    }
    return RN_OK;
}

/* Old files list every weight as an input. One that was passed over is not asked of the caller. */
static rn_status read_inputs(rn_onnx_reader *reader, const RnOnnx__Graph *message,
                             const faulty_weights *faulty, rn_source_graph *graph)
{
    RnOnnx__Port **kept = RN_ARENA_NEW(faulty->work, RnOnnx__Port *, message->n_input);
    if (kept == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < message->n_input; i++) {
        const char *name = message->input[i]->name;
        if (name == NULL || rn_table_find_named(&faulty->names, name) == NULL) {
            kept[graph->input_count++] = message->input[i];
        }
    }
    return read_ports(reader, kept, graph->input_count, "input", &graph->inputs);
}

/* NULL when out of memory. */
static const char *const *keep_names(rn_onnx_reader *reader, char *const *names, size_t count)
{
    const char **kept = RN_ARENA_NEW(&reader->source->arena, const char *, count);
    for (size_t i = 0; kept != NULL && i < count; i++) {
        kept[i] = rn_onnx_keep_string(reader, names[i]);
    }
    return kept;
}

static rn_status read_node(rn_onnx_reader *reader, const RnOnnx__Node *message,
                           rn_source_node *node)
{
    *node = (rn_source_node){
        .name = rn_onnx_keep_string(reader, message->name),
        .domain = rn_onnx_keep_domain(reader, message->domain),
        .type = rn_onnx_keep_string(reader, message->op_type),
        .overload = rn_onnx_keep_string(reader, message->overload),
        .inputs = keep_names(reader, message->input, message->n_input),
        .input_count = message->n_input,
        .outputs = keep_names(reader, message->output, message->n_output),
        .output_count = message->n_output,
        .attr_count = message->n_attribute,
    };
    if (node->inputs == NULL || node->outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_status status =
        rn_onnx_read_attrs(reader, message->attribute, message->n_attribute, &node->attrs);
    if (status != RN_OK) {
        bool goes_by_output = node->name[0] == '\0' && node->output_count > 0;
        return RN_FAIL_WITHIN(status, "node \"%s\" (%s)",
                              goes_by_output ? node->outputs[0] : node->name, node->type);
    }
    return RN_OK;
}

static rn_status read_nodes(rn_onnx_reader *reader, RnOnnx__Node *const *messages, size_t count,
                            rn_source_graph *graph)
{
    rn_source_node *nodes = RN_ARENA_NEW(&reader->source->arena, rn_source_node, count);
    if (nodes == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        RN_TRY(read_node(reader, messages[i], &nodes[i]));
    }

    graph->nodes = nodes;
    graph->node_count = count;
    return RN_OK;
}

static rn_status read_graph(rn_onnx_reader *reader, const RnOnnx__Graph *message, rn_arena *work,
                            rn_source_graph *graph)
{
    *graph = (rn_source_graph){.output_count = message->n_output};
    faulty_weights faulty = {.work = work};

    RN_TRY(read_weights(reader, message, &faulty, graph));
    RN_TRY(read_inputs(reader, message, &faulty, graph));
    RN_TRY(read_ports(reader, message->output, message->n_output, "output", &graph->outputs));
    RN_TRY(read_nodes(reader, message->node, message->n_node, graph));
    return graph->weight_count > 0 ? drop_stale_weights(graph, work) : RN_OK;
}

rn_status rn_onnx_read_graph(rn_onnx_reader *reader, const RnOnnx__Graph *message,
                             rn_source_graph *graph)
{
    rn_arena work = {.allocator = reader->source->arena.allocator};
    rn_status status = read_graph(reader, message, &work, graph);
    rn_arena_release(&work);
    return status;
}

rn_status rn_onnx_read_function_body(rn_onnx_reader *reader, const RnOnnx__Function *message,
                                     rn_source_graph *body)
{
    *body = (rn_source_graph){.input_count = message->n_input, .output_count = message->n_output};

    RN_TRY(name_ports(reader, message->input, message->n_input, &body->inputs));
    RN_TRY(name_ports(reader, message->output, message->n_output, &body->outputs));
    return read_nodes(reader, message->node, message->n_node, body);
}
