/* Cuts a recurrent layer's weights into matrices, packs them, and multiplies by them. */
#include "ops/rnn/products.h"

#include "generated/chosen_operators.h"
#include "ops/kernels/frozen.h"
#include "ops/linalg/fused.h"
#include "runtime/graph/frozen.h"

#include <string.h>

enum {
    /* Up to this many rows, a product is bound by reading the weights. */
    FEW_ROWS = 3,

    /* The widest tile of one row. */
    STRIP_PANELS = 4,

    PACKED_INPUTS = 1U << RN_RECURRENT_INPUT_WEIGHTS | 1U << RN_RECURRENT_STATE_WEIGHTS,
};

/* ONNX stores each matrix transposed. */
static rn_matrix as_stored(const rn_weights *weights, const void *data)
{
    return (rn_matrix){data, weights->k, weights->n, .row_stride = 1, .column_stride = weights->k};
}

void rn_recurrent_describe(const rn_cell *cell, const rn_recurrent_params *params,
                           size_t input_size, size_t hidden_size, rn_recurrent_weights *weights)
{
    size_t columns = (size_t)cell->gate_count * hidden_size;
    size_t late = cell->kind == RN_CELL_GRU && !params->linear_before_reset ? hidden_size : 0;
    size_t early = columns - late;
    *weights = (rn_recurrent_weights){0};

    for (int direction = 0; direction < rn_direction_count(params); direction++) {
        rn_recurrent_matrix *matrices = weights->at[direction];
        size_t bias = (size_t)direction * 2 * columns;

        matrices[RN_FROM_INPUT] =
            (rn_recurrent_matrix){{.k = input_size, .n = columns}, .bias_offset = bias};
        matrices[RN_FROM_STATE] =
            (rn_recurrent_matrix){{.k = hidden_size, .n = early}, .bias_offset = bias + columns};
        matrices[RN_FROM_RESET_STATE] = (rn_recurrent_matrix){
            .packed = {.k = hidden_size, .n = late},
            .first_column = early,
            .bias_offset = bias + columns + early,
        };
    }
}

size_t rn_recurrent_packed_size(const rn_kernels *kernels, const rn_recurrent_weights *weights)
{
    size_t size = 0;
    for (size_t direction = 0; direction < RN_COUNT_OF(weights->at); direction++) {
        for (int i = 0; i < RN_RECURRENT_PRODUCT_COUNT; i++) {
            rn_matrix stored = as_stored(&weights->at[direction][i].packed, NULL);
            size = rn_size_add(size, rn_pack_size(kernels, &stored));
        }
    }
    return size;
}

void rn_recurrent_bind(rn_recurrent_weights *weights, const rn_machine *machine, rn_dtype dtype,
                       const void *const sources[2], char *memory)
{
    const char *next[] = {sources[0], sources[1]};

    for (size_t direction = 0; direction < RN_COUNT_OF(weights->at); direction++) {
        for (int i = 0; i < RN_RECURRENT_PRODUCT_COUNT; i++) {
            rn_recurrent_matrix *matrix = &weights->at[direction][i];
            const char **source = &next[i == RN_FROM_INPUT ? 0 : 1];
            rn_matrix stored = as_stored(&matrix->packed, *source);
            *source += stored.k * stored.n * rn_dtype_size(dtype);

            if (dtype == RN_F64) {
                matrix->plain = stored.data;
            } else if (stored.n > 0) {
                matrix->packed = rn_pack(machine->kernels, machine->workers, &stored, memory);
                memory += rn_pack_size(machine->kernels, &stored);
            }
        }
    }
}

/* Packs W and R, which are widened first if they are not float32. */
static rn_status pack_constants(rn_prepare *ctx, rn_recurrent_weights *weights, char *memory,
                                rn_arena *work)
{
    const void *sources[2];
    for (int i = 0; i < 2; i++) {
        const rn_fact *fact = ctx->inputs[RN_RECURRENT_INPUT_WEIGHTS + i];
        size_t count = (size_t)rn_fact_count(fact);
        sources[i] = fact->data;

        if (fact->dtype != RN_F32) {
            float *widened = RN_ARENA_NEW(work, float, count);
            if (widened == NULL) {
                return RN_FAIL_MEMORY();
            }
            rn_convert(widened, RN_F32, fact->data, fact->dtype, count);
            sources[i] = widened;
        }
    }

    rn_recurrent_bind(weights, ctx->machine, RN_F32, sources, memory);
    ctx->prepared = weights;
    ctx->packed_inputs = PACKED_INPUTS;
    ctx->unpackable_inputs = PACKED_INPUTS;
    return RN_OK;
}

