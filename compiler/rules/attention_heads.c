/* Has Attention read its heads where their projections left them, and write them side by side. */
#include "compiler/rules/attention_node.h"
#include "compiler/rules/emit.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/shared/params.h"

enum {
    ATTENTION
};

static const rn_permutation swap_heads_and_tokens = {4, {0, 2, 1, 3}};

/* The first input of the node that makes `value`, if that is an `op`; else NULL. */
static rn_value *input_of(const rn_value *value, rn_op_id op)
{
    const rn_node *node = value != NULL ? value->producer : NULL;
    return node != NULL && node->op->id == op && node->inputs[0]->fact.rank >= 0 ? node->inputs[0]
                                                                                 : NULL;
}

static rn_value *transposed_from(const rn_value *value, const rn_permutation *permutation)
{
    rn_value *source = input_of(value, RN_ID(transpose));
    if (source == NULL) {
        return NULL;
    }

    rn_permutation actual = rn_permutation_of(value->producer);
    return rn_permutation_same(&actual, permutation) ? source : NULL;
}

/* The elements of `whole` from `start` on along one axis. */
typedef struct {
    rn_value *whole;
    int axis;
    int64_t start;
} piece;

static bool holds_one_number(const rn_value *value)
{
    return value->fact.data != NULL && rn_fact_count(&value->fact) == 1;
}

static piece piece_of_split(const rn_value *value, rn_value *whole)
{
    const rn_node *node = value->producer;
    const rn_split_params *params = node->params;
    piece found = {whole, rn_axis(params->axis, whole->fact.rank), 0};

    for (int i = 0; node->outputs[i] != value; i++) {
        if (node->outputs[i] == NULL || !rn_dim_is_int(node->outputs[i]->fact.shape[found.axis])) {
            return (piece){0};
        }
        found.start += node->outputs[i]->fact.shape[found.axis].constant;
    }
    return found;
}

static piece piece_of_slice(const rn_node *node, rn_value *whole)
{
    const rn_value *starts = node->inputs[RN_SLICE_STARTS];
    const rn_value *axes = node->inputs[RN_SLICE_AXES];
    const rn_value *steps = node->inputs[RN_SLICE_STEPS];
    if (!holds_one_number(starts) || axes == NULL || !holds_one_number(axes) ||
        (steps != NULL && (!holds_one_number(steps) || rn_fact_int(&steps->fact, 0) != 1))) {
        return (piece){0};
    }

    int axis = rn_axis(rn_fact_int(&axes->fact, 0), whole->fact.rank);
    return (piece){whole, axis, rn_fact_int(&starts->fact, 0)};
}

/* Looks through a Split, a Slice, or a Gather of one index. `whole` is NULL for anything else. */
static piece piece_of(const rn_value *value)
{
    const rn_node *node = value != NULL ? value->producer : NULL;
    rn_value *whole = node != NULL && node->input_count > 0 ? input_of(value, node->op->id) : NULL;
    piece found = {0};

    if (whole == NULL) {
        return found;
    }
    if (node->op->id == RN_ID(split)) {
        found = piece_of_split(value, whole);
    } else if (node->op->id == RN_ID(slice)) {
        found = piece_of_slice(node, whole);
    } else if (node->op->id == RN_ID(gather) && holds_one_number(node->inputs[1])) {
        const rn_gather_params *params = node->params;
        int axis = rn_axis(params->axis, whole->fact.rank);
        found = (piece){whole, axis, rn_fact_int(&node->inputs[1]->fact, 0)};
    }
    return found.start >= 0 ? found : (piece){0};
}

/* Changes one of the queries, keys and values, and says whether it did. */
typedef bool absorb_fn(rn_rewrite *rewrite, rn_value **input, rn_attention_operand *operand);

/* `source` is [batch, tokens, ..., heads, size], and the operand is this one of its parts. */
static bool read_token_major(rn_rewrite *rewrite, rn_value *source, int64_t part, rn_value **input,
                             rn_attention_operand *operand)
{
    const rn_fact *fact = &source->fact;
    rn_dim heads = fact->shape[fact->rank - 2];
    rn_dim size = fact->shape[fact->rank - 1];
    rn_dim width = rn_dim_product(rewrite->dims, fact->shape + 2, fact->rank - 2);
    if (!rn_dim_is_int(width) || width.constant == 0) {
        return false;
    }

    *operand = (rn_attention_operand){true, heads.constant, size.constant,
                                      part * heads.constant * size.constant};
    *input = rn_emit_reshape(rewrite, source, (rn_dim[]){fact->shape[0], fact->shape[1], width}, 3);
    return true;
}

static bool absorb_transpose(rn_rewrite *rewrite, rn_value **input, rn_attention_operand *operand)
{
    rn_value *source = transposed_from(*input, &swap_heads_and_tokens);
    return source != NULL && read_token_major(rewrite, source, 0, input, operand);
}

