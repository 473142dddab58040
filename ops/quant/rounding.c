/* Rounding and saturating, in loops that the compiler vectorizes. */
#include "ops/quant/rounding.h"

#include "runtime/base/integer.h"

/* A sum with this has no bits left for a fraction, so the addition rounds to nearest even. */
static const float whole_maker = 0x1.8p23F;

void rn_quant_round(void *target, rn_dtype dtype, const float *values, const float *zero_points,
                    size_t count)
{
    const rn_dtype_traits *traits = rn_dtype_traits_of(dtype);
    int levels = 1 << rn_dtype_bits(dtype);
    int first_level = traits->number_class == RN_CLASS_SIGNED ? -levels / 2 : 0;
    float lowest = (float)first_level;
    float highest = (float)(first_level + levels - 1);

    /* Numbers too large to be rounded this way stay far outside the range, and saturate. */
    float whole[RN_QUANT_SPAN];
    for (size_t i = 0; i < count; i++) {
        float level = values[i] + whole_maker - whole_maker + zero_points[i];
        level = RN_MAX(level, lowest);
        whole[i] = RN_MIN(level, highest);
    }

    if (traits->size == 1) {
        for (size_t i = 0; i < count; i++) {
            ((uint8_t *)target)[i] = (uint8_t)(int32_t)whole[i];
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        ((uint16_t *)target)[i] = (uint16_t)(int32_t)whole[i];
    }
}
