/* One walk over a description, which visits each function once however often it is called. */
#include "compiler/import/survey.h"

#include "compiler/import/resolve.h"
#include "ops/registry.h"

#include <string.h>

/* All are far above what exporters write, and the nesting is low enough for a small stack. */
enum {
    MOST_NESTING = 48,
    MOST_NODES = 2 * 1000 * 1000,
    MOST_BYTES = 1 << 30,
    BYTES_PER_ENTRY = 64, /* what a name or an attribute counts for, apart from its contents */
};

static size_t bytes_of_names(const char *const *names, size_t count)
{
    size_t bytes = count * BYTES_PER_ENTRY;
    for (size_t i = 0; i < count; i++) {
        bytes += strlen(names[i]);
    }
    return bytes;
}

void rn_expansion_add_graph(rn_expansion *expansion, const rn_source_graph *graph)
{
    size_t bytes = 0;
    for (size_t i = 0; i < graph->input_count; i++) {
        bytes += bytes_of_names(&graph->inputs[i].name, 1);
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        bytes += bytes_of_names(&graph->outputs[i].name, 1);
    }
    for (size_t i = 0; i < graph->weight_count; i++) {
        bytes += bytes_of_names(&graph->weights[i].name, 1);
    }

    for (size_t i = 0; i < graph->node_count; i++) {
        const rn_source_node *node = &graph->nodes[i];
        bytes += bytes_of_names(node->inputs, node->input_count);
        bytes += bytes_of_names(node->outputs, node->output_count);
        bytes += node->attr_count * BYTES_PER_ENTRY;
    }

    /* The one more is for a function without nodes, whose calls must count too. */
    expansion->nodes = rn_size_add(expansion->nodes, graph->node_count + 1);
    expansion->bytes = rn_size_add(expansion->bytes, bytes);
}

void rn_expansion_add_lists(rn_expansion *expansion, const rn_attr *attrs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t bytes = rn_size_mul(attrs[i].count > 1 ? attrs[i].count : 0, BYTES_PER_ENTRY);
        expansion->bytes = rn_size_add(expansion->bytes, bytes);
    }
}

rn_status rn_expansion_check(const rn_expansion *expansion)
{
    if (expansion->depth > MOST_NESTING) {
        return RN_FAIL(RN_LIMIT, "subgraphs and function calls may nest %d deep", MOST_NESTING);
    }
    if (expansion->nodes > MOST_NODES) {
        return RN_FAIL(RN_LIMIT,
                       "with its functions inlined, the model is over the limit of %d nodes",
                       MOST_NODES);
    }
    if (expansion->bytes > MOST_BYTES) {
        return RN_FAIL(RN_LIMIT, "with its functions inlined, the model's names and attributes are "
                                 "over the limit of 1 GiB");
    }
    return RN_OK;
}

typedef struct {
    bool is_begun;
    bool is_done;
    rn_expansion expansion;
} function_survey;

typedef struct {
    const rn_source *source;
    const rn_options *options;
    size_t node_count;
    rn_arena work;
    function_survey *functions;

    /* The operators that are lacking, each by the first node that needs it. */
    rn_table missing;
    rn_text missing_names;
    bool is_any_left_out; /* by this build alone */
} surveyor;

/* Where a graph stands: in which function, if any, and how many subgraphs and calls deep. */
typedef struct {
    const rn_source_function *function;
    int depth;
} place;

static rn_status survey_graph(surveyor *state, const rn_source_graph *graph, place where,
                              rn_expansion *expansion);

static bool calls_the_same(const void *item, const void *key)
{
    const rn_source_node *one = item;
    const rn_source_node *other = key;
    return strcmp(one->type, other->type) == 0 && strcmp(one->domain, other->domain) == 0;
}

