/*
 * Lets attention stream in whatever form it is written. A node that sums over the keys becomes a
 * ScanWindows, along with all before it that has two time axes, if the keys outside some window are
 * proved to count for nothing.
 */
#include "compiler/analysis/axes.h"
#include "compiler/analysis/time_map.h"
#include "compiler/rules/attention_node.h"
#include "compiler/rules/per_query/rebuild.h"
#include "ops/linalg/fused.h"
#include "ops/movement/concat.h"
#include "runtime/optimize/outline.h"
#include "runtime/stream/plan/position.h"

#include <math.h>
#include <string.h>

static bool is_time(rn_dim size)
{
    return rn_dim_mentions(size, RN_LENGTH_SYMBOL);
}

static int token_axis(const rn_value *operand)
{
    return operand->fact.rank - 2;
}

static bool find_mask(const rn_node *node, rn_score_matrix *matrix)
{
    rn_value *mask = node->inputs[RN_ATTENTION_MASK];
    const rn_value *values = node->inputs[RN_ATTENTION_VALUE];
    if (mask == NULL || mask->fact.rank < 2 || node->inputs[RN_ATTENTION_LAST_KEYS] != NULL) {
        return false;
    }

    *matrix = rn_score_matrix_of(mask, mask->fact.rank - 2, mask->fact.rank - 1);
    matrix->shape[matrix->key_axis] = values->fact.shape[token_axis(values)];
    matrix->leaves_out_zeros = mask->fact.dtype == RN_BOOL;

    /* An Attention streams by itself with a mask of the keys alone. */
    return rn_only_time_axis(&node->outputs[0]->fact) == token_axis(node->outputs[0]) &&
           is_time(matrix->shape[matrix->key_axis]) && is_time(matrix->shape[matrix->query_axis]);
}

/* Finds the input that has the output's time axis, and another that the node sums over. */
static bool find_matrix(const rn_node *node, rn_dims *dims, rn_score_matrix *matrix)
{
    int time = rn_only_time_axis(&node->outputs[0]->fact);
    if (time == RN_NO_AXIS || node->op->id == RN_ID(fused_attention)) {
        return time != RN_NO_AXIS && find_mask(node, matrix);
    }

    for (int i = 0; i < (node->op->id == RN_ID(matmul) ? RN_PRODUCT_BIAS : 1); i++) {
        *matrix = rn_score_matrix_of(node->inputs[i], RN_NO_AXIS, RN_NO_AXIS);
        matrix->leaves_out_zeros = node->op->id != RN_ID(reduce_max);

        rn_axis_map map;
        bool is_mapped = rn_node_map_axes(node, dims, i, &map);
        for (int axis = 0; is_mapped && axis < matrix->rank; axis++) {
            if (is_time(matrix->shape[axis])) {
                *(map.at[axis] == time ? &matrix->query_axis : &matrix->key_axis) = axis;
            }
        }
        if (matrix->query_axis != RN_NO_AXIS && matrix->key_axis != RN_NO_AXIS) {
            return true;
        }
    }
    return false;
}

static bool sums_over_keys(const rn_match *match)
{
    rn_score_matrix matrix;
    return rn_note_find(match->root->outputs[0]->notes, &rn_note_obstacle) == NULL &&
           find_matrix(match->root, match->graph->dims, &matrix);
}

/* What an Attention's scores hold where its mask has this element. */
static rn_element fill_of(const rn_node *node, rn_element mask)
{
    if (node->inputs[RN_ATTENTION_MASK]->fact.dtype != RN_BOOL) {
        return (rn_element){mask.lowest, mask.highest, .adds_data = true};
    }

    double fill = ((const rn_attention_params *)node->params)->scoring.mask_fill;
    return rn_element_is(mask, 0) ? (rn_element){fill, .highest = fill} : (rn_element){0};
}

