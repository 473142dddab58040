/* The traits of each element type, and the conversions that take one step. */
#include "runtime/tensor/dtype.h"

#include "runtime/base/integer.h"
#include "runtime/os/halves.h"

#include <math.h>
#include <string.h>

static const rn_minifloat half = {.exponent_bits = 5, .mantissa_bits = 10};
static const rn_minifloat brain = {.exponent_bits = 8, .mantissa_bits = 7};

static const rn_rounding overflowing = {.saturate = false};
static const rn_rounding saturating = {.saturate = true, .round_mode = RN_ROUND_UP};

static int64_t truncate_to_signed(double value)
{
    if (value >= -0x1p63 && value < 0x1p63) {
        return (int64_t)value;
    }
    if (isnan(value)) {
        return 0;
    }
    return value < 0 ? INT64_MIN : INT64_MAX;
}

static uint64_t truncate_to_unsigned(double value)
{
    if (value >= 0x1p63) {
        return value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
    }
    return (uint64_t)truncate_to_signed(value);
}

/*
 * The bit patterns of f32 and f16 differ, for normal numbers, by a shift and the exponent's bias.
 */
enum {
    HALF_SHIFT = 23 - 10,
    HALF_REBIAS = (127 - 15) << 23,
    HALF_SIGN = 0x8000,
    HALF_SMALLEST_NORMAL = 0x0400,
    HALF_INFINITY = 0x7c00,
};

/* Zeros and normal numbers take a short cut; the general code does the rest. */
static inline float decode_half(uint32_t bits)
{
    uint32_t size = bits & (HALF_SIGN - 1);
    if (size - 1 < HALF_SMALLEST_NORMAL - 1 || size >= HALF_INFINITY) {
        return rn_minifloat_decode(half, bits);
    }

    uint32_t wide = (size << HALF_SHIFT) + (size != 0) * HALF_REBIAS;
    wide |= (bits & HALF_SIGN) << 16;

    float value = 0;
    memcpy(&value, &wide, sizeof value);
    return value;
}

static inline uint32_t encode_half(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);

    uint32_t size = bits & INT32_MAX;
    uint32_t rebiased = size - (size != 0) * HALF_REBIAS;
    if (size - 1 < HALF_REBIAS + (HALF_SMALLEST_NORMAL << HALF_SHIFT) - 1 ||
        rebiased >= HALF_INFINITY << HALF_SHIFT) {
        return rn_minifloat_encode(half, value, overflowing);
    }

    /* Just under a half, plus the last kept bit, rounds to even. A carry moves the exponent up. */
    uint32_t rounding = (1U << (HALF_SHIFT - 1)) - 1 + (rebiased >> HALF_SHIFT & 1);
    return (bits >> 16 & HALF_SIGN) | (rebiased + rounding) >> HALF_SHIFT;
}

/* A bfloat16 is the upper half of an f32. */
static inline float decode_brain(uint32_t bits)
{
    uint32_t wide = bits << 16;
    float value = 0;
    memcpy(&value, &wide, sizeof value);
    return value;
}

static inline uint32_t encode_brain(float value)
{
    const uint32_t quiet_bit = 0x40;
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? bits >> 16 | quiet_bit : (bits + INT16_MAX + (bits >> 16 & 1)) >> 16;
}

static inline int wrap_signed(uint64_t value, int bits)
{
    int sign = 1 << (bits - 1);
    return (int)(value & (uint64_t)(sign - 1)) - (int)(value & (uint64_t)sign);
}

/* Defines an rn_convert_fn from an expression of `value`. */
#define CONVERSION(name, source_type, target_type, expression)                     \
    static void name(void *target, const void *source, size_t count)               \
    {                                                                              \
        for (size_t i = 0; i < count; i++) {                                       \
            source_type value;                                                     \
            memcpy(&value, (const char *)source + i * sizeof value, sizeof value); \
            ((target_type *)target)[i] = (target_type)(expression);                \
        }                                                                          \
    }

CONVERSION(copy_32, uint32_t, uint32_t, value)
CONVERSION(copy_64, uint64_t, uint64_t, value)

