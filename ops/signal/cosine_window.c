/* HannWindow, HammingWindow and BlackmanWindow, each of which is a sum of cosines. */
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/wide.h"

#include <math.h>

#define FULL_TURN 6.283185307179586
#define HAMMING_ALPHA 0.54f
#define HAMMING_BETA 0.46f

enum {
    TERM_COUNT = 3
};

typedef struct {
    int64_t output_datatype;
    bool periodic;

    /* HammingWindow only. */
    float alpha;
    float beta;
    bool equiripple; /* before opset 29: 25/46 and 21/46, which no float holds exactly */
} cosine_params;

static const rn_attr_spec cosine_attrs[] = {
    RN_ATTR_INT(cosine_params, output_datatype, RN_F32),
    RN_ATTR_BOOL(cosine_params, periodic, true),
    {0},
};

static const rn_attr_spec hamming_attrs[] = {
    RN_ATTR_INT(cosine_params, output_datatype, RN_F32),
    RN_ATTR_BOOL(cosine_params, periodic, true),
    RN_ATTR_FLOAT(cosine_params, alpha, HAMMING_ALPHA),
    RN_ATTR_FLOAT(cosine_params, beta, HAMMING_BETA),
    RN_ATTR_BOOL(cosine_params, equiripple, false),
    {0},
};

static rn_status cosine_infer(rn_infer *ctx)
{
    const cosine_params *params = ctx->params;
    RN_REQUIRE(ctx,
               !params->equiripple ||
                   (params->alpha == HAMMING_ALPHA && params->beta == HAMMING_BETA),
               "alpha and beta need opset 29");

    rn_dtype dtype = RN_F32;
    rn_dim size;
    RN_TRY(rn_attr_dtype("output_datatype", params->output_datatype, RN_NUMBERS, &dtype));
    RN_TRY(rn_infer_count(ctx, 0, "the size", &size));
    return rn_infer_output(ctx, 0, dtype, &size, 1);
}

static rn_status cosine_run(const rn_run *ctx)
{
    const cosine_params *params = ctx->params;
    const double own_weights[TERM_COUNT] = {params->alpha, -params->beta};
    bool has_own = ctx->op->id == RN_ID(hamming_window) && !params->equiripple;
    const double *weights = has_own ? own_weights : ctx->op->data;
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

#define COSINE_WINDOW(attrs)                                                                  \
    .first_opset = 17, .flags = RN_OP_PURE, .compute = RN_COMPUTE_DOUBLE,                     \
    RN_OP_INPUTS({RN_INDICES, 0}), RN_OP_PARAMS(cosine_params, attrs), .infer = cosine_infer, \
    .run = cosine_run

const rn_op rn_op_hann_window = {
    .id = RN_ID(hann_window),
    .name = "HannWindow",
    .data = (const double[TERM_COUNT]){0.5, -0.5},
    COSINE_WINDOW(cosine_attrs),
};

const rn_op rn_op_hamming_window = {
    .id = RN_ID(hamming_window),
    .name = "HammingWindow",
    .data = (const double[TERM_COUNT]){25.0 / 46, -21.0 / 46},
    COSINE_WINDOW(hamming_attrs),
};

const rn_op rn_op_blackman_window = {
    .id = RN_ID(blackman_window),
    .name = "BlackmanWindow",
    .data = (const double[TERM_COUNT]){0.42, -0.5, 0.08},
    COSINE_WINDOW(cosine_attrs),
};
