/*
 * Goes back from each operator that can tell a denormal from zero, as far as an operation that
 * lifts its result clear of them, such as adding an ordinary epsilon or a bias.
 */
#include "compiler/analysis/denormals.h"

#include "ops/elementwise/chain.h"
#include "ops/elementwise/chain_plan.h"
#include "ops/linalg/fused.h"
#include "ops/norm/params.h"
#include "ops/registry.h"

#include <float.h>
#include <math.h>

/* Adding a denormal to a number of this size changes none of its bits. */
static const double least_ordinary = FLT_MIN / FLT_EPSILON * 4;

/* A factor of this size brings a denormal into the range of ordinary data. */
static const double least_huge = 1e20;

static const rn_op_id magnifying_ops[] = {
    RN_ID(arg_max),
    RN_ID(arg_min),
    RN_ID(bit_cast),
    RN_ID(cast),
    RN_ID(ceil),
    RN_ID(floor),
    RN_ID(hardmax),
    RN_ID(log),
    RN_ID(lp_normalization),
    RN_ID(mod),
    RN_ID(pow),
    RN_ID(reciprocal),
    RN_ID(reduce_log_sum),
    RN_ID(sign),
    RN_ID(top_k),
    RN_NO_ID,
};

static const rn_op_id comparisons[] = {
    RN_ID(equal), RN_ID(greater),       RN_ID(greater_or_equal),
    RN_ID(less),  RN_ID(less_or_equal), RN_NO_ID,
};

/* Their results may be denormal, but are the same for a denormal operand as for zero. */
static const rn_op_id absorbing_ops[] = {
    RN_ID(cos), RN_ID(exp), RN_ID(sigmoid), RN_ID(softmax), RN_ID(softplus), RN_NO_ID,
};

/* What a link of a node means for denormals. */
typedef enum {
    PASSES_ON,
    MAGNIFIES,
    ABSORBS,
    LIFTS, /* its result is as good as never denormal */
} effect;

/* The least and the greatest size of a constant's elements. Both are 0 for any other value. */
typedef struct {
    double least;
    double greatest;
    bool is_positive;
} size_range;

static size_range sizes_of(const rn_value *value)
{
    if (value == NULL || value->fact.data == NULL || !rn_dtype_is_float(value->fact.dtype)) {
        return (size_range){0};
    }

    size_range range = {.least = INFINITY, .is_positive = true};
    for (int64_t i = 0; i < rn_fact_count(&value->fact); i++) {
        double number = rn_fact_real(&value->fact, i);
        range.least = fmin(range.least, fabs(number));
        range.greatest = fmax(range.greatest, fabs(number));
        range.is_positive &= number > 0;
    }
    return range;
}

static bool is_ordinary(const rn_value *value)
{
    return sizes_of(value).least >= least_ordinary;
}

static bool is_ordinary_floor(const rn_value *value)
{
    return is_ordinary(value) && sizes_of(value).is_positive;
}

static effect effect_of_op(const rn_op *op)
{
    if (rn_op_is_among(op, magnifying_ops)) {
        return MAGNIFIES;
    }
    return rn_op_is_among(op, absorbing_ops) ? ABSORBS : PASSES_ON;
}

/* An operand that is the result of an earlier link is NULL. */
static const rn_value *operand_of(const rn_node *node, const rn_chain_link *link, int index)
{
    int operand = index < link->operand_count ? link->operands[index] : RN_NO_OPERAND;
    return operand != RN_NO_OPERAND && operand < node->input_count ? node->inputs[operand] : NULL;
}

static effect effect_of_link(const rn_node *node, const rn_chain_link *link)
{
    const rn_op *op = link->op;
    const rn_value *left = operand_of(node, link, 0);
    const rn_value *right = operand_of(node, link, 1);

    if (op->id == RN_ID(add) || op->id == RN_ID(sub)) {
        return is_ordinary(left) || is_ordinary(right) ? LIFTS : PASSES_ON;
    }
    if (op->id == RN_ID(max) || op->id == RN_ID(clip)) {
        return is_ordinary_floor(left) || is_ordinary_floor(right) ? LIFTS : PASSES_ON;
    }
    if (rn_op_is_among(op, comparisons)) {
        return is_ordinary(left) || is_ordinary(right) ? LIFTS : MAGNIFIES;
    }
    if (op->id == RN_ID(div)) {
        return sizes_of(right).least > 1 / least_huge ? PASSES_ON : MAGNIFIES;
    }
    if (op->id == RN_ID(mul) &&
        fmax(sizes_of(left).greatest, sizes_of(right).greatest) >= least_huge) {
        return MAGNIFIES;
    }
    if (op->id == RN_ID(mul) && link->operands[0] == link->operands[1]) {
        return ABSORBS;
    }
    return effect_of_op(op);
}

