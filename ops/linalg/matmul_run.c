/* Plans and runs a batch of matrix products, on the engine that suits their type and size. */
#include "ops/linalg/matmul.h"

#include "ops/kernels/blas.h"
#include "ops/kernels/matrix_vector.h"
#include "ops/linalg/relayout.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/tensor/walker.h"

#include <string.h>

enum {
    /* From this size on all three sides, OpenBLAS keeps up with packing an operand for one use. */
    BLAS_SIDE = 512,

    /* Multiply-adds that are worth waking a thread for. */
    WORK_PER_TASK = 1 << 16,

    /* Narrower strips of a matrix would be read in pieces too short for the prefetcher. */
    FEWEST_OUTPUTS_PER_TASK = 256,
};

typedef enum {
    ENGINE_PACKED,
    ENGINE_MATRIX_VECTOR,
    ENGINE_BLAS,
    ENGINE_WORDS, /* integers of 32 bits */
    ENGINE_INTEGER,
} engine;

/* The operands of the walk over the batch, which counts matrices. */
enum {
    LEFT,
    RIGHT
};

typedef struct {
    rn_matmul_params params;
    engine engine;
    size_t element_size;
    size_t m;
    rn_matrix right;

    rn_walk batch;
    size_t count;
    bool shares_batch; /* threads take whole products, not parts of each */

    rn_relayout left;

    /* Each thread that takes products has a place to pack a run-time right operand. */
    size_t workspace_size;
    size_t workspaces;
} matmul_plan;

static engine choose_engine(const rn_plan *ctx, const matmul_plan *plan)
{
    rn_dtype dtype = ctx->outputs[0]->dtype;
    if (dtype == RN_F64) {
        return ENGINE_BLAS;
    }
    if (dtype != RN_F32) {
        /* Gemm goes on to scale the whole 64 bits of each sum. */
        bool has_words = ctx->op->id == RN_ID(matmul) &&
                         rn_dtype_size(ctx->infer->outputs[0].dtype) == sizeof(uint32_t);
        return has_words && !plan->params.transpose_right ? ENGINE_WORDS : ENGINE_INTEGER;
    }

    if (ctx->prepared != NULL || ctx->machine->is_batch_invariant) {
        return ENGINE_PACKED;
    }

    if ((plan->m == 1 || plan->right.n == 1) && !rn_machine_wants_blas(ctx->machine)) {
        return ENGINE_MATRIX_VECTOR;
    }

    bool is_large =
        plan->m >= BLAS_SIDE && plan->right.k >= BLAS_SIDE && plan->right.n >= BLAS_SIDE;
    bool gains = is_large && !ctx->machine->is_compiled && rn_blas_suits_workers();
    bool uses_blas = rn_machine_wants_blas(ctx->machine) || gains;
    return uses_blas ? ENGINE_BLAS : ENGINE_PACKED;
}

static void plan_batch(const rn_plan *ctx, matmul_plan *plan)
{
    const rn_tensor *left = ctx->inputs[LEFT];
    const rn_tensor *right = ctx->inputs[RIGHT];
    int left_rank = RN_MAX(left->rank - 2, 0);
    int right_rank = RN_MAX(right->rank - 2, 0);

    /* With one right operand for all, the left ones are just more rows. */
    if (rn_tensor_extent(right, 0, right_rank) == 1) {
        plan->m *= rn_tensor_extent(left, 0, left_rank);
        left_rank = 0;
        right_rank = 0;
    }

    rn_walk_init(&plan->batch, ctx->outputs[0]->shape, RN_MAX(left_rank, right_rank));
    rn_walk_add_broadcast(&plan->batch, left->shape, left_rank);
    rn_walk_add_broadcast(&plan->batch, right->shape, right_rank);
    rn_walk_merge(&plan->batch);
    plan->count = rn_walk_count(&plan->batch);
}

static void plan_threads(rn_plan *ctx, matmul_plan *plan)
{
    size_t threads = (size_t)rn_workers_count(ctx->machine->workers);
    bool divides_well = plan->count % threads == 0 || plan->count >= 4 * threads;
    plan->shares_batch = divides_well && plan->count > 1 && plan->engine != ENGINE_BLAS;

    bool packs = plan->engine == ENGINE_PACKED && ctx->prepared == NULL;
    plan->workspace_size = packs ? rn_pack_size(ctx->machine->kernels, &plan->right) : 0;
    plan->workspaces =
        rn_plan_scratch(ctx, rn_size_mul(plan->workspace_size, plan->count > 1 ? threads : 1));
}