/* Vision transformers turn [batch, tokens, 3, heads, size] as a whole, and then take it apart. */
static bool absorb_unstacking(rn_rewrite *rewrite, rn_value **input, rn_attention_operand *operand)
{
    static const rn_permutation parts_first = {5, {2, 0, 3, 1, 4}};
    const rn_value *squeezed = input_of(*input, RN_ID(reshape));
    const rn_value *taken = squeezed != NULL ? squeezed : *input;
    piece part = piece_of(taken);
    rn_value *source = transposed_from(part.whole, &parts_first);
    if (operand->is_token_major || source == NULL || part.axis != 0) {
        return false;
    }

    bool fits = rn_dim_is_int(part.whole->fact.shape[0]) &&
                part.start < part.whole->fact.shape[0].constant &&
                (taken->fact.rank == 4 || rn_dim_is(taken->fact.shape[0], 1));
    for (int axis = 0; axis < 4; axis++) {
        fits &= rn_dim_same((*input)->fact.shape[axis], part.whole->fact.shape[axis + 1]);
    }
    return fits && read_token_major(rewrite, source, part.start, input, operand);
}

static bool absorb_columns(rn_rewrite *rewrite, rn_value **input, rn_attention_operand *operand)
{
    (void)rewrite;
    piece columns = piece_of(*input);
    if (!operand->is_token_major || columns.whole == NULL || columns.whole->fact.rank != 3 ||
        columns.axis != 2 || !rn_dim_is_int(columns.whole->fact.shape[2]) ||
        columns.start >= columns.whole->fact.shape[2].constant) {
        return false;
    }

    operand->offset += columns.start;
    *input = columns.whole;
    return true;
}

/* [batch, heads, 1, tokens, size], expanded along its third axis and merged with the second. */
static bool absorb_repetition(rn_rewrite *rewrite, rn_value **input, rn_attention_operand *operand)
{
    const rn_value *expanded = input_of(*input, RN_ID(reshape));
    rn_value *source = input_of(expanded, RN_ID(expand));
    if (operand->is_token_major || source == NULL || source->fact.rank != 5 ||
        expanded->fact.rank != 5 || !rn_dim_is(source->fact.shape[2], 1)) {
        return false;
    }

    const rn_dim *from = source->fact.shape;
    const rn_dim *to = (*input)->fact.shape;
    const rn_dim shape[] = {from[0], from[1], from[3], from[4]};
    bool fits =
        rn_dim_same(to[0], from[0]) && rn_dim_same(to[2], from[3]) && rn_dim_same(to[3], from[4]);
    for (int axis = 0; axis < 5; axis++) {
        fits &= axis == 2 || rn_dim_same(expanded->fact.shape[axis], from[axis]);
    }

    if (fits) {
        *input = rn_emit_reshape(rewrite, source, shape, 4);
    }
    return fits;
}

static rn_value *absorb_from(rn_rewrite *rewrite, int first, absorb_fn *absorb)
{
    rn_attention_node node = rn_attention_copy(rewrite->root);
    bool changed = false;
    for (int i = first; i < RN_ATTENTION_MASK; i++) {
        changed |= absorb(rewrite, &node.inputs[i], &node.params.operands[i]);
    }
    return changed ? rn_attention_emit(rewrite, &node) : NULL;
}

static rn_value *split_heads(rn_rewrite *rewrite)
{
    return absorb_from(rewrite, RN_ATTENTION_QUERY, absorb_transpose);
}

static rn_value *unstack_heads(rn_rewrite *rewrite)
{
    return absorb_from(rewrite, RN_ATTENTION_QUERY, absorb_unstacking);
}

static rn_value *take_columns(rn_rewrite *rewrite)
{
    return absorb_from(rewrite, RN_ATTENTION_QUERY, absorb_columns);
}

static rn_value *group_queries(rn_rewrite *rewrite)
{
    return absorb_from(rewrite, RN_ATTENTION_KEY, absorb_repetition);
}

static bool puts_tokens_first(const rn_match *match)
{
    return transposed_from(match->root->outputs[0], &swap_heads_and_tokens) != NULL;
}

static rn_value *merge_heads(rn_rewrite *rewrite)
{
    rn_attention_node node = rn_attention_copy(rewrite->values[ATTENTION]->producer);
    node.params.output_is_token_major = true;

    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    return rn_emit_reshape(rewrite, rn_attention_emit(rewrite, &node), output->shape, output->rank);
}

const rn_rule rn_attention_head_rules[] = {
    {
        .name = "repeated-heads-into-attention",
        .pattern = RN_OP(fused_attention, RN_REST),
        .build = group_queries,
    },
    {
        .name = "head-split-into-attention",
        .pattern = RN_OP(fused_attention, RN_REST),
        .build = split_heads,
    },
    {
        .name = "unstacking-into-attention",
        .pattern = RN_OP(fused_attention, RN_REST),
        .build = unstack_heads,
    },
    {
        .name = "columns-into-attention",
        .pattern = RN_OP(fused_attention, RN_REST),
        .build = take_columns,
    },
    {
        .name = "head-merge-into-attention",
        .pattern = RN_OP(transpose, RN_OP_AS(ATTENTION, fused_attention, RN_REST)),
        .where = puts_tokens_first,
        .build = merge_heads,
    },
    {0},
};
