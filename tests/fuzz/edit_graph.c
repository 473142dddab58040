/* Edits of a model's structure: its nodes, their operators and attributes, and their wiring. */
#include "tests/fuzz/edit.h"

#include "ops/registry.h"

#include <stdio.h>
#include <string.h>

static field *add_text(editor *edit, field *message, const char *name, const char *text)
{
    field *value = field_add(&edit->arena, message, name);
    field_set_text(&edit->arena, value, text);
    return value;
}

static void add_number(editor *edit, field *message, const char *name, int64_t number)
{
    field_add(&edit->arena, message, name)->number = (uint64_t)number;
}

static const char *new_name(editor *edit)
{
    char name[16];
    snprintf(name, sizeof name, "v%zx", edit_draw(edit, UINT16_MAX));
    return rn_arena_copy_string(&edit->arena, name);
}

static const char *some_value(editor *edit)
{
    const field *name = edit_pick(edit, "Node", edit_draw(edit, 2) > 0 ? "input" : "output");
    return name != NULL ? name->bytes : "";
}

static field *main_graph(editor *edit)
{
    return field_need(&edit->arena, edit->model, "graph");
}

static field *pick_listed(editor *edit)
{
    static const char *const names[] = {"node", "attribute", "input", "output",
                                        "dim",  "dims",      "ints",  NULL};
    return edit_pick(edit, NULL, names[edit_draw(edit, RN_COUNT_OF(names))]);
}

void edit_remove_field(editor *edit)
{
    field *value = pick_listed(edit);
    if (value != NULL) {
        field_remove(value);
    }
}

void edit_repeat_field(editor *edit)
{
    field *value = pick_listed(edit);
    if (value != NULL) {
        field_add_copy(&edit->arena, value->parent, value);
    }
}

void edit_rewire(editor *edit)
{
    field *use = edit_pick(edit, "Node", "input");
    if (use != NULL) {
        field_set_text(&edit->arena, use, edit_draw(edit, 8) > 0 ? some_value(edit) : "");
    }
}

static const char *add_small_weight(editor *edit)
{
    static const rn_dtype dtypes[] = {RN_I64, RN_I64, RN_F32, RN_I32, RN_BOOL};

    field *weight = field_add(&edit->arena, main_graph(edit), "initializer");
    rn_dtype dtype = dtypes[edit_draw(edit, RN_COUNT_OF(dtypes))];
    add_number(edit, weight, "data_type", dtype);
    for (size_t rank = edit_draw(edit, 3); rank > 0; rank--) {
        add_number(edit, weight, "dims", (int64_t)edit_draw(edit, 5));
    }

    uint64_t element = 0;
    rn_convert(&element, dtype, &(int64_t){edit_draw_integer(edit)}, RN_I64, 1);
    field_set_bytes(&edit->arena, field_add(&edit->arena, weight, "raw_data"), &element,
                    rn_dtype_size(dtype));
    return add_text(edit, weight, "name", new_name(edit))->bytes;
}

static void add_input(editor *edit, field *node)
{
    add_text(edit, node, "input",
             edit_draw(edit, 2) > 0 ? some_value(edit) : add_small_weight(edit));
}

static void add_output(editor *edit, field *node)
{
    const char *name = add_text(edit, node, "output", new_name(edit))->bytes;
    add_text(edit, field_add(&edit->arena, node->parent, "output"), "name", name);
}

void edit_add_operand(editor *edit)
{
    field *node = edit_pick(edit, "Graph", "node");
    if (node != NULL) {
        (edit_draw(edit, 3) > 0 ? add_input : add_output)(edit, node);
    }
}

/* Draws an operator for a node, and imports its domain. */
static const rn_op *set_any_operator(editor *edit, field *node)
{
    const rn_op *op = rn_operator(1 + (rn_op_id)edit_draw(edit, RN_ID_COUNT - 1));

    const char *domain = op->domain != NULL ? op->domain : "";
    field_set_text(&edit->arena, field_need(&edit->arena, node, "op_type"), op->name);
    field_set_text(&edit->arena, field_need(&edit->arena, node, "domain"), domain);

    if (op->domain != NULL || op->first_opset > 1) {
        field *opset = field_add(&edit->arena, edit->model, "opset_import");
        add_text(edit, opset, "domain", domain);
        add_number(edit, opset, "version", RN_MAX(op->first_opset, 1));
    }
    return op;
}

void edit_operator(editor *edit)
{
    field *node = edit_pick(edit, NULL, "node");
    if (node == NULL) {
        return;
    }

    set_any_operator(edit, node);
    while (field_child(node, "attribute") != NULL) {
        field_remove(field_child(node, "attribute"));
    }
}

static void add_attribute(editor *edit, field *node, const rn_attr_spec *spec)
{
    field *attribute = field_add(&edit->arena, node, "attribute");
    add_text(edit, attribute, "name", spec->name);

    bool is_list = spec->type == RN_FIELD_INT_LIST || spec->type == RN_FIELD_RAW;
    for (size_t count = is_list ? 1 + edit_draw(edit, 4) : 1; count > 0; count--) {
        if (spec->kind == RN_ATTR_KIND_FLOATS) {
            float real = edit_draw_float(edit);
            memcpy(&field_add(&edit->arena, attribute, "floats")->number, &real, sizeof real);
        } else if (spec->kind == RN_ATTR_KIND_STRINGS) {
            const char *word = "";
            for (size_t i = 0; spec->choices != NULL && spec->choices[i] != NULL; i++) {
                word = edit_draw(edit, i + 1) == 0 ? spec->choices[i] : word;
            }
            add_text(edit, attribute, "strings", word);
        } else {
            add_number(edit, attribute, "ints", edit_draw_integer(edit));
        }
    }
}

