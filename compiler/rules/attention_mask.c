/* Proves an Attention's mask causal or banded, which saves computing it and the hidden scores. */
#include "compiler/analysis/element.h"
#include "compiler/rules/attention_node.h"

enum {
    SCORE_RANK = 4,
    WIDEST_BAND = 1 << 30,
};

/* The kernel can skip keys behind a fill this low for all but the largest scores. */
static const double highest_fill = -1e4;

typedef struct {
    rn_prover prover;
    rn_attention_node node;
    rn_dim shape[SCORE_RANK];
    rn_dim lead; /* how many more keys there are than queries */
    double fill; /* of the hidden keys so far, or 0 */
} mask_proof;

static rn_dim token_count(const rn_value *operand)
{
    return operand->fact.shape[operand->fact.rank - 2];
}

static bool has_bool_mask(const rn_attention_node *node)
{
    return node->inputs[RN_ATTENTION_MASK]->fact.dtype == RN_BOOL;
}

/* The mask for a query and a key that lies `age` before the query's own. */
static rn_element mask_at(mask_proof *proof, rn_dim age)
{
    rn_prover *prover = &proof->prover;
    rn_dims *dims = &prover->dims;
    rn_dim past_query = rn_dim_sub(dims, proof->lead, age);

    /* The symbol goes to the earlier of the two, so that neither seems to be negative. */
    rn_dim query = rn_dim_symbol(dims, "first position");
    if (rn_dim_is(proof->shape[2], 1)) {
        query = rn_dim_int(0);
    } else if (rn_dim_lowest(age) >= 0) {
        query = rn_dim_sub(dims, query, past_query);
    }

    rn_index index = rn_prover_any_index(prover);
    index.at[2] = query;
    index.at[3] = rn_dim_add(dims, query, past_query);
    return rn_element_broadcast(prover, proof->node.inputs[RN_ATTENTION_MASK], proof->shape,
                                SCORE_RANK, &index);
}

static bool shows(mask_proof *proof, rn_dim age)
{
    return rn_element_is(mask_at(proof, age), has_bool_mask(&proof->node));
}

/* All hidden keys must have one fill. */
static bool hides(mask_proof *proof, rn_dim age)
{
    rn_element mask = mask_at(proof, age);
    bool is_bool = has_bool_mask(&proof->node);
    double fill = is_bool ? proof->node.params.scoring.mask_fill : mask.highest;

    if (!rn_element_is(mask, is_bool ? 0 : fill) || fill > highest_fill ||
        (proof->fill != 0 && fill != proof->fill)) {
        return false;
    }
    proof->fill = fill;
    return true;
}

/* The least age from which on all keys are hidden, if all younger ones are shown. */
static bool find_band(mask_proof *proof, rn_dim distance, int64_t *band)
{
    rn_dims *dims = &proof->prover.dims;
    int64_t shown = 0;
    int64_t hidden = WIDEST_BAND;
    if (!hides(proof, rn_dim_affine(dims, distance, 1, hidden))) {
        return false;
    }

    while (hidden - shown > 1) {
        int64_t middle = RN_MIN(2 * shown + 1, (shown + hidden) / 2);
        *(hides(proof, rn_dim_affine(dims, distance, 1, middle)) ? &hidden : &shown) = middle;
    }

    *band = hidden;
    return shows(proof, rn_dim_min(dims, distance, rn_dim_int(hidden - 1)));
}

/* Adds what the mask hides to the node's own limits. False if it does anything else. */
static bool take_limits(mask_proof *proof)
{
    rn_dims *dims = &proof->prover.dims;
    rn_scoring *scoring = &proof->node.params.scoring;
    rn_dim distance = rn_dim_symbol(dims, "distance between positions");
    rn_dim later = rn_dim_affine(dims, distance, -1, -1);

    if (!rn_dim_is(proof->shape[2], 1) && !shows(proof, later)) {
        if (!hides(proof, later)) {
            return false;
        }
        scoring->is_causal = true;
    }

    if (!shows(proof, distance)) {
        int64_t band = 0;
        if (!find_band(proof, distance, &band)) {
            return false;
        }
        scoring->band = scoring->band > 0 ? RN_MIN(scoring->band, band) : band;
    }

    /* Every query must see its own key: with all keys hidden, a finite fill is no longer -inf. */
    return proof->fill == 0 || rn_dim_lowest(proof->lead) >= 0;
}

/*
 * Records a finite fill, if it hides keys that the node did not hide `before`. False if the kernel
 * could not tell those from the keys that it did.
 */
static bool keep_fill(rn_attention_node *node, const rn_scoring *before, double fill)
{
    rn_scoring *scoring = &node->params.scoring;
    bool hides_more = scoring->is_causal != before->is_causal || scoring->band != before->band;
    if (!hides_more || fill <= RN_HIGHEST_HARD_FILL) {
        return true;
    }

    scoring->soft = (rn_soft_mask){(float)fill, !has_bool_mask(node), before->is_causal};
    return before->band == 0;
}

/* Whether the node's output keeps its shape without the mask. */
static bool adds_no_rows(rn_prover *prover, const rn_node *node)
{
    const rn_value *query = node->inputs[RN_ATTENTION_QUERY];
    const rn_value *output = node->outputs[0];
    return rn_dim_same(query->fact.shape[0], output->fact.shape[0]) &&
           (rn_dim_same(token_count(query), token_count(output)) ||
            rn_dim_same(rn_prover_dim(prover, token_count(query)),
                        rn_prover_dim(prover, token_count(output))));
}

static rn_value *absorb_mask(rn_rewrite *rewrite)
{
    mask_proof proof = {rn_prover_open(rewrite->graph), .node = rn_attention_copy(rewrite->root)};
    rn_attention_node *node = &proof.node;
    rn_dim queries = token_count(node->inputs[RN_ATTENTION_QUERY]);
    rn_dim keys = token_count(node->inputs[RN_ATTENTION_KEY]);

    /* Without queries there is nothing to get wrong, so the proof may take it that there are some.
     */
    proof.prover.symbol = rn_dim_symbol_name(queries);
    proof.prover.least = 1;
    proof.shape[2] = queries;
    proof.shape[3] = keys;
    proof.lead = rn_prover_dim(&proof.prover, rn_dim_sub(rewrite->dims, keys, queries));

    rn_scoring before = node->params.scoring;
    bool is_proved = adds_no_rows(&proof.prover, rewrite->root) && take_limits(&proof) &&
                     keep_fill(node, &before, proof.fill);
    rn_rewrite_check(rewrite, rn_prover_close(&proof.prover));

    node->inputs[RN_ATTENTION_MASK] = NULL;
    node->params.scoring.mask_fill = 0.0f;
    return is_proved ? rn_attention_emit(rewrite, node) : NULL;
}

const rn_rule rn_attention_mask_rules[] = {
    {
        .name = "causal-mask-into-attention",
        .pattern = RN_OP(fused_attention, RN_ANY, RN_ANY, RN_ANY, RN_ANY),
        .build = absorb_mask,
    },
    {0},
};
