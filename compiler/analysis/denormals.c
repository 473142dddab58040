/*
 * Goes back from each operator that can tell a denormal from zero, as far as a step that lifts its
 * result clear of them, such as adding an ordinary epsilon or a bias.
 */
#include "compiler/analysis/denormals.h"

#include "compiler/rules/chains.h"
#include "ops/elementwise/chain_plan.h"
#include "ops/linalg/fused.h"
#include "ops/norm/params.h"
#include "ops/shared/operators.h"
#include "ops/shared/op_list.h"

#include <float.h>
#include <math.h>

/* Adding a denormal to a number of this size changes none of its bits. */
static const double least_ordinary = FLT_MIN / FLT_EPSILON * 4;

/* A factor of this size brings a denormal into the range of ordinary data. */
static const double least_huge = 1e20;

static const rn_op *const magnifying_ops[] = {
    &rn_op_arg_max,
    &rn_op_arg_min,
    &rn_op_bit_cast,
    &rn_op_cast,
    &rn_op_ceil,
    &rn_op_floor,
    &rn_op_hardmax,
    &rn_op_log,
    &rn_op_lp_normalization,
    &rn_op_mod,
    &rn_op_pow,
    &rn_op_reciprocal,
    &rn_op_reduce_log_sum,
    &rn_op_sign,
    &rn_op_top_k,
    NULL,
};

static const rn_op *const comparisons[] = {
    &rn_op_equal, &rn_op_greater, &rn_op_greater_or_equal, &rn_op_less, &rn_op_less_or_equal, NULL,
};

/* Their results may be denormal, but are the same for a denormal operand as for zero. */
static const rn_op *const absorbing_ops[] = {
    &rn_op_cos, &rn_op_exp, &rn_op_sigmoid, &rn_op_softmax, &rn_op_softplus, NULL,
};

/* What a step of a node means for denormals. */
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

static const rn_op *op_of_step(const rn_chain_link *step)
{
    const rn_op *const *op = rn_operators;
    while (rn_elementwise_of(*op) != step->function) {
        op++;
    }
    return *op;
}

/* An operand that is the result of an earlier step is NULL. */
static const rn_value *operand_of(const rn_node *node, const rn_chain_link *step, int index)
{
    int operand = index < step->operand_count ? step->operands[index] : RN_NO_OPERAND;
    return operand != RN_NO_OPERAND && operand < node->input_count ? node->inputs[operand] : NULL;
}

static effect effect_of_step(const rn_node *node, const rn_chain_link *step)
{
    const rn_op *op = op_of_step(step);
    const rn_value *left = operand_of(node, step, 0);
    const rn_value *right = operand_of(node, step, 1);

    if (op == &rn_op_add || op == &rn_op_sub) {
        return is_ordinary(left) || is_ordinary(right) ? LIFTS : PASSES_ON;
    }
    if (op == &rn_op_max || op == &rn_op_clip) {
        return is_ordinary_floor(left) || is_ordinary_floor(right) ? LIFTS : PASSES_ON;
    }
    if (rn_op_is_among(op, comparisons)) {
        return is_ordinary(left) || is_ordinary(right) ? LIFTS : MAGNIFIES;
    }
    if (op == &rn_op_div) {
        return sizes_of(right).least > 1 / least_huge ? PASSES_ON : MAGNIFIES;
    }
    if (op == &rn_op_mul && fmax(sizes_of(left).greatest, sizes_of(right).greatest) >= least_huge) {
        return MAGNIFIES;
    }
    if (op == &rn_op_mul && step->operands[0] == step->operands[1]) {
        return ABSORBS;
    }
    return effect_of_op(op);
}

