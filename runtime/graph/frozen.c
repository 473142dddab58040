/* The members of a graph, of its nodes and of its values. */
#include "runtime/graph/frozen.h"

static const rn_type use_type;
static const rn_type value_pointer_type = RN_POINTER_TYPE(rn_value *, &rn_value_type);
static const rn_type body_type = RN_POINTER_TYPE(rn_graph *, &rn_graph_type);

static void list_fact_with(rn_members *members, const rn_fact *fact, bool has_data)
{
    size_t count = (size_t)RN_MAX(rn_fact_count(fact), 0);

    RN_LIST_NUMBER(members, fact, dtype);
    RN_LIST_NUMBER(members, fact, rank);
    rn_list_data(members, (const void *)&fact->data, fact->dtype, has_data ? count : 0);
    RN_LIST_POINTER(members, fact, values, &rn_dim_type, count);
    RN_LIST_POINTER(members, fact, items, &rn_fact_type, rn_fact_item_count(fact));
    RN_LIST_ARRAY(members, fact, shape, &rn_dim_type, RN_MAX(fact->rank, 0));
}

static void list_fact(rn_members *members, const void *object)
{
    list_fact_with(members, object, true);
}

static void list_unread_fact(rn_members *members, const void *object)
{
    list_fact_with(members, object, false);
}

const rn_type rn_fact_type = RN_STRUCT_TYPE(rn_fact, list_fact);
static const rn_type unread_fact_type = RN_STRUCT_TYPE(rn_fact, list_unread_fact);

bool rn_node_reads_input(const rn_node *node, int index)
{
    bool is_spare = index < 32 && (node->spare_inputs >> index & 1) != 0;
    return is_spare || !rn_node_input_is_packed(node, index);
}

/* A body that knows the contents of a capture reads its own value, and the outer one may be freed.
 */
static bool is_known_capture(const rn_use *use)
{
    const rn_node *node = use->node;
    for (int i = 0; i < node->body_count; i++) {
        const rn_graph *body = node->bodies[i];
        int place = use->index - node->input_count - body->first_capture;
        if (place >= 0 && place < body->capture_count) {
            return body->inputs[body->input_count - body->capture_count + place]->fact.data != NULL;
        }
    }
    return false;
}

/* A variant compares its weights with those that a node has packed, unless they may be gone. */
static bool is_read(const rn_members *members, const rn_value *value)
{
    for (const rn_use *use = value->uses; use != NULL; use = use->next) {
        bool is_compared = !members->is_only_run && !use->node->may_lack_inputs;
        if ((is_compared || rn_node_reads_input(use->node, use->index)) && !is_known_capture(use)) {
            return true;
        }
    }
    return false;
}

static void list_use(rn_members *members, const void *object)
{
    const rn_use *use = object;
    RN_LIST_POINTER(members, use, node, &rn_node_type, 1);
    RN_LIST_NUMBER(members, use, index);
    RN_LIST_POINTER(members, use, previous, &use_type, 1);
    RN_LIST_POINTER(members, use, next, &use_type, 1);
}

static const rn_type use_type = RN_STRUCT_TYPE(rn_use, list_use);

static void list_value(rn_members *members, const void *object)
{
    const rn_value *value = object;
    RN_LIST_POINTER(members, value, producer, &rn_node_type, 1);
    RN_LIST_NUMBER(members, value, id);
    RN_LIST_NUMBER(members, value, is_graph_input);
    RN_LIST_POINTER(members, value, declared, &rn_unread_tensor_type, 1);
    RN_LIST_MEMBER(members, value, fact,
                   is_read(members, value) ? &rn_fact_type : &unread_fact_type);
    RN_LIST_NOT(value, notes);

    if (!members->is_only_run) {
        RN_LIST_TEXT(members, value, name);
        RN_LIST_POINTER(members, value, uses, &use_type, 1);
        RN_LIST_NUMBER(members, value, use_count);
    }
}

const rn_type rn_value_type = RN_STRUCT_TYPE(rn_value, list_value);

static void list_terminated_string(rn_members *members, const void *object)
{
    const rn_string *string = object;
    RN_LIST_PLAIN(members, string, bytes, string->length + 1);
    RN_LIST_NUMBER(members, string, length);
}

static const rn_type terminated_string_type = RN_STRUCT_TYPE(rn_string, list_terminated_string);

static void list_attr(rn_members *members, const void *object)
{
    const rn_attr *attr = object;
    RN_LIST_TEXT(members, attr, name);
    RN_LIST_NUMBER(members, attr, kind);
    RN_LIST_NUMBER(members, attr, count);

    switch (attr->kind) {
    case RN_ATTR_KIND_INTS:
        RN_LIST_PLAIN(members, attr, ints, attr->count);
        break;
    case RN_ATTR_KIND_FLOATS:
        RN_LIST_PLAIN(members, attr, floats, attr->count);
        break;
    case RN_ATTR_KIND_STRINGS:
    case RN_ATTR_KIND_REFERENCE:
        RN_LIST_POINTER(members, attr, strings, &terminated_string_type, attr->count);
        break;
    case RN_ATTR_KIND_TENSOR:
        RN_LIST_POINTER(members, attr, tensor, &rn_tensor_type, 1);
        break;
    case RN_ATTR_KIND_GRAPH:
        if (members->attribute_graph != NULL) {
            RN_LIST_POINTER(members, attr, graph, members->attribute_graph, 1);
        }
        break;
    case RN_ATTR_KIND_TYPE:
        RN_LIST_POINTER(members, attr, type, &rn_fact_type, 1);
        break;
    }
}

const rn_type rn_attr_type = RN_STRUCT_TYPE(rn_attr, list_attr);

