/* Computes with elements: exactly, through the operators' own formulas, or else with bounds. */
#include "compiler/analysis/element_parts.h"
#include "ops/elementwise/elementwise.h"

#include <math.h>

enum {
    LARGEST_DENOMINATOR = 1 << 16
};

/* Larger numbers are fills, and their products with positions would overflow. */
static const double largest_exact = 0x1p31;

rn_element rn_element_number(double number)
{
    if (isnan(number)) {
        return rn_element_data();
    }

    rn_element element = rn_element_between(number, number);
    for (int64_t denominator = 1; denominator <= LARGEST_DENOMINATOR; denominator *= 2) {
        double scaled = number * (double)denominator;
        if (fabs(scaled) <= largest_exact && scaled == floor(scaled)) {
            element.formula = rn_dim_int((int64_t)scaled);
            element.denominator = denominator;
            break;
        }
    }
    return element;
}

rn_element rn_element_fraction(rn_dim formula, int64_t denominator)
{
    if (denominator > LARGEST_DENOMINATOR) {
        return rn_element_data();
    }

    double number = (double)formula.constant / (double)denominator;
    rn_element element =
        rn_dim_is_int(formula) ? rn_element_between(number, number) : rn_element_data();
    element.formula = formula;
    element.denominator = denominator;
    return element;
}

rn_element rn_element_either(rn_element one, rn_element other)
{
    if (one.denominator != 0 && one.denominator == other.denominator &&
        rn_dim_same(one.formula, other.formula)) {
        return one;
    }
    return (rn_element){
        .lowest = fmin(one.lowest, other.lowest),
        .highest = fmax(one.highest, other.highest),
        .adds_data = one.adds_data || other.adds_data,
    };
}

void rn_prover_note_divisor(rn_prover *prover, rn_dim divisor)
{
    bool is_new = rn_dim_is_int(divisor) && divisor.constant > 1;
    for (int i = 0; i < prover->divisor_count; i++) {
        is_new &= prover->divisors[i] != divisor.constant;
    }
    if (is_new && prover->divisor_count < RN_MOST_DIVISORS) {
        prover->divisors[prover->divisor_count++] = divisor.constant;
    }
}

/* Positions would wrap in a narrower integer, and be rounded in a narrower float. */
static bool holds_positions(rn_dtype dtype)
{
    return dtype == RN_I64 || dtype == RN_I32 || dtype == RN_F32 || dtype == RN_F64 ||
           dtype == RN_BOOL;
}

static bool call_formula(rn_prover *prover, const rn_node *node, const rn_dim *operands,
                         rn_dim *result)
{
    const rn_elementwise *function =
        node->op->id == RN_ID(cast) ? node->op->data : rn_elementwise_of(node->op);
    rn_formula_call call = {&prover->dims,
                            node->params,
                            node->outputs[0]->fact.dtype,
                            {operands[0], operands[1], operands[2]}};
    return function != NULL && function->formula != NULL && function->formula(&call, result);
}

/* For the operators that give the same result whatever unit their operands are counted in. */
static bool compute_in_common_unit(rn_prover *prover, const rn_node *node,
                                   const rn_element *operands, rn_element *result)
{
    int64_t unit = 1;
    for (int i = 0; i < node->input_count; i++) {
        unit *= operands[i].denominator / rn_gcd(unit, operands[i].denominator);
    }

    rn_dim counts[RN_MAX_OPERANDS] = {0};
    for (int i = 0; i < node->input_count; i++) {
        counts[i] =
            rn_dim_affine(&prover->dims, operands[i].formula, unit / operands[i].denominator, 0);
    }

    rn_dim formula;
    if (!call_formula(prover, node, counts, &formula)) {
        return false;
    }
    *result = rn_element_fraction(formula, node->outputs[0]->fact.dtype == RN_BOOL ? 1 : unit);
    return true;
}