rn_status rn_recurrent_prepare(rn_prepare *ctx)
{
    const rn_fact *from_input = ctx->inputs[RN_RECURRENT_INPUT_WEIGHTS];
    const rn_fact *from_state = ctx->inputs[RN_RECURRENT_STATE_WEIGHTS];
    if (from_input->data == NULL || from_state->data == NULL ||
        rn_dtype_wide(from_input->dtype) != RN_F32) {
        return RN_OK;
    }

    rn_recurrent_weights *weights = RN_ARENA_NEW(ctx->arena, rn_recurrent_weights, 1);
    if (weights == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_recurrent_describe(ctx->op->data, ctx->params, (size_t)from_input->shape[2].constant,
                          (size_t)from_state->shape[2].constant, weights);
    char *memory = rn_arena_allocate_bulk(ctx->arena,
                                          rn_recurrent_packed_size(ctx->machine->kernels, weights));
    if (memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_arena work = {.allocator = ctx->arena->allocator};
    rn_status status = pack_constants(ctx, weights, memory, &work);
    rn_arena_release(&work);
    return status;
}

static void list_matrix(rn_members *members, const void *object)
{
    const rn_recurrent_matrix *matrix = object;
    RN_LIST_MEMBER(members, matrix, packed, &rn_weights_type);
    RN_LIST_NOT(matrix, plain); /* float64 is never prepared */
    RN_LIST_PACKED(members, matrix, scales);
    RN_LIST_NUMBER(members, matrix, first_column);
    RN_LIST_NUMBER(members, matrix, bias_offset);

    if (RN_HAS(dynamic_quantize_lstm)) {
        RN_LIST_POINTER(members, matrix, integers, &rn_integer_conv_type, 1);
    }
}

static const rn_type matrix_type = RN_STRUCT_TYPE(rn_recurrent_matrix, list_matrix);

static void list_directions(rn_members *members, const void *object)
{
    const rn_recurrent_weights *weights = object;
    RN_LIST_ARRAY(members, weights, at[0], &matrix_type, RN_RECURRENT_PRODUCT_COUNT);
    RN_LIST_ARRAY(members, weights, at[1], &matrix_type, RN_RECURRENT_PRODUCT_COUNT);
}

static const rn_type directions_type = RN_STRUCT_TYPE(rn_recurrent_weights, list_directions);

void rn_recurrent_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &directions_type, 1);
}

static void unpack_matrices(const rn_prepare *ctx, int input, void *target)
{
    const rn_recurrent_weights *weights = ctx->prepared;
    char *next = target;

    for (size_t direction = 0; direction < RN_COUNT_OF(weights->at); direction++) {
        for (int i = 0; i < RN_RECURRENT_PRODUCT_COUNT; i++) {
            const rn_weights *packed = &weights->at[direction][i].packed;
            if ((i == RN_FROM_INPUT) == (input == RN_RECURRENT_INPUT_WEIGHTS)) {
                rn_matrix stored = as_stored(packed, NULL);
                rn_unpack(ctx->machine->kernels, ctx->machine->workers, &stored, packed->panels,
                          next);
                next += stored.k * stored.n * sizeof(float);
            }
        }
    }
}

static rn_status recurrent_unpack(const rn_prepare *ctx, int input, void *target)
{
    return rn_unpack_floats(ctx, input, unpack_matrices, target);
}

void rn_recurrent_clear_unread(void *params)
{
    rn_recurrent_params *cleared = params;
    const rn_recurrent_params whole = *cleared;

    memset(cleared, 0, sizeof *cleared);
    cleared->direction = rn_direction_count(&whole) == 2 ? RN_DIRECTION_BOTH : RN_DIRECTION_FORWARD;
    cleared->linear_before_reset = whole.linear_before_reset;
}

const rn_packer rn_recurrent_packer = {PACKED_INPUTS, rn_recurrent_clear_unread, recurrent_unpack};

static void multiply_doubles(const rn_recurrent_matrix *matrix, const double *bias,
                             const rn_recurrent_rows *rows)
{
    size_t k = matrix->packed.k;

    for (size_t row = 0; row < rows->steps * rows->sequences; row++) {
        const double *input = rn_recurrent_row(rows, row);
        double *output = (double *)(rows->output + row * rows->output_stride);

        for (size_t column = 0; column < matrix->packed.n; column++) {
            double sum = bias != NULL ? bias[matrix->bias_offset + column] : 0.0;
            for (size_t i = 0; i < k; i++) {
                sum += input[i] * matrix->plain[column * k + i];
            }
            output[matrix->first_column + column] = sum;
        }
    }
}

