/*
 * Folds sequences in one order, whether vectors run along them or across them: a chunk is dealt
 * out to STRANDS partial results in turn, these are joined as a tree, and chunks are joined in f64.
 */
#include "ops/kernels/fold.h"

#include "ops/kernels/simd/functions.h"

#include <string.h>

enum {
    STRANDS = 16,
    STRAND_VECTORS = STRANDS / VEC_LANES,
    CHUNK = 64 * STRANDS,
};

_Static_assert(STRANDS % VEC_LANES == 0 && RN_FOLD_MAX_COUNT % VEC_LANES == 0, "whole vectors");

/* The strands of every sequence, and what is taken from its elements before they are raised. */
typedef struct {
    float strands[STRANDS][RN_FOLD_MAX_COUNT];
    float shifts[RN_FOLD_MAX_COUNT];
} tile;

/* What changes no bit of whatever it is joined with, not even the sign of a zero. */
VEC_INLINE vec neutral(rn_fold_kind kind)
{
    return vec_splat(kind == RN_FOLD_MIN ? INFINITY : kind == RN_FOLD_MAX ? -INFINITY : -0.0f);
}

VEC_INLINE vec term(rn_fold_kind kind, vec x, vec shift)
{
    switch (kind) {
    case RN_FOLD_SUM_ABS:
        return vec_abs(x);
    case RN_FOLD_SUM_SQUARES:
        return vec_mul(x, x);
    case RN_FOLD_LOG_SUM_EXP:
        return vec_exp_nonpositive(vec_sub(x, shift));
    default:
        return x;
    }
}

VEC_INLINE vec join(rn_fold_kind kind, vec so_far, vec next)
{
    switch (kind) {
    case RN_FOLD_MIN:
        return vec_min_or_nan(next, so_far);
    case RN_FOLD_MAX:
        return vec_max_or_nan(next, so_far);
    default:
        return vec_add(so_far, next);
    }
}

/*
 * Deals one contiguous sequence out to the strands, which are the lanes of STRAND_VECTORS vectors.
 */
VEC_INLINE void deal_row(rn_fold_kind kind, const float *row, size_t length, vec shift,
                         vec *strands)
{
    VEC_UNROLL
    for (size_t v = 0; v < STRAND_VECTORS; v++) {
        strands[v] = neutral(kind);
    }

    size_t j = 0;
    for (; j + STRANDS <= length; j += STRANDS) {
        VEC_UNROLL
        for (size_t v = 0; v < STRAND_VECTORS; v++) {
            vec x = vec_load(row + j + v * VEC_LANES);
            strands[v] = join(kind, strands[v], term(kind, x, shift));
        }
    }

    for (size_t v = 0; j < length; v++, j += VEC_LANES) {
        size_t rest = RN_MIN(length - j, VEC_LANES);
        vec next = term(kind, vec_load_partial(row + j, rest), shift);
        strands[v] = join(kind, strands[v], vec_select(vec_first_lanes(rest), next, neutral(kind)));
    }
}

/* Turns the strands of VEC_LANES rows at a time, so that the tree can be climbed across rows. */
VEC_INLINE void deal_rows(rn_fold_kind kind, const rn_sequences *chunk, tile *state)
{
    for (size_t first = 0; first < chunk->count; first += VEC_LANES) {
        vec squares[STRAND_VECTORS][VEC_LANES];
        for (size_t i = 0; i < VEC_LANES; i++) {
            bool is_there = first + i < chunk->count;
            const float *row = chunk->data + (is_there ? first + i : 0) * chunk->spacing;
            vec shift =
                kind == RN_FOLD_LOG_SUM_EXP ? vec_splat(state->shifts[first + i]) : vec_zero();

            vec strands[STRAND_VECTORS];
            deal_row(kind, row, is_there ? chunk->length : 0, shift, strands);
            for (size_t v = 0; v < STRAND_VECTORS; v++) {
                squares[v][i] = strands[v];
            }
        }

        for (size_t v = 0; v < STRAND_VECTORS && v * VEC_LANES < chunk->length; v++) {
            vec_transpose(squares[v]);
            for (size_t i = 0; i < VEC_LANES; i++) {
                vec_store(&state->strands[v * VEC_LANES + i][first], squares[v][i]);
            }
        }
    }
}

VEC_INLINE void deal_columns(rn_fold_kind kind, const rn_sequences *chunk, tile *state)
{
    const size_t count = chunk->count;
    for (size_t j = 0; j < chunk->length; j++) {
        const float *row = chunk->data + j * chunk->stride;
        float *strand = state->strands[j % STRANDS];

        for (size_t i = 0; i < count; i += VEC_LANES) {
            vec shift = kind == RN_FOLD_LOG_SUM_EXP ? vec_load(state->shifts + i) : vec_zero();
            vec next = term(kind, vec_load_up_to(row + i, count - i), shift);
            vec_store(strand + i, j < STRANDS ? next : join(kind, vec_load(strand + i), next));
        }
    }
}

