/* What follows a product: a bias, a residual and an activation. */
#ifndef RN_KERNELS_EPILOGUE_H
#define RN_KERNELS_EPILOGUE_H

#include "ops/kernels/activation.h"

#include <stdbool.h>

/* activation(product + bias + residual). All zeros leaves the product as it is. */
typedef struct rn_epilogue {
    const float *bias; /* one for each output column, or NULL */
    rn_activation activation;
    bool residual_last; /* activation(product + bias) + residual instead */
} rn_epilogue;

struct rn_epilogue_kernels {
    /* Finishes one row. The output may be the product itself, and the residual may be NULL. */
    void (*apply)(const rn_epilogue *epilogue, const float *product, const float *residual,
                  float *output, size_t columns);
};

#endif