static effect effect_of_node(const rn_node *node)
{
    const rn_op *op = node->op;

    if (op == &rn_op_conv || op == &rn_op_conv_transpose || op == &rn_op_matmul) {
        return is_ordinary(node->inputs[RN_PRODUCT_BIAS]) ? LIFTS : PASSES_ON;
    }
    if (op == &rn_op_layer_normalization || op == &rn_op_rms_normalization) {
        const rn_layer_norm_params *params = node->params;
        return params->epsilon >= least_ordinary ? ABSORBS : MAGNIFIES;
    }
    if (op == &rn_op_group_normalization || op == &rn_op_instance_normalization) {
        const rn_group_norm_params *params = node->params;
        return params->epsilon >= least_ordinary ? ABSORBS : MAGNIFIES;
    }

    /* Their gates are approximations, and flush denormals in a session too. */
    if (op == &rn_op_gru || op == &rn_op_lstm || op == &rn_op_rnn) {
        return LIFTS;
    }
    return effect_of_op(op);
}

static bool step_keeps_denormals(effect kind, bool result_matters)
{
    return kind == MAGNIFIES || (result_matters && kind != LIFTS);
}

static bool operands_matter(effect kind, bool result_matters)
{
    return kind == MAGNIFIES || (result_matters && kind == PASSES_ON);
}

/* True if that is news. */
static bool mark(rn_value *value)
{
    if (value == NULL || value->denormals_matter || rn_dtype_is_discrete(value->fact.dtype)) {
        return false;
    }
    value->denormals_matter = true;
    return true;
}

static bool mark_all(rn_value *const *values, int count)
{
    bool is_news = false;
    for (int i = 0; i < count; i++) {
        is_news |= mark(values[i]);
    }
    return is_news;
}

static bool any_matters(rn_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] != NULL && values[i]->denormals_matter) {
            return true;
        }
    }
    return false;
}

static void visit_steps(rn_node *node, rn_chain_params chain)
{
    bool results_matter[RN_MOST_CHAIN_STEPS] = {0};
    results_matter[chain.step_count - 1] = node->outputs[0]->denormals_matter;

    for (int i = chain.step_count; i-- > 0;) {
        const rn_chain_link *step = &chain.steps[i];
        effect kind = effect_of_step(node, step);
        node->keeps_denormals |= step_keeps_denormals(kind, results_matter[i]);

        for (int j = 0; j < step->operand_count && operands_matter(kind, results_matter[i]); j++) {
            int operand = step->operands[j];
            if (operand >= node->input_count) {
                results_matter[operand - node->input_count] = true;
            } else if (operand != RN_NO_OPERAND) {
                mark(node->inputs[operand]);
            }
        }
    }
}

static void visit_node(rn_node *node)
{
    if (node->op == &rn_op_chain ||
        (rn_elementwise_of(node->op) != NULL && node->input_count <= RN_MAX_OPERANDS)) {
        rn_chain_link only;
        visit_steps(node, rn_tap_range_of(node, &only));
        return;
    }

    bool results_matter = any_matters(node->outputs, node->output_count);
    effect kind = effect_of_node(node);
    bool inputs_matter = operands_matter(kind, results_matter);
    node->keeps_denormals = node->body_count == 0 && step_keeps_denormals(kind, results_matter);

    for (int i = 0; i < node->body_count; i++) {
        rn_graph *body = node->bodies[i];
        if (results_matter) {
            mark_all(body->sink->inputs, body->sink->input_count);
        }
        rn_graph_find_denormal_nodes(body);
        inputs_matter |= any_matters(body->inputs, body->input_count);
    }
    if (inputs_matter) {
        mark_all(node->inputs, rn_node_use_count(node));
    }
}

static void sweep_back(const rn_graph *graph)
{
    for (rn_node *node = graph->sink->previous; node != NULL; node = node->previous) {
        visit_node(node);
    }
}

void rn_graph_find_denormal_nodes(rn_graph *graph)
{
    sweep_back(graph);

    /* What one turn of a body or one step of a model gives, the next may take in. */
    if (any_matters(graph->inputs, graph->input_count - graph->capture_count) &&
        mark_all(graph->sink->inputs, graph->sink->input_count)) {
        sweep_back(graph);
    }
}
