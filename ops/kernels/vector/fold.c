/*
 * Folds sequences in one order, whether vectors run along them or across them: a chunk is dealt
 * out to STRANDS partial results in turn, these are joined as a tree, and chunks are joined in f64.
 */
#include "ops/kernels/fold.h"

#include "ops/kernels/simd/functions.h"
#include "ops/kernels/transpose.h"

#include <string.h>

enum {
    STRANDS = 16,
    STRAND_VECTORS = STRANDS / VEC_LANES,
    CHUNK = 64 * STRANDS,

    /* Short rows end before the hardware has noticed them, so later ones are sent for. */
    CACHE_LINE = 16,
    ROWS_AHEAD = 8,
    FLOATS_AHEAD = 512,
};

_Static_assert(STRANDS % VEC_LANES == 0 && RN_FOLD_MAX_COUNT % VEC_LANES == 0, "whole vectors");

/* The strands of every sequence, and what is taken from its elements before they are raised. */
typedef struct {
    _Alignas(vec) float strands[STRANDS][RN_FOLD_MAX_COUNT];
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
        __builtin_prefetch(row + j + FLOATS_AHEAD);
        VEC_UNROLL
        for (size_t v = 0; v < STRAND_VECTORS; v++) {
            vec x = vec_load(row + j + v * VEC_LANES);
            strands[v] = join(kind, strands[v], term(kind, x, shift));
        }
    }

    VEC_UNROLL
    for (size_t v = 0; v < STRAND_VECTORS; v++, j += VEC_LANES) {
        if (j >= length) {
            break;
        }
        size_t rest = RN_MIN(length - j, VEC_LANES);
        vec next = term(kind, vec_load_partial(row + j, rest), shift);
        strands[v] = join(kind, strands[v], vec_select(vec_first_lanes(rest), next, neutral(kind)));
    }
}

/* The tree joins the upper half of the strands to the lower, again and again. */
VEC_INLINE size_t parent_strand(size_t strand)
{
    return strand - ((size_t)1 << (31 - __builtin_clz((unsigned)strand)));
}

VEC_INLINE vec climb_tree(rn_fold_kind kind, vec *strands, size_t count)
{
    VEC_UNROLL
    for (size_t s = count - 1; s > 0; s--) {
        strands[parent_strand(s)] = join(kind, strands[parent_strand(s)], strands[s]);
    }
    return strands[0];
}

/* Turns the strands of VEC_LANES rows at a time, so that the tree's top is climbed across rows. */
VEC_INLINE void fold_rows(rn_fold_kind kind, const rn_sequences *chunk, tile *state)
{
    for (size_t first = 0; first < chunk->count; first += VEC_LANES) {
        vec square[VEC_LANES];
        for (size_t i = 0; i < VEC_LANES; i++) {
            bool is_there = first + i < chunk->count;
            const float *row = chunk->data + (is_there ? first + i : 0) * chunk->spacing;
            vec shift =
                kind == RN_FOLD_LOG_SUM_EXP ? vec_splat(state->shifts[first + i]) : vec_zero();

            vec strands[STRAND_VECTORS];
            deal_row(kind, row, is_there ? chunk->length : 0, shift, strands);
            square[i] = climb_tree(kind, strands, STRAND_VECTORS);
        }

        vec_transpose(square);
        vec_store(state->strands[0] + first, climb_tree(kind, square, VEC_LANES));
    }
}

VEC_INLINE void deal_vector(rn_fold_kind kind, const float *row, const tile *state,
                            const float *so_far, float *strand, size_t i, size_t lanes)
{
    vec shift = kind == RN_FOLD_LOG_SUM_EXP ? vec_load(state->shifts + i) : vec_zero();
    vec next = term(kind, vec_load_up_to(row + i, lanes), shift);
    vec_store(strand + i, join(kind, vec_load(so_far + i), next));
}

