/* MelWeightMatrix: triangular filters that take the bins of a spectrum to the mel scale. */
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/wide.h"

#include <math.h>
#include <string.h>

enum {
    FILTER_COUNT,
    DFT_LENGTH,
    SAMPLE_RATE,
    LOWER_EDGE,
    UPPER_EDGE,
};

/* mel = MELS_PER_DECADE log10(1 + hertz / CORNER_HERTZ). */
#define MELS_PER_DECADE 2595.0
#define CORNER_HERTZ 700.0

typedef struct {
    int64_t output_datatype;
} mel_params;

static const rn_attr_spec mel_attrs[] = {
    RN_ATTR_INT(mel_params, output_datatype, RN_F32),
    {0},
};

static rn_status mel_infer(rn_infer *ctx)
{
    const mel_params *params = ctx->params;
    RN_TRY(rn_infer_single(ctx, SAMPLE_RATE, "sample_rate"));
    RN_TRY(rn_infer_single(ctx, LOWER_EDGE, "lower_edge_hertz"));
    RN_TRY(rn_infer_single(ctx, UPPER_EDGE, "upper_edge_hertz"));

    rn_dtype dtype = RN_F32;
    rn_dim length;
    rn_dim shape[2];
    RN_TRY(rn_attr_dtype("output_datatype", params->output_datatype, RN_NUMBERS, &dtype));
    RN_TRY(rn_infer_count(ctx, DFT_LENGTH, "dft_length", &length));
    RN_TRY(rn_infer_count(ctx, FILTER_COUNT, "num_mel_bins", &shape[1]));

    shape[0] = rn_dim_affine(ctx->dims, rn_dim_floor_div(ctx->dims, length, rn_dim_int(2)), 1, 1);
    return rn_infer_output(ctx, 0, dtype, shape, 2);
}

static double to_mels(const rn_tensor *hertz)
{
    return MELS_PER_DECADE * log10(1 + rn_wide_get(hertz, 0) / CORNER_HERTZ);
}

/* Filter i rises from corner i to corner i + 1, and falls to corner i + 2. */
static rn_status find_corner(const rn_run *ctx, size_t corner, size_t *bin)
{
    const int64_t *shape = ctx->outputs[0]->shape;
    double lowest = to_mels(ctx->inputs[LOWER_EDGE]);
    double step = (to_mels(ctx->inputs[UPPER_EDGE]) - lowest) / (double)(shape[1] + 2);
    double hertz = CORNER_HERTZ * (pow(10, (lowest + step * (double)corner) / MELS_PER_DECADE) - 1);

    double place = floor((rn_wide_get(ctx->inputs[DFT_LENGTH], 0) + 1) * hertz /
                         rn_wide_get(ctx->inputs[SAMPLE_RATE], 0));
    if (!(step >= 0 && place >= 0 && place < (double)shape[0])) {
        return RN_FAIL(RN_BAD_INPUT, "the edges must be in order, from 0 to half the sample rate");
    }

    *bin = (size_t)place;
    return RN_OK;
}

static rn_status mel_run(const rn_run *ctx)
{
    const rn_tensor *output = ctx->outputs[0];
    size_t filters = (size_t)output->shape[1];
    memset(output->data, 0, rn_tensor_bytes(output));

    for (size_t filter = 0; filter < filters; filter++) {
        size_t left = 0;
        size_t peak = 0;
        size_t right = 0;
        RN_TRY(find_corner(ctx, filter, &left));
        RN_TRY(find_corner(ctx, filter + 1, &peak));
        RN_TRY(find_corner(ctx, filter + 2, &right));

        for (size_t bin = left; bin < peak; bin++) {
            rn_wide_set(output, bin * filters + filter,
                        (double)(bin - left) / (double)(peak - left));
        }
        rn_wide_set(output, peak * filters + filter, 1);
        for (size_t bin = peak + 1; bin < right; bin++) {
            rn_wide_set(output, bin * filters + filter,
                        (double)(right - bin) / (double)(right - peak));
        }
    }
    return RN_OK;
}

const rn_op rn_op_mel_weight_matrix = {
    .id = RN_ID(mel_weight_matrix),
    .name = "MelWeightMatrix",
    .first_opset = 17,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_DOUBLE,
    RN_OP_INPUTS({RN_INDICES, 0}, {RN_INDICES, 0}, {RN_INDICES, 0}, {RN_FLOATS, 0}, {RN_FLOATS, 0}),
    RN_OP_PARAMS(mel_params, mel_attrs),
    .infer = mel_infer,
    .run = mel_run,
};