static bool round_fraction(rn_prover *prover, const rn_node *node, rn_element fraction,
                           rn_element *result)
{
    rn_dims *dims = &prover->dims;
    rn_dim denominator = rn_dim_int(fraction.denominator);
    rn_prover_note_divisor(prover, denominator);

    if (node->op->id == RN_ID(floor)) {
        *result = rn_element_fraction(rn_dim_floor_div(dims, fraction.formula, denominator), 1);
    } else if (node->op->id == RN_ID(ceil)) {
        *result = rn_element_fraction(rn_dim_ceil_div(dims, fraction.formula, denominator), 1);
    } else if (rn_dtype_is_integer(node->outputs[0]->fact.dtype)) {
        *result =
            rn_element_fraction(rn_truncated_quotient(dims, fraction.formula, denominator), 1);
    } else {
        return compute_in_common_unit(prover, node, &fraction, result);
    }
    return true;
}

static bool divide(rn_prover *prover, const rn_node *node, const rn_element *operands,
                   rn_element *result)
{
    rn_dim divisor = operands[1].formula;
    if (!rn_dim_is_int(divisor) || divisor.constant <= 0) {
        return false;
    }
    if (node->op->id == RN_ID(div) && rn_dtype_is_float(node->outputs[0]->fact.dtype)) {
        rn_dim scaled =
            rn_dim_affine(&prover->dims, operands[0].formula, operands[1].denominator, 0);
        *result = rn_element_fraction(scaled, operands[0].denominator * divisor.constant);
        return divisor.constant <= LARGEST_DENOMINATOR;
    }

    rn_prover_note_divisor(prover, divisor);
    return compute_in_common_unit(prover, node, operands, result);
}

static bool compute_exactly(rn_prover *prover, const rn_node *node, const rn_element *operands,
                            rn_element *result)
{
    for (int i = 0; i < node->input_count; i++) {
        if (operands[i].denominator == 0) {
            return false;
        }
    }

    switch (node->op->id) {
    case RN_ID(mul):
        *result =
            rn_element_fraction(rn_dim_mul(&prover->dims, operands[0].formula, operands[1].formula),
                                operands[0].denominator * operands[1].denominator);
        return true;
    case RN_ID(div):
    case RN_ID(mod):
        return divide(prover, node, operands, result);
    case RN_ID(cast):
    case RN_ID(ceil):
    case RN_ID(floor):
        return round_fraction(prover, node, operands[0], result);
    case RN_ID(round):
        return false;
    default:
        return compute_in_common_unit(prover, node, operands, result);
    }
}

static rn_element add(rn_element left, rn_element right)
{
    return (rn_element){
        .lowest = left.lowest + right.lowest,
        .highest = left.highest + right.highest,
        .adds_data = left.adds_data || right.adds_data,
    };
}

static rn_element scale(rn_element element, double factor)
{
    double ends[] = {element.lowest * factor, element.highest * factor};
    return (rn_element){
        .lowest = factor > 0 ? ends[0] : ends[1],
        .highest = factor > 0 ? ends[1] : ends[0],
        .adds_data = element.adds_data,
    };
}

static bool is_number(rn_element element)
{
    return rn_element_is(element, element.lowest);
}

static rn_element multiply(rn_element left, rn_element right)
{
    if (rn_element_is(left, 0) || rn_element_is(right, 0)) {
        bool is_finite = isfinite(left.lowest + left.highest + right.lowest + right.highest);
        return is_finite ? rn_element_number(0) : rn_element_data();
    }
    if (is_number(left)) {
        return scale(right, left.lowest);
    }
    return is_number(right) ? scale(left, right.lowest) : rn_element_data();
}

/* Beside a hard fill, data counts for nothing. */
static rn_element extreme(double (*choose)(double, double), rn_element left, rn_element right)
{
    bool adds_data = left.adds_data || right.adds_data;
    if (adds_data && fmin(left.highest, right.highest) > RN_HIGHEST_HARD_FILL) {
        return rn_element_data();
    }
    return (rn_element){
        .lowest = choose(left.lowest, right.lowest),
        .highest = choose(left.highest, right.highest),
        .adds_data = adds_data,
    };
}

static rn_element clip(rn_prover *prover, const rn_node *node, const rn_element *operands)
{
    rn_element result = operands[0];

    for (int i = 1; i < node->input_count; i++) {
        bool is_floor = i == 1;
        if (node->inputs[i] == NULL) {
            continue;
        }
        if (result.denominator != 0 && rn_element_is_whole(operands[i])) {
            rn_dim bound = rn_dim_affine(&prover->dims, operands[i].formula, result.denominator, 0);
            rn_dim bounded =
                (is_floor ? rn_dim_max : rn_dim_min)(&prover->dims, result.formula, bound);
            result = rn_element_fraction(bounded, result.denominator);
        } else {
            result = extreme(is_floor ? fmax : fmin, result, operands[i]);
        }
    }
    return result;
}

