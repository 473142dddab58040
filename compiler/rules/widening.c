/*
 * Has a graph of float16 or bfloat16 compute in float32. Each node is first put between Casts of
 * its own, and a later pass cancels those that meet. Every other rule then sees a float32 graph.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/elementwise/params.h"
#include "ops/shared/operators.h"

enum {
    X,
    NARROWED,
};

enum {
    /* How many nodes back a float32 value is followed, to see whether it came from 16 bits. */
    MOST_STEPS_BACK = 6
};

static bool is_half(const rn_value *value)
{
    return value != NULL && (value->fact.dtype == RN_F16 || value->fact.dtype == RN_BF16);
}

static bool is_implied_cast(const rn_node *node)
{
    return node != NULL && node->op->id == RN_ID(cast) &&
           ((const rn_cast_params *)node->params)->is_implied;
}

static rn_value *narrow(rn_rewrite *rewrite, rn_value *value, rn_dtype dtype)
{
    return RN_EMIT(rewrite, cast, (&(rn_cast_params){.to = dtype, .is_implied = true}), value);
}

/* Points at a constant's copy in float32, so that it is widened once however many nodes read it. */
static const rn_note_kind wide_copy;

static rn_value *widen(rn_rewrite *rewrite, rn_value *value)
{
    rn_tensor tensor;
    if (value->fact.data == NULL || rn_fact_to_tensor(&value->fact, &tensor) != RN_OK) {
        return rn_emit_rounding_cast(rewrite, value, RN_F32);
    }

    const rn_note *known = rn_note_find(value->notes, &wide_copy);
    if (known != NULL) {
        return known->data.pointer;
    }

    void *data = NULL;
    rn_value *wide = rn_rewrite_constant(rewrite, RN_F32, tensor.shape, tensor.rank, &data);
    if (wide != NULL) {
        rn_convert(data, RN_F32, tensor.data, tensor.dtype, rn_tensor_count(&tensor));
        rn_rewrite_note(rewrite, value, &wide_copy, (rn_note_data){.pointer = wide});
        rn_rewrite_note(rewrite, wide, &rn_note_written_dtype,
                        (rn_note_data){.number = tensor.dtype});
    }
    return wide;
}

/* These depend on the type itself, or write into a large tensor that is best kept narrow. */
static const rn_op_id narrow_ops[] = {
    RN_ID(bit_cast),
    RN_ID(cast),
    RN_ID(extend_cache),
    RN_ID(follow_beams),
    RN_ID(scatter_elements),
    RN_ID(scatter_nd),
    RN_ID(slide_cache),
    RN_ID(tensor_scatter),
    RN_NO_ID,
};

static bool has_wide_twin(const rn_node *node)
{
    if (rn_op_is_among(node->op, narrow_ops)) {
        return false;
    }

    /* A bound that Clip is not given is that of its type. */
    if (node->op->id == RN_ID(clip)) {
        return node->inputs[1] != NULL && node->inputs[2] != NULL;
    }
    return (node->op->flags & RN_OP_PURE) != 0 && node->body_count == 0;
}

/*
 * A node whose result is not a float, such as a comparison, sees rounded values; but rounding makes
 * no NaN. One that only moves elements follows its inputs, which leaves a table in its file.
 */
static bool gains_by_widening(const rn_match *match)
{
    const rn_node *node = match->root;
    if (!(is_half(node->outputs[0]) || node->op->id == RN_ID(is_nan)) || !has_wide_twin(node)) {
        return false;
    }

    for (int i = 0; i < node->input_count; i++) {
        bool is_moved = (node->op->flags & RN_OP_VIEW) != 0 ||
                        (rn_op_input(node->op, i)->flags & RN_MOVED) != 0;
        if (is_half(node->inputs[i]) && (!is_moved || is_implied_cast(node->inputs[i]->producer))) {
            return true;
        }
    }
    return false;
}

/* Weights are widened as they are packed, which spares a copy of them. */
static bool stays_narrow(const rn_node *node, int index)
{
    return !is_half(node->inputs[index]) ||
           ((rn_op_input(node->op, index)->flags & RN_WEIGHTS) != 0 &&
            node->inputs[index]->fact.data != NULL);
}

static rn_value *compute_wide(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_value **inputs = rn_new_input_list(rewrite, node->input_count);
    if (inputs == NULL) {
        return NULL;
    }
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = stays_narrow(node, i) ? node->inputs[i] : widen(rewrite, node->inputs[i]);
    }

    rn_node_spec spec = {
        .op = node->op,
        .params = node->params,
        .inputs = inputs,
        .input_count = node->input_count,
        .output_count = node->output_count,
    };
    const rn_node *wide = rn_rewrite_emit_node(rewrite, &spec);

    /* An attribute may be what sets the result's type. */
    if (wide == NULL || is_half(wide->outputs[0])) {
        return NULL;
    }

    rn_value *result = NULL;
    for (int i = node->output_count; i-- > 0;) {
        result = wide->outputs[i];
        if (is_half(node->outputs[i]) && !is_half(result)) {
            result = narrow(rewrite, result, node->outputs[i]->fact.dtype);
        }
        if (i > 0) {
            rn_rewrite_replace(rewrite, node->outputs[i], result);
        }
    }
    return result;
}

static bool comes_from_half(const rn_value *value, int steps)
{
    const rn_node *node = value != NULL && value->fact.dtype == RN_F32 ? value->producer : NULL;
    if (node == NULL || steps == 0) {
        return false;
    }
    if (node->op->id == RN_ID(cast)) {
        return is_half(node->inputs[0]);
    }

    for (int i = 0; i < RN_MIN(node->input_count, 2); i++) {
        if (comes_from_half(node->inputs[i], steps - 1)) {
            return true;
        }
    }
    return false;
}

/*
 * Exporters cast to float32 for a softmax or a norm, and then back only to go on. Any other Cast to
 * 16 bits is there to round: one of true float32 data, or one that is cast again at once.
 */
static bool ends_a_detour(const rn_match *match)
{
    const rn_value *output = match->root->outputs[0];
    if (!is_half(output) || is_implied_cast(match->root)) {
        return false;
    }

    for (const rn_use *use = output->uses; use != NULL; use = use->next) {
        if (use->node->op->id == RN_ID(cast) || use->node->op->id == RN_ID(cast_like)) {
            return false;
        }
    }
    return comes_from_half(match->values[X], MOST_STEPS_BACK);
}

static rn_value *imply_cast(rn_rewrite *rewrite)
{
    return narrow(rewrite, rewrite->values[X], rewrite->root->outputs[0]->fact.dtype);
}

const rn_rule rn_widening_rules[] = {
    {
        .name = "compute-in-float32",
        .pattern = RN_ANY_OP_AS(RN_NO_SLOT, RN_REST),
        .where = gains_by_widening,
        .build = compute_wide,
        .changes_rounding = true,
    },
    {
        .name = "end-of-float32-detour",
        .pattern = RN_OP(cast, RN_VAR(X)),
        .where = ends_a_detour,
        .build = imply_cast,
        .changes_rounding = true,
    },
    {0},
};

static bool undoes_implied_cast(const rn_match *match)
{
    return is_implied_cast(match->values[NARROWED]->producer) &&
           match->root->outputs[0]->fact.dtype == match->values[X]->fact.dtype;
}

const rn_rule rn_implied_cast_rules[] = {
    {
        .name = "stay-in-float32",
        .pattern = RN_OP(cast, RN_SHARED_OP_AS(NARROWED, cast, RN_VAR(X))),
        .where = undoes_implied_cast,
        .build = rn_keep_first_slot,
    },
    {0},
};
