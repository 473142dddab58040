/* Reads the elements of any dtype as numbers, and converts them without loss. */
#include "pipeline/base/element.h"

#include "loaders/base/try.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every 64-bit integer");

static const struct {
    rn_dtype dtype;
    element_kind kind;
} kinds[] = {
    {RN_BOOL, ELEMENT_BOOL},    {RN_F16, ELEMENT_FLOAT},    {RN_F32, ELEMENT_FLOAT},
    {RN_F64, ELEMENT_FLOAT},    {RN_I8, ELEMENT_SIGNED},    {RN_I16, ELEMENT_SIGNED},
    {RN_I32, ELEMENT_SIGNED},   {RN_I64, ELEMENT_SIGNED},   {RN_U8, ELEMENT_UNSIGNED},
    {RN_U16, ELEMENT_UNSIGNED}, {RN_U32, ELEMENT_UNSIGNED}, {RN_U64, ELEMENT_UNSIGNED},
};

rn_dtype rn_element_numpy_dtype(rn_dtype dtype)
{
    switch (dtype) {
    case RN_BF16:
    case RN_F8E4M3FN:
    case RN_F8E4M3FNUZ:
    case RN_F8E5M2:
    case RN_F8E5M2FNUZ:
    case RN_F8E8M0:
    case RN_F6E2M3:
    case RN_F6E3M2:
    case RN_F4E2M1:
        return RN_F32;
    case RN_I4:
    case RN_I2:
        return RN_I8;
    case RN_U4:
    case RN_U2:
        return RN_U8;
    default:
        return dtype;
    }
}

element_kind rn_element_kind_of(rn_dtype dtype)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].dtype == rn_element_numpy_dtype(dtype)) {
            return kinds[i].kind;
        }
    }
    return ELEMENT_UNKNOWN;
}

rn_dtype rn_element_dtype(char letter, size_t size)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if ((char)kinds[i].kind == letter && rn_dtype_size(kinds[i].dtype) == size) {
            return kinds[i].dtype;
        }
    }
    return RN_DTYPE_UNKNOWN;
}

rn_status rn_elements_widen(const rn_tensor *tensor, rn_tensor **wide)
{
    element_kind kind = rn_element_kind_of(rn_tensor_dtype(tensor));
    rn_dtype dtype = kind == ELEMENT_BOOL ? RN_U64 : rn_element_dtype((char)kind, sizeof(uint64_t));
    return kind != ELEMENT_UNKNOWN ? rn_tensor_convert(tensor, dtype, wide)
                                   : rn_tensor_clone(tensor, wide);
}

long double rn_element_at(const rn_tensor *wide, size_t index)
{
    const void *data = rn_tensor_data(wide);

    switch (rn_tensor_dtype(wide)) {
    case RN_I64:
        return ((const int64_t *)data)[index];
    case RN_U64:
        return ((const uint64_t *)data)[index];
    default:
        return ((const double *)data)[index];
    }
}

/* What infinity becomes, which in the floats that saturate is their largest number. */
static rn_status find_ceiling(rn_dtype dtype, long double *ceiling)
{
    double infinity = INFINITY;
    rn_tensor *source = NULL;
    STATUS_TRY(rn_tensor_wrap(RN_F64, NULL, 0, &infinity, &source));

    rn_tensor *narrow = NULL;
    rn_tensor *wide = NULL;
    rn_status status = rn_tensor_convert(source, dtype, &narrow);
    status = status == RN_OK ? rn_elements_widen(narrow, &wide) : status;
    *ceiling = status == RN_OK ? rn_element_at(wide, 0) : 0;

    rn_tensor_free(source);
    rn_tensor_free(narrow);
    rn_tensor_free(wide);
    return status;
}

static rn_status check_values_kept(const rn_tensor *before, const rn_tensor *after, rn_dtype dtype)
{
    bool may_round = rn_element_kind_of(dtype) == ELEMENT_FLOAT;
    long double ceiling = INFINITY;
    if (may_round) {
        STATUS_TRY(find_ceiling(dtype, &ceiling));
    }

    for (size_t i = 0; i < rn_tensor_count(before); i++) {
        long double value = rn_element_at(before, i);
        long double result = rn_element_at(after, i);

        bool kept = may_round ? !isfinite(value) == !isfinite(result) : value == result;
        if (!kept || fabsl(value) > ceiling) {
            bool has_fraction = isfinite(value) && value != truncl(value);
            return STATUS_REFUSE("the value %.20Lg %s %s", value,
                                 has_fraction && !may_round ? "would lose its fraction in"
                                                            : "does not fit",
                                 rn_dtype_name(dtype));
        }
    }
    return RN_OK;
}

rn_status rn_elements_convert(const rn_tensor *source, rn_dtype dtype, rn_tensor **converted)
{
    STATUS_TRY(rn_tensor_convert(source, dtype, converted));

    rn_tensor *before = NULL;
    rn_tensor *after = NULL;
    rn_status status = rn_elements_widen(source, &before);
    status = status == RN_OK ? rn_elements_widen(*converted, &after) : status;
    status = status == RN_OK ? check_values_kept(before, after, dtype) : status;
    rn_tensor_free(before);
    rn_tensor_free(after);

    if (status != RN_OK) {
        rn_tensor_free(*converted);
        *converted = NULL;
    }
    return status;
}
