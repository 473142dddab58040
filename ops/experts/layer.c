/* A layer of an expert, on the kernel for floats or on that for blocks. */
#include "ops/experts/layer.h"

#include "ops/quant/blocks.h"
#include "ops/shared/operands.h"

static rn_block_shape block_shape(const rn_expert_layer *layer)
{
    return (rn_block_shape){
        .k = (size_t)layer->k,
        .n = (size_t)layer->n,
        .block_size = (size_t)layer->block_size,
        .bits = (size_t)layer->bits,
        .has_zero_points = layer->has_zero_points,
        .rounds_input = layer->rounds_input,
    };
}

static rn_matrix float_matrix(const rn_expert_layer *layer, const void *data)
{
    size_t k = (size_t)layer->k;
    return (rn_matrix){data, .k = k, .n = (size_t)layer->n, .row_stride = 1, .column_stride = k};
}

/* The elements of an operand that one expert has. */
static int64_t count_of(const rn_expert_layer *layer, int part)
{
    if (part == RN_LAYER_BIAS || layer->bits == 0) {
        return part == RN_LAYER_WEIGHTS ? layer->n * layer->k : layer->n;
    }

    int64_t blocks = rn_ceil_div(layer->k, layer->block_size);
    if (part == RN_LAYER_WEIGHTS) {
        return layer->n * blocks * (layer->block_size * layer->bits / CHAR_BIT);
    }
    if (part == RN_LAYER_SCALES) {
        return layer->scales_columns ? layer->n : layer->n * blocks;
    }
    return layer->scales_columns ? rn_ceil_div(layer->n * layer->bits, CHAR_BIT)
                                 : layer->n * rn_ceil_div(blocks * layer->bits, CHAR_BIT);
}

rn_status rn_layer_check(rn_infer *ctx, int layer)
{
    static const char *const names[] = {"weights", "scales", "zero points", "bias"};
    const rn_experts_params *params = ctx->params;

    for (int part = 0; part < RN_LAYER_INPUT_COUNT; part++) {
        const rn_fact *fact = ctx->inputs[rn_layer_input(layer, part)];
        int64_t count = count_of(&params->layers[layer], part);
        rn_dim total = rn_dim_affine(ctx->dims, rn_dim_int(params->experts), count, 0);
        RN_REQUIRE(
            ctx,
            fact == NULL ||
                rn_infer_may_equal(ctx, rn_dim_product(ctx->dims, fact->shape, fact->rank), total),
            "the %s of fc%d must have %" PRId64 " elements for each expert", names[part], layer + 1,
            count);
    }
    return RN_OK;
}

size_t rn_layer_packed_size(const rn_machine *machine, const rn_expert_layer *layer)
{
    if (layer->bits == 0) {
        rn_matrix matrix = float_matrix(layer, NULL);
        return rn_pack_size(machine->kernels, &matrix);
    }

    rn_block_shape shape = block_shape(layer);
    return rn_block_packed_size(machine->kernels, &shape);
}

typedef struct {
    const rn_expert_layer *layer;
    const rn_layer_source *source;
    size_t expert;
} block_reader;

static void read_blocks(const void *context, size_t column, size_t first, size_t count,
                        float *scales, float *zero_points)
{
    const block_reader *reader = context;
    const rn_expert_layer *layer = reader->layer;
    const rn_layer_source *source = reader->source;
    size_t bits = (size_t)layer->bits;
    size_t blocks = layer->scales_columns ? 1 : (size_t)rn_ceil_div(layer->k, layer->block_size);

    size_t scale = (reader->expert * (size_t)layer->n + column) * blocks;
    const char *own_scales = source->scales + scale * rn_dtype_size(source->scale_dtype);
    if (layer->scales_columns) {
        rn_convert(scales, RN_F32, own_scales, source->scale_dtype, 1);
        for (size_t i = 1; i < count; i++) {
            scales[i] = scales[0];
        }
    } else {
        rn_convert(scales, RN_F32, own_scales + first * rn_dtype_size(source->scale_dtype),
                   source->scale_dtype, count);
    }

    size_t column_levels = rn_size_round_up(blocks, CHAR_BIT / bits);
    size_t start = reader->expert * (size_t)count_of(layer, RN_LAYER_ZERO_POINTS);
    for (size_t i = 0; layer->has_zero_points && i < count; i++) {
        size_t index = layer->scales_columns ? column : column * column_levels + first + i;
        zero_points[i] = (float)rn_packed_level(source->zero_points + start, bits, index);
    }
}

void rn_layer_pack(const rn_machine *machine, const rn_expert_layer *layer,
                   const rn_layer_source *source, size_t expert, float *panels)
{
    size_t first = expert * (size_t)count_of(layer, RN_LAYER_WEIGHTS);
    if (layer->bits == 0) {
        rn_matrix matrix = float_matrix(layer, source->weights + first * sizeof(float));
        rn_pack(machine->kernels, machine->workers, &matrix, panels);
        return;
    }

    rn_block_shape shape = block_shape(layer);
    block_reader reader = {layer, source, expert};
    rn_block_weights weights = {(const uint8_t *)source->weights + first, read_blocks, &reader};
    rn_block_pack(machine->kernels, machine->workers, &shape, &weights, panels);
}

void rn_layer_unpack(const rn_machine *machine, const rn_expert_layer *layer, int part,
                     const float *panels, size_t expert, char *all_experts)
{
    size_t first = expert * (size_t)count_of(layer, part);
    rn_block_shape shape = block_shape(layer);
    rn_matrix matrix = float_matrix(layer, NULL);

    if (layer->bits == 0) {
        rn_unpack(machine->kernels, machine->workers, &matrix, panels,
                  all_experts + first * sizeof(float));
    } else if (part == RN_LAYER_SCALES) {
        rn_block_unpack_scales(machine->kernels, machine->workers, &shape, panels,
                               all_experts + first * sizeof(float));
    } else {
        rn_block_unpack_levels(machine->kernels, machine->workers, &shape, panels,
                               all_experts + first);
    }
}

size_t rn_layer_scratch_size(const rn_expert_layer *layer, size_t rows)
{
    rn_block_shape shape = block_shape(layer);
    return layer->bits != 0 ? rn_block_scratch_size(&shape, rows) : 0;
}

void rn_layer_multiply(const rn_machine *machine, const rn_expert_layer *layer,
                       const rn_layer_product *product)
{
    rn_block_shape shape = block_shape(layer);
    rn_epilogue epilogue = {.bias = product->bias};

    if (layer->bits == 0) {
        rn_gemm gemm = {machine->kernels, machine->workers,
                        .weights = {product->panels, shape.k, shape.n, .groups = 1}, epilogue};
        rn_gemm_problem rows = {product->rows, product->input, shape.k, product->output,
                                .output_stride = shape.n};
        rn_gemm_run(&gemm, &rows, 1);
        return;
    }

    rn_block_product blocks = {
        .kernels = machine->kernels,
        .shape = shape,
        .panels = product->panels,
        .epilogue = epilogue,
        .rows = product->rows,
        .input = product->input,
        .output = product->output,
        .arranged = product->scratch,
    };
    rn_block_multiply(&blocks, machine->workers);
}
