/*
 * Channels-last convolution of bytes, of which a matrix product is the case with one tap.
 *
 * Each sum of (input - its zero point) * (weight - its zero point) is exact on every table, and
 * wraps at 32 bits. Four channels make a *word*, which the rest of the code takes for one float.
 */
#ifndef RN_KERNELS_INTEGER_GEMM_H
#define RN_KERNELS_INTEGER_GEMM_H

#include "ops/kernels/conv.h"
#include "ops/kernels/quantization.h"

/* The shape and the problem of a product of `rows` rows with a matrix of k by n. */
static inline rn_conv_shape rn_integer_matrix_shape(size_t k, size_t n)
{
    rn_taps one_tap = {.rank = 1, .kernel = {1}, .strides = {1}, .dilations = {1}};
    return (rn_conv_shape){one_tap, .groups = 1, .in_channels = k, .out_channels = n};
}

static inline rn_window_problem rn_integer_matrix_window(size_t rows)
{
    return (rn_window_problem){
        .batch = 1, .input_size = {(int64_t)rows}, .output_size = {(int64_t)rows}};
}

/* Weights as a file has them: for each output channel, in the order [channel][tap]. */
typedef struct rn_byte_weights {
    const uint8_t *data;
    bool is_signed;
    size_t output_stride; /* from one output channel to the next */
    size_t input_stride;

    const uint8_t *zero_points; /* of the weights' type, or NULL */
    size_t zero_point_step;     /* 1, or 0 when one serves all output channels */
} rn_byte_weights;

/* Packed weights. Immutable, so threads may share them. The arrays have whole panels' columns. */
typedef struct rn_integer_conv {
    const rn_kernels *kernels;
    rn_conv_shape shape;

    /* Words of signed bytes; or if depthwise, of two taps less their zero point, in 16 bits. */
    rn_weights weights;

    int32_t *negated_zero_points; /* NULL if all are 0 */
    int32_t *column_sums;         /* of the weights less their zero points */

    /* For each word of each panel, whether some inputs would make vec_dot saturate on it. */
    uint8_t *risks;
    size_t risk_count;
} rn_integer_conv;

/* In bytes, a multiple of RN_ALIGNMENT; SIZE_MAX if it overflows. The shape is not transposed. */
size_t rn_integer_conv_packed_size(const rn_kernels *kernels, const rn_conv_shape *shape);

/* Builds the result within `memory`, which is aligned to RN_ALIGNMENT. */
const rn_integer_conv *rn_integer_conv_pack(const rn_kernels *kernels, rn_workers *workers,
                                            const rn_conv_shape *shape,
                                            const rn_byte_weights *weights, void *memory);

/* The inverse: writes to `target` the weights that `weights` describes, less their `data`. */
void rn_integer_conv_unpack(const rn_integer_conv *conv, rn_workers *workers,
                            const rn_byte_weights *weights, void *target);

/*
 * Where a static quantizer has put bytes in place of an epilogue's floats. All are optional.
 * Rounding to levels divides by their scale, and so is quickest when that is 1.
 */
typedef struct rn_epilogue_quantization {
    /* Straight after the bias, a result is rounded to these levels, which then count this much. */
    rn_quantization rounding;
    float rounded_scale;

    rn_quantization residual;
    rn_quantization output;
} rn_epilogue_quantization;

/* (sum + integer_bias) * factor, and then the rest as a float product has it. */
typedef struct rn_integer_epilogue {
    const int32_t *integer_bias; /* one for each output channel, or NULL */
    const float *factors;        /* NULL to stop before them, and give int32 */
    size_t factor_step;          /* 1, or 0 when one serves all output channels */
    rn_epilogue real;
    rn_epilogue_quantization quantization;
} rn_integer_epilogue;

typedef struct rn_integer_problem {
    rn_window_problem window; /* only its sizes and pads */
    const uint8_t *input;
    bool input_is_signed;
    uint8_t input_zero_point; /* of the input's type */

    /* The output overlaps neither the input nor the residual, which may be NULL. */
    void *output;
    const void *residual;
} rn_integer_problem;

size_t rn_integer_conv_scratch_size(const rn_kernels *kernels, const rn_conv_shape *shape,
                                    const rn_window_problem *window, int threads);

/* `scratch` is aligned to RN_ALIGNMENT. */
void rn_integer_conv_run(const rn_integer_conv *conv, rn_workers *workers,
                         const rn_integer_epilogue *epilogue, const rn_integer_problem *problem,
                         void *scratch);

/* The rest is between the driver and the tables. */

enum {
    RN_WORD_BYTES = 4,
    RN_SLIDING_TAPS = 3 * 3,
};

/*
 * Where a depthwise weight lies among its channel's shorts, two to a word. Taps keep their order,
 * but for nine: there the words are the upper two of each column, and then the lowest line's.
 */
static inline size_t rn_depthwise_slot(size_t tap, size_t taps)
{
    static const uint8_t sliding_slots[RN_SLIDING_TAPS] = {0, 2, 4, 1, 3, 5, 6, 7, 9};
    return taps == RN_SLIDING_TAPS ? sliding_slots[tap] : tap;
}

typedef struct rn_integer_operands {
    const rn_integer_conv *conv;
    const rn_integer_epilogue *epilogue;
    const rn_integer_problem *problem;
    uint8_t input_zero_point; /* once the input is unsigned */
} rn_integer_operands;

static inline rn_integer_operands rn_integer_operands_of(const rn_integer_conv *conv,
                                                         const rn_integer_epilogue *epilogue,
                                                         const rn_integer_problem *problem)
{
    uint8_t flip = problem->input_is_signed ? -INT8_MIN : 0;
    return (rn_integer_operands){conv, epilogue, problem, problem->input_zero_point ^ flip};
}

/*
 * The input as aligned, unsigned bytes, with each group's channels filled up to `padded_length` by
 * the zero point. That is the input itself where it can be, and else a copy in `room`.
 */
const uint8_t *rn_integer_padded_input(const rn_integer_operands *operands, rn_workers *workers,
                                       size_t padded_length, uint8_t *room);

struct rn_integer_gemm_kernels {
    bool has_dot_instruction;

    /* Sums the columns of a panel of `k` words, and marks its risks. */
    void (*survey)(const float *panel, size_t k, int32_t *column_sums, uint8_t *risks);

    /* An rn_gemm_method on rn_integer_operands. */
    void (*multiply)(const void *operands, const rn_gemm_rows *rows, size_t group,
                     size_t first_column, size_t end_column);
};

#endif
