/*
 * The rule by which a gradient goes back through one operator, and what rules are written with.
 * Failure is sticky, as in any rewrite, and the calls here take the NULL that it leads to.
 */
#ifndef RN_GRADIENT_RULE_H
#define RN_GRADIENT_RULE_H

#include "ops/shared/expand.h"
#include "runtime/graph/propagate.h"

/* One step back. The node's inputs and outputs all have known ranks. */
typedef struct {
    rn_rewrite *rewrite;
    rn_node *node;
    int index; /* of the input whose share is wanted */

    rn_value *x;                /* input 0 */
    rn_value *y;                /* output 0 */
    rn_value *gradient;         /* of output 0, and in its shape */
    rn_value *const *gradients; /* of each output; NULL where none has come */

    rn_node *kept; /* for a rule to keep from one input to the next */
} rn_backward;

/* A list of these ends in {0}. */
typedef struct {
    rn_op_id op;
    bool takes_all_outputs; /* otherwise, a gradient of any but the first is an error */

    /*
     * What the node adds to the gradient of one input, or NULL for nothing. The caller reshapes it
     * to the input, and first sums it over any axes that an elementwise operator has broadcast.
     */
    rn_value *(*share)(rn_backward *back);
} rn_gradient_rule;

#define RN_GRADIENT(name, function)            \
    {                                          \
        .op = RN_ID(name), .share = (function) \
    }

extern const rn_gradient_rule rn_activation_gradients[];
extern const rn_gradient_rule rn_arithmetic_gradients[];
extern const rn_gradient_rule rn_movement_gradients[];
extern const rn_gradient_rule rn_norm_gradients[];
extern const rn_gradient_rule rn_product_gradients[];
extern const rn_gradient_rule rn_reduction_gradients[];
extern const rn_gradient_rule rn_resampling_gradients[];
extern const rn_gradient_rule rn_window_gradients[];

/* Formulas, for a function that has a `back`. Numbers take the dtype of the node's output. */
#define APPLY(name, ...) RN_EMIT(back->rewrite, name, NULL, __VA_ARGS__)
#define NUMBER(number) rn_rewrite_scalar(back->rewrite, back->y->fact.dtype, number)
#define ADD(left, right) APPLY(add, left, right)
#define SUB(left, right) APPLY(sub, left, right)
#define MUL(left, right) APPLY(mul, left, right)
#define DIV(left, right) APPLY(div, left, right)
#define ONLY_WHERE(condition, value) APPLY(where, condition, value, NUMBER(0))
#define EXCEPT_WHERE(condition, value) APPLY(where, condition, NUMBER(0), value)

/* Fails the rewrite with RN_UNSUPPORTED, unless it has failed before. Returns NULL. */
rn_value *rn_back_refuse(rn_rewrite *rewrite, const char *reason);

/* The node's call, for its operator's own helpers. It lasts until the next node is emitted. */
RN_MUST_CHECK rn_status rn_back_call(const rn_backward *back, rn_infer *ctx);

/* The sizes of the axes from `first` up to `end`, as a list. They may depend on data. */
rn_value *rn_back_sizes(rn_rewrite *rewrite, rn_value *value, int first, int end);

/* Their product, as a list of one. */
rn_value *rn_back_extent(rn_rewrite *rewrite, rn_value *value, int first, int end);

/* A list of formulas. Refuses those that depend on data. */
rn_value *rn_back_formulas(rn_rewrite *rewrite, const rn_dim *formulas, int count);

/* Reshapes to the sizes in several lists, one after another. */
rn_value *rn_back_reshape(rn_rewrite *rewrite, rn_value *value, rn_value *const *lists, int count);

#define RESHAPE(value, ...)                                            \
    rn_back_reshape(back->rewrite, value, (rn_value *[]){__VA_ARGS__}, \
                    (int)(sizeof((rn_value *[]){__VA_ARGS__}) / sizeof(rn_value *)))

rn_value *rn_back_reshape_like(rn_rewrite *rewrite, rn_value *value, rn_value *like);
rn_value *rn_back_expand_like(rn_rewrite *rewrite, rn_value *value, rn_value *like);

/* One number throughout, in the dtype and shape of `like`. */
rn_value *rn_back_full(rn_rewrite *rewrite, double number, rn_value *like);

/* A set of axes has bit i for axis i. This is the set from `first` up to `end`. */
static inline unsigned rn_axes_between(int first, int end)
{
    return first < end ? (1U << end) - (1U << first) : 0;
}

rn_value *rn_back_axis_list(rn_rewrite *rewrite, unsigned axes);

/* Applies a Reduce operator over a set of axes, which may be empty, and keeps them with size 1. */
rn_value *rn_back_reduce(rn_rewrite *rewrite, rn_op_id op, rn_value *value, unsigned axes);

#define REDUCE(name, value, axes) rn_back_reduce(back->rewrite, RN_ID(reduce_##name), value, axes)

/* Takes an axis to be copies of `like_axis` of `like`, end to end, and sums those. */
rn_value *rn_back_sum_copies(rn_rewrite *rewrite, rn_value *value, int axis, rn_value *like,
                             int like_axis);

/*
 * Sums over the axes along which `like` was broadcast to the shape of `value`, also where only a
 * run shows whether it was. Leaves the last `spared` axes alone, and keeps the rank.
 */
rn_value *rn_back_unbroadcast(rn_rewrite *rewrite, rn_value *value, rn_value *like, int spared);

/* Zeros like `like`, to which `updates` are added at `indices` along an axis. */
rn_value *rn_back_scatter(rn_rewrite *rewrite, rn_value *like, int64_t axis, rn_value *indices,
                          rn_value *updates);

/* The rule for any operator that only copies elements of input 0, and fills in zeros. */
rn_value *rn_back_moved_share(rn_backward *back);

#endif