static rn_status note_missing(surveyor *state, const rn_source_node *node, rn_op_id id)
{
    uint64_t hash = rn_hash_text(rn_hash_text(0, node->domain), node->type);
    if (rn_table_find(&state->missing, hash, calls_the_same, node) != NULL) {
        return RN_OK;
    }

    /* A retired operator runs as its successor, which is then the one to add to the build. */
    const char *name = id != RN_NO_ID ? rn_operators.entries[id].name : node->type;
    const char *domain = id != RN_NO_ID ? rn_operators.entries[id].domain : node->domain;
    state->is_any_left_out |= id != RN_NO_ID;

    rn_text_append(&state->missing_names, "%s%s%s%s", state->missing.count > 0 ? ", " : "", domain,
                   domain[0] != '\0' ? "." : "", name);
    bool is_added = rn_table_add(&state->missing, &state->work, hash, (void *)node);
    return is_added ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status check_opset(const rn_source_node *node, const rn_callee *callee)
{
    const char *domain = node->domain[0] == '\0' ? "ai.onnx" : node->domain;
    int latest = rn_latest_opset(node->domain);

    if (callee->opset == 0) {
        return RN_FAIL(RN_INVALID_MODEL, "the model uses %s, but imports no opset of %s",
                       node->type, domain);
    }
    if (callee->opset > latest) {
        return RN_FAIL(
            RN_UNSUPPORTED,
            "the model uses opset %" PRId64 " of %s, which is newer than this release "
            "of Runnel: it runs 1 to %d, so update Runnel, or export the model to one of those",
            callee->opset, domain, latest);
    }
    return RN_OK;
}

static rn_status add_inner(rn_expansion *whole, const rn_expansion *inner)
{
    whole->nodes = rn_size_add(whole->nodes, inner->nodes);
    whole->bytes = rn_size_add(whole->bytes, inner->bytes);
    whole->depth = RN_MAX(whole->depth, inner->depth + 1);
    return rn_expansion_check(whole);
}

static rn_status survey_call(surveyor *state, const rn_source_function *function, int depth,
                             rn_expansion *expansion)
{
    function_survey *known = &state->functions[function - state->source->functions];
    if (known->is_begun && !known->is_done) {
        return RN_FAIL(RN_INVALID_MODEL, "the function \"%s\" calls itself", function->name);
    }

    if (!known->is_begun) {
        known->is_begun = true;
        RN_TRY(
            survey_graph(state, &function->body, (place){function, depth + 1}, &known->expansion));
        known->is_done = true;
    }
    return add_inner(expansion, &known->expansion);
}

static rn_status survey_node(surveyor *state, const rn_source_node *node, place where,
                             rn_expansion *expansion)
{
    rn_callee callee = rn_resolve(state->source, state->options, where.function, node);
    state->node_count += where.function == NULL || where.function->file_opsets != NULL;

    if (callee.function != NULL) {
        RN_TRY(survey_call(state, callee.function, where.depth, expansion));
    } else if (!callee.is_custom) {
        /* A newer opset is the likelier reason for an operator that is not known. */
        int latest = rn_latest_opset(node->domain);
        bool is_newer = latest != 0 && callee.opset > latest;
        RN_TRY(callee.op != NULL || is_newer ? check_opset(node, &callee)
                                             : note_missing(state, node, callee.id));
    }

    for (size_t i = 0; i < node->attr_count; i++) {
        const rn_attr *attr = &node->attrs[i];
        if (attr->kind == RN_ATTR_KIND_GRAPH) {
            rn_expansion body;
            RN_TRY(
                survey_graph(state, attr->graph, (place){where.function, where.depth + 1}, &body));
            RN_TRY(add_inner(expansion, &body));
        }
    }
    return RN_OK;
}

static rn_status survey_graph(surveyor *state, const rn_source_graph *graph, place where,
                              rn_expansion *expansion)
{
    RN_TRY(rn_expansion_check(&(rn_expansion){.depth = where.depth}));

    *expansion = (rn_expansion){0};
    rn_expansion_add_graph(expansion, graph);
    RN_TRY(rn_expansion_check(expansion));

    for (size_t i = 0; i < graph->node_count; i++) {
        RN_TRY(survey_node(state, &graph->nodes[i], where, expansion));
    }
    return RN_OK;
}

static rn_status survey_all(surveyor *state)
{
    state->functions = RN_ARENA_NEW(&state->work, function_survey, state->source->function_count);
    if (state->functions == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_expansion expansion;
    RN_TRY(survey_graph(state, &state->source->graph, (place){0}, &expansion));

    size_t count = state->missing.count;
    if (count > 0) {
        return RN_FAIL(RN_UNSUPPORTED, "the model needs %zu operator%s that %s lacks: %s", count,
                       count > 1 ? "s" : "",
                       state->is_any_left_out ? "this build of Runnel" : "Runnel",
                       state->missing_names.buffer);
    }
    return RN_OK;
}

rn_status rn_source_survey(const rn_source *source, const rn_options *options, size_t *node_count)
{
    char names[RN_MESSAGE_CAPACITY];
    surveyor state = {
        .source = source,
        .options = options,
        .work.allocator = source->arena.allocator,
        .missing_names = rn_text_over(names, sizeof names),
    };

    rn_status status = survey_all(&state);
    rn_arena_release(&state.work);
    *node_count = state.node_count;
    return status;
}
