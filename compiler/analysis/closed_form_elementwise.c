/* Follows closed forms through arithmetic, comparisons, logic and Trilu. */
#include "compiler/analysis/closed_form.h"
#include "ops/movement/trilu.h"
#include "ops/shared/operators.h"

enum {
    MOST_OPERANDS = 3
};

static bool evaluate(rn_op_id op, const double *operands, double *result)
{
    double left = operands[0];
    double right = operands[1];
    const struct {
        rn_op_id op;
        double result;
    } known[] = {
        {RN_ID(cast), left},
        {RN_ID(neg), -left},
        {RN_ID(not ), left == 0},
        {RN_ID(add), left + right},
        {RN_ID(sub), left - right},
        {RN_ID(mul), left * right},
        {RN_ID(and), left != 0 && right != 0},
        {RN_ID(or), left != 0 || right != 0},
        {RN_ID(equal), left == right},
        {RN_ID(less), left < right},
        {RN_ID(less_or_equal), left <= right},
        {RN_ID(greater), left > right},
        {RN_ID(greater_or_equal), left >= right},
        {RN_ID(where), left != 0 ? right : operands[2]},
    };

    for (size_t i = 0; i < RN_COUNT_OF(known); i++) {
        if (known[i].op == op) {
            *result = known[i].result;
            return true;
        }
    }
    return false;
}

/* An operator applied to choices. In a case, bit i is set where operand i has its outside value. */
typedef struct {
    rn_op_id op;
    rn_dtype dtype;
    int count;
    rn_closed_form operands[MOST_OPERANDS];
} combination;

static bool evaluate_case(const combination *of, unsigned outside, double *result)
{
    double numbers[MOST_OPERANDS] = {0};
    for (int i = 0; i < of->count; i++) {
        numbers[i] = (outside >> i & 1) != 0 ? of->operands[i].outside : of->operands[i].inside;
    }
    if (!evaluate(of->op, numbers, result)) {
        return false;
    }

    uint64_t rounded = 0;
    rn_convert(&rounded, of->dtype, result, RN_F64, 1);
    rn_convert(result, RN_F64, &rounded, of->dtype, 1);
    return true;
}

/* The result is a choice too if all cases but this one have the same value. */
static bool singles_out(const rn_prover *prover, const combination *of, unsigned chosen,
                        unsigned varying, rn_closed_form *form)
{
    *form = (rn_closed_form){0};
    bool has_outside = false;
    for (unsigned other = 0; other <= varying; other++) {
        double result = 0.0;
        if ((other & ~varying) != 0) {
            continue;
        }
        if (!evaluate_case(of, other, &result) ||
            (other != chosen && has_outside && result != form->outside)) {
            return false;
        }
        if (other == chosen) {
            form->inside = result;
        } else {
            form->outside = result;
            has_outside = true;
        }
    }

    for (int i = 0; i < of->count; i++) {
        rn_closed_form operand = of->operands[i];
        bool flips = (chosen >> i & 1) != 0;
        if ((flips && operand.count != 1) ||
            form->count + operand.count > RN_CLOSED_FORM_CONDITIONS) {
            return false;
        }
        if (flips) {
            rn_closed_form_flip(prover, &operand);
        }
        for (int term = 0; term < operand.count; term++) {
            form->terms[form->count++] = operand.terms[term];
        }
    }
    return true;
}

static bool combine(const rn_prover *prover, const combination *of, rn_closed_form *form)
{
    unsigned varying = 0;
    for (int i = 0; i < MOST_OPERANDS && i < of->count; i++) {
        varying |= (unsigned)(of->operands[i].count > 0) << i;
    }

    for (unsigned chosen = 0; chosen <= varying; chosen++) {
        if ((chosen & ~varying) == 0 && singles_out(prover, of, chosen, varying, form)) {
            return true;
        }
    }
    return false;
}

static bool is_flat(const rn_linear *linear)
{
    bool holds = true;
    for (int i = 0; i < RN_CLOSED_FORM_RANK; i++) {
        holds &= rn_dim_is(linear->slopes[i], 0);
    }
    return holds;
}