CONVERSION(widen_bool, uint8_t, int64_t, value != 0)
CONVERSION(widen_i8, int8_t, int64_t, value)
CONVERSION(widen_i16, int16_t, int64_t, value)
CONVERSION(widen_i32, int32_t, int64_t, value)
CONVERSION(widen_u8, uint8_t, uint64_t, value)
CONVERSION(widen_u16, uint16_t, uint64_t, value)
CONVERSION(widen_u32, uint32_t, uint64_t, value)
CONVERSION(widen_f16_plainly, uint16_t, float, decode_half(value))
CONVERSION(widen_bf16, uint16_t, float, decode_brain(value))

CONVERSION(narrow_to_bool, uint64_t, uint8_t, rn_is_nonzero(value))
CONVERSION(narrow_to_8, uint64_t, uint8_t, value)
CONVERSION(narrow_to_16, uint64_t, uint16_t, value)
CONVERSION(narrow_to_32, uint64_t, uint32_t, value)
CONVERSION(narrow_to_i4, uint64_t, int8_t, wrap_signed(value, 4))
CONVERSION(narrow_to_i2, uint64_t, int8_t, wrap_signed(value, 2))
CONVERSION(narrow_to_u4, uint64_t, uint8_t, value % 16)
CONVERSION(narrow_to_u2, uint64_t, uint8_t, value % 4)
CONVERSION(f32_to_bf16, float, uint16_t, encode_brain(value))
CONVERSION(f64_to_bf16, double, uint16_t, rn_minifloat_encode(brain, value, overflowing))
CONVERSION(f32_to_f16_plainly, float, uint16_t, encode_half(value))
CONVERSION(f64_to_f16, double, uint16_t, rn_minifloat_encode(half, value, overflowing))

static void widen_f16(void *target, const void *source, size_t count)
{
    size_t done = rn_half_widen(target, source, count);
    widen_f16_plainly((float *)target + done, (const char *)source + done * sizeof(uint16_t),
                      count - done);
}

static void f32_to_f16(void *target, const void *source, size_t count)
{
    size_t done = rn_half_narrow(target, source, count);
    f32_to_f16_plainly((uint16_t *)target + done, (const char *)source + done * sizeof(float),
                       count - done);
}

CONVERSION(f32_to_f64, float, double, value)
CONVERSION(f32_to_u64, float, uint64_t, truncate_to_unsigned(value))
CONVERSION(f32_to_bool, float, uint8_t, value != 0)
CONVERSION(f64_to_f32, double, float, value)
CONVERSION(f64_to_i64, double, int64_t, truncate_to_signed(value))
CONVERSION(f64_to_u64, double, uint64_t, truncate_to_unsigned(value))
CONVERSION(f64_to_bool, double, uint8_t, value != 0)
CONVERSION(i64_to_f32, int64_t, float, value)
CONVERSION(i64_to_f64, int64_t, double, value)
CONVERSION(u64_to_f32, uint64_t, float, value)
CONVERSION(u64_to_f64, uint64_t, double, value)

static bool all_fit_i32(const void *floats, size_t count)
{
    int misfits = 0;
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, (const char *)floats + i * sizeof value, sizeof value);
        misfits |= !(fabsf(value) < 0x1p31f);
    }
    return misfits == 0;
}

