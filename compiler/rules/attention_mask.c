/* Proves an Attention's mask causal or banded, which saves its work and lets the node stream. */
#include "compiler/analysis/closed_form.h"
#include "compiler/rules/attention_node.h"

/* A mask with a higher fill than this is there to bias the scores, and not to hide keys. */
static const double highest_fill = -1e4;

/* No score makes up for a fill as low as this, or for minus infinity. */
static const double highest_hard_fill = -1e30;

static rn_dim token_count(const rn_value *operand)
{
    return operand->fact.shape[operand->fact.rank - 2];
}

static bool has_bool_mask(const rn_attention_node *node)
{
    return node->inputs[RN_ATTENTION_MASK]->fact.dtype == RN_BOOL;
}

static double fill_of(const rn_attention_node *node, const rn_closed_form *mask)
{
    return has_bool_mask(node) ? node->params.scoring.mask_fill : mask->outside;
}

/* Whether the mask leaves the scores alone inside its terms, and hides the keys outside them. */
static bool shows_inside(const rn_attention_node *node, const rn_closed_form *mask)
{
    bool hides_outside =
        fill_of(node, mask) <= highest_fill && (!has_bool_mask(node) || mask->outside == 0.0);
    return (mask->inside != 0.0) == has_bool_mask(node) && (mask->count == 0 || hides_outside);
}

/*
 * Records a finite fill, if it hides keys that the node did not hide `before`. False if the kernel
 * could not tell those from the keys that it did.
 */
static bool keep_fill(rn_attention_node *node, const rn_scoring *before, double fill)
{
    rn_scoring *scoring = &node->params.scoring;
    bool hides_more = scoring->is_causal != before->is_causal || scoring->band != before->band;
    if (!hides_more || fill <= highest_hard_fill) {
        return true;
    }

    scoring->soft = (rn_soft_mask){(float)fill, !has_bool_mask(node), before->is_causal};
    return before->band == 0;
}

/* `lead` is how many more keys there are than queries. */
static bool take_term(const rn_prover *prover, const rn_linear *term, rn_dim lead,
                      rn_scoring *scoring)
{
    for (int back = 2; back < RN_CLOSED_FORM_RANK; back++) {
        if (!rn_dim_is(term->slopes[back], 0)) {
            return false;
        }
    }

    /* key <= query + lead */
    if (rn_dim_is(term->slopes[0], -1) && rn_dim_is(term->slopes[1], 1)) {
        scoring->is_causal = true;
        return rn_dim_same(term->constant, lead);
    }

    /* key > query + lead - band */
    rn_dim band = rn_dim_affine(prover->dims, rn_dim_add(prover->dims, term->constant, lead), 1, 1);
    if (!rn_dim_is(term->slopes[0], 1) || !rn_dim_is(term->slopes[1], -1) || !rn_dim_is_int(band) ||
        band.constant < 1) {
        return false;
    }
    scoring->band = scoring->band > 0 ? RN_MIN(scoring->band, band.constant) : band.constant;
    return true;
}

/* Whether the node's output keeps its shape without the mask. */
static bool adds_no_rows(const rn_prover *prover, const rn_node *node)
{
    const rn_value *query = node->inputs[RN_ATTENTION_QUERY];
    const rn_value *output = node->outputs[0];
    return rn_dim_same(query->fact.shape[0], output->fact.shape[0]) &&
           rn_dim_same(rn_prover_dim(prover, token_count(query)),
                       rn_prover_dim(prover, token_count(output)));
}

static rn_value *absorb_mask(rn_rewrite *rewrite)
{
    rn_attention_node node = rn_attention_copy(rewrite->root);
    const rn_value *mask = node.inputs[RN_ATTENTION_MASK];
    rn_dim sizes[] = {token_count(node.inputs[RN_ATTENTION_QUERY]),
                      token_count(node.inputs[RN_ATTENTION_KEY])};

    /*
     * Without queries there is nothing to get wrong, so the proof may take it that there are some.
     */
    rn_prover prover = {.dims = rewrite->dims, .positive = rn_dim_symbol_name(sizes[0])};
    rn_closed_form form;
    if (!adds_no_rows(&prover, rewrite->root) || !rn_closed_form_of(&prover, mask, &form) ||
        form.is_linear || !rn_closed_form_broadcasts(&prover, &form, &mask->fact, sizes, 2)) {
        return NULL;
    }
    if (form.count == 1 && !shows_inside(&node, &form)) {
        rn_closed_form_flip(&prover, &form);
    }

    /* Every query must see its own key: with all keys hidden, a finite fill is no longer -inf. */
    rn_dim lead = rn_prover_dim(&prover, rn_dim_sub(rewrite->dims, sizes[1], sizes[0]));
    bool is_proved = shows_inside(&node, &form) && (form.count == 0 || rn_dim_lowest(lead) >= 0);
    rn_scoring before = node.params.scoring;
    for (int i = 0; is_proved && i < form.count; i++) {
        is_proved = take_term(&prover, &form.terms[i], lead, &node.params.scoring);
    }

    is_proved = is_proved && keep_fill(&node, &before, fill_of(&node, &form));

    node.inputs[RN_ATTENTION_MASK] = NULL;
    node.params.scoring.mask_fill = 0.0f;
    return is_proved ? rn_attention_emit(rewrite, &node) : NULL;
}

const rn_rule rn_attention_mask_rules[] = {
    {
        .name = "causal-mask-into-attention",
        .pattern = RN_OP(fused_attention, RN_ANY, RN_ANY, RN_ANY, RN_ANY),
        .build = absorb_mask,
    },
    {0},
};
