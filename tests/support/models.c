/* Fills in a model's description, as a loader would. */
#include "tests/support/models.h"

#include "compiler/model.h"
#include "compiler/source/source.h"
#include "tests/support/harness.h"

#include <ctype.h>
#include <stdlib.h>

/* Everything that a description points to, in one allocation. */
typedef struct {
    rn_declared_axis axes[TEST_MOST_OPERANDS][TEST_MOST_OPERANDS];
    rn_source_port inputs[TEST_MOST_OPERANDS];
    rn_source_port outputs[TEST_MOST_OPERANDS];
    rn_source_weight weights[TEST_MOST_OPERANDS];
    rn_source_node nodes[TEST_MOST_NODES];
    rn_attr attrs[TEST_MOST_NODES];
} description;

static int count_names(const char *const names[TEST_MOST_OPERANDS])
{
    int count = 0;
    while (count < TEST_MOST_OPERANDS && names[count] != NULL) {
        count++;
    }
    return count;
}

static rn_source_port describe_input(const test_port *input, rn_declared_axis *axes)
{
    int rank = count_names(input->axes);
    for (int axis = 0; axis < rank; axis++) {
        const char *text = input->axes[axis];
        axes[axis] =
            isdigit(text[0]) ? (rn_declared_axis){atoi(text), ""} : (rn_declared_axis){-1, text};
    }
    return (rn_source_port){input->name, input->dtype, rank, axes, NULL};
}

static rn_status make_weight(const test_port *port, rn_arena *arena, rn_source_weight *weight)
{
    rn_tensor *tensor = &weight->tensor;
    *weight =
        (rn_source_weight){port->name, {.dtype = port->dtype, .rank = count_names(port->axes)}};
    for (int axis = 0; axis < tensor->rank; axis++) {
        tensor->shape[axis] = atoi(port->axes[axis]);
    }

    tensor->data = rn_arena_allocate_bulk(arena, rn_tensor_bytes(tensor));
    for (size_t i = 0; tensor->data != NULL && i < rn_tensor_count(tensor); i++) {
        void *element = (char *)tensor->data + i * rn_dtype_size(tensor->dtype);
        rn_convert(element, tensor->dtype, &(double){test_random_real(-1, 1)}, RN_F64, 1);
    }
    return tensor->data != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_source_node describe_node(const test_node *node, rn_attr *attr)
{
    *attr = (rn_attr){node->attr, RN_ATTR_KIND_INTS, 1, .ints = &node->attr_value};
    return (rn_source_node){
        .name = "",
        .domain = "",
        .type = node->type,
        .overload = "",
        .inputs = node->inputs,
        .input_count = (size_t)count_names(node->inputs),
        .outputs = &node->output,
        .output_count = 1,
        .attrs = attr,
        .attr_count = node->attr != NULL,
    };
}

static rn_status describe(const test_graph *graph, rn_source *source)
{
    description *parts = RN_ARENA_NEW(&source->arena, description, 1);
    if (parts == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_source_graph *made = &source->graph;
    *made = (rn_source_graph){.nodes = parts->nodes,
                              .weights = parts->weights,
                              .inputs = parts->inputs,
                              .outputs = parts->outputs};

    for (int i = 0; i < TEST_MOST_OPERANDS && graph->inputs[i].name != NULL; i++) {
        parts->inputs[made->input_count++] = describe_input(&graph->inputs[i], parts->axes[i]);
    }
    for (int i = 0; i < TEST_MOST_OPERANDS && graph->weights[i].name != NULL; i++) {
        RN_TRY(
            make_weight(&graph->weights[i], &source->arena, &parts->weights[made->weight_count++]));
    }
    for (int i = 0; i < TEST_MOST_NODES && graph->nodes[i].output != NULL; i++) {
        parts->nodes[made->node_count++] = describe_node(&graph->nodes[i], &parts->attrs[i]);
    }
    for (int i = 0; i < count_names(graph->outputs); i++) {
        parts->outputs[made->output_count++] = (rn_source_port){graph->outputs[i], .rank = -1};
    }
    return RN_OK;
}

rn_status test_model_load(const test_graph *graph, const rn_options *options, rn_model **model)
{
    static const rn_source_opset opset = {"", 21};

    rn_source *source = NULL;
    RN_TRY(rn_source_create(options, &source));
    source->opsets = &opset;
    source->opset_count = 1;

    rn_status status = describe(graph, source);
    if (status != RN_OK) {
        rn_source_free(source);
        return status;
    }
    return rn_model_compile(source, options, model);
}
