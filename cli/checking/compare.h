/* Whether a tensor is the one that was expected. */
#ifndef CLI_CHECKING_COMPARE_H
#define CLI_CHECKING_COMPARE_H

#include "runnel/tensor.h"

#include <stdbool.h>

/* A float passes when |actual - expected| <= absolute + relative * |expected|. */
typedef struct {
    double relative;
    double absolute;

    /* Whether the largest finite element stands for |expected| throughout. */
    bool is_relative_to_largest;
} float_tolerance;

/*
 * Dtypes, shapes, integers, bools and strings must be equal, and NaN equals NaN. Containers are
 * compared item by item, and maps in the order of their keys. On failure the message counts the
 * bad elements, and gives the worst one with its index.
 */
bool compare_tensors(const rn_tensor *actual, const rn_tensor *expected, float_tolerance tolerance);

#endif
