/* Follows closed forms through the operators that move elements. */
#include "compiler/analysis/closed_form.h"
#include "compiler/analysis/permutation.h"
#include "ops/movement/concat.h"
#include "ops/movement/constant_of_shape.h"
#include "ops/movement/slice.h"
#include "ops/shared/operators.h"

static rn_dim size_from_back(const rn_prover *prover, const rn_fact *fact, int back)
{
    return rn_prover_dim(prover, fact->shape[fact->rank - 1 - back]);
}

/* Axis i takes the slope of axis sources[i], or none where that is -1. Both count from the last. */
static void move_slopes(rn_closed_form *form, const int *sources, int rank)
{
    for (int i = 0; i < form->count; i++) {
        rn_linear moved = {.constant = form->terms[i].constant};
        for (int back = 0; back < rank; back++) {
            if (sources[back] >= 0) {
                moved.slopes[back] = form->terms[i].slopes[sources[back]];
            }
        }
        form->terms[i] = moved;
    }
}

/* A view that only adds and drops axes of size 1. */
static bool follow_view(const rn_prover *prover, const rn_node *node, rn_closed_form *form)
{
    const rn_fact *input = &node->inputs[0]->fact;
    const rn_fact *output = &node->outputs[0]->fact;
    int sources[RN_CLOSED_FORM_RANK];
    int next = 0;

    for (int back = 0; back < output->rank; back++) {
        rn_dim size = size_from_back(prover, output, back);
        sources[back] = -1;
        if (rn_dim_is(size, 1)) {
            continue;
        }

        while (next < input->rank && rn_dim_is(size_from_back(prover, input, next), 1)) {
            next++;
        }
        if (next == input->rank || !rn_dim_same(size_from_back(prover, input, next), size)) {
            return false;
        }
        sources[back] = next++;
    }

    move_slopes(form, sources, output->rank);
    return true;
}

static void follow_transpose(const rn_node *node, rn_closed_form *form)
{
    rn_permutation permutation = rn_permutation_of(node);
    int last = permutation.rank - 1;
    int sources[RN_CLOSED_FORM_RANK];
    for (int back = 0; back <= last; back++) {
        sources[back] = last - permutation.at[last - back];
    }
    move_slopes(form, sources, permutation.rank);
}

/* Has index i along an axis stand for what was index start + i * step. */
static void shift(const rn_prover *prover, rn_linear *term, int back, rn_dim start, int64_t step)
{
    rn_dims *dims = prover->dims;
    term->constant = rn_dim_add(dims, term->constant, rn_dim_mul(dims, term->slopes[back], start));
    term->slopes[back] = rn_dim_affine(dims, term->slopes[back], step, 0);
}

/* One element of a list that may be absent or empty. Only a run checks a list of unknown length. */
static bool list_element(const rn_value *list, int64_t index, int64_t fallback, rn_dim *element)
{
    int64_t count = list != NULL ? rn_fact_count(&list->fact) : 0;
    *element = rn_dim_int(fallback);
    return count == 0 || (index < count && rn_fact_value(&list->fact, index, element));
}

static bool follow_slice(const rn_prover *prover, const rn_node *node, rn_closed_form *form)
{
    const rn_fact *input = &node->inputs[0]->fact;
    int64_t count = rn_fact_count(&node->inputs[RN_SLICE_STARTS]->fact);

    for (int64_t i = 0; i < count; i++) {
        rn_dim start;
        rn_dim axis;
        rn_dim step;
        if (!list_element(node->inputs[RN_SLICE_STARTS], i, 0, &start) ||
            !list_element(node->inputs[RN_SLICE_AXES], i, i, &axis) || !rn_dim_is_int(axis) ||
            !list_element(node->inputs[RN_SLICE_STEPS], i, 1, &step) || !rn_dim_is_int(step) ||
            step.constant < 1 || axis.constant < -input->rank || axis.constant >= input->rank) {
            return false;
        }

        int back = input->rank - 1 - rn_axis(axis.constant, input->rank);
        rn_dim size = size_from_back(prover, input, back);
        rn_slice_axis taken =
            rn_slice_along(prover->dims, size, rn_prover_dim(prover, start), size, step.constant);
        for (int term = 0; term < form->count; term++) {
            shift(prover, &form->terms[term], back, taken.start, step.constant);
        }
    }
    return count >= 0;
}