void edit_add_attribute(editor *edit)
{
    field *node = edit_pick(edit, NULL, "node");
    const rn_op *op =
        rn_operator(rn_operator_find(field_text(node, "domain"), field_text(node, "op_type")));

    const rn_attr_spec *spec = NULL;
    for (size_t i = 0; op != NULL && op->attrs != NULL && op->attrs[i].name != NULL; i++) {
        spec = edit_draw(edit, i + 1) == 0 ? &op->attrs[i] : spec;
    }
    if (spec == NULL) {
        return;
    }

    for (field *old = node->children; old != NULL; old = old->next) {
        if (field_is(old, NULL, "attribute") && strcmp(field_text(old, "name"), spec->name) == 0) {
            field_remove(old);
        }
    }
    add_attribute(edit, node, spec);
}

/* The new node either stands in the way of a use, or makes a further output. */
void edit_insert_node(editor *edit)
{
    field *use = edit_pick(edit, "Node", "input");
    if (use == NULL || !field_is(use->parent, "Graph", NULL)) {
        return;
    }

    field *node = field_add(&edit->arena, use->parent->parent, "node");
    const rn_op *op = set_any_operator(edit, node);
    add_text(edit, node, "input", use->bytes);
    for (int i = 1; i < op->input_count; i++) {
        if ((op->inputs[i].flags & (RN_OPTIONAL | RN_FUSED)) == 0) {
            add_input(edit, node);
        }
    }
    for (const rn_attr_spec *spec = op->attrs; spec != NULL && spec->name != NULL; spec++) {
        if (spec->is_required) {
            add_attribute(edit, node, spec);
        }
    }

    if (edit_draw(edit, 2) > 0) {
        field_set_text(&edit->arena, use, add_text(edit, node, "output", new_name(edit))->bytes);
    } else {
        add_output(edit, node);
    }
}

void edit_weight_into_input(editor *edit)
{
    field *weight = edit_pick(edit, "Graph", "initializer");
    if (weight == NULL) {
        return;
    }
    field_remove(weight);

    rn_arena *arena = &edit->arena;
    field *port = field_add(arena, main_graph(edit), "input");
    add_text(edit, port, "name", field_text(weight, "name"));
    field *type = field_add(arena, field_add(arena, port, "type"), "tensor_type");
    field_add(arena, type, "elem_type")->number = field_need(arena, weight, "data_type")->number;

    field *shape = field_add(arena, type, "shape");
    for (const field *size = weight->children; size != NULL; size = size->next) {
        if (field_is(size, NULL, "dims")) {
            add_number(edit, field_add(arena, shape, "dim"), "dim_value", (int64_t)size->number);
        }
    }

    field *feed = field_add(arena, edit->model, "metadata_props");
    add_text(edit, feed, "key", field_text(weight, "name"));
    add_text(edit, feed, "value", "1 0 2");
}

void edit_input_into_weight(editor *edit)
{
    const field *port = edit_pick(edit, "Graph", "input");
    field *type = field_child(field_child(port, "type"), "tensor_type");
    const field *shape = field_child(type, "shape");
    if (shape == NULL) {
        return;
    }

    rn_arena *arena = &edit->arena;
    field *weight = field_add(arena, port->parent, "initializer");
    add_text(edit, weight, "name", field_text(port, "name"));
    field_add(arena, weight, "data_type")->number = field_need(arena, type, "elem_type")->number;
    field_add(arena, weight, "raw_data");
    for (const field *axis = shape->children; axis != NULL; axis = axis->next) {
        const field *size = field_child(axis, "dim_value");
        add_number(edit, weight, "dims", size != NULL ? (int64_t)size->number : 1);
    }
}

static bool is_value_name(const field *value)
{
    return field_is(value, "Node", "input") || field_is(value, "Node", "output") ||
           field_is(value, "Port", "name") || field_is(value, "Tensor", "name") ||
           field_is(value, "Entry", "key");
}

void edit_graft(editor *edit, field *other)
{
    field *graph = field_child(other, "graph");
    field *joined = field_child(graph, "input");
    if (other == NULL || joined == NULL) {
        return;
    }

    const char *prefix = new_name(edit);
    for (field *value = other; value != NULL; value = field_after(value)) {
        if (is_value_name(value) && value->size > 0) {
            char name[64];
            snprintf(name, sizeof name, "%s%s", prefix, value->bytes);
            field_set_text(&edit->arena, value, name);
        }
    }

    const char *source = some_value(edit);
    field *link = field_add(&edit->arena, main_graph(edit), "node");
    add_text(edit, link, "op_type", "Identity");
    add_text(edit, link, "input", source);
    add_text(edit, link, "output", field_text(joined, "name"));
    field_remove(joined);

    for (const field *part = graph->children; part != NULL; part = part->next) {
        if (part->kind->label == PROTOBUF_C_LABEL_REPEATED) {
            field_add_copy(&edit->arena, main_graph(edit), part);
        }
    }
    for (const field *part = other->children; part != NULL; part = part->next) {
        if (part->kind->label == PROTOBUF_C_LABEL_REPEATED) {
            field_add_copy(&edit->arena, edit->model, part);
        }
    }
}
