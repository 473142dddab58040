/*
 * What the kernels that are generated for elementwise nodes call. Each operation rounds by itself,
 * as on the CPU, so that a Floor or a comparison after it gives the same answer.
 */
#pragma OPENCL FP_CONTRACT OFF

float softplus(float x)
{
    return (x < 0.0f ? 0.0f : x) + log1p(exp(-fabs(x)));
}

/* OpenCL's pow may be 16 ulp off, even where the result is exact. */
float power(float x, float y)
{
    if (y == 2.0f) {
        return x * x;
    }
    if (y == 3.0f) {
        return x * x * x;
    }
    if (y == 0.5f) {
        return x == -INFINITY ? INFINITY : sqrt(x) + 0.0f;
    }
    return y == -1.0f ? 1.0f / x : pow(x, y);
}

/* The remainder has the sign of the divisor, unless it follows the dividend as fmod does. */
float real_remainder(float x, float y, bool follows_dividend)
{
    const float rest = fmod(x, y);
    if (follows_dividend) {
        return rest;
    }
    if (rest == 0.0f) {
        return copysign(0.0f, y);
    }
    return (rest < 0.0f) != (y < 0.0f) ? rest + y : rest;
}

/* An integer divided by 0 is 0, and so is its remainder. The lowest one divided by -1 wraps. */
long signed_quotient(long x, long y)
{
    const long quotient = x / (y == 0 || y == -1 ? 1 : y);
    return y == 0 ? 0 : y == -1 ? as_long(0 - as_ulong(x)) : quotient;
}

long signed_remainder(long x, long y, bool follows_dividend)
{
    const long rest = x % (y == 0 || y == -1 ? 1 : y);
    return !follows_dividend && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

ulong unsigned_quotient(ulong x, ulong y)
{
    return y == 0 ? 0 : x / max(y, (ulong)1);
}

/* Towards zero, with NaN as 0 and the ends of 64 bits for what lies past them. */
long truncate_to_signed(float x)
{
    if (x >= -0x1p63f && x < 0x1p63f) {
        return (long)x;
    }
    return isnan(x) ? 0 : x < 0.0f ? LONG_MIN : LONG_MAX;
}

ulong truncate_to_unsigned(float x)
{
    if (x >= 0x1p63f) {
        return x < 0x1p64f ? (ulong)x : ULONG_MAX;
    }
    return as_ulong(truncate_to_signed(x));
}
