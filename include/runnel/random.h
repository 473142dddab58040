/*
 * Tensors of random numbers. The rules of runnel/scope.h hold. Each result that is not empty moves
 * the generator on; a NULL generator is the scope's. The dtype is a float unless a function says
 * otherwise, and numbers are drawn in float64 and then rounded to it.
 */
#ifndef RUNNEL_RANDOM_H
#define RUNNEL_RANDOM_H

#include "runnel/scope.h"

/* From `low` up to, but never, `high`; the standard form is from 0 to 1. */
RN_API rn_tensor *rn_uniform(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                             rn_ints shape, double low, double high);
RN_API rn_tensor *rn_standard_uniform(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                                      rn_ints shape);

/* The standard form has mean 0 and deviation 1. */
RN_API rn_tensor *rn_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                            double mean, double deviation);
RN_API rn_tensor *rn_standard_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                                     rn_ints shape);

/* The mean and the deviation are those of the logarithm. */
RN_API rn_tensor *rn_log_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                                rn_ints shape, double mean, double deviation);

/* The mean is `scale`, which is 1 over the rate. */
RN_API rn_tensor *rn_exponential(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                                 rn_ints shape, double scale);

/* The mean is concentration * scale. */
RN_API rn_tensor *rn_gamma(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                           double concentration, double scale);

/* 1 with this probability, and else 0. The dtype may also be an integer or bool. */
RN_API rn_tensor *rn_bernoulli(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                               rn_ints shape, double probability);

/* The numbers 0 to count - 1, as int64, in a random order. */
RN_API rn_tensor *rn_random_permutation(rn_scope *scope, rn_generator *generator, int64_t count);

/* Weights of mean 0 and variance 2 / (fan_in + fan_out). The normal is not truncated. */
RN_API rn_tensor *rn_glorot_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                                   rn_ints shape, int64_t fan_in, int64_t fan_out);
RN_API rn_tensor *rn_glorot_uniform(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                                    rn_ints shape, int64_t fan_in, int64_t fan_out);

#endif
