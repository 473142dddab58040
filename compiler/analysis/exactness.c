/*
 * Two sweeps find the values that must stay exact. The first goes forwards, and marks what trained
 * weights have made inexact. The second goes back from each discontinuity, as far as such a value.
 */
#include "compiler/analysis/exactness.h"

#include "ops/shared/operators.h"
#include "runtime/optimize/rewrite.h"

#include <math.h>

enum {
    FEWEST_TRAINED_WEIGHTS = 16,
    SAMPLE_SIZE = 64,

    /* Whole multiples of one over this are taken to be written by hand. */
    FINEST_FRACTION = 256,

    /* The same for bfloat16, whose 8 bits make every number from a half up such a multiple. */
    FINEST_BFLOAT_FRACTION = 16,
};

/* Marks a value that carries rounding errors, in whatever order it is computed. */
static const rn_note_kind inexact;

/* Their result jumps, or their domain ends, at some number. Those that give integers jump too. */
static const rn_op_id discontinuous_ops[] = {
    RN_ID(acos),
    RN_ID(acosh),
    RN_ID(asin),
    RN_ID(atanh),
    RN_ID(binarizer),
    RN_ID(ceil),
    RN_ID(floor),
    RN_ID(grid_sample),
    RN_ID(hardmax),
    RN_ID(imputer),
    RN_ID(log),
    RN_ID(mod),
    RN_ID(one_hot),
    RN_ID(range),
    RN_ID(resize),
    RN_ID(round),
    RN_ID(shrink),
    RN_ID(sign),
    RN_ID(sqrt),
    RN_ID(thresholded_relu),
    RN_ID(one_hot_encoder),
    RN_ID(label_encoder),
    RN_ID(tree_ensemble),
    RN_ID(tree_ensemble_regressor),
    RN_ID(unique),
    RN_ID(bit_cast),
    RN_NO_ID,
};

/* These give integers, but none that an exact operand decides. */
static const rn_op_id indifferent_ops[] = {
    RN_ID(dropout), RN_ID(dynamic_quantize_linear),
    RN_ID(is_inf),  RN_ID(is_nan),
    RN_ID(shape),   RN_ID(size),
    RN_NO_ID,
};

/* They round or saturate, and so give exact results for inexact operands. */
static const rn_op_id settling_ops[] = {
    RN_ID(binarizer), RN_ID(ceil),    RN_ID(clip), RN_ID(floor), RN_ID(hard_sigmoid),
    RN_ID(hardmax),   RN_ID(max),     RN_ID(min),  RN_ID(round), RN_ID(sigmoid),
    RN_ID(sign),      RN_ID(softmax), RN_ID(tanh), RN_NO_ID,
};

static bool is_discrete(const rn_value *value)
{
    return rn_dtype_is_discrete(value->fact.dtype);
}

static bool is_cast(const rn_node *node)
{
    return node->op->id == RN_ID(cast) || node->op->id == RN_ID(cast_like);
}

bool rn_weights_look_trained(const rn_fact *weights, int64_t first)
{
    int64_t count = RN_MIN(rn_fact_count(weights) - first, SAMPLE_SIZE);
    bool are_quantized = rn_dtype_size(weights->dtype) == 1;
    double steps = weights->dtype == RN_BF16 ? FINEST_BFLOAT_FRACTION : FINEST_FRACTION;
    int64_t irregular = 0;
    double previous = 0;

    for (int64_t i = first; i < first + count; i++) {
        double weight = rn_fact_real(weights, i);
        bool is_round = weight * steps == floor(weight * steps);
        irregular += weight != previous && (are_quantized || !is_round);
        previous = weight;
    }
    return irregular > count / 2;
}

static bool is_inexact(const rn_value *value)
{
    const rn_fact *fact = &value->fact;
    if (fact->data == NULL) {
        return rn_note_find(value->notes, &inexact) != NULL;
    }

    rn_dtype_set weight_types = RN_FLOATS | RN_TINY_NUMBERS | RN_SET(RN_I8) | RN_SET(RN_U8);
    int64_t count = rn_fact_count(fact);
    return (RN_SET(fact->dtype) & weight_types) != 0 && fact->rank >= 2 &&
           count >= FEWEST_TRAINED_WEIGHTS &&
           rn_weights_look_trained(fact, RN_MAX(count - SAMPLE_SIZE, 0) / 2);
}