/* Rows this short would leave most lanes idle, so they are turned into columns, in the strands. */
static rn_sequences as_columns(const rn_sequences *rows, tile *state)
{
    for (size_t j = 0; j < rows->length; j++) {
        for (size_t i = 0; i < rows->count; i++) {
            state->strands[j][i] = rows->data[i * rows->spacing + j];
        }
    }
    return (rn_sequences){state->strands[0], rows->count, 1, rows->length, RN_FOLD_MAX_COUNT};
}

/* Leaves the results in strand 0. */
VEC_INLINE void fold_chunk(rn_fold_kind kind, const rn_sequences *chunk, tile *state)
{
    if (chunk->spacing == 1 && (chunk->stride != 1 || chunk->length == 1)) {
        deal_columns(kind, chunk, state);
    } else if (chunk->length < STRANDS / 2) {
        rn_sequences columns = as_columns(chunk, state);
        deal_columns(kind, &columns, state);
    } else {
        deal_rows(kind, chunk, state);
    }

    size_t used = RN_MIN(chunk->length, STRANDS);
    for (size_t half = STRANDS / 2; half > 0; half /= 2) {
        for (size_t s = half; s < used; s++) {
            float *into = state->strands[s - half];
            for (size_t i = 0; i < chunk->count; i += VEC_LANES) {
                vec_store(into + i,
                          join(kind, vec_load(into + i), vec_load(state->strands[s] + i)));
            }
        }
        used = RN_MIN(used, half);
    }
}

VEC_INLINE double join_chunks(rn_fold_kind kind, double so_far, double next)
{
    switch (kind) {
    case RN_FOLD_MIN:
        return next < so_far || isnan(next) ? next : so_far;
    case RN_FOLD_MAX:
        return next > so_far || isnan(next) ? next : so_far;
    default:
        return so_far + next;
    }
}

VEC_INLINE void fold_as(rn_fold_kind kind, const rn_sequences *sequences, tile *state,
                        double *results)
{
    for (size_t done = 0; done < sequences->length; done += CHUNK) {
        rn_sequences chunk = *sequences;
        chunk.data += done * chunk.stride;
        chunk.length = RN_MIN(chunk.length - done, CHUNK);
        fold_chunk(kind, &chunk, state);

        for (size_t i = 0; i < chunk.count; i++) {
            double next = state->strands[0][i];
            results[i] = done == 0 ? next : join_chunks(kind, results[i], next);
        }
    }
}

static void fold_max(const rn_sequences *sequences, tile *state, double *results)
{
    fold_as(RN_FOLD_MAX, sequences, state, results);
}

static void fold_log_sum_exp(const rn_sequences *sequences, tile *state, double *results)
{
    fold_max(sequences, state, results);
    memset(state->shifts, 0, sizeof state->shifts);
    for (size_t i = 0; i < sequences->count; i++) {
        state->shifts[i] = (float)results[i];
    }

    fold_as(RN_FOLD_LOG_SUM_EXP, sequences, state, results);
    for (size_t i = 0; i < sequences->count; i++) {
        double largest = state->shifts[i];
        results[i] = isfinite(largest) ? largest + log(results[i]) : largest;
    }
}

static void fold(rn_fold_kind kind, const rn_sequences *sequences, double *results)
{
    tile state;

    switch (kind) {
    case RN_FOLD_SUM:
        fold_as(RN_FOLD_SUM, sequences, &state, results);
        break;
    case RN_FOLD_SUM_ABS:
        fold_as(RN_FOLD_SUM_ABS, sequences, &state, results);
        break;
    case RN_FOLD_SUM_SQUARES:
        fold_as(RN_FOLD_SUM_SQUARES, sequences, &state, results);
        break;
    case RN_FOLD_LOG_SUM_EXP:
        fold_log_sum_exp(sequences, &state, results);
        break;
    case RN_FOLD_MIN:
        fold_as(RN_FOLD_MIN, sequences, &state, results);
        break;
    case RN_FOLD_MAX:
        fold_max(sequences, &state, results);
        break;
    }
}

static size_t find(const float *input, size_t count, float value)
{
    bool wants_nan = isnan(value);

    size_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        vec x = vec_load(input + i);
        if (vec_mask_any(wants_nan ? vec_is_nan(x) : vec_equal(x, vec_splat(value)))) {
            break;
        }
    }

    while (i < count && !(wants_nan ? isnan(input[i]) : input[i] == value)) {
        i++;
    }
    return i;
}

RN_KERNELS(fold) = {
    .fold = fold,
    .find = find,
};
