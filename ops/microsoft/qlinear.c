/* ONNX Runtime's operators on 8-bit tensors, as float operators between their conversions. */
#include "ops/conv/pool.h"
#include "ops/elementwise/params.h"
#include "ops/linalg/matmul.h"
#include "ops/microsoft/operands.h"
#include "ops/movement/concat.h"
#include "ops/norm/params.h"
#include "ops/quant/scaling.h"

/* A quantized operand is three inputs in a row. A result has only the last two. */
enum {
    VALUES,
    SCALE,
    ZERO_POINT,
    OPERAND_SIZE,
};

/* clang-format off */
#define RESULT {RN_SET(RN_F32), 0}, {RN_QUANT_BYTES, RN_OPTIONAL}
#define OPERAND {RN_QUANT_BYTES, 0}, RESULT
/* clang-format on */

static rn_value *dequantize(rn_rewrite *rewrite, int first_input)
{
    return RN_EMIT_LIST(rewrite, dequantize_linear, NULL, rewrite->root->inputs + first_input,
                        OPERAND_SIZE);
}

/* Without a zero point, the result has the type of the node's first input, and waits for that. */
static rn_value *quantize(rn_rewrite *rewrite, rn_value *value, int scale_input)
{
    rn_value *const *inputs = rewrite->root->inputs;
    rn_value *zero_point = inputs[scale_input + 1];
    if (zero_point == NULL && inputs[0]->fact.dtype == RN_DTYPE_UNKNOWN) {
        return NULL;
    }
    if (zero_point == NULL) {
        zero_point = rn_rewrite_scalar(rewrite, inputs[0]->fact.dtype, 0);
    }
    return RN_EMIT(rewrite, quantize_linear, NULL, value, inputs[scale_input], zero_point);
}

/* For an operator that has a float twin, and whose params begin with the twin's. */
static rn_value *expand_to_twin(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const rn_op *twin = rn_twin_of(rewrite);
    int count = node->input_count / OPERAND_SIZE;

    rn_value *operands[2];
    for (int i = 0; i < count; i++) {
        operands[i] = dequantize(rewrite, i * OPERAND_SIZE);
    }
    rn_value *result = rn_rewrite_emit(rewrite, twin, node->op->attrs != NULL ? node->params : NULL,
                                       operands, count);
    return quantize(rewrite, result, count * OPERAND_SIZE);
}

#define TWIN_OF(twin) .domain = RN_MICROSOFT_DOMAIN, RN_TWIN(twin)

const rn_op rn_op_qlinear_add = {
    .id = RN_ID(qlinear_add),
    .name = "QLinearAdd",
    .flags = RN_OP_ANY_RANK,
    TWIN_OF(add),
    RN_OP_INPUTS(OPERAND, OPERAND, RESULT),
    .expand = expand_to_twin,
};

const rn_op rn_op_qlinear_mul = {
    .id = RN_ID(qlinear_mul),
    .name = "QLinearMul",
    .flags = RN_OP_ANY_RANK,
    TWIN_OF(mul),
    RN_OP_INPUTS(OPERAND, OPERAND, RESULT),
    .expand = expand_to_twin,
};

const rn_op rn_op_qlinear_sigmoid = {
    .id = RN_ID(qlinear_sigmoid),
    .name = "QLinearSigmoid",
    .flags = RN_OP_ANY_RANK,
    TWIN_OF(sigmoid),
    RN_OP_INPUTS(OPERAND, RESULT),
    .expand = expand_to_twin,
};

static const rn_attr_spec leaky_relu_attrs[] = {
    RN_ATTR_FLOAT(rn_activation_params, alpha, 0.01f),
    {0},
};

const rn_op rn_op_qlinear_leaky_relu = {
    .id = RN_ID(qlinear_leaky_relu),
    .name = "QLinearLeakyRelu",
    .flags = RN_OP_ANY_RANK,
    TWIN_OF(leaky_relu),
    RN_OP_INPUTS(OPERAND, RESULT),
    RN_OP_PARAMS(rn_activation_params, leaky_relu_attrs),
    .expand = expand_to_twin,
};

/* The layout rule expects to find every pool channels-first. */
static rn_value *expand_pool(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_pool_params params = *(const rn_pool_params *)node->params;
    int rank = node->inputs[VALUES]->fact.rank;
    if (!params.window.channels_last || rank < 3) {
        return expand_to_twin(rewrite);
    }

    params.window.channels_last = false;
    rn_value *image = rn_emit_move_axis(rewrite, dequantize(rewrite, 0), rank, rank - 1, 1);
    rn_value *pooled = rn_rewrite_emit(rewrite, rn_twin_of(rewrite), &params, &image, 1);
    return quantize(rewrite, rn_emit_move_axis(rewrite, pooled, rank, 1, rank - 1), OPERAND_SIZE);
}

static const rn_attr_spec average_pool_attrs[] = {
    RN_WINDOW_ATTRS,
    RN_ATTR_BOOL(rn_window, ceil_mode, false),
    RN_ATTR_BOOL(rn_window, channels_last, false),
    RN_ATTR_BOOL(rn_pool_params, count_include_pad, false),
    {0},
};

const rn_op rn_op_qlinear_average_pool = {
    .id = RN_ID(qlinear_average_pool),
    .name = "QLinearAveragePool",
    TWIN_OF(average_pool),
    RN_OP_INPUTS(OPERAND, RESULT),
    RN_OP_PARAMS(rn_pool_params, average_pool_attrs),
    .expand = expand_pool,
};

static const rn_attr_spec global_pool_attrs[] = {
    RN_ATTR_BOOL(rn_window, channels_last, false),
    {0},
};

