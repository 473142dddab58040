/*
 * What the integer matrix products and convolutions share. Both operands are *centered*: widened
 * to 16 bits with their zero points taken off, in lines along the summed axis. Each element of the
 * output is then one exact dot product, which wraps at 32 bits.
 */
#ifndef RN_QUANT_PRODUCT_H
#define RN_QUANT_PRODUCT_H

#include "ops/quant/rounding.h"
#include "runtime/graph/op.h"

enum {
    RN_QUANT_LEFT,
    RN_QUANT_RIGHT,
};

/* The inputs of the QLinear forms, after the two operands with their scales and zero points. */
enum {
    RN_QUANT_OUTPUT_SCALE = 6,
    RN_QUANT_OUTPUT_ZERO_POINT,
    RN_QUANT_BIAS,
};

/* clang-format off */
#define RN_INTEGER_PRODUCT_INPUTS                                                   \
    {RN_QUANT_BYTES, 0}, {RN_QUANT_BYTES, 0},                                       \
    {RN_QUANT_BYTES, RN_OPTIONAL}, {RN_QUANT_BYTES, RN_OPTIONAL}

#define RN_QLINEAR_PRODUCT_INPUTS(levels, scales)                                   \
    {(levels), 0}, {(scales), RN_SAME_DTYPE}, {(levels), 0},                        \
    {(levels), 0}, {(scales), RN_SAME_DTYPE}, {(levels), 0},                        \
    {(scales), RN_SAME_DTYPE}, {(levels), 0}
/* clang-format on */

/* Which of a node's inputs belong to one operand. Only the QLinear forms have a scale. */
typedef struct {
    int data;
    int scale;
    int zero_point;
} rn_quant_operand;

static inline bool rn_quant_is_scaled(const rn_op *op)
{
    return op->input_count > RN_QUANT_OUTPUT_SCALE;
}

rn_quant_operand rn_quant_operand_of(const rn_op *op, int side);

/*
 * Checks an operand's zero point and scale. Each is one number, or a vector along `axis` unless
 * that is RN_NO_AXIS, or has the operand's shape with 1 at `summed_axis` unless that is.
 */
RN_MUST_CHECK rn_status rn_quant_check_operand(rn_infer *ctx, int side, int axis, int summed_axis);

/* Gives output 0, whose shape is set, its dtype, after checking its scale and zero point. */
RN_MUST_CHECK rn_status rn_quant_infer_dtype(rn_infer *ctx);

/* Lines of an operand, each of `length` elements. The steps and `start` count elements. */
typedef struct {
    size_t first; /* the first one's number among all the operand's lines */
    size_t count;
    size_t length;
    size_t start;
    size_t line_step;
    size_t element_step;
} rn_quant_lines;

void rn_quant_center(const rn_run *ctx, int side, rn_quant_lines lines, int16_t *target);

/* One centered line against many, for consecutive elements of the output. */
typedef struct {
    size_t length;
    const int16_t *one;
    const int16_t *many;
    size_t count;
    size_t output_start;
    int32_t bias;

    /* For the QLinear forms: the single line's scale, and the first of the others' scales. */
    float one_scale;
    const float *many_scales;
} rn_quant_sweep;

void rn_quant_multiply(const rn_run *ctx, const rn_quant_sweep *sweep);

/* The scale of one line of an operand; 1 when it has none. */
float rn_quant_scale(const rn_run *ctx, int side, size_t line);

enum {
    /* So many lines, a *panel*, stay in the cache while all the others are multiplied by them. */
    RN_QUANT_PANEL_LINES = 64,

    /* Steps on single elements that are worth waking a thread for. */
    RN_QUANT_WORK_PER_THREAD = 1 << 16,
};

/* Some products of one shape, each cut into panels. */
typedef struct {
    size_t products;
    size_t lines;  /* of each product, that go into panels */
    size_t others; /* the lines that each of those meets */
    size_t length;
    size_t offset; /* in the scratch, of a panel for each thread */
} rn_quant_panels;

/* Sets the offset, given the length. */
void rn_quant_plan_panels(rn_plan *ctx, rn_quant_panels *panels);

/*
 * Fills `panel` with `count` lines of a product from `first` on, and multiplies the others by it.
 */
typedef void rn_quant_panel_fn(const rn_run *ctx, size_t product, size_t first, size_t count,
                               int16_t *panel);

/* Calls `multiply` for every panel, on the machine's threads. */
void rn_quant_run_panels(const rn_run *ctx, const rn_quant_panels *panels,
                         rn_quant_panel_fn *multiply);

#endif