static rn_element is_less(rn_element left, rn_element right)
{
    if (left.adds_data || right.adds_data) {
        return rn_element_data();
    }
    return rn_element_between(left.highest < right.lowest, left.lowest < right.highest);
}

static rn_element opposite(rn_element truth)
{
    return add(rn_element_number(1), scale(truth, -1));
}

static rn_element differs(rn_element left, rn_element right)
{
    return extreme(fmax, is_less(left, right), is_less(right, left));
}

static rn_element choose(const rn_element *operands)
{
    if (is_number(operands[0])) {
        return operands[operands[0].lowest != 0 ? 1 : 2];
    }
    return rn_element_either(operands[1], operands[2]);
}

static rn_element compute_bounds(rn_prover *prover, const rn_node *node, const rn_element *operands)
{
    rn_element left = operands[0];
    rn_element right = operands[1];

    switch (node->op->id) {
    case RN_ID(add):
        return add(left, right);
    case RN_ID(sub):
        return add(left, scale(right, -1));
    case RN_ID(neg):
        return scale(left, -1);
    case RN_ID(mul):
        return multiply(left, right);
    case RN_ID(div):
        if (rn_element_is(left, 0) || !is_number(right)) {
            return rn_element_is(left, 0) ? left : rn_element_data();
        }
        return rn_dtype_is_float(node->outputs[0]->fact.dtype) ? scale(left, 1 / right.lowest)
                                                               : rn_element_data();
    case RN_ID(min):
    case RN_ID(and):
        return node->input_count == 2 ? extreme(fmin, left, right) : rn_element_data();
    case RN_ID(max):
    case RN_ID(or):
        return node->input_count == 2 ? extreme(fmax, left, right) : rn_element_data();
    case RN_ID(clip):
        return clip(prover, node, operands);
    case RN_ID(not ):
        return opposite(left);
    case RN_ID(xor):
        return differs(left, right);
    case RN_ID(equal):
        return opposite(differs(left, right));
    case RN_ID(less):
        return is_less(left, right);
    case RN_ID(greater):
        return is_less(right, left);
    case RN_ID(less_or_equal):
        return opposite(is_less(right, left));
    case RN_ID(greater_or_equal):
        return opposite(is_less(left, right));
    case RN_ID(where):
        return choose(operands);
    case RN_ID(exp):
        return left.highest <= RN_HIGHEST_HARD_FILL ? rn_element_number(0) : rn_element_data();
    case RN_ID(log):
        return is_number(left) ? rn_element_number(log(left.lowest)) : rn_element_data();
    case RN_ID(cast):
        if (node->outputs[0]->fact.dtype == RN_BOOL) {
            return differs(left, rn_element_number(0));
        }
        return (rn_element){left.lowest, left.highest, .adds_data = left.adds_data};
    default:
        return rn_element_data();
    }
}

static double stored_as(rn_dtype dtype, double number)
{
    uint64_t stored = 0;
    rn_convert(&stored, dtype, &number, RN_F64, 1);
    rn_convert(&number, RN_F64, &stored, dtype, 1);
    return number;
}

rn_element rn_element_compute(rn_prover *prover, const rn_node *node, const rn_element *operands)
{
    rn_dtype dtype = node->outputs[0]->fact.dtype;

    rn_element result;
    if (!compute_exactly(prover, node, operands, &result)) {
        result = compute_bounds(prover, node, operands);
    }
    if (result.adds_data && result.denominator != 0 && holds_positions(dtype)) {
        return result;
    }

    /* Bounds hold for floats as they are rounded, but for integers only if nothing wraps. */
    double lowest = stored_as(dtype, result.lowest);
    double highest = stored_as(dtype, result.highest);
    bool is_kept = rn_dtype_is_float(dtype)
                       ? lowest <= highest
                       : !result.adds_data && lowest == result.lowest && highest == result.highest;
    if (!is_kept) {
        return rn_element_data();
    }
    if (lowest == highest && !result.adds_data) {
        return rn_element_number(lowest);
    }
    return (rn_element){lowest, highest, .adds_data = result.adds_data};
}
