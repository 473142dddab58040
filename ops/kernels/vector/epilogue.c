/* Applies an epilogue to a product that lies in memory. */
#include "ops/kernels/epilogue.h"

#include "ops/kernels/simd/simd.h"

VEC_INLINE void add_vector(const float *product, const float *bias, const float *residual,
                           bool rectifies, float *output, size_t i, size_t lanes)
{
    vec sum = vec_load_up_to(product + i, lanes);
    if (bias != NULL) {
        sum = vec_add(sum, vec_load_up_to(bias + i, lanes));
    }
    if (residual != NULL) {
        sum = vec_add(sum, vec_load_up_to(residual + i, lanes));
    }
    vec_store_up_to(output + i, rectifies ? vec_max(vec_zero(), sum) : sum, lanes);
}

VEC_INLINE void add_rows(const float *product, const float *bias, const float *residual,
                         bool rectifies, float *output, size_t columns)
{
    size_t i = 0;
    for (; i + VEC_LANES <= columns; i += VEC_LANES) {
        add_vector(product, bias, residual, rectifies, output, i, VEC_LANES);
    }
    if (i < columns) {
        add_vector(product, bias, residual, rectifies, output, i, columns - i);
    }
}

static void apply(const rn_epilogue *epilogue, const float *product, const float *residual,
                  float *output, size_t columns)
{
    rn_activation_kind kind = epilogue->activation.kind;
    const float *first = epilogue->residual_last ? NULL : residual;

    if (kind == RN_ACTIVATION_RELU) {
        add_rows(product, epilogue->bias, first, true, output, columns);
    } else if (output != product || epilogue->bias != NULL || first != NULL) {
        add_rows(product, epilogue->bias, first, false, output, columns);
    }

    if (kind != RN_ACTIVATION_RELU && kind != RN_ACTIVATION_NONE) {
        RN_IN_TABLE(rn_activation_kernels).apply(&epilogue->activation, output, output, columns);
    }
    if (epilogue->residual_last && residual != NULL) {
        add_rows(output, NULL, residual, false, output, columns);
    }
}

RN_KERNELS(epilogue) = {
    .apply = apply,
};
