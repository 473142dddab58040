/*
 * The float32 matrix product, on packed weights.
 *
 * Each output element takes one multiply-add for each k, in order and in the blocks of summation.h.
 * Its bits are therefore the same whatever the tile, the other rows or the number of threads. The
 * bias comes last, so that it cannot round a sum that is exact.
 * Nothing here allocates or needs scratch memory.
 */
#ifndef RN_KERNELS_GEMM_H
#define RN_KERNELS_GEMM_H

#include "ops/kernels/epilogue.h"
#include "ops/kernels/pack.h"

typedef struct rn_gemm {
    const rn_kernels *kernels;
    rn_workers *workers;
    rn_weights weights;
    rn_epilogue epilogue;
} rn_gemm;

/*
 * An input row has groups * k floats, and the others groups * n. Strides count floats from row to
 * row. The output overlaps neither the input nor the residual.
 */
typedef struct rn_gemm_problem {
    size_t rows;
    const float *input;
    size_t input_stride;
    float *output;
    size_t output_stride;
    const float *residual; /* NULL in all problems of a call, or in none */
    size_t residual_stride;
} rn_gemm_problem;

/* The rows of all the problems share tiles, so many small ones cost what one large one does. */
void rn_gemm_run(const rn_gemm *gemm, const rn_gemm_problem *problems, size_t count);

/* Applies an epilogue to a dense product that was computed elsewhere. `residual` may be NULL. */
void rn_epilogue_apply(const rn_kernels *kernels, const rn_epilogue *epilogue, float *output,
                       const float *residual, size_t rows, size_t columns);

/* Input rows that are `taps` pieces of `tap_length` floats, as a 1-D convolution's windows are. */
typedef struct rn_gemm_windows {
    rn_gemm_problem rows;
    size_t taps;
    size_t tap_length;
    size_t tap_stride;
} rn_gemm_windows;

/* Runs a product if it is small enough for a shorter path to the same bits, and says whether. */
bool rn_gemm_run_small(const rn_gemm *gemm, const rn_gemm_windows *windows);

struct rn_small_gemm_kernels {
    /*
     * For one group, one block of sums, and no gaps between the rows of the output or the residual.
     * It adds the bias and any residual, and leaves the activation to its caller.
     */
    void (*multiply)(const rn_gemm *gemm, const rn_gemm_windows *windows);
};

/* The rest is for operations whose rows lie scattered, such as convolution. */

enum {
    RN_GEMM_BLOCK_ROWS = 144
};

/*
 * Where a block of rows lies. An input row comes in segments of `segment_length` floats for each
 * group, which together make k. With depthwise weights, which only a method can take, it has k
 * segments.
 */
typedef struct rn_gemm_rows {
    size_t first; /* among all the rows of the product */
    size_t count;
    size_t segment_length;
    const float **inputs; /* [segment][row]; as handed out, it has room for one segment */
    const float *padding; /* a segment that adds nothing, and that tiles may skip; or NULL */
    float *outputs[RN_GEMM_BLOCK_ROWS];
    const float *residuals[RN_GEMM_BLOCK_ROWS]; /* there are none if the first is NULL */
} rn_gemm_rows;

/* Another arithmetic in place of float32's. Of the rn_gemm's weights, only the sizes then count. */
typedef struct rn_gemm_method {
    void (*multiply)(const void *operands, const rn_gemm_rows *rows, size_t group,
                     size_t first_column, size_t end_column);
    const void *operands;
} rn_gemm_method;

typedef struct rn_gemm_source {
    size_t rows;
    const void *context;

    /* Fills in the rest of `rows`, given its first and its count. A method may do without. */
    void (*locate)(const void *context, rn_gemm_rows *rows, int thread);

    /* Optional. Told that these columns of the rows that the thread last located are complete. */
    void (*deliver)(const void *context, size_t first_column, size_t end_column, int thread);

    const rn_gemm_method *method; /* optional */
} rn_gemm_source;

void rn_gemm_run_source(const rn_gemm *gemm, const rn_gemm_source *source);

struct rn_gemm_kernels {
    size_t tile_rows;

    /* Computes some columns of one group. The first is the start of a panel. */
    void (*multiply)(const rn_gemm *gemm, const rn_gemm_rows *rows, size_t group,
                     size_t first_column, size_t end_column);
};

#endif
