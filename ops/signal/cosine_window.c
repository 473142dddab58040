/* HannWindow, HammingWindow and BlackmanWindow, each of which is a sum of cosines. */
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/wide.h"

#include <math.h>

#define FULL_TURN 6.283185307179586

enum {
    TERM_COUNT = 3
};

typedef struct {
    int64_t output_datatype;
    bool periodic;
} cosine_params;

static const rn_attr_spec cosine_attrs[] = {
    RN_ATTR_INT(cosine_params, output_datatype, RN_F32),
    RN_ATTR_BOOL(cosine_params, periodic, true),
    {0},
};

static rn_status cosine_infer(rn_infer *ctx)
{
    const cosine_params *params = ctx->params;

    rn_dtype dtype = RN_F32;
    rn_dim size;
    RN_TRY(rn_attr_dtype("output_datatype", params->output_datatype, RN_NUMBERS, &dtype));
    RN_TRY(rn_infer_count(ctx, 0, "the size", &size));
    return rn_infer_output(ctx, 0, dtype, &size, 1);
}

static rn_status cosine_run(const rn_run *ctx)
{
    const cosine_params *params = ctx->params;
    const double *weights = ctx->op->data;
    size_t size = rn_tensor_count(ctx->outputs[0]);
    double period = (double)(params->periodic ? size : size - 1);

    for (size_t i = 0; i < size; i++) {
        double sum = 0;
        for (size_t term = 0; term < TERM_COUNT; term++) {
            sum += weights[term] * cos(FULL_TURN * (double)(term * i) / period);
        }
        rn_wide_set(ctx->outputs[0], i, sum);
    }
    return RN_OK;
}

#define COSINE_WINDOW(definition, onnx_name, ...)        \
    const rn_op rn_op_##definition = {                   \
        .id = RN_ID(definition),                         \
        .name = (onnx_name),                             \
        .first_opset = 17,                               \
        .flags = RN_OP_PURE,                             \
        .compute = RN_COMPUTE_DOUBLE,                    \
        RN_OP_INPUTS({RN_INDICES, 0}),                   \
        RN_OP_PARAMS(cosine_params, cosine_attrs),       \
        .data = (const double[TERM_COUNT]){__VA_ARGS__}, \
        .infer = cosine_infer,                           \
        .run = cosine_run,                               \
    }

COSINE_WINDOW(hann_window, "HannWindow", 0.5, -0.5);
COSINE_WINDOW(hamming_window, "HammingWindow", 25.0 / 46, -21.0 / 46);
COSINE_WINDOW(blackman_window, "BlackmanWindow", 0.42, -0.5, 0.08);
