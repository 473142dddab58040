/* The matrix products of a recurrent layer: packed for float32, and plain for float64. */
#ifndef RN_RNN_PRODUCTS_H
#define RN_RNN_PRODUCTS_H

#include "ops/kernels/gemm.h"
#include "ops/rnn/recurrent.h"

/* The fewest multiply-adds of one step that repay handing them to a thread, which takes 1 us. */
enum {
    RN_STEP_SHARE = 48 * 1024
};

typedef enum {
    RN_FROM_INPUT,
    RN_FROM_STATE,
    RN_FROM_RESET_STATE, /* GRU's candidate, when the reset gate comes first; else it is empty */
    RN_RECURRENT_PRODUCT_COUNT,
} rn_recurrent_product;

/* Some gates of one direction. Only one of `packed`, `plain` and `integers` has data. */
typedef struct {
    rn_weights packed;
    const double *plain; /* [n, k] */
    const struct rn_integer_conv *integers;
    const float *scales; /* of the integers, for each column */
    size_t first_column; /* among all the gates */
    size_t bias_offset;  /* in elements, within the operator's bias */
} rn_recurrent_matrix;

typedef struct {
    rn_recurrent_matrix at[2][RN_RECURRENT_PRODUCT_COUNT];
} rn_recurrent_weights;

/* Sets all but the data. A matrix that the layer lacks has no columns. */
void rn_recurrent_describe(const rn_cell *cell, const rn_recurrent_params *params,
                           size_t input_size, size_t hidden_size, rn_recurrent_weights *weights);

/* The bytes that it takes to pack described weights of float32. */
size_t rn_recurrent_packed_size(const rn_kernels *kernels, const rn_recurrent_weights *weights);

/* Gives described weights the data of W and R. Only float32 is packed, and needs `memory`. */
void rn_recurrent_bind(rn_recurrent_weights *weights, const rn_machine *machine, rn_dtype dtype,
                       const void *const sources[2], char *memory);

/* What it prepares is an rn_recurrent_weights. */
RN_MUST_CHECK rn_status rn_recurrent_prepare(rn_prepare *ctx);
void rn_recurrent_list(struct rn_members *members, const rn_node *node);
extern const rn_packer rn_recurrent_packer;

/* Takes an rn_recurrent_params, and zeroes what rn_recurrent_describe does not read. */
void rn_recurrent_clear_unread(void *params);

/* The rows of a product: some steps of some sequences. */
typedef struct {
    size_t steps;
    size_t sequences;

    /* Strides count bytes. The output's rows, each with all the gates, are [step][sequence]. */
    const char *input;
    size_t step_stride;
    size_t sequence_stride;
    char *output;
    size_t output_stride;
} rn_recurrent_rows;

static inline const void *rn_recurrent_row(const rn_recurrent_rows *rows, size_t row)
{
    return rows->input + row / rows->sequences * rows->step_stride +
           row % rows->sequences * rows->sequence_stride;
}

/*
 * One product over `count` sets of rows. `bias` is the operator's, and may be NULL. `step` only
 * chooses the order in which the weights are read.
 */
void rn_recurrent_multiply(const rn_kernels *kernels, rn_workers *workers,
                           const rn_recurrent_matrix *matrix, const void *bias,
                           const rn_recurrent_rows *rows, size_t count, size_t step);

#endif
