/* A token of linear attention. A strip's sums and news stay in registers while its rows go by. */
#include "ops/kernels/linear_attention.h"

#include "ops/kernels/simd/simd.h"

/* In all of these, `vectors` is a constant. So is `columns`, but for the end of a row. */
VEC_INLINE void load_row(vec *row, const float *source, size_t vectors, size_t columns)
{
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        row[v] = vec_load_up_to(source + v * VEC_LANES, columns - v * VEC_LANES);
    }
}

VEC_INLINE void store_row(float *target, const vec *row, size_t vectors, size_t columns)
{
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        vec_store_up_to(target + v * VEC_LANES, row[v], columns - v * VEC_LANES);
    }
}

VEC_INLINE void scale_row(vec *row, float factor, size_t vectors)
{
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        row[v] = vec_mul(row[v], vec_splat(factor));
    }
}

VEC_INLINE void add_scaled(vec *sums, const vec *row, float factor, size_t vectors)
{
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        sums[v] = vec_fma(row[v], vec_splat(factor), sums[v]);
    }
}

VEC_INLINE void update_columns(rn_linear_step step, size_t first, size_t vectors, size_t columns)
{
    vec news[RN_STRIP_VECTORS];
    vec row[RN_STRIP_VECTORS];
    load_row(news, step.value + first, vectors, columns);
    for (size_t i = 0; step.corrects && i < step.rows; i++) {
        load_row(row, step.before.data + i * step.before.stride + first, vectors, columns);
        add_scaled(news, row, -(step.key[i] * step.decays[i * step.decay_step]), vectors);
    }
    scale_row(news, step.share, vectors);

    vec sums[RN_STRIP_VECTORS] = {0};
    for (size_t i = 0; i < step.rows; i++) {
        load_row(row, step.before.data + i * step.before.stride + first, vectors, columns);
        scale_row(row, step.decays[i * step.decay_step], vectors);
        add_scaled(row, news, step.key[i], vectors);
        add_scaled(sums, row, step.query[i], vectors);
        store_row(step.after.data + i * step.after.stride + first, row, vectors, columns);
    }
    scale_row(sums, step.scale, vectors);
    store_row(step.output + first, sums, vectors, columns);
}

VEC_INLINE void read_columns(rn_linear_step step, size_t first, size_t vectors, size_t columns)
{
    vec sums[RN_STRIP_VECTORS] = {0};
    for (size_t i = 0; i < step.rows; i++) {
        vec row[RN_STRIP_VECTORS];
        load_row(row, step.after.data + i * step.after.stride + first, vectors, columns);
        add_scaled(sums, row, step.query[i], vectors);
    }
    scale_row(sums, step.scale, vectors);
    store_row(step.output + first, sums, vectors, columns);
}

typedef void columns_fn(rn_linear_step step, size_t first, size_t vectors, size_t columns);

VEC_INLINE void cover_strip(const rn_linear_step *step, columns_fn *compute)
{
    if (step->columns == (size_t)RN_STRIP_VECTORS * VEC_LANES) {
        compute(*step, 0, RN_STRIP_VECTORS, (size_t)RN_STRIP_VECTORS * VEC_LANES);
        return;
    }
    for (size_t first = 0; first < step->columns; first += VEC_LANES) {
        compute(*step, first, 1, step->columns - first);
    }
}

static void update_strip(const rn_linear_step *step)
{
    cover_strip(step, update_columns);
}

static void read_strip(const rn_linear_step *step)
{
    cover_strip(step, read_columns);
}

RN_KERNELS(linear_attention) = {
    .update = update_strip,
    .read = read_strip,
};
