/*
 * What an elementwise operator consists of: functions over one block of elements. The driver does
 * the rest: it broadcasts, widens and narrows, splits the work among threads and folds formulas.
 *
 * Integers wrap on overflow. An integer divided by zero is 0, and so is its remainder.
 */
#ifndef RN_ELEMENTWISE_ELEMENTWISE_H
#define RN_ELEMENTWISE_ELEMENTWISE_H

#include "ops/kernels/activation.h"
#include "ops/kernels/elementwise.h"
#include "ops/shared/operators.h"

enum {
    RN_MAX_OPERANDS = 3
};

typedef struct rn_elementwise rn_elementwise;

/*
 * An absent operand has no data. One operand at least is an array, unless `count` is 1. The output
 * may be the very memory of an operand.
 */
typedef struct {
    const rn_elementwise *function;
    const void *params;
    const rn_kernels *kernels;
    rn_dtype dtype; /* of the operands, but for a condition */
    rn_elements operands[RN_MAX_OPERANDS];
    void *output;
    size_t count;
} rn_block;

typedef void rn_block_fn(const rn_block *block);

/* One element of each operand, when they are whole numbers that follow from shapes. */
typedef struct {
    rn_dims *dims;
    const void *params;
    rn_dtype dtype; /* of the output */
    rn_dim operands[RN_MAX_OPERANDS];
} rn_formula_call;

/* False when the result cannot be proved to be one formula for all sizes. */
typedef bool rn_formula_fn(const rn_formula_call *formula, rn_dim *result);

/* The time that one element takes, as a power of two of an addition's. */
typedef enum {
    RN_COST_TRIVIAL = 0,
    RN_COST_POLYNOMIAL = 2,
    RN_COST_SCALAR = 4,
} rn_cost;

/* An operator's `data`. */
struct rn_elementwise {
    /*
     * By the wide dtype of the operands. Without `u64`, `i64` serves, and without that, `f64`.
     * `any_dtype` takes the place of all four.
     */
    rn_block_fn *f32;
    rn_block_fn *f64;
    rn_block_fn *i64;
    rn_block_fn *u64;
    rn_block_fn *any_dtype;

    /* Optional. Masks and indices are common enough to be worked on as they are stored. */
    rn_block_fn *truth;
    rn_block_fn *i32;

    rn_block_fn *string;

    /* Optional. The dtype to compute in, where it is not the wide one of input 0. */
    rn_dtype (*choose_dtype)(const rn_tensor *const *inputs);

    rn_formula_fn *formula; /* optional */
    rn_cost cost;
    bool gives_bool;

    /* Takes any number of inputs, two at a time, and then `finish`, whose params are that int. */
    bool is_variadic;
    const rn_elementwise *finish;

    /* For block functions that serve several operators. */
    rn_unary_kind unary;
    rn_binary_kind binary;
    rn_activation_kind activation;
    double (*real)(double);
};

/* Block functions that call the kernel named by `unary` or `binary`, or else `real`. */
void rn_block_unary(const rn_block *block);
void rn_block_binary(const rn_block *block);
void rn_block_real_f32(const rn_block *block);
void rn_block_real_f64(const rn_block *block);

/* Copies operand 0, in any dtype. */
void rn_block_copy(const rn_block *block);

/* Define a block function from an expression of `x`, or of `x` and `y`, which may use `block`. */
#define RN_UNARY_BLOCK(name, type, result_type, expression)         \
    static void name(const rn_block *block)                         \
    {                                                               \
        const type *input = block->operands[0].data;                \
        void *output = block->output;                               \
        for (size_t i = 0, count = block->count; i < count; i++) {  \
            type x = input[i];                                      \
            ((result_type *)output)[i] = (result_type)(expression); \
        }                                                           \
    }

#define RN_BINARY_LOOP(type, result_type, expression, left_step, right_step) \
    const type *left = block->operands[0].data;                              \
    const type *right = block->operands[1].data;                             \
    void *output = block->output;                                            \
    for (size_t i = 0, count = block->count; i < count; i++) {               \
        type x = left[i * (left_step)];                                      \
        type y = right[i * (right_step)];                                    \
        ((result_type *)output)[i] = (result_type)(expression);              \
    }

#define RN_BINARY_BLOCK(name, type, result_type, expression)                 \
    static void name(const rn_block *block)                                  \
    {                                                                        \
        size_t steps[] = {block->operands[0].step, block->operands[1].step}; \
        RN_BINARY_LOOP(type, result_type, expression, steps[0], steps[1])    \
    }

/*
 * The same with a loop for each way of stepping, which is larger but lets the compiler vectorize.
 */
#define RN_FAST_BINARY_BLOCK(name, type, result_type, expression) \
    static void name(const rn_block *block)                       \
    {                                                             \
        if (block->operands[1].step == 0) {                       \
            RN_BINARY_LOOP(type, result_type, expression, 1, 0)   \
        } else if (block->operands[0].step == 0) {                \
            RN_BINARY_LOOP(type, result_type, expression, 0, 1)   \
        } else {                                                  \
            RN_BINARY_LOOP(type, result_type, expression, 1, 1)   \
        }                                                         \
    }

/* Broadcasts the inputs to an output of `dtype`, and works out its formulas where it can. */
RN_MUST_CHECK rn_status rn_elementwise_infer_as(rn_infer *ctx, rn_dtype dtype);

/* The same for an output that is bool, or else of input 0's dtype. */
RN_MUST_CHECK rn_status rn_elementwise_infer(rn_infer *ctx);

RN_MUST_CHECK rn_status rn_elementwise_plan(rn_plan *ctx);
RN_MUST_CHECK rn_status rn_elementwise_run(const rn_run *ctx);

/* NULL unless `op` is an operator that the driver runs from its own block functions. */
const rn_elementwise *rn_elementwise_of(const rn_op *op);

/* The fields of an rn_op that the driver runs. The last arguments are those of rn_elementwise. */
#define RN_ELEMENTWISE_WITH(more_flags, infer_fn, ...)                                      \
    .flags = RN_OP_PURE | RN_OP_ELEMENTWISE | (more_flags), .infer = (infer_fn),            \
    .plan = rn_elementwise_plan, .run = rn_elementwise_run, .data = &(const rn_elementwise) \
    {                                                                                       \
        __VA_ARGS__                                                                         \
    }

#define RN_ELEMENTWISE(...) RN_ELEMENTWISE_WITH(0, rn_elementwise_infer, __VA_ARGS__)
#define RN_COMMUTATIVE(...) \
    RN_ELEMENTWISE_WITH(RN_OP_COMMUTATIVE, rn_elementwise_infer, __VA_ARGS__)

#define RN_ONE_INPUT(dtypes) RN_OP_INPUTS({(dtypes), RN_IN_PLACE})
#define RN_TWO_INPUTS(dtypes) \
    RN_OP_INPUTS({(dtypes), RN_SAME_DTYPE | RN_IN_PLACE}, {(dtypes), RN_SAME_DTYPE | RN_IN_PLACE})

/* Rounds towards zero: down where the quotient is positive, and up where it is negative. */
rn_dim rn_truncated_quotient(rn_dims *dims, rn_dim dividend, rn_dim divisor);

/* The formula of an operator that leaves whole numbers as they are. */
bool rn_formula_keep(const rn_formula_call *formula, rn_dim *result);

#endif