/* Processors truncate whole vectors of floats, but only to 32 bits. */
#define TRUNCATION(name, target_type, truncate)                                  \
    CONVERSION(name##_plainly, float, target_type, truncate(value))              \
    CONVERSION(name##_through_i32, float, target_type, (int32_t)value)           \
    static void name(void *target, const void *source, size_t count)             \
    {                                                                            \
        for (size_t done = 0; done < count; done += TRUNCATED_BLOCK) {           \
            size_t length = RN_MIN(count - done, TRUNCATED_BLOCK);               \
            const char *floats = (const char *)source + done * sizeof(float);    \
            (all_fit_i32(floats, length) ? name##_through_i32 : name##_plainly)( \
                (target_type *)target + done, floats, length);                   \
        }                                                                        \
    }

enum {
    TRUNCATED_BLOCK = 1024
};

TRUNCATION(f32_to_u8, uint8_t, truncate_to_unsigned)
TRUNCATION(f32_to_i8, uint8_t, truncate_to_signed)
TRUNCATION(f32_to_i16, uint16_t, truncate_to_signed)
TRUNCATION(f32_to_i32, uint32_t, truncate_to_signed)
TRUNCATION(f32_to_i64, int64_t, truncate_to_signed)

/* Defines a float of one byte: its format, its three conversions, and its row of the table. */
#define BYTE_FLOAT(name, ...)                                                               \
    static const rn_minifloat name = {__VA_ARGS__};                                         \
    CONVERSION(widen_##name, uint8_t, float, rn_minifloat_decode(name, value))              \
    CONVERSION(f32_to_##name, float, uint8_t, rn_minifloat_encode(name, value, saturating)) \
    CONVERSION(f64_to_##name, double, uint8_t, rn_minifloat_encode(name, value, saturating))
#define BYTE_FLOAT_TRAITS(name) \
    1, RN_CLASS_FLOAT, RN_F32, widen_##name, f32_to_##name, f64_to_##name, .format = &(name)

BYTE_FLOAT(e4m3fn, 4, 3, RN_MINIFLOAT_FINITE)
BYTE_FLOAT(e4m3fnuz, 4, 3, RN_MINIFLOAT_UNSIGNED_ZERO)
BYTE_FLOAT(e5m2, 5, 2, RN_MINIFLOAT_IEEE)
BYTE_FLOAT(e5m2fnuz, 5, 2, RN_MINIFLOAT_UNSIGNED_ZERO)
BYTE_FLOAT(e8m0, 8, 0, RN_MINIFLOAT_POWER)
BYTE_FLOAT(e2m3, 2, 3, RN_MINIFLOAT_ONLY_NUMBERS)
BYTE_FLOAT(e3m2, 3, 2, RN_MINIFLOAT_ONLY_NUMBERS)
BYTE_FLOAT(e2m1, 2, 1, RN_MINIFLOAT_ONLY_NUMBERS)

CONVERSION(bool_to_f32, uint8_t, float, value != 0)
CONVERSION(i8_to_f32, int8_t, float, value)
CONVERSION(u8_to_f32, uint8_t, float, value)
CONVERSION(i16_to_f32, int16_t, float, value)
CONVERSION(i32_to_f32, int32_t, float, value)

/* Masks, pixels, samples and weights become floats without 64 bits, which do not vectorize. */
static rn_convert_fn *const straight_to_f32[RN_DTYPE_LIMIT] = {
    [RN_BOOL] = bool_to_f32, [RN_I4] = i8_to_f32,   [RN_U4] = u8_to_f32,   [RN_I8] = i8_to_f32,
    [RN_U8] = u8_to_f32,     [RN_I16] = i16_to_f32, [RN_I32] = i32_to_f32,
};

static const rn_dtype_traits traits[RN_DTYPE_COUNT] = {
    [RN_DTYPE_UNKNOWN] = {.name = "unknown"},
    [RN_BOOL] = {"bool", 1, RN_CLASS_BOOL, RN_I64, widen_bool, .narrow = narrow_to_bool},
    [RN_I8] = {"int8", 1, RN_CLASS_SIGNED, RN_I64, widen_i8, .narrow = narrow_to_8},
    [RN_I16] = {"int16", 2, RN_CLASS_SIGNED, RN_I64, widen_i16, .narrow = narrow_to_16},
    [RN_I32] = {"int32", 4, RN_CLASS_SIGNED, RN_I64, widen_i32, .narrow = narrow_to_32},
    [RN_I64] = {"int64", 8, RN_CLASS_SIGNED, RN_I64, copy_64, .narrow = copy_64},
    [RN_U8] = {"uint8", 1, RN_CLASS_UNSIGNED, RN_U64, widen_u8, .narrow = narrow_to_8},
    [RN_U16] = {"uint16", 2, RN_CLASS_UNSIGNED, RN_U64, widen_u16, .narrow = narrow_to_16},
    [RN_U32] = {"uint32", 4, RN_CLASS_UNSIGNED, RN_U64, widen_u32, .narrow = narrow_to_32},
    [RN_U64] = {"uint64", 8, RN_CLASS_UNSIGNED, RN_U64, copy_64, .narrow = copy_64},
    [RN_F16] = {"float16", 2, RN_CLASS_FLOAT, RN_F32, widen_f16, f32_to_f16, f64_to_f16,
                .format = &half},
    [RN_BF16] = {"bfloat16", 2, RN_CLASS_FLOAT, RN_F32, widen_bf16, f32_to_bf16, f64_to_bf16,
                 .format = &brain},
    [RN_F32] = {"float32", 4, RN_CLASS_FLOAT, RN_F32, copy_32, copy_32,
                .narrow_double = f64_to_f32},
    [RN_F64] = {"float64", 8, RN_CLASS_FLOAT, RN_F64, copy_64, copy_64, .narrow_double = copy_64},

    [RN_I4] = {"int4", 1, RN_CLASS_SIGNED, RN_I64, widen_i8, narrow_to_i4, .packed_bits = 4},
    [RN_I2] = {"int2", 1, RN_CLASS_SIGNED, RN_I64, widen_i8, narrow_to_i2, .packed_bits = 2},
    [RN_U4] = {"uint4", 1, RN_CLASS_UNSIGNED, RN_U64, widen_u8, narrow_to_u4, .packed_bits = 4},
    [RN_U2] = {"uint2", 1, RN_CLASS_UNSIGNED, RN_U64, widen_u8, narrow_to_u2, .packed_bits = 2},
    [RN_F8E4M3FN] = {"float8e4m3fn", BYTE_FLOAT_TRAITS(e4m3fn)},
    [RN_F8E4M3FNUZ] = {"float8e4m3fnuz", BYTE_FLOAT_TRAITS(e4m3fnuz)},
    [RN_F8E5M2] = {"float8e5m2", BYTE_FLOAT_TRAITS(e5m2)},
    [RN_F8E5M2FNUZ] = {"float8e5m2fnuz", BYTE_FLOAT_TRAITS(e5m2fnuz)},
    [RN_F8E8M0] = {"float8e8m0", BYTE_FLOAT_TRAITS(e8m0)},
    [RN_F6E2M3] = {"float6e2m3", BYTE_FLOAT_TRAITS(e2m3), .packed_bits = 6},
    [RN_F6E3M2] = {"float6e3m2", BYTE_FLOAT_TRAITS(e3m2), .packed_bits = 6},
    [RN_F4E2M1] = {"float4e2m1", BYTE_FLOAT_TRAITS(e2m1), .packed_bits = 4},

    [RN_STRING] = {.name = "string", .size = sizeof(rn_string)},
    [RN_DTYPE_SEQUENCE] = {.name = "sequence", .size = sizeof(rn_tensor *)},
    [RN_DTYPE_OPTIONAL] = {.name = "optional", .size = sizeof(rn_tensor *)},
    [RN_DTYPE_MAP] = {.name = "map", .size = sizeof(rn_tensor *)},
};

const rn_dtype_traits *rn_dtype_traits_of(rn_dtype dtype)
{
    bool is_listed = (unsigned)dtype < RN_DTYPE_COUNT && traits[dtype].name != NULL;
    return &traits[is_listed ? dtype : RN_DTYPE_UNKNOWN];
}

const char *rn_dtype_name(rn_dtype dtype)
{
    return rn_dtype_traits_of(dtype)->name;
}

size_t rn_dtype_size(rn_dtype dtype)
{
    return rn_dtype_traits_of(dtype)->size;
}

/* The one-step conversion from a wide type, or NULL where it takes two. */
static rn_convert_fn *from_wide(rn_dtype wide, rn_dtype target)
{
    static rn_convert_fn *const across[RN_U64 + 1][RN_U64 + 1] = {
        [RN_F32] = {[RN_F64] = f32_to_f64,
                    [RN_U8] = f32_to_u8,
                    [RN_I8] = f32_to_i8,
                    [RN_I16] = f32_to_i16,
                    [RN_I32] = f32_to_i32,
                    [RN_I64] = f32_to_i64,
                    [RN_U64] = f32_to_u64,
                    [RN_BOOL] = f32_to_bool},
        [RN_F64] = {[RN_I64] = f64_to_i64, [RN_U64] = f64_to_u64, [RN_BOOL] = f64_to_bool},
        [RN_I64] = {[RN_F32] = i64_to_f32, [RN_F64] = i64_to_f64},
        [RN_U64] = {[RN_F32] = u64_to_f32, [RN_F64] = u64_to_f64},
    };

    bool both_whole = !rn_dtype_is_float(wide) && !rn_dtype_is_float(target);
    if (wide == traits[target].wide || both_whole) {
        return traits[target].narrow;
    }
    if (wide == RN_F64 && rn_dtype_is_float(target)) {
        return traits[target].narrow_double;
    }
    return target <= RN_U64 ? across[wide][target] : NULL;
}

rn_convert_fn *rn_direct_conversion(rn_dtype source, rn_dtype target)
{
    if (target == traits[source].wide) {
        return traits[source].widen;
    }
    if (source == traits[source].wide) {
        return from_wide(source, target);
    }
    return target == RN_F32 ? straight_to_f32[source] : NULL;
}
