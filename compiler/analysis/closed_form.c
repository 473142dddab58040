/* The algebra of closed forms, and the walk back through a graph that finds them. */
#include "compiler/analysis/closed_form.h"

#include "ops/shared/operators.h"

#include <math.h>

/* Shared values are visited once for each path to them, so the walk needs limits. */
enum {
    MOST_VISITS = 1024,
    MOST_DEPTH = 40,
};

/* Up to this size, a double holds every whole number. */
static const double largest_whole = 0x1p53;

rn_dim rn_prover_dim(const rn_prover *prover, rn_dim dim)
{
    if (prover->positive == NULL) {
        return dim;
    }

    rn_dim next = rn_dim_affine(prover->dims, rn_dim_symbol(prover->dims, prover->positive), 1, 1);
    return rn_dim_substitute(prover->dims, dim, prover->positive, next);
}

void rn_linear_add(const rn_prover *prover, rn_linear *sum, const rn_linear *addend, rn_dim factor)
{
    rn_dims *dims = prover->dims;
    sum->constant = rn_dim_add(dims, sum->constant, rn_dim_mul(dims, addend->constant, factor));
    for (int i = 0; i < RN_CLOSED_FORM_RANK; i++) {
        sum->slopes[i] =
            rn_dim_add(dims, sum->slopes[i], rn_dim_mul(dims, addend->slopes[i], factor));
    }
}

bool rn_linear_is_never_negative(const rn_linear *linear)
{
    bool holds = rn_dim_lowest(linear->constant) >= 0;
    for (int i = 0; i < RN_CLOSED_FORM_RANK; i++) {
        holds &= rn_dim_lowest(linear->slopes[i]) >= 0;
    }
    return holds;
}

void rn_closed_form_flip(const rn_prover *prover, rn_closed_form *form)
{
    rn_linear opposite = {.constant = rn_dim_int(-1)};
    rn_linear_add(prover, &opposite, &form->terms[0], rn_dim_int(-1));
    *form = (rn_closed_form){false, 1, {opposite}, form->outside, form->inside};
}

/*
 * A slice of a buffer is min(size, the buffer's), and fails to broadcast when that is not `size`.
 */
static bool spans(const rn_prover *prover, rn_dim own, rn_dim size)
{
    own = rn_prover_dim(prover, own);
    size = rn_prover_dim(prover, size);
    int64_t highest = rn_dim_highest(own);
    return rn_dim_same(own, size) ||
           (highest > 1 && rn_dim_same(own, rn_dim_min(prover->dims, size, rn_dim_int(highest))));
}

bool rn_closed_form_broadcasts(const rn_prover *prover, const rn_closed_form *form,
                               const rn_fact *fact, const rn_dim *shape, int rank)
{
    for (int back = 0; back < RN_MIN(fact->rank, rank); back++) {
        for (int i = 0; i < form->count; i++) {
            if (!rn_dim_is(form->terms[i].slopes[back], 0) &&
                !spans(prover, fact->shape[fact->rank - 1 - back], shape[rank - 1 - back])) {
                return false;
            }
        }
    }
    return true;
}

/* Makes a closed form canonical: no slope along an axis of size 1, and no idle terms. */
static void simplify(const rn_prover *prover, const rn_fact *fact, rn_closed_form *form)
{
    int kept = 0;
    for (int i = 0; i < form->count; i++) {
        rn_linear term = form->terms[i];
        bool is_number = rn_dim_is_int(term.constant);
        for (int back = 0; back < fact->rank; back++) {
            if (rn_dim_is(rn_prover_dim(prover, fact->shape[fact->rank - 1 - back]), 1)) {
                term.slopes[back] = rn_dim_int(0);
            }
            is_number &= rn_dim_is(term.slopes[back], 0);
        }

        if (is_number && (form->is_linear || term.constant.constant < 0)) {
            double number = form->is_linear ? (double)term.constant.constant : form->outside;
            *form = (rn_closed_form){.inside = number};
            return;
        }
        if (form->is_linear || !rn_linear_is_never_negative(&term)) {
            form->terms[kept++] = term;
        }
    }
    form->count = kept;
}

static bool form_of_range(rn_prover *prover, const rn_node *node, rn_closed_form *form)
{
    rn_linear start;
    rn_linear delta;
    if (!rn_dtype_is_integer(node->outputs[0]->fact.dtype) ||
        !rn_linear_of(prover, node->inputs[0], &start) ||
        !rn_linear_of(prover, node->inputs[2], &delta)) {
        return false;
    }

    *form = (rn_closed_form){true, 1, .terms = {{start.constant, {delta.constant}}}};
    return true;
}

static bool find(rn_prover *prover, const rn_value *value, rn_closed_form *form)
{
    const rn_node *node = value->producer;
    rn_dim number;

    if (value->fact.data != NULL) {
        return rn_closed_form_of_constant(&value->fact, form);
    }
    if (rn_dtype_is_integer(value->fact.dtype) && rn_fact_count(&value->fact) == 1 &&
        rn_fact_value(&value->fact, 0, &number)) {
        *form = (rn_closed_form){true, 1, .terms = {{.constant = rn_prover_dim(prover, number)}}};
        return true;
    }
    if (node == NULL || value != node->outputs[0]) {
        return false;
    }

    if (node->op->id == RN_ID(range)) {
        return form_of_range(prover, node, form);
    }
    if (node->op->id == RN_ID(trilu)) {
        return rn_closed_form_of_trilu(prover, node, form);
    }
    if (node->op->id == RN_ID(cum_sum)) {
        return rn_closed_form_of(prover, node->inputs[0], form) && rn_closed_form_is_number(form) &&
               form->inside == 0.0;
    }
    if ((node->op->flags & RN_OP_ELEMENTWISE) != 0) {
        return rn_closed_form_of_elementwise(prover, node, form);
    }
    return rn_closed_form_of_movement(prover, node, form);
}

bool rn_closed_form_of(rn_prover *prover, const rn_value *value, rn_closed_form *form)
{
    rn_dtype dtype = value->fact.dtype;
    if (value->fact.rank < 0 || value->fact.rank > RN_CLOSED_FORM_RANK ||
        (RN_SET(dtype) & (RN_NUMBERS | RN_SET(RN_BOOL))) == 0) {
        return false;
    }
    if (prover->depth == MOST_DEPTH || ++prover->visits > MOST_VISITS) {
        return false;
    }

    prover->depth++;
    bool is_found = find(prover, value, form);
    prover->depth--;
    if (!is_found) {
        return false;
    }

    simplify(prover, &value->fact, form);
    if (form->is_linear) {
        return dtype == RN_I32 || dtype == RN_I64; /* narrower positions would wrap */
    }
    return !rn_dtype_is_integer(dtype) ||
           (fabs(form->inside) < largest_whole && fabs(form->outside) < largest_whole);
}

bool rn_linear_of(rn_prover *prover, const rn_value *value, rn_linear *linear)
{
    rn_closed_form form;
    if (!rn_dtype_is_integer(value->fact.dtype) || !rn_closed_form_of(prover, value, &form)) {
        return false;
    }

    *linear =
        form.is_linear ? form.terms[0] : (rn_linear){.constant = rn_dim_int((int64_t)form.inside)};
    return form.is_linear || form.count == 0;
}