/* The chunk is a copy, which no store can change. */
VEC_INLINE void fold_columns(rn_fold_kind kind, const rn_sequences chunk, tile *state)
{
    _Alignas(vec) float nothing[RN_FOLD_MAX_COUNT];
    for (size_t i = 0; i < chunk.count; i += VEC_LANES) {
        vec_store(nothing + i, neutral(kind));
    }

    for (size_t j = 0; j < chunk.length; j++) {
        const float *row = chunk.data + j * chunk.stride;
        float *strand = state->strands[j % STRANDS];
        const float *so_far = j < STRANDS ? nothing : strand;

        size_t i = 0;
        for (; i + CACHE_LINE <= chunk.count; i += CACHE_LINE) {
            __builtin_prefetch(row + i + ROWS_AHEAD * chunk.stride);
            VEC_UNROLL
            for (size_t v = 0; v < CACHE_LINE; v += VEC_LANES) {
                deal_vector(kind, row, state, so_far, strand, i + v, VEC_LANES);
            }
        }
        for (; i < chunk.count; i += VEC_LANES) {
            deal_vector(kind, row, state, so_far, strand, i, chunk.count - i);
        }
    }

    size_t used = RN_MIN(chunk.length, STRANDS);
    for (size_t s = used - 1; s > 0; s--) {
        float *into = state->strands[parent_strand(s)];
        for (size_t i = 0; i < chunk.count; i += VEC_LANES) {
            vec_store(into + i, join(kind, vec_load(into + i), vec_load(state->strands[s] + i)));
        }
    }
}

/* Rows this short would leave most lanes idle, so they become columns, in the strands they leave.
 */
static rn_sequences as_columns(const rn_sequences *rows, tile *state)
{
    float *columns = (float *)state->strands + STRANDS / 2 * RN_FOLD_MAX_COUNT;
    RN_IN_TABLE(rn_transpose_kernels)
        .transpose(columns, RN_FOLD_MAX_COUNT, rows->data, (ptrdiff_t)rows->spacing,
                   (ptrdiff_t)rows->length, (ptrdiff_t)rows->count);
    return (rn_sequences){columns, rows->count, 1, rows->length, RN_FOLD_MAX_COUNT};
}

/* Leaves the results in strand 0. */
VEC_INLINE void fold_chunk(rn_fold_kind kind, const rn_sequences *chunk, tile *state)
{
    bool are_columns = chunk->spacing == 1 && (chunk->stride != 1 || chunk->length == 1);
    if (are_columns || chunk->length < STRANDS / 2) {
        fold_columns(kind, are_columns ? *chunk : as_columns(chunk, state), state);
    } else {
        fold_rows(kind, chunk, state);
    }
}

static double join_chunks(rn_fold_kind kind, double so_far, double next)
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

static __attribute__((noinline)) void take_chunk(rn_fold_kind kind, const float *folds,
                                                 bool is_first, double *results, size_t count)
{
    for (size_t i = 0; is_first && i < count; i++) {
        results[i] = folds[i];
    }
    for (size_t i = 0; !is_first && i < count; i++) {
        results[i] = join_chunks(kind, results[i], folds[i]);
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

        take_chunk(kind, state->strands[0], done == 0, results, chunk.count);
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

/* Goes through the places towards the preferred end, so that the last match is the one to keep. */
static void find_across(const rn_sequences *sequences, const float *values, bool wants_last,
                        uint32_t *places)
{
    const rn_sequences all = *sequences;
    for (size_t i = 0; i < all.count; i += VEC_LANES) {
        size_t rest = all.count - i;
        vec wanted = vec_load_up_to(values + i, rest);
        vec found = vec_zero();

        for (size_t step = 0; step < all.length; step++) {
            size_t place = wants_last ? step : all.length - 1 - step;
            vec x = vec_load_up_to(all.data + place * all.stride + i, rest);
            found = vec_select(vec_mask_or(vec_equal(x, wanted), vec_is_nan(x)),
                               vec_as_float(vec_int_splat((uint32_t)place)), found);
        }
        memcpy(places + i, &found, RN_MIN(rest, VEC_LANES) * sizeof *places);
    }
}

RN_KERNELS(fold) = {
    .fold = fold,
    .find = find,
    .find_across = find_across,
};
