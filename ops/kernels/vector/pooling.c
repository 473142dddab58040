/* Reduces windows, several vectors at a time. */
#include "ops/kernels/pooling.h"

#include "ops/kernels/simd/simd.h"
#include "ops/kernels/summation.h"

#include <float.h>
#include <math.h>

enum {
    /* Enough independent sums to hide an addition's latency. */
    WIDE_VECTORS = 8
};

typedef struct {
    const rn_pooling_box *box;
    size_t channels;
    const float *image;
    float *output;

    /* A tile's vectors are of neighbouring channels, or else of neighbouring positions. */
    size_t input_step;
    size_t output_step;

    size_t block_length;
} window;

VEC_INLINE vec combine(rn_pooling_kind kind, vec total, vec x)
{
    switch (kind) {
    case RN_POOLING_MAX:
        return vec_max(x, total);
    case RN_POOLING_L1:
        return vec_add(total, vec_abs(x));
    case RN_POOLING_L2:
        return vec_fma(x, x, total);
    default:
        return vec_add(total, x);
    }
}

VEC_INLINE vec conclude(rn_pooling_kind kind, vec total, double divisor)
{
    switch (kind) {
    case RN_POOLING_AVERAGE:
        return vec_div(total, vec_splat((float)divisor));
    case RN_POOLING_L2:
        return vec_sqrt(total);
    default:
        return total;
    }
}

/* What `vectors` vectors of up to `lanes` channels each have taken in so far. */
typedef struct {
    vec block[WIDE_VECTORS];
    vec earlier_blocks[WIDE_VECTORS];
    size_t vectors;
    size_t lanes;
    size_t room; /* for more taps in the block */
} tile;

VEC_INLINE void take_tap(rn_pooling_kind kind, window at, const float *input, tile *sums)
{
    VEC_UNROLL
    for (size_t v = 0; v < sums->vectors; v++) {
        vec x = vec_load_up_to(input + v * at.input_step, sums->lanes);
        sums->block[v] = combine(kind, sums->block[v], x);
    }

    /* A maximum does not round, and so needs no blocks. */
    if (kind != RN_POOLING_MAX && --sums->room == 0) {
        VEC_UNROLL
        for (size_t v = 0; v < sums->vectors; v++) {
            sums->earlier_blocks[v] = vec_add(sums->earlier_blocks[v], sums->block[v]);
            sums->block[v] = vec_zero();
        }
        sums->room = at.block_length;
    }
}

VEC_INLINE void reduce_channels(rn_pooling_kind kind, window at, size_t channel, size_t vectors,
                                size_t lanes)
{
    const rn_pooling_box *box = at.box;
    int last = box->rank - 1;

    float lowest = box->is_empty ? -FLT_MAX : -INFINITY;
    tile sums;
    sums.vectors = vectors;
    sums.lanes = lanes;
    sums.room = at.block_length;
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        sums.block[v] = vec_splat(kind == RN_POOLING_MAX ? lowest : 0.0f);
        sums.earlier_blocks[v] = vec_zero();
    }

    int64_t tap[RN_MAX_WINDOW_RANK] = {0};
    for (bool more = !box->is_empty; more; more = rn_box_step(tap, box->sizes, last)) {
        int64_t position = rn_pooling_tap_position(box, tap, last);

        for (int64_t i = 0; i < box->sizes[last]; i++, position += box->steps[last]) {
            take_tap(kind, at, at.image + (size_t)position * at.channels + channel, &sums);
        }
    }

    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        vec total =
            kind == RN_POOLING_MAX ? sums.block[v] : vec_add(sums.earlier_blocks[v], sums.block[v]);
        vec_store_up_to(at.output + channel + v * at.output_step,
                        conclude(kind, total, box->divisor), lanes);
    }
}

VEC_INLINE void reduce_position(rn_pooling_kind kind, window at)
{
    at.input_step = VEC_LANES;
    at.output_step = VEC_LANES;

    size_t channel = 0;
    for (; channel + WIDE_VECTORS * VEC_LANES <= at.channels; channel += WIDE_VECTORS * VEC_LANES) {
        reduce_channels(kind, at, channel, WIDE_VECTORS, VEC_LANES);
    }
    for (; channel < at.channels; channel += VEC_LANES) {
        reduce_channels(kind, at, channel, 1, at.channels - channel);
    }
}

VEC_INLINE void reduce_window(rn_pooling_kind kind, window at, size_t count)
{
    bool has_few_channels = at.channels < WIDE_VECTORS * VEC_LANES;

    while (count > 0) {
        size_t positions = has_few_channels && count >= WIDE_VECTORS ? WIDE_VECTORS : 1;
        if (positions == 1) {
            reduce_position(kind, at);
        }
        for (size_t channel = 0; positions > 1 && channel < at.channels; channel += VEC_LANES) {
            reduce_channels(kind, at, channel, WIDE_VECTORS, at.channels - channel);
        }

        count -= positions;
        at.image += count > 0 ? positions * at.input_step : 0;
        at.output += positions * at.output_step;
    }
}

static void reduce(const rn_pooling *pooling, const rn_pooling_box *box, const float *image,
                   float *output, size_t count)
{
    size_t channels = pooling->channels;
    size_t stride = (size_t)pooling->taps.strides[pooling->taps.rank - 1];
    size_t block_length = rn_sum_block_length(rn_box_volume(box->sizes, box->rank));
    window at = {box, channels, image, output, stride * channels, channels, block_length};

    switch (pooling->kind) {
    case RN_POOLING_MAX:
        reduce_window(RN_POOLING_MAX, at, count);
        break;
    case RN_POOLING_AVERAGE:
    case RN_POOLING_PADDED_AVERAGE:
        reduce_window(RN_POOLING_AVERAGE, at, count);
        break;
    case RN_POOLING_L1:
        reduce_window(RN_POOLING_L1, at, count);
        break;
    case RN_POOLING_L2:
        reduce_window(RN_POOLING_L2, at, count);
        break;
    }
}

RN_KERNELS(pooling) = {
    .reduce = reduce,
};