static void list_int_list(rn_members *members, const void *object)
{
    const rn_int_list *list = object;
    RN_LIST_NUMBER(members, list, count);
    RN_LIST_NUMBER(members, list, is_given);
    RN_LIST_NUMBERS(members, list, at, list->count);
}

static const rn_type int_list_type = RN_STRUCT_TYPE(rn_int_list, list_int_list);

static void list_field(rn_members *members, const rn_attr_spec *spec, const void *field)
{
    switch (spec->type) {
    case RN_FIELD_INT:
        rn_list_number(members, spec->name, field, RN_TYPE_SIGNED, sizeof(int64_t));
        break;
    case RN_FIELD_BOOL:
        rn_list_number(members, spec->name, field, RN_TYPE_UNSIGNED, sizeof(bool));
        break;
    case RN_FIELD_FLOAT:
        rn_list_number(members, spec->name, field, RN_TYPE_REAL, sizeof(float));
        break;
    case RN_FIELD_CHOICE:
        rn_list_number(members, spec->name, field, RN_TYPE_SIGNED, sizeof(int));
        break;
    case RN_FIELD_INT_LIST:
        rn_list_member(members, spec->name, field, &int_list_type);
        break;
    case RN_FIELD_RAW:
        rn_list_pointer(members, spec->name, field, &rn_attr_type, 1);
        break;
    case RN_FIELD_BODY:
    case RN_FIELD_IGNORED:
        break;
    }
}

void rn_list_fields(rn_members *members, const void *params, const void *specs)
{
    for (const rn_attr_spec *spec = specs; spec->name != NULL; spec++) {
        list_field(members, spec, (const char *)params + spec->offset);
    }
}

void rn_list_prepared_bytes(rn_members *members, const rn_node *node)
{
    RN_LIST_PACKED(members, node, prepared);
}

/* Those of a custom operator and of a device's region, which have no ids, never are. */
static bool has_plain_params(const rn_op *op)
{
    for (const rn_attr_spec *spec = op->attrs; spec != NULL && spec->name != NULL; spec++) {
        if (spec->type == RN_FIELD_RAW) {
            return false;
        }
    }
    return op->id != RN_NO_ID || op == &rn_sink_op;
}

static void list_operator_data(rn_members *members, const rn_node *node)
{
    const rn_op *op = node->op;
    if (op->params_type != NULL) {
        RN_LIST_POINTER(members, node, params, op->params_type, 1);
    } else if (has_plain_params(op)) {
        RN_LIST_POINTER(members, node, params, &rn_bytes_type, op->params_size);
    } else {
        members->refusal = "its operator holds data that has no frozen form";
    }

    RN_LIST_NOT(node, prepared); /* only its operator can */
    if (node->prepared != NULL && op->list != NULL) {
        op->list(members, node);
    } else if (node->prepared != NULL) {
        members->refusal = "its operator prepares data that has no frozen form";
    }
}

static void list_lone_node(rn_members *members, const void *object)
{
    const rn_node *node = object;
    RN_LIST_POINTER(members, node, op, &rn_operator_type, 1);
    list_operator_data(members, node);
    RN_LIST_NUMBER(members, node, input_count);
    RN_LIST_NUMBER(members, node, capture_count);
    RN_LIST_NUMBER(members, node, output_count);
    RN_LIST_POINTER(members, node, bodies, &body_type, node->body_count);
    RN_LIST_NUMBER(members, node, body_count);
    RN_LIST_NUMBER(members, node, packed_inputs);
    RN_LIST_NUMBER(members, node, spare_inputs);
    RN_LIST_NUMBER(members, node, may_lack_inputs);
    RN_LIST_NUMBER(members, node, keeps_denormals);
    RN_LIST_NUMBER(members, node, id);
}

const rn_type rn_lone_node_type = RN_STRUCT_TYPE(rn_node, list_lone_node);

static void list_node(rn_members *members, const void *object)
{
    const rn_node *node = object;
    list_lone_node(members, node);
    RN_LIST_POINTER(members, node, inputs, &value_pointer_type, rn_node_use_count(node));
    RN_LIST_POINTER(members, node, outputs, &value_pointer_type, node->output_count);
    RN_LIST_POINTER(members, node, next, &rn_node_type, 1);
    RN_LIST_NOT(node, notes);
    RN_LIST_NOT(node, is_removed);

    if (!members->is_only_run) {
        RN_LIST_TEXT(members, node, name);
        RN_LIST_POINTER(members, node, uses, &use_type, rn_node_use_count(node));
        RN_LIST_POINTER(members, node, previous, &rn_node_type, 1);
        RN_LIST_NUMBER(members, node, is_inferred);
    }
}

const rn_type rn_node_type = RN_STRUCT_TYPE(rn_node, list_node);

static void list_graph(rn_members *members, const void *object)
{
    const rn_graph *graph = object;
    RN_LIST_NOT(graph, arena);
    RN_LIST_POINTER(members, graph, dims, &rn_dims_type, 1);
    RN_LIST_POINTER(members, graph, first, &rn_node_type, 1);
    RN_LIST_POINTER(members, graph, sink, &rn_node_type, 1);
    RN_LIST_POINTER(members, graph, inputs, &value_pointer_type, graph->input_count);
    RN_LIST_NUMBER(members, graph, input_count);
    RN_LIST_NUMBER(members, graph, capture_count);
    RN_LIST_NUMBER(members, graph, first_capture);
    RN_LIST_NUMBER(members, graph, is_body);
    RN_LIST_PLAIN(members, graph, visits_left, 1);
    RN_LIST_POINTER(members, graph, values, &value_pointer_type, graph->value_count);
    RN_LIST_NUMBER(members, graph, value_count);
    RN_LIST_NUMBER(members, graph, node_count);
}

const rn_type rn_graph_type = RN_STRUCT_TYPE(rn_graph, list_graph);
