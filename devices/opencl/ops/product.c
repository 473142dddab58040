/* Choosing how a product is cut into tiles. */
#include "devices/opencl/ops/product.h"

#include <stdio.h>

_Static_assert((int)OCL_RELU == RN_ACTIVATION_RELU && (int)OCL_CLIP == RN_ACTIVATION_CLIP &&
                   (int)OCL_LEAKY_RELU == RN_ACTIVATION_LEAKY_RELU &&
                   (int)OCL_SIGMOID == RN_ACTIVATION_SIGMOID &&
                   (int)OCL_TANH == RN_ACTIVATION_TANH &&
                   (int)OCL_HARD_SIGMOID == RN_ACTIVATION_HARD_SIGMOID &&
                   (int)OCL_HARD_SWISH == RN_ACTIVATION_HARD_SWISH &&
                   (int)OCL_SILU == RN_ACTIVATION_SILU &&
                   (int)OCL_GELU_ERF == RN_ACTIVATION_GELU_ERF &&
                   (int)OCL_GELU_TANH == RN_ACTIVATION_GELU_TANH,
               "the kernels number activations as the engine does");

/* A work item's block, in vectors. A larger one reads less for each sum, but gives fewer tiles. */
typedef struct {
    int row_vectors;
    int column_vectors;
} block_shape;

static const block_shape blocks[] = {{2, 2}, {1, 2}, {1, 1}};

enum {
    /* A compute unit hides the delays of memory only if it has several groups to turn to. */
    GROUPS_PER_UNIT = 4,

    /* A part is deep enough to be worth writing its sums out. */
    LEAST_PART_DEPTH = 128,

    /* And so shallow that the error of adding its terms one by one stays small. */
    MOST_PART_DEPTH = 4096,
};

ocl_product_operands ocl_operands_of_product(const ocl_plan *plan)
{
    return (ocl_product_operands){
        .output = plan->outputs[0],
        .left = plan->inputs[RN_PRODUCT_INPUT],
        .right = plan->inputs[RN_PRODUCT_WEIGHTS],
        .bias = ocl_input(plan, RN_PRODUCT_BIAS),
        .residual = ocl_input(plan, RN_PRODUCT_RESIDUAL),
    };
}

ocl_epilogue ocl_epilogue_of(const ocl_product_operands *operands, const rn_fused *fused)
{
    return (ocl_epilogue){
        .scale = 1,
        .has_bias = operands->bias != NULL,
        .has_residual = operands->residual != NULL,
        .residual_last = fused->residual_last,
        .activation = (int)fused->activation.kind,
        .alpha = fused->activation.alpha,
        .beta = fused->activation.beta,
    };
}

/* Puts the files that every product needs before the recipe's own. */
static void launch(ocl_plan *plan, const ocl_problem *problem, ocl_recipe own, ocl_value *partial,
                   size_t groups)
{
    const char *files[] = {"activations.cl",  "epilogue.cl", problem->files[0],
                           problem->files[1], own.files[0],  own.files[1]};
    ocl_recipe recipe = {own.kernel, .before = own.before};
    for (size_t i = 0, count = 0; i < RN_COUNT_OF(files); i++) {
        recipe.files[count] = files[i];
        count += files[i] != NULL;
    }

    const ocl_product_operands *with = &problem->operands;
    ocl_add_launch(
        plan, &(ocl_launch_spec){recipe,
                                 OCL_OPERANDS(with->left, with->right, with->bias, with->residual,
                                              with->table, partial, with->output),
                                 .arguments = problem->job, .arguments_size = problem->job_size,
                                 .groups = groups});
}

void ocl_launch_product(ocl_plan *plan, const ocl_problem *problem, const char *kernel,
                        const char *const files[2], size_t groups)
{
    launch(plan, problem, (ocl_recipe){kernel, .files = {files[0], files[1]}}, NULL, groups);
}

static size_t count_tiles(const ocl_plan *plan, const ocl_product *job, block_shape block)
{
    size_t side = (size_t)plan->device->side * OCL_VECTOR;
    return (size_t)job->matrices *
           rn_size_pieces((size_t)job->rows, side * (size_t)block.row_vectors) *
           rn_size_pieces((size_t)job->columns, side * (size_t)block.column_vectors);
}

/* The largest that fills the device, and does not waste an eighth more on edges than the smallest.
 */
static block_shape choose_block(const ocl_plan *plan, const ocl_problem *problem,
                                size_t wanted_groups)
{
    const size_t waste_share = 8;
    const block_shape *smallest = &blocks[RN_COUNT_OF(blocks) - 1];
    size_t least_area = count_tiles(plan, problem->job, *smallest);

    for (const block_shape *block = blocks; block < smallest; block++) {
        size_t tiles = count_tiles(plan, problem->job, *block);
        size_t area = tiles * (size_t)(block->row_vectors * block->column_vectors);
        if (tiles >= wanted_groups && area <= least_area + least_area / waste_share &&
            (block->row_vectors == 1 || !problem->has_costly_rows)) {
            return *block;
        }
    }
    return *smallest;
}

void ocl_plan_tiles(ocl_plan *plan, const ocl_problem *problem)
{
    ocl_product *job = problem->job;
    size_t wanted_groups = (size_t)plan->device->compute_units * GROUPS_PER_UNIT;
    block_shape block = choose_block(plan, problem, wanted_groups);
    size_t tiles = count_tiles(plan, job, block);
    size_t count = (size_t)job->matrices * (size_t)job->rows * (size_t)job->columns;

    size_t depth = (size_t)RN_MAX(job->depth, 1);
    size_t parts = RN_MIN(wanted_groups / tiles, depth / LEAST_PART_DEPTH);
    parts = RN_MAX(parts, rn_size_pieces(depth, MOST_PART_DEPTH));
    parts = RN_MIN(parts, RN_MAX(OCL_MOST_ELEMENTS / count, 1));
    job->part_depth =
        (int)rn_size_round_up(rn_size_pieces(depth, parts), (size_t)plan->device->side);
    job->parts = (int)rn_size_pieces(depth, (size_t)job->part_depth);

    char sizes[OCL_TEXT_CAPACITY];
    snprintf(sizes, sizeof sizes, "#define ROW_VECTORS %d\n#define COLUMN_VECTORS %d",
             block.row_vectors, block.column_vectors);

    ocl_value *partial =
        job->parts > 1 ? ocl_scratch(plan, RN_F32, (size_t)job->parts * count) : NULL;
    launch(plan, problem, (ocl_recipe){"multiply_tiles", sizes, .files = {"tiles.cl"}}, partial,
           tiles * (size_t)job->parts);
    if (job->parts > 1) {
        launch(plan, problem, (ocl_recipe){"join_parts", .files = {"parts.cl"}}, partial,
               ocl_groups_for(plan, count));
    }
}