rn_status rn_matmul_plan(rn_plan *ctx, const rn_matmul_params *params)
{
    matmul_plan *plan = RN_PLAN_NEW(ctx, matmul_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_tensor *left = ctx->inputs[LEFT];
    const rn_tensor *right = ctx->inputs[RIGHT];
    int64_t right_columns = right->rank >= 2 ? right->shape[right->rank - 1] : 1;

    plan->params = *params;
    plan->element_size = rn_dtype_size(ctx->outputs[0]->dtype);
    plan->m =
        left->rank >= 2 ? (size_t)left->shape[left->rank - (params->transpose_left ? 1 : 2)] : 1;
    plan->right =
        rn_matmul_right_matrix(params, right->shape[RN_MAX(right->rank - 2, 0)], right_columns);
    if (params->transpose_left) {
        RN_TRY(rn_relayout_plan(ctx, left, plan->right.k, plan->m, &plan->left));
    }
    plan_batch(ctx, plan);

    plan->engine = choose_engine(ctx, plan);
    plan_threads(ctx, plan);

    ctx->plan = plan;
    ctx->flops = 2.0 * (double)rn_tensor_count(ctx->outputs[0]) * (double)plan->right.k;
    return RN_OK;
}

typedef struct {
    const rn_run *ctx;
    const char *left;
    const rn_epilogue *epilogue;
    const float *residual;
    rn_workers *workers; /* for each product */
} batch_job;

typedef struct {
    const void *left;
    rn_matrix right;
    void *output;
    const float *residual;
} operands;

static rn_gemm_problem problem_of(const operands *product, size_t rows, const rn_weights *weights)
{
    return (rn_gemm_problem){
        .rows = rows,
        .input = product->left,
        .input_stride = weights->k,
        .output = product->output,
        .output_stride = weights->n,
        .residual = product->residual,
        .residual_stride = weights->n,
    };
}

static void multiply_packed(const batch_job *job, const operands *product, rn_weights weights)
{
    const matmul_plan *plan = job->ctx->plan;

    rn_gemm gemm = {job->ctx->machine->kernels, job->workers, weights, *job->epilogue};
    rn_gemm_problem problem = problem_of(product, plan->m, &weights);
    rn_gemm_run(&gemm, &problem, 1);
}

/* For the engines that give only the bare float32 product. */
static void finish_product(const batch_job *job, const operands *product)
{
    const matmul_plan *plan = job->ctx->plan;
    float *output = product->output;
    for (size_t i = 0; plan->params.has_scale && i < plan->m * product->right.n; i++) {
        output[i] *= plan->params.scale;
    }
    rn_epilogue_apply(job->ctx->machine->kernels, job->epilogue, output, product->residual, plan->m,
                      product->right.n);
}

static void multiply_by_blas(const batch_job *job, const operands *product)
{
    const matmul_plan *plan = job->ctx->plan;
    rn_blas_product call = {
        .is_double = plan->element_size == sizeof(double),
        .m = plan->m,
        .n = product->right.n,
        .k = product->right.k,
        .left = product->left,
        .right = product->right.data,
        .output = product->output,
        .right_transposed = plan->params.transpose_right,
        .is_batch_invariant = job->ctx->machine->is_batch_invariant,
    };
    rn_blas_multiply(job->workers, &call);

    if (!call.is_double) {
        finish_product(job, product);
    }
}

typedef struct {
    rn_matrix_vector product;
    void (*kernel)(const rn_matrix_vector *product, size_t begin, size_t end);
} vector_job;

static void multiply_outputs(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const vector_job *job = context;
    job->kernel(&job->product, begin, end);
}

static void multiply_by_vector(const batch_job *job, const operands *product)
{
    const matmul_plan *plan = job->ctx->plan;
    const struct rn_matrix_vector_kernels *kernels = job->ctx->machine->kernels->matrix_vector;
    const rn_matrix *right = &product->right;
    size_t k = right->k;

    vector_job work = {{right->data, k, product->left, k, product->output}, kernels->along_rows};
    if (right->n == 1) {
        work.product.matrix = product->left;
        work.product.vector = right->data;
    } else if (!plan->params.transpose_right) {
        work.product.row_stride = right->n;
        work.kernel = kernels->down_columns;
    }

    size_t grain = RN_MAX(WORK_PER_TASK / RN_MAX(k, 1), FEWEST_OUTPUTS_PER_TASK);
    rn_workers_for(job->workers, plan->m * right->n, grain, multiply_outputs, &work);
    finish_product(job, product);
}

/* Sums wrap, so the same bits serve signed integers. */
static void multiply_integers(const rn_run *ctx, const operands *product, size_t m)
{
    const rn_matrix matrix = product->right;
    const uint64_t *left = product->left;
    const uint64_t *right = matrix.data;
    uint64_t *output = product->output;
    memset(output, 0, m * matrix.n * sizeof *output);

    for (size_t row = 0; row < m && rn_run_goes_on(ctx); row++) {
        for (size_t k = 0; k < matrix.k; k++) {
            for (size_t column = 0; column < matrix.n; column++) {
                uint64_t weight = right[k * matrix.row_stride + column * matrix.column_stride];
                output[row * matrix.n + column] += left[row * matrix.k + k] * weight;
            }
        }
    }
}

static void multiply_words(const rn_run *ctx, const operands *product, size_t m)
{
    rn_word_product row = {product->right.data, product->right.n, product->left, product->right.k,
                           product->output};
    for (; m > 0 && rn_run_goes_on(ctx); m--, row.vector += row.terms, row.output += row.columns) {
        ctx->machine->kernels->matrix_vector->down_words(&row);
    }
}

static void multiply_one(const batch_job *job, size_t index, size_t left, size_t right,
                         char *workspace)
{
    const rn_run *ctx = job->ctx;
    const matmul_plan *plan = ctx->plan;
    size_t k = plan->right.k;
    size_t n = plan->right.n;

    operands product = {
        .left = job->left + left * plan->m * k * plan->element_size,
        .right = plan->right,
        .output = (char *)ctx->outputs[0]->data + index * plan->m * n * plan->element_size,
        .residual = job->residual != NULL ? job->residual + index * plan->m * n : NULL,
    };

    if (ctx->prepared != NULL) {
        multiply_packed(job, &product, ((const rn_weights *)ctx->prepared)[right]);
        return;
    }

    product.right.data =
        (const char *)ctx->inputs[RIGHT]->data + right * k * n * plan->element_size;
    if (plan->engine == ENGINE_PACKED) {
        float *panels = (float *)workspace;
        multiply_packed(job, &product,
                        rn_matmul_pack(ctx->machine->kernels, job->workers, &plan->params,
                                       &product.right, panels));
    } else if (plan->engine == ENGINE_MATRIX_VECTOR) {
        multiply_by_vector(job, &product);
    } else if (plan->engine == ENGINE_BLAS) {
        multiply_by_blas(job, &product);
    } else if (plan->engine == ENGINE_WORDS) {
        multiply_words(ctx, &product, plan->m);
    } else {
        multiply_integers(ctx, &product, plan->m);
    }
}

static void multiply_range(void *context, size_t begin, size_t end, int thread)
{
    const batch_job *job = context;
    const matmul_plan *plan = job->ctx->plan;
    char *workspace = job->ctx->scratch + plan->workspaces + (size_t)thread * plan->workspace_size;

    rn_cursor row;
    for (rn_cursor_start(&row, &plan->batch, begin, end); row.length > 0; rn_cursor_next(&row)) {
        for (size_t i = 0; i < row.length; i++) {
            int64_t left = row.offsets[LEFT] + (int64_t)i * rn_walk_row_stride(&plan->batch, LEFT);
            int64_t right =
                row.offsets[RIGHT] + (int64_t)i * rn_walk_row_stride(&plan->batch, RIGHT);
            multiply_one(job, row.position + i, (size_t)left, (size_t)right, workspace);
        }
    }
}

void rn_matmul_run(const rn_run *ctx, const rn_epilogue *epilogue, const float *residual)
{
    const matmul_plan *plan = ctx->plan;
    rn_workers *workers = ctx->machine->workers;
    const char *left = rn_relayout_input(ctx, plan->left, ctx->inputs[LEFT]);
    batch_job job = {ctx, left, epilogue, residual,
                     plan->shares_batch ? rn_workers_alone(workers) : workers};

    if (plan->count == 1) {
        multiply_one(&job, 0, 0, 0, ctx->scratch + plan->workspaces);
        return;
    }

    size_t work = RN_MAX(rn_size_mul(plan->m * plan->right.n, plan->right.k), 1);
    rn_workers_for(plan->shares_batch ? workers : rn_workers_alone(workers), plan->count,
                   WORK_PER_TASK / work, multiply_range, &job);
}

rn_status rn_matmul_run_group(const rn_run *const *calls, size_t count)
{
    const rn_run *first = calls[0];
    const rn_fused *fused = &((const rn_matmul_params *)first->params)->fused;
    rn_weights weights = *(const rn_weights *)first->prepared;

    rn_gemm_problem problems[RN_MAX_GROUP];
    size_t problem_count = 0;
    for (size_t i = 0; i < count; i++) {
        const rn_run *call = calls[i];
        const matmul_plan *plan = call->plan;
        const float *residual = rn_optional_data(call, RN_PRODUCT_RESIDUAL);

        /* A stack of different weights is no single product. */
        if (plan->count > 1) {
            rn_epilogue epilogue = rn_fused_epilogue(call, fused);
            rn_matmul_run(call, &epilogue, residual);
            continue;
        }

        operands product = {
            .left = rn_relayout_input(call, plan->left, call->inputs[LEFT]),
            .output = call->outputs[0]->data,
            .residual = residual,
        };
        problems[problem_count++] = problem_of(&product, plan->m, &weights);
    }

    rn_gemm gemm = {first->machine->kernels, first->machine->workers, weights,
                    rn_fused_epilogue(first, fused)};
    if (problem_count > 0) {
        rn_gemm_run(&gemm, problems, problem_count);
    }
    return RN_OK;
}
