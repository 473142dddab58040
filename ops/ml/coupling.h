/* Class probabilities from those of each pair of classes. */
#ifndef RN_ML_COUPLING_H
#define RN_ML_COUPLING_H

#include <stddef.h>

/*
 * `pairwise[i * count + j]` is the probability of class i given that it is i or j. `workspace` has
 * room for count * (count + 1) numbers.
 */
void rn_couple_probabilities(const double *pairwise, size_t count, double *workspace,
                             double *probabilities);

#endif