/* Adds the term larger - smaller - margin to a choice. */
static void require(const rn_prover *prover, rn_closed_form *form, const rn_linear *larger,
                    const rn_linear *smaller, int64_t margin)
{
    rn_linear *term = &form->terms[form->count++];
    *term = (rn_linear){.constant = rn_dim_int(-margin)};
    rn_linear_add(prover, term, larger, rn_dim_int(1));
    rn_linear_add(prover, term, smaller, rn_dim_int(-1));
}

static bool compare(const rn_prover *prover, rn_op_id op, const rn_linear *left,
                    const rn_linear *right, rn_closed_form *form)
{
    *form = (rn_closed_form){.inside = 1.0};
    if (op == RN_ID(greater) || op == RN_ID(greater_or_equal) || op == RN_ID(equal)) {
        require(prover, form, left, right, op == RN_ID(greater));
    }
    if (op == RN_ID(less) || op == RN_ID(less_or_equal) || op == RN_ID(equal)) {
        require(prover, form, right, left, op == RN_ID(less));
    }
    return form->count > 0;
}

/* At least one operand is linear, and all are integers or bools. */
static bool combine_linear(const rn_prover *prover, const combination *of, rn_closed_form *form)
{
    rn_linear operands[MOST_OPERANDS] = {0};
    for (int i = 0; i < of->count; i++) {
        if (of->operands[i].is_linear) {
            operands[i] = of->operands[i].terms[0];
        } else if (of->operands[i].count == 0) {
            operands[i].constant = rn_dim_int((int64_t)of->operands[i].inside);
        } else {
            return false;
        }
    }

    *form = (rn_closed_form){.is_linear = true, .count = 1};
    rn_linear *result = &form->terms[0];
    if (of->op == RN_ID(cast) || of->op == RN_ID(add) || of->op == RN_ID(sub)) {
        *result = operands[0];
        rn_linear_add(prover, result, &operands[1], rn_dim_int(of->op == RN_ID(sub) ? -1 : 1));
        return true;
    }
    if (of->op == RN_ID(mul)) {
        int factor = is_flat(&operands[0]) ? 0 : 1;
        rn_linear_add(prover, result, &operands[1 - factor], operands[factor].constant);
        return is_flat(&operands[factor]);
    }
    return compare(prover, of->op, &operands[0], &operands[1], form);
}

bool rn_closed_form_of_elementwise(rn_prover *prover, const rn_node *node, rn_closed_form *form)
{
    const rn_fact *output = &node->outputs[0]->fact;
    combination of = {node->op->id, output->dtype, .count = node->input_count};
    bool has_linear = false;
    bool has_floats = false;
    if (of.count > MOST_OPERANDS) {
        return false;
    }

    for (int i = 0; i < of.count; i++) {
        const rn_value *input = node->inputs[i];
        if (input == NULL || !rn_closed_form_of(prover, input, &of.operands[i]) ||
            !rn_closed_form_broadcasts(prover, &of.operands[i], &input->fact, output->shape,
                                       output->rank)) {
            return false;
        }
        has_linear |= of.operands[i].is_linear;
        has_floats |= rn_dtype_is_float(input->fact.dtype);
    }
    return has_linear ? !has_floats && combine_linear(prover, &of, form)
                      : combine(prover, &of, form);
}

/* Trilu is a Where between its input and 0, on how far a column is past the row. */
bool rn_closed_form_of_trilu(rn_prover *prover, const rn_node *node, rn_closed_form *form)
{
    const rn_trilu_params *params = node->params;
    combination of = {RN_ID(where), node->outputs[0]->fact.dtype, .count = 3};
    rn_linear past_row = {.slopes = {rn_dim_int(1), rn_dim_int(-1)}};
    rn_linear diagonal = {0};
    if ((node->inputs[1] != NULL && !rn_linear_of(prover, node->inputs[1], &diagonal)) ||
        !rn_closed_form_of(prover, node->inputs[0], &of.operands[1]) || of.operands[1].is_linear) {
        return false;
    }

    rn_op_id keeps = params->upper ? RN_ID(greater_or_equal) : RN_ID(less_or_equal);
    return compare(prover, keeps, &past_row, &diagonal, &of.operands[0]) &&
           combine(prover, &of, form);
}