typedef struct {
    const rn_recurrent_matrix *matrix;
    const rn_recurrent_rows *rows;
} product;

static void locate(const void *context, rn_gemm_rows *block, int thread)
{
    (void)thread;
    const product *job = context;
    const rn_recurrent_rows *rows = job->rows;
    block->segment_length = job->matrix->packed.k;
    block->residuals[0] = NULL;

    for (size_t i = 0, row = block->first; i < block->count; i++, row++) {
        for (; row >= rows->steps * rows->sequences; rows++) {
            row -= rows->steps * rows->sequences;
        }

        size_t step = rows->sequences == 1 ? row : row / rows->sequences;
        size_t sequence = row - step * rows->sequences;
        size_t offset = step * rows->step_stride + sequence * rows->sequence_stride;
        block->inputs[i] = (const float *)(rows->input + offset);
        block->outputs[i] =
            (float *)(rows->output + row * rows->output_stride) + job->matrix->first_column;
    }
}

/* A product whose rows make one block. */
typedef struct {
    const rn_gemm *gemm;
    const rn_gemm_rows *block;
    bool goes_backwards;
    size_t strip_width;
    size_t strip_count;
    size_t share_count;
} sweep;

static void sweep_share(void *context, size_t share, int thread)
{
    (void)thread;
    const sweep *job = context;
    const struct rn_gemm_kernels *kernels = job->gemm->kernels->gemm;
    size_t columns = job->gemm->weights.n;
    size_t first = job->strip_count * share / job->share_count;
    size_t end = job->strip_count * (share + 1) / job->share_count;

    for (size_t i = first; i < end; i++) {
        size_t column = (job->goes_backwards ? first + end - 1 - i : i) * job->strip_width;
        kernels->multiply(job->gemm, job->block, 0, column,
                          RN_MIN(column + job->strip_width, columns));
    }
}

/*
 * With few rows, a product is bound by reading the weights. So each thread keeps to one share of
 * them at every step, and turns round between steps: what it read last is still in its cache, even
 * where the whole share does not fit.
 */
static void sweep_weights(const rn_gemm *gemm, const rn_gemm_rows *block, bool goes_backwards)
{
    size_t strip_width = STRIP_PANELS * gemm->kernels->pack->panel_width;
    sweep job = {gemm, block, goes_backwards, strip_width,
                 .strip_count = rn_size_pieces(gemm->weights.n, strip_width)};

    size_t worthwhile = RN_MIN(gemm->weights.k * gemm->weights.n / RN_STEP_SHARE, job.strip_count);
    job.share_count = (size_t)rn_clamp((int64_t)worthwhile, 1, rn_workers_count(gemm->workers));
    rn_workers_run(gemm->workers, job.share_count, sweep_share, &job);
}

void rn_recurrent_multiply(const rn_kernels *kernels, rn_workers *workers,
                           const rn_recurrent_matrix *matrix, const void *bias,
                           const rn_recurrent_rows *rows, size_t count, size_t step)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += rows[i].steps * rows[i].sequences;
        if (matrix->plain != NULL) {
            multiply_doubles(matrix, bias, &rows[i]);
        }
    }
    if (matrix->plain != NULL) {
        return;
    }

    const float *own_bias = bias != NULL ? (const float *)bias + matrix->bias_offset : NULL;
    rn_gemm gemm = {kernels, workers, matrix->packed, {.bias = own_bias}};
    product job = {matrix, rows};
    if (total > (rn_workers_count(workers) > 1 ? FEW_ROWS : RN_GEMM_BLOCK_ROWS)) {
        rn_gemm_run_source(&gemm, &(rn_gemm_source){total, &job, .locate = locate});
        return;
    }

    /* The rows make one block, and cutting it up would cost more than a small step does. */
    const float *inputs[RN_GEMM_BLOCK_ROWS];
    rn_gemm_rows block;
    block.count = total;
    block.inputs = inputs;
    block.padding = NULL;
    block.first = 0;
    locate(&job, &block, 0);

    if (total <= FEW_ROWS && matrix->packed.k * matrix->packed.n >= 2 * (size_t)RN_STEP_SHARE) {
        sweep_weights(&gemm, &block, step % 2 != 0);
    } else {
        kernels->gemm->multiply(&gemm, &block, 0, 0, matrix->packed.n);
    }
}
