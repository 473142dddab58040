/*
 * A softmax's denominator in double precision. The largest elements each add 1, beside which small
 * terms would be lost, so the two kinds are summed apart.
 */
#ifndef RN_SHARED_EXP_SUM_H
#define RN_SHARED_EXP_SUM_H

#include <math.h>

typedef struct {
    double ones;
    double rest;
} rn_exp_sum;

/* `shifted` is an element less the largest. */
static inline void rn_exp_sum_add(rn_exp_sum *sum, double shifted)
{
    if (shifted == 0) {
        sum->ones++;
    } else {
        sum->rest += exp(shifted);
    }
}

static inline double rn_exp_sum_log(rn_exp_sum sum)
{
    return log1p(sum.ones - 1 + sum.rest);
}

#endif
