/*
 * One table of traits for every element type.
 *
 * Arithmetic is written for four *wide* types only: f32, f64, i64 and u64. Any other type is
 * widened to one of them, exactly, and narrowed again afterwards.
 */
#ifndef RN_TENSOR_DTYPE_H
#define RN_TENSOR_DTYPE_H

#include "runnel/tensor.h"
#include "runtime/tensor/minifloat.h"

#include <limits.h>
#include <stdbool.h>

/* One more than the largest dtype number that ONNX has given out, and than the largest of all. */
enum {
    RN_DTYPE_LIMIT = 29,
    RN_DTYPE_COUNT = RN_DTYPE_MAP + 1,
};

typedef enum {
    RN_CLASS_NONE, /* not a number: a string, a container, or no dtype at all */
    RN_CLASS_BOOL,
    RN_CLASS_SIGNED,
    RN_CLASS_UNSIGNED,
    RN_CLASS_FLOAT,
} rn_dtype_class;

/* The source need not be aligned. */
typedef void rn_convert_fn(void *target, const void *source, size_t count);

typedef struct {
    const char *name;
    size_t size;
    rn_dtype_class number_class;
    rn_dtype wide;
    rn_convert_fn *widen;
    rn_convert_fn *narrow; /* floats round to nearest even, and integers wrap */

    /* Floats only: narrows from f64 with one rounding, where going through f32 would make two. */
    rn_convert_fn *narrow_double;

    const rn_minifloat *format; /* of a float narrower than f32 */
    int packed_bits;            /* of a type that uses only part of its byte, else 0 */
} rn_dtype_traits;

/* Never NULL. What is not a dtype has size 0 and RN_CLASS_NONE. */
const rn_dtype_traits *rn_dtype_traits_of(rn_dtype dtype);

static inline bool rn_dtype_is_float(rn_dtype dtype)
{
    return rn_dtype_traits_of(dtype)->number_class == RN_CLASS_FLOAT;
}

static inline bool rn_dtype_is_integer(rn_dtype dtype)
{
    rn_dtype_class number_class = rn_dtype_traits_of(dtype)->number_class;
    return number_class == RN_CLASS_SIGNED || number_class == RN_CLASS_UNSIGNED;
}

static inline rn_dtype rn_dtype_wide(rn_dtype dtype)
{
    return rn_dtype_traits_of(dtype)->wide;
}

static inline int rn_dtype_bits(rn_dtype dtype)
{
    const rn_dtype_traits *traits = rn_dtype_traits_of(dtype);
    return traits->packed_bits != 0 ? traits->packed_bits : (int)traits->size * CHAR_BIT;
}

/* A set of dtypes, one bit each. */
typedef uint64_t rn_dtype_set;

#define RN_SET(dtype) ((rn_dtype_set)1 << (dtype))

#define RN_FLOATS (RN_SET(RN_F16) | RN_SET(RN_BF16) | RN_SET(RN_F32) | RN_SET(RN_F64))
#define RN_SINGLE_FLOATS (RN_FLOATS & ~RN_SET(RN_F64)) /* those whose wide type is f32 */
#define RN_SIGNED (RN_SET(RN_I8) | RN_SET(RN_I16) | RN_SET(RN_I32) | RN_SET(RN_I64))
#define RN_UNSIGNED (RN_SET(RN_U8) | RN_SET(RN_U16) | RN_SET(RN_U32) | RN_SET(RN_U64))
#define RN_INTEGERS (RN_SIGNED | RN_UNSIGNED)
#define RN_NUMBERS (RN_FLOATS | RN_INTEGERS)
#define RN_INDICES (RN_SET(RN_I32) | RN_SET(RN_I64))

/* These are stored, moved and converted, but ONNX does no arithmetic in them. */
#define RN_TINY_INTEGERS (RN_SET(RN_I4) | RN_SET(RN_U4) | RN_SET(RN_I2) | RN_SET(RN_U2))
#define RN_FLOAT8S \
    (RN_SET(RN_F8E4M3FN) | RN_SET(RN_F8E4M3FNUZ) | RN_SET(RN_F8E5M2) | RN_SET(RN_F8E5M2FNUZ))
#define RN_FLOAT6S (RN_SET(RN_F6E2M3) | RN_SET(RN_F6E3M2))
#define RN_TINY_NUMBERS \
    (RN_TINY_INTEGERS | RN_FLOAT8S | RN_FLOAT6S | RN_SET(RN_F4E2M1) | RN_SET(RN_F8E8M0))

#define RN_ANY_TENSOR (RN_NUMBERS | RN_TINY_NUMBERS | RN_SET(RN_BOOL) | RN_SET(RN_STRING))
#define RN_CONTAINERS (RN_SET(RN_DTYPE_SEQUENCE) | RN_SET(RN_DTYPE_OPTIONAL) | RN_SET(RN_DTYPE_MAP))
#define RN_ANY_VALUE (RN_ANY_TENSOR | RN_CONTAINERS)

/* Whether a value of this dtype is sure to hold no floats of 16 bits or more. */
static inline bool rn_dtype_is_discrete(rn_dtype dtype)
{
    return dtype != RN_DTYPE_UNKNOWN && (RN_SET(dtype) & (RN_FLOATS | RN_CONTAINERS)) == 0;
}

/* Between two dtypes of numbers; NULL where that takes two steps. */
rn_convert_fn *rn_direct_conversion(rn_dtype source, rn_dtype target);

/*
 * Converts elements as ONNX's Cast does. Floats become integers by truncation, with NaN as 0 and
 * values past 64 bits saturated; integers then wrap to fit. The source need not be aligned. What is
 * not a number can only be copied; converting to or from it gives zeros.
 */
void rn_convert(void *target, rn_dtype target_dtype, const void *source, rn_dtype source_dtype,
                size_t count);

/* The same, with a choice for floats of one byte, which otherwise saturate and round up. */
void rn_convert_rounded(void *target, rn_dtype target_dtype, const void *source,
                        rn_dtype source_dtype, size_t count, rn_rounding rounding);

#endif