static bool find_window(rn_rebuilder *state, const rn_score_matrix *matrix)
{
    const rn_node *node = state->rewrite->root;
    rn_key_window *window = &state->params.window;

    /* Each Softmax that this relies on is checked as it is rebuilt. */
    state->prover.fills_hide = true;

    const rn_attention_params *fused = node->op->id == RN_ID(fused_attention) ? node->params : NULL;
    if (fused != NULL && fused->scoring.is_causal) {
        *window = (rn_key_window){1, .ahead = state->grid.lead};
    } else if (!rn_find_keys_ahead(&state->prover, matrix, window) ||
               (fused != NULL && matrix->leaves_out_zeros &&
                fused->scoring.mask_fill > RN_HIGHEST_FILL)) {
        return false;
    }

    rn_find_keys_behind(&state->prover, matrix, window);
    state->prover.fills_hide = false;
    state->grid.reach = rn_key_window_reach(*window);
    return true;
}

/* A causal Attention takes its one query to be at the last key, as it then is. */
static rn_value *rebuild_attention(rn_rebuilder *state, const rn_score_matrix *mask)
{
    rn_rewrite *rewrite = state->rewrite;
    rn_attention_node node = rn_attention_copy(rewrite->root);
    rn_key_window window = state->params.window;

    rn_element fill = {-INFINITY, .highest = -INFINITY};
    if (!node.params.scoring.is_causal) {
        fill = fill_of(rewrite->root, rn_element_outside(&state->prover, mask, window));
    } else if (window.behind != RN_ALL_KEYS) {
        fill = fill_of(rewrite->root, rn_element_behind(&state->prover, mask, window));
    }
    if (fill.highest > RN_HIGHEST_FILL || node.params.scoring.soft.fill != 0 ||
        node.params.scoring.band > 0) {
        return rn_rebuilder_refuse(state, rewrite->root);
    }

    if (rn_element_is(rn_element_inside(&state->prover, mask, window), mask->leaves_out_zeros)) {
        node.inputs[RN_ATTENTION_MASK] = NULL;
    }

    for (int i = 0; i <= RN_ATTENTION_MASK && node.inputs[i] != NULL; i++) {
        bool has_queries = i == RN_ATTENTION_QUERY || i == RN_ATTENTION_MASK;
        int axis = token_axis(node.inputs[i]);

        rn_places places = {0};
        places.at[axis] = has_queries ? &state->query : &state->key;
        if (i == RN_ATTENTION_MASK && !rn_dim_is(node.inputs[i]->fact.shape[axis + 1], 1)) {
            places.at[axis + 1] = &state->key;
        }
        node.inputs[i] = rn_rebuild(state, node.inputs[i], &places);
    }

    rn_node_spec spec = {
        .op = rewrite->root->op,
        .params = &node.params,
        .inputs = node.inputs,
        .input_count = RN_ATTENTION_INPUT_COUNT,
        .output_count = RN_ATTENTION_OUTPUT_COUNT,
    };
    rn_node *rebuilt = rn_rewrite_emit_node(rewrite, &spec);
    if (rebuilt == NULL) {
        return NULL;
    }

    rn_rebuilder_add_peaks(state, fill, rebuilt->outputs[RN_ATTENTION_PEAKS]);
    return rebuilt->outputs[RN_ATTENTION_RESULT];
}

/*
 * Where the weights are masked again after the softmax, a query without keys has only zeros, and
 * the fill does no harm.
 */
static void excuse_blind_queries(rn_rebuilder *state, const rn_score_matrix *matrix)
{
    rn_rewrite *rewrite = state->rewrite;
    rn_element outside = rn_element_outside(&state->prover, matrix, state->params.window);
    if (state->peak_count != 1 || !rn_element_is(outside, 0)) {
        return;
    }

    rn_places places = {0};
    places.at[matrix->query_axis] = &state->query;
    places.at[matrix->key_axis] = &state->key;
    rn_value *weights = rn_rebuild(state, matrix->value, &places);
    rn_value *most = rn_emit_reduce_max(rewrite, weights, matrix->key_axis);

    rn_value *peaks = state->peaks[0];
    if (most != NULL && rn_fact_same_shape(&most->fact, &peaks->fact)) {
        rn_value *is_blind =
            RN_EMIT(rewrite, equal, NULL, most, rn_rewrite_scalar(rewrite, most->fact.dtype, 0));
        state->peaks[0] = RN_EMIT(rewrite, where, NULL, is_blind,
                                  rn_rewrite_scalar(rewrite, peaks->fact.dtype, 0), peaks);
    }
}

