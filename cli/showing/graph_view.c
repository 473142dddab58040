/* Lists a graph as text, and draws it for Graphviz. */
#include "cli/showing/graph_view.h"

#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"

#include <stdlib.h>

enum {
    INDENT = 2
};

typedef void text_printer(const char *text);

static void print_for_terminal(const char *text)
{
    char *escaped = text_escape(text);
    fputs(escaped, stdout);
    free(escaped);
}

/* Inside a quoted label, Graphviz gives meaning to backslashes and to HTML's entities. */
static void print_for_label(const char *text)
{
    char *escaped = text_escape(text);

    for (const char *character = escaped; *character; character++) {
        if (*character == '&') {
            fputs("&amp;", stdout);
        } else if (*character == '"' || *character == '\\') {
            printf("\\%c", *character);
        } else {
            putchar(*character);
        }
    }
    free(escaped);
}

static bool is_true(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_member(object, key));
}

/* Such as "float32 [batch, 64]". */
static void print_type(const cJSON *value, text_printer *print_text)
{
    print_text(json_string(value, "dtype"));

    const cJSON *shape = json_member(value, "shape");
    if (!cJSON_IsArray(shape)) {
        return;
    }

    fputs(" [", stdout);
    for (const cJSON *dim = shape->child; dim; dim = dim->next) {
        if (cJSON_IsString(dim)) {
            print_text(dim->valuestring);
        } else {
            printf("%.0f", dim->valuedouble);
        }
        fputs(dim->next ? ", " : "", stdout);
    }
    putchar(']');
}

static const cJSON *first_of(const cJSON *object, const char *key)
{
    const cJSON *array = json_member(object, key);
    return array ? array->child : NULL;
}

/* A value that a rewrite made has no name, and an optional one may be absent. */
static void list_values(const cJSON *first, bool with_types)
{
    for (const cJSON *value = first; value; value = value->next) {
        if (cJSON_IsNull(value)) {
            putchar('_');
        } else if (*json_string(value, "name")) {
            print_for_terminal(json_string(value, "name"));
        } else {
            printf("%%%.0f", json_number(value, "id"));
        }

        if (with_types && !cJSON_IsNull(value)) {
            fputs(": ", stdout);
            print_type(value, print_for_terminal);
        }
        fputs(value->next ? ", " : "", stdout);
    }
}

static void list_graph(const cJSON *graph, int indent)
{
    printf("%*sgraph(", indent, "");
    list_values(first_of(graph, "inputs"), true);
    puts(")");

    for (const cJSON *node = first_of(graph, "nodes"); node; node = node->next) {
        printf("%*s", indent + INDENT, "");
        print_for_terminal(json_string(node, "op"));
        putchar('(');
        list_values(first_of(node, "inputs"), false);
        fputs(") -> ", stdout);
        list_values(first_of(node, "outputs"), true);
        puts(is_true(node, "view") ? "  (view)" : "");

        for (const cJSON *body = first_of(node, "bodies"); body; body = body->next) {
            list_graph(body, indent + 2 * INDENT);
        }
    }

    printf("%*sreturn ", indent + INDENT, "");
    list_values(first_of(graph, "outputs"), false);
    putchar('\n');
}

void graph_print_listing(const cJSON *graph)
{
    list_graph(graph, INDENT);
}

/* Every shape of a drawing has a number. */
typedef struct {
    int *shape_count;
    int *source_of; /* by a value's id, the shape that it comes from, or 0 */
    size_t id_count;
} graph_drawing;

static size_t id_of(const cJSON *value)
{
    return (size_t)json_number(value, "id");
}

static size_t count_ids(const cJSON *first, size_t count)
{
    for (const cJSON *value = first; value; value = value->next) {
        count = id_of(value) < count ? count : id_of(value) + 1;
    }
    return count;
}

/* Draws an arrow to `shape`, unless the value is absent or a constant. */
static void draw_use(const graph_drawing *drawing, const cJSON *value, int shape)
{
    size_t id = id_of(value);
    if (cJSON_IsNull(value) || id >= drawing->id_count || drawing->source_of[id] == 0) {
        return;
    }

    printf("  n%d -> n%d [label=\" ", drawing->source_of[id], shape);
    print_type(value, print_for_label);
    puts("\"];");
}

static int draw_port(const graph_drawing *drawing, const cJSON *value)
{
    int shape = ++*drawing->shape_count;

    printf("  n%d [shape=ellipse, label=\"", shape);
    print_for_label(json_string(value, "name"));
    puts("\"];");
    return shape;
}

static void draw_graph(const cJSON *graph, int *shape_count, int holder);

static void draw_node(const graph_drawing *drawing, const cJSON *node)
{
    int shape = ++*drawing->shape_count;

    printf("  n%d [%slabel=\"", shape, is_true(node, "view") ? "style=dashed, " : "");
    print_for_label(json_string(node, "op"));
    fputs("\\n", stdout);
    print_for_label(json_string(node, "name"));
    puts("\"];");

    for (const cJSON *input = first_of(node, "inputs"); input; input = input->next) {
        draw_use(drawing, input, shape);
    }
    for (const cJSON *output = first_of(node, "outputs"); output; output = output->next) {
        if (!cJSON_IsNull(output)) {
            drawing->source_of[id_of(output)] = shape;
        }
    }
    for (const cJSON *body = first_of(node, "bodies"); body; body = body->next) {
        draw_graph(body, drawing->shape_count, shape);
    }
}

/* `holder` is the shape of the node that holds this graph, or 0. */
static void draw_graph(const cJSON *graph, int *shape_count, int holder)
{
    graph_drawing drawing = {.shape_count = shape_count};
    drawing.id_count = count_ids(first_of(graph, "inputs"), 0);
    for (const cJSON *node = first_of(graph, "nodes"); node; node = node->next) {
        drawing.id_count = count_ids(first_of(node, "outputs"), drawing.id_count);
    }
    drawing.source_of = allocate_array(drawing.id_count, sizeof *drawing.source_of);

    if (holder) {
        printf("  subgraph cluster_%d {\n", ++*shape_count);
    }
    for (const cJSON *input = first_of(graph, "inputs"); input; input = input->next) {
        drawing.source_of[id_of(input)] = draw_port(&drawing, input);
    }
    for (const cJSON *node = first_of(graph, "nodes"); node; node = node->next) {
        draw_node(&drawing, node);
    }
    for (const cJSON *output = first_of(graph, "outputs"); output; output = output->next) {
        draw_use(&drawing, output, draw_port(&drawing, output));
    }
    if (holder) {
        printf("  }\n  n%d -> n%d [style=dotted];\n", *shape_count, holder);
    }

    free(drawing.source_of);
}

void graph_print_dot(const cJSON *graph)
{
    int shape_count = 0;

    puts("digraph model {\n  node [shape=box];\n  edge [fontsize=10];");
    draw_graph(graph, &shape_count, 0);
    puts("}");
}