static effect effect_of_node(const rn_node *node)
{
    const rn_op *op = node->op;

    if (op->id == RN_ID(conv) || op->id == RN_ID(conv_transpose) || op->id == RN_ID(matmul)) {
        return is_ordinary(node->inputs[RN_PRODUCT_BIAS]) ? LIFTS : PASSES_ON;
    }
    if (op->id == RN_ID(layer_normalization) || op->id == RN_ID(rms_normalization)) {
        const rn_layer_norm_params *params = node->params;
        return params->epsilon >= least_ordinary ? ABSORBS : MAGNIFIES;
    }
    if (op->id == RN_ID(group_normalization) || op->id == RN_ID(instance_normalization)) {
        const rn_group_norm_params *params = node->params;
        return params->epsilon >= least_ordinary ? ABSORBS : MAGNIFIES;
    }

    /* Their gates are approximations, and flush denormals in a session too. */
    if (op->id == RN_ID(gru) || op->id == RN_ID(lstm) || op->id == RN_ID(rnn)) {
        return LIFTS;
    }
    return effect_of_op(op);
}

static bool link_keeps_denormals(effect kind, bool result_matters)
{
    return kind == MAGNIFIES || (result_matters && kind != LIFTS);
}

static bool operands_matter(effect kind, bool result_matters)
{
    return kind == MAGNIFIES || (result_matters && kind == PASSES_ON);
}

/* Marks a value whose denormals some later operator can tell from zero. */
static const rn_note_kind denormals_matter;

static bool matters(const rn_value *value)
{
    return value != NULL && rn_note_find(value->notes, &denormals_matter) != NULL;
}

/* True if that is news. */
static bool mark(rn_marker *marker, rn_value *value)
{
    return value != NULL && !rn_dtype_is_discrete(value->fact.dtype) &&
           rn_mark(marker, &value->notes, &denormals_matter);
}

static bool mark_all(rn_marker *marker, rn_value *const *values, int count)
{
    bool is_news = false;
    for (int i = 0; i < count; i++) {
        is_news |= mark(marker, values[i]);
    }
    return is_news;
}

static bool any_matters(rn_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (matters(values[i])) {
            return true;
        }
    }
    return false;
}

static void visit_links(rn_marker *marker, rn_node *node, rn_chain_params chain)
{
    bool results_matter[RN_MOST_CHAIN_LINKS] = {0};
    results_matter[chain.link_count - 1] = matters(node->outputs[0]);

    for (int i = chain.link_count; i-- > 0;) {
        const rn_chain_link *link = &chain.links[i];
        effect kind = effect_of_link(node, link);
        node->keeps_denormals |= link_keeps_denormals(kind, results_matter[i]);

        for (int j = 0; j < link->operand_count && operands_matter(kind, results_matter[i]); j++) {
            int operand = link->operands[j];
            if (operand >= node->input_count) {
                results_matter[operand - node->input_count] = true;
            } else if (operand != RN_NO_OPERAND) {
                mark(marker, node->inputs[operand]);
            }
        }
    }
}

static void visit_graph(rn_marker *marker, rn_graph *graph);

static void visit_node(rn_marker *marker, rn_node *node)
{
    if (node->op->id == RN_ID(chain) ||
        (rn_elementwise_of(node->op) != NULL && node->input_count <= RN_MAX_OPERANDS)) {
        rn_chain_link only;
        visit_links(marker, node, rn_chain_of(node, &only));
        return;
    }

    bool results_matter = any_matters(node->outputs, node->output_count);
    effect kind = effect_of_node(node);
    bool inputs_matter = operands_matter(kind, results_matter);
    node->keeps_denormals = node->body_count == 0 && link_keeps_denormals(kind, results_matter);

    for (int i = 0; i < node->body_count; i++) {
        rn_graph *body = node->bodies[i];
        if (results_matter) {
            mark_all(marker, body->sink->inputs, body->sink->input_count);
        }
        visit_graph(marker, body);
        inputs_matter |= any_matters(body->inputs, body->input_count);
    }
    if (inputs_matter) {
        mark_all(marker, node->inputs, rn_node_use_count(node));
    }
}

static void sweep_back(rn_marker *marker, const rn_graph *graph)
{
    for (rn_node *node = graph->sink->previous; node != NULL; node = node->previous) {
        visit_node(marker, node);
    }
}

static void visit_graph(rn_marker *marker, rn_graph *graph)
{
    sweep_back(marker, graph);

    /* What one turn of a body or one step of a model gives, the next may take in. */
    if (any_matters(graph->inputs, graph->input_count - graph->capture_count) &&
        mark_all(marker, graph->sink->inputs, graph->sink->input_count)) {
        sweep_back(marker, graph);
    }
}

rn_status rn_graph_find_denormal_nodes(rn_graph *graph)
{
    rn_marker marker = {.arena = graph->arena};
    visit_graph(&marker, graph);
    return marker.status;
}