static rn_value *rebuild_root(rn_rebuilder *state, const rn_score_matrix *matrix, int time)
{
    const rn_node *root = state->rewrite->root;
    if (root->op->id == RN_ID(fused_attention)) {
        return rebuild_attention(state, matrix);
    }

    rn_places places = {0};
    places.at[time] = &state->query;
    rn_value *result = rn_rebuild_node(state, root, &places);

    if (root->op->id == RN_ID(reduce_max)) {
        rn_rebuilder_add_peaks(
            state, rn_element_outside(&state->prover, matrix, state->params.window), result);
    } else if (result != NULL) {
        excuse_blind_queries(state, matrix);
    }
    return result;
}

static rn_value *join_peaks(rn_rebuilder *state)
{
    rn_rewrite *rewrite = state->rewrite;
    if (state->params.fill == -INFINITY) {
        return rn_rewrite_scalar(rewrite, RN_F32, 0);
    }

    for (int i = 0; i < state->peak_count && state->peak_count > 1; i++) {
        state->peaks[i] =
            RN_EMIT(rewrite, reshape, NULL, rn_emit_rounding_cast(rewrite, state->peaks[i], RN_F32),
                    rn_emit_axes(rewrite, (int[]){-1}, 1));
    }
    return RN_EMIT_LIST(rewrite, concat, &(rn_concat_params){0}, state->peaks, state->peak_count);
}

static rn_value *emit_scan(rn_rebuilder *state, const rn_score_matrix *matrix, int time)
{
    rn_rewrite *rewrite = state->rewrite;

    rn_value *outputs[RN_WINDOW_BODY_OUTPUTS];
    outputs[RN_WINDOW_RESULT] =
        rn_emit_swap_with_first(rewrite, rebuild_root(state, matrix, time), time);
    outputs[RN_WINDOW_PEAKS] = join_peaks(state);

    /* The keys' positions tell the last query where the signal ends, if no other input does. */
    if (memchr(state->params.roles, RN_BY_KEY, (size_t)state->input_count) == NULL) {
        rn_rebuilder_position(state, &state->key);
    }

    rn_value *inputs[1 + RN_MOST_WINDOWED_INPUTS] = {rn_rewrite_dims(rewrite, &state->queries, 1)};
    memcpy(inputs + 1, state->inputs, sizeof state->inputs);

    rn_node_spec spec = {RN_NEED(rewrite, scan_windows), &state->params, inputs,
                         .input_count = 1 + state->input_count};
    rn_outline body = {state->pieces, state->input_count, outputs, RN_WINDOW_BODY_OUTPUTS};
    return rn_emit_swap_with_first(rewrite, rn_rewrite_emit_with_body(rewrite, &spec, &body), time);
}

static void explain(rn_rewrite *rewrite, const char *reason)
{
    rn_arena *arena = rewrite->graph->arena;
    rn_note_data data = {.pointer = rn_arena_copy_string(arena, reason)};

    if (data.pointer == NULL ||
        rn_note_set(&rewrite->root->outputs[0]->notes, &rn_note_obstacle, data, arena) != RN_OK) {
        rewrite->status = RN_FAIL_MEMORY();
    }
}

static void explain_obstacle(const rn_rebuilder *state)
{
    char reason[RN_MESSAGE_CAPACITY / 2];
    rn_text text = rn_text_over(reason, sizeof reason);

    rn_text_append(&text, "its mask would let it stream, but Runnel has no rule to run ");
    rn_text_append_node(&text, state->obstacle != NULL ? state->obstacle : state->rewrite->root);
    rn_text_append(&text, " for one query at a time. Scores may depend on the query, the key and "
                          "their distance, but not on the signal's length");
    explain(state->rewrite, reason);
}