/* Whether two closed forms agree throughout a tensor. */
static bool agree_in(const rn_prover *prover, const rn_fact *fact, const rn_linear *one,
                     const rn_linear *other)
{
    bool agree = rn_dim_same(one->constant, other->constant);
    for (int back = 0; back < fact->rank; back++) {
        agree &= rn_dim_same(one->slopes[back], other->slopes[back]) ||
                 rn_dim_is(size_from_back(prover, fact, back), 1);
    }
    return agree;
}

/* The closed form is taken from the last piece, and the earlier pieces must agree with it. */
static bool follow_concat(rn_prover *prover, const rn_node *node, rn_closed_form *form)
{
    const rn_concat_params *params = node->params;
    int rank = node->outputs[0]->fact.rank;
    int back = rank - 1 - rn_axis(params->axis, rank);

    *form = (rn_closed_form){.is_linear = true, .count = 1};
    if (!rn_linear_of(prover, node->inputs[node->input_count - 1], &form->terms[0])) {
        return false;
    }

    for (int i = node->input_count - 2; i >= 0; i--) {
        const rn_fact *fact = &node->inputs[i]->fact;
        rn_linear piece;
        if (!rn_linear_of(prover, node->inputs[i], &piece)) {
            return false;
        }

        rn_dim start = rn_dim_affine(prover->dims, size_from_back(prover, fact, back), -1, 0);
        shift(prover, &form->terms[0], back, start, 1);
        if (!agree_in(prover, fact, &form->terms[0], &piece)) {
            return false;
        }
    }
    return true;
}

/* Indices that a Concat stacks along their last axis, one piece for each axis of the data. */
static bool follow_gather_nd(rn_prover *prover, const rn_node *node, rn_closed_form *form)
{
    int rank = node->inputs[0]->fact.rank;
    const rn_fact *indices = &node->inputs[1]->fact;
    const rn_node *stack = node->inputs[1]->producer;
    if (stack == NULL || stack->op->id != RN_ID(concat) || stack->input_count != rank ||
        indices->rank != node->outputs[0]->fact.rank + 1 ||
        !rn_dim_is(indices->shape[indices->rank - 1], rank)) {
        return false;
    }

    rn_closed_form data = *form;
    for (int i = 0; i < data.count; i++) {
        form->terms[i] = (rn_linear){.constant = data.terms[i].constant};
    }

    for (int axis = 0; axis < rank; axis++) {
        const rn_value *piece = stack->inputs[axis];
        rn_linear index;
        if (!rn_linear_of(prover, piece, &index) || !rn_linear_is_never_negative(&index) ||
            !rn_dim_is(size_from_back(prover, &piece->fact, 0), 1)) {
            return false;
        }
        for (int i = 0; i < data.count; i++) {
            rn_linear_add(prover, &form->terms[i], &index, data.terms[i].slopes[rank - 1 - axis]);
        }
    }

    static const int without_last[RN_CLOSED_FORM_RANK] = {1, 2, 3, 4, 5, -1};
    move_slopes(form, without_last, indices->rank - 1);
    return true;
}

static bool follow(rn_prover *prover, const rn_node *node, rn_closed_form *form)
{
    const rn_fact *output = &node->outputs[0]->fact;

    if (node->op->id == RN_ID(expand)) {
        return rn_closed_form_broadcasts(prover, form, &node->inputs[0]->fact, output->shape,
                                         output->rank);
    }
    if (node->op->id == RN_ID(transpose)) {
        follow_transpose(node, form);
        return true;
    }
    if (node->op->id == RN_ID(slice)) {
        return follow_slice(prover, node, form);
    }
    if (node->op->id == RN_ID(gather_nd)) {
        return follow_gather_nd(prover, node, form);
    }
    return (node->op->flags & RN_OP_VIEW) != 0 && follow_view(prover, node, form);
}

bool rn_closed_form_of_movement(rn_prover *prover, const rn_node *node, rn_closed_form *form)
{
    const rn_op *op = node->op;
    if (op->id == RN_ID(concat)) {
        return follow_concat(prover, node, form);
    }
    if (op->id == RN_ID(constant_of_shape)) {
        const rn_constant_of_shape_params *params = node->params;
        *form = (rn_closed_form){
            .inside = params->value != NULL ? rn_tensor_real(params->value->tensor, 0) : 0.0};
        return true;
    }

    bool only_moves = (op->flags & RN_OP_VIEW) != 0 || op->id == RN_ID(expand) ||
                      op->id == RN_ID(transpose) || op->id == RN_ID(slice) ||
                      op->id == RN_ID(gather) || op->id == RN_ID(gather_nd);
    return only_moves && rn_closed_form_of(prover, node->inputs[0], form) &&
           (rn_closed_form_is_number(form) || follow(prover, node, form));
}
