/* Finding what a source's nodes call. */
#include "ops/model/resolve.h"

#include "ops/operators.h"
#include "ops/rewrites/upgrade.h"
#include "runtime/base/table.h"

#include <string.h>

static int64_t find_opset(const rn_source_opset *opsets, size_t count, const char *domain)
{
    int64_t version = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(opsets[i].domain, domain) == 0) {
            version = RN_MAX(version, opsets[i].version);
        }
    }
    return version;
}

rn_callee rn_resolve(const rn_source *source, const rn_options *options,
                     const rn_source_function *within, const rn_source_node *node)
{
    rn_callee callee = {.op = rn_custom_find(options->customs, node->domain, node->type)};
    if (callee.op != NULL) {
        callee.is_custom = true;
        return callee;
    }

    if (within != NULL) {
        callee.opset = find_opset(within->opsets, within->opset_count, node->domain);
    }
    if (callee.opset == 0) {
        callee.opset = find_opset(source->opsets, source->opset_count, node->domain);
    }

    /* ONNX Runtime needs no import of its own domain, so its tools do not always write one. */
    if (callee.opset == 0 && strcmp(node->domain, RN_MICROSOFT_DOMAIN) == 0) {
        callee.opset = rn_latest_opset(RN_MICROSOFT_DOMAIN);
    }

    for (size_t i = 0; i < source->function_count; i++) {
        const rn_source_function *function = &source->functions[i];
        if (strcmp(function->name, node->type) == 0 &&
            strcmp(function->domain, node->domain) == 0 &&
            strcmp(function->overload, node->overload) == 0) {
            callee.function = function;
            return callee;
        }
    }

    const char *type = node->domain[0] == '\0' ? rn_upgraded_type(node->type) : node->type;
    callee.op = rn_operator_find(node->domain, type);
    return callee;
}

typedef struct {
    const rn_source *source;
    const rn_options *options;
    rn_arena *work;
    bool *function_is_surveyed;
    size_t node_count;

    rn_table missing;
    rn_text missing_names;
} survey;

static bool calls_the_same(const void *item, const void *key)
{
    const rn_source_node *one = item;
    const rn_source_node *other = key;
    return strcmp(one->type, other->type) == 0 && strcmp(one->domain, other->domain) == 0;
}

static rn_status note_missing(survey *state, const rn_source_node *node)
{
    uint64_t hash = rn_hash(0, node->type, strlen(node->type));
    if (rn_table_find(&state->missing, hash, calls_the_same, node) != NULL) {
        return RN_OK;
    }

    rn_text_append(&state->missing_names, "%s%s%s%s", state->missing.count > 0 ? ", " : "",
                   node->domain, node->domain[0] != '\0' ? "." : "", node->type);
    return rn_table_add(&state->missing, state->work, hash, (void *)node) ? RN_OK
                                                                          : RN_FAIL_MEMORY();
}

static rn_status check_opset(const rn_source_node *node, const rn_callee *callee)
{
    bool is_default = node->domain[0] == '\0';
    const char *domain = is_default ? "ai.onnx" : node->domain;
    int latest = rn_latest_opset(node->domain);

    if (callee->opset == 0) {
        return RN_FAIL(RN_INVALID_MODEL, "the model uses %s, but imports no opset of %s",
                       node->type, domain);
    }
    if (callee->opset > latest) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "the model uses opset %" PRId64 " of %s, but Runnel runs 1 to %d: export or "
                       "convert it to one of those",
                       callee->opset, domain, latest);
    }
    return RN_OK;
}

static rn_status survey_graph(survey *state, const rn_source_graph *graph,
                              const rn_source_function *within, int depth);

static rn_status survey_node(survey *state, const rn_source_node *node,
                             const rn_source_function *within, int depth)
{
    rn_callee callee = rn_resolve(state->source, state->options, within, node);
    state->node_count += within == NULL;

    if (callee.function != NULL) {
        bool *is_surveyed =
            &state->function_is_surveyed[callee.function - state->source->functions];
        if (!*is_surveyed) {
            *is_surveyed = true;
            RN_TRY(survey_graph(state, &callee.function->body, callee.function, depth + 1));
        }
    } else if (!callee.is_custom) {
        RN_TRY(callee.op != NULL ? check_opset(node, &callee) : note_missing(state, node));
    }

    for (size_t i = 0; i < node->attr_count; i++) {
        if (node->attrs[i].kind == RN_ATTR_KIND_GRAPH) {
            RN_TRY(survey_graph(state, node->attrs[i].graph, within, depth + 1));
        }
    }
    return RN_OK;
}

static rn_status survey_graph(survey *state, const rn_source_graph *graph,
                              const rn_source_function *within, int depth)
{
    /* Building the graph refuses what is nested deeper than this. */
    for (size_t i = 0; i < graph->node_count && depth <= RN_MAX_NESTING; i++) {
        RN_TRY(survey_node(state, &graph->nodes[i], within, depth));
    }
    return RN_OK;
}

rn_status rn_resolve_all(const rn_source *source, const rn_options *options, rn_arena *work,
                         size_t *node_count)
{
    char names[RN_MESSAGE_CAPACITY];
    survey state = {
        .source = source,
        .options = options,
        .work = work,
        .function_is_surveyed = RN_ARENA_NEW(work, bool, source->function_count),
        .missing_names = rn_text_over(names, sizeof names),
    };
    if (state.function_is_surveyed == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(survey_graph(&state, &source->graph, NULL, 0));
    if (state.missing.count > 0) {
        return RN_FAIL(RN_UNSUPPORTED, "the model needs %zu operator%s that Runnel lacks: %s",
                       state.missing.count, state.missing.count > 1 ? "s" : "", names);
    }

    *node_count = state.node_count;
    return RN_OK;
}