static rn_value *lower(rn_rebuilder *state, const rn_score_matrix *matrix, int time)
{
    rn_rewrite *rewrite = state->rewrite;

    if (!rn_score_grid_init(&state->grid, rewrite->graph, state->queries,
                            matrix->shape[matrix->key_axis])) {
        explain(rewrite, "its queries and keys do not advance together, and Runnel has no rule for "
                         "that: give both the same frames, or the keys a prefix of a fixed length");
        return NULL;
    }

    state->keys = rn_dim_affine(rewrite->dims, state->queries, 1, state->grid.lead);
    state->prover.symbol = RN_LENGTH_SYMBOL;
    state->prover.least = state->grid.lengths.at[0];
    state->prover.sizes_agree = true;
    rn_prover_assume_not_empty(&state->prover, state->queries);
    if (!find_window(state, matrix)) {
        explain(rewrite, state->prover.has_masked_by_position
                             ? "Runnel cannot prove that its mask hides the keys far ahead. If it "
                               "does, build it by comparing positions, with a fill of minus "
                               "infinity; if not, the model needs all of time"
                             : RN_SEES_ALL_KEYS);
        return NULL;
    }

    rn_value *result = emit_scan(state, matrix, time);
    if (result == NULL && rewrite->lacks_operator) {
        explain(rewrite, rn_last_error());
    } else if (result == NULL && rewrite->status != RN_OUT_OF_MEMORY) {
        explain_obstacle(state);
    }
    return result;
}

static rn_value *scan_windows(rn_rewrite *rewrite)
{
    rn_score_matrix matrix;
    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    int time = rn_only_time_axis(output);

    rn_rebuilder *state = RN_ARENA_NEW(rewrite->graph->arena, rn_rebuilder, 1);
    if (state == NULL || !find_matrix(rewrite->root, rewrite->dims, &matrix)) {
        rn_rewrite_check(rewrite, state != NULL ? RN_OK : RN_FAIL_MEMORY());
        return NULL;
    }

    state->rewrite = rewrite;
    state->prover = rn_prover_open(rewrite->graph);
    state->work.allocator = rewrite->graph->arena->allocator;
    state->queries = output->shape[time];
    state->window_size = rn_dim_opaque_size(rewrite->dims);
    state->query = rn_place_make(1, 0, rn_sampled_int(0));
    state->key = rn_place_make(0, 1, rn_sampled_int(0));
    state->params.fill = -INFINITY;

    rn_value *result = lower(state, &matrix, time);
    rn_arena_release(&state->work);
    if (rn_prover_close(&state->prover) != RN_OK) {
        rewrite->status = RN_OUT_OF_MEMORY;
    }
    return result;
}

/* A stream keeps frames in time's order, and would otherwise copy the whole cache for each push. */
static rn_value *put_tokens_first(rn_rewrite *rewrite)
{
    rn_attention_node node = rn_attention_copy(rewrite->root);
    bool changed = false;

    for (int i = RN_ATTENTION_KEY; i <= RN_ATTENTION_VALUE; i++) {
        const rn_fact *fact = &node.inputs[i]->fact;
        if (fact->rank != 4 || rn_only_time_axis(fact) != token_axis(node.inputs[i])) {
            continue;
        }

        rn_attention_operand *operand = &node.params.operands[i];
        *operand =
            (rn_attention_operand){true, fact->shape[1].constant, .size = fact->shape[3].constant};
        rn_dim shape[] = {fact->shape[0], fact->shape[2],
                          rn_dim_int(operand->heads * operand->size)};
        rn_value *turned =
            rn_emit_transpose(rewrite, node.inputs[i], &(rn_permutation){4, {0, 2, 1, 3}});
        node.inputs[i] = rn_emit_reshape(rewrite, turned, shape, RN_COUNT_OF(shape));
        changed = true;
    }
    return changed ? rn_attention_emit(rewrite, &node) : NULL;
}

const rn_rule rn_per_query_rules[] = {
    {
        .name = "cache-tokens-first",
        .pattern = RN_OP(fused_attention, RN_REST),
        .build = put_tokens_first,
    },
    {
        .name = "attention-by-windows",
        .pattern = RN_EITHER(RN_OP(fused_attention, RN_REST), RN_OP(matmul, RN_REST),
                             RN_OP(reduce_max, RN_REST), RN_OP(reduce_sum, RN_REST)),
        .where = sums_over_keys,
        .build = scan_windows,
    },
    {0},
};