const rn_op rn_op_qlinear_global_average_pool = {
    .id = RN_ID(qlinear_global_average_pool),
    .name = "QLinearGlobalAveragePool",
    TWIN_OF(global_average_pool),
    RN_OP_INPUTS(OPERAND, RESULT),
    RN_OP_PARAMS(rn_pool_params, global_pool_attrs),
    .expand = expand_pool,
};

typedef struct {
    int64_t axis;
    int64_t opset;
} softmax_params;

static const rn_attr_spec softmax_attrs[] = {
    RN_ATTR_INT(softmax_params, axis, -1),
    RN_ATTR_REQUIRED_INT(softmax_params, opset),
    {0},
};

static rn_value *expand_softmax(rn_rewrite *rewrite)
{
    enum {
        FIRST_SINGLE_AXIS_OPSET = 13
    };

    const softmax_params *params = rewrite->root->params;
    rn_softmax_params softmax = {.axis = params->axis,
                                 .flatten = params->opset < FIRST_SINGLE_AXIS_OPSET};
    return quantize(rewrite, RN_EMIT(rewrite, softmax, &softmax, dequantize(rewrite, 0)),
                    OPERAND_SIZE);
}

const rn_op rn_op_qlinear_softmax = {
    .id = RN_ID(qlinear_softmax),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "QLinearSoftmax",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS(OPERAND, RESULT),
    RN_OP_PARAMS(softmax_params, softmax_attrs),
    .expand = expand_softmax,
};

static rn_value *expand_where(rn_rewrite *rewrite)
{
    rn_value *if_true = dequantize(rewrite, 1);
    rn_value *if_false = dequantize(rewrite, 1 + OPERAND_SIZE);
    rn_value *chosen = RN_EMIT(rewrite, where, NULL, rewrite->root->inputs[0], if_true, if_false);
    return quantize(rewrite, chosen, 1 + 2 * OPERAND_SIZE);
}

const rn_op rn_op_qlinear_where = {
    .id = RN_ID(qlinear_where),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "QLinearWhere",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SET(RN_BOOL), 0}, OPERAND, OPERAND, {RN_SET(RN_F32), 0}, {RN_QUANT_BYTES, 0}),
    .expand = expand_where,
};

static const rn_attr_spec concat_attrs[] = {
    RN_ATTR_REQUIRED_INT(rn_concat_params, axis),
    {0},
};

/* Here the result's scale and zero point come first. */
static rn_value *expand_concat(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    int count = node->input_count / OPERAND_SIZE;
    RN_EXPAND_REQUIRE(rewrite, node->input_count % OPERAND_SIZE == 2, RN_INVALID_MODEL,
                      "each tensor must be followed by its scale and zero point");

    rn_value **pieces = RN_ARENA_NEW(rewrite->graph->arena, rn_value *, (size_t)count);
    if (pieces == NULL) {
        rewrite->status = RN_FAIL_MEMORY();
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        pieces[i] = dequantize(rewrite, 2 + i * OPERAND_SIZE);
    }
    return quantize(rewrite, RN_EMIT_LIST(rewrite, concat, node->params, pieces, count), 0);
}

const rn_op rn_op_qlinear_concat = {
    .id = RN_ID(qlinear_concat),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "QLinearConcat",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}, {RN_QUANT_BYTES, 0},
                 {RN_QUANT_BYTES | RN_SET(RN_F32), RN_VARIADIC}),
    RN_OP_PARAMS(rn_concat_params, concat_attrs),
    .expand = expand_concat,
};

enum {
    GEMM_WEIGHTS = OPERAND_SIZE,
    GEMM_ADDEND = 2 * OPERAND_SIZE,
    GEMM_RESULT_SCALE,
};

static const rn_attr_spec gemm_attrs[] = {
    RN_GEMM_PRODUCT_ATTRS,
    {0},
};

/* The addend is in the units of the integer product, which may differ from column to column. */
static rn_value *dequantize_addend(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    rn_value *addend = inputs[GEMM_ADDEND];
    if (addend == NULL) {
        return NULL;
    }

    const rn_fact *columns = &inputs[GEMM_WEIGHTS + SCALE]->fact;
    rn_value *scale = RN_EMIT(rewrite, mul, NULL, inputs[SCALE], inputs[GEMM_WEIGHTS + SCALE]);
    if (rn_fact_count(columns) == 1 || rn_fact_same_shape(columns, &addend->fact)) {
        return RN_EMIT(rewrite, dequantize_linear, &(rn_scaling_params){.axis = 0}, addend, scale);
    }
    return RN_EMIT(rewrite, mul, NULL, rn_emit_cast(rewrite, addend, RN_F32), scale);
}

static rn_value *expand_gemm(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    rn_gemm_params gemm = *(const rn_gemm_params *)rewrite->root->params;
    gemm.beta = gemm.alpha;

    rn_scaling_params by_column = {.axis = gemm.trans_b ? 0 : 1};
    rn_value *weights =
        RN_EMIT_LIST(rewrite, dequantize_linear, &by_column, inputs + GEMM_WEIGHTS, OPERAND_SIZE);
    rn_value *addend = dequantize_addend(rewrite);
    rn_value *result = RN_EMIT(rewrite, gemm, &gemm, dequantize(rewrite, 0), weights, addend);
    return inputs[GEMM_RESULT_SCALE] != NULL ? quantize(rewrite, result, GEMM_RESULT_SCALE)
                                             : result;
}

const rn_op rn_op_qgemm = {
    .id = RN_ID(qgemm),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "QGemm",
    RN_OP_INPUTS(OPERAND, OPERAND, RN_OPTIONAL_INT32, {RN_SET(RN_F32), RN_OPTIONAL},
                 {RN_QUANT_BYTES, RN_OPTIONAL}),
    RN_OP_PARAMS(rn_gemm_params, gemm_attrs),
    .expand = expand_gemm,
};