/* Elements that a node only moves or picks stay as exact as they were. */
static bool is_passed_on(const rn_node *node, int index)
{
    return (node->op->id == RN_ID(where) && index > 0) ||
           (rn_op_input(node->op, index)->flags & RN_MOVED) != 0;
}

static bool gives_inexact_results(const rn_node *node)
{
    if (rn_op_is_among(node->op, settling_ops) || node->body_count > 0 ||
        (is_cast(node) && (is_discrete(node->inputs[0]) || is_discrete(node->outputs[0])))) {
        return false;
    }

    bool reads_inexact = false;
    for (int i = 0; i < (is_cast(node) ? 1 : node->input_count); i++) {
        if (node->inputs[i] == NULL) {
            continue;
        }
        if (is_inexact(node->inputs[i])) {
            reads_inexact = true;
        } else if (is_passed_on(node, i)) {
            return false;
        }
    }
    return reads_inexact;
}

/* Bytes and their sums may be a quantized form of inexact numbers. Indices and flags never are. */
static bool can_be_inexact(const rn_value *value)
{
    return value != NULL && value->fact.dtype != RN_BOOL && value->fact.dtype != RN_I64;
}

static bool is_discontinuous(const rn_node *node)
{
    if (rn_op_is_among(node->op, indifferent_ops) || node->body_count > 0) {
        return false;
    }
    if (is_cast(node) && rn_dtype_size(node->outputs[0]->fact.dtype) < sizeof(float)) {
        return true;
    }

    for (int i = 0; i < node->output_count; i++) {
        const rn_value *output = node->outputs[i];
        if (output != NULL && output->uses != NULL && is_discrete(output)) {
            return true;
        }
    }
    return rn_op_is_among(node->op, discontinuous_ops);
}

static void mark_inexact(rn_marker *marker, const rn_graph *graph)
{
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        bool is_inexact_node = gives_inexact_results(node);
        for (int i = 0; is_inexact_node && i < node->output_count; i++) {
            if (can_be_inexact(node->outputs[i])) {
                rn_mark(marker, &node->outputs[i]->notes, &inexact);
            }
        }
        for (int i = 0; i < node->body_count; i++) {
            mark_inexact(marker, node->bodies[i]);
        }
    }
}

/* True if that is news for any of them. */
static bool keep_inputs_exact(rn_marker *marker, const rn_node *node)
{
    bool is_news = false;
    for (int i = 0; i < rn_node_use_count(node); i++) {
        rn_value *input = node->inputs[i];
        if (input != NULL && !is_discrete(input) && rn_note_find(input->notes, &inexact) == NULL) {
            is_news |= rn_mark(marker, &input->notes, &rn_note_keep_exact);
        }
    }
    return is_news;
}

static bool any_keeps_exact(rn_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] != NULL && rn_note_find(values[i]->notes, &rn_note_keep_exact) != NULL) {
            return true;
        }
    }
    return false;
}

static void mark_kept(rn_marker *marker, const rn_graph *graph);

/* True if the body's inputs must stay exact. */
static bool mark_kept_in_body(rn_marker *marker, const rn_graph *body, bool keeps_outputs)
{
    if (keeps_outputs) {
        keep_inputs_exact(marker, body->sink);
    }
    mark_kept(marker, body);

    /* What one turn gives, the next may take in. */
    if (any_keeps_exact(body->inputs, body->input_count - body->capture_count) &&
        keep_inputs_exact(marker, body->sink)) {
        mark_kept(marker, body);
    }
    return any_keeps_exact(body->inputs, body->input_count);
}

static void mark_kept(rn_marker *marker, const rn_graph *graph)
{
    for (const rn_node *node = graph->sink->previous; node != NULL; node = node->previous) {
        bool keeps_outputs = any_keeps_exact(node->outputs, node->output_count);
        bool keeps_inputs = keeps_outputs || is_discontinuous(node);

        for (int i = 0; i < node->body_count; i++) {
            keeps_inputs |= mark_kept_in_body(marker, node->bodies[i], keeps_outputs);
        }
        if (keeps_inputs) {
            keep_inputs_exact(marker, node);
        }
    }
}

rn_status rn_graph_find_exact_values(rn_graph *graph)
{
    rn_marker marker = {.arena = graph->arena};
    mark_inexact(&marker, graph);
    mark_kept(&marker, graph);
    return marker.status;
}
