/* Stockham's mixed-radix FFT, and the reductions of real signals and awkward lengths to it. */
#include "ops/kernels/fft.h"

#include "ops/kernels/frozen.h"
#include "runtime/base/integer.h"

#include <math.h>
#include <string.h>

enum {
    /* A pass costs its radix for each element. Past this, Bluestein's convolution is cheaper. */
    LARGEST_RADIX = 31
};

typedef enum {
    MIXED_RADIX,
    BLUESTEIN, /* a convolution, through a transform whose length is a power of two */
    REAL_EVEN, /* pairs of samples make a complex signal of half the length */
    REAL_ODD,
} method;

struct rn_fft {
    method method;
    size_t length;
    size_t capacity;
    const rn_fft *inner;
    rn_complex *factors; /* the roots of unity, or Bluestein's chirp */
    rn_complex *filter;  /* the transform of the conjugate chirp, over the inner length */
};

static inline rn_complex add(rn_complex left, rn_complex right)
{
    return (rn_complex){left.real + right.real, left.imaginary + right.imaginary};
}

static inline rn_complex subtract(rn_complex left, rn_complex right)
{
    return (rn_complex){left.real - right.real, left.imaginary - right.imaginary};
}

static inline rn_complex multiply(rn_complex left, rn_complex right)
{
    return (rn_complex){left.real * right.real - left.imaginary * right.imaginary,
                        left.real * right.imaginary + left.imaginary * right.real};
}

static inline rn_complex scale(rn_complex value, double factor)
{
    return (rn_complex){value.real * factor, value.imaginary * factor};
}

static inline rn_complex conjugate(rn_complex value)
{
    return (rn_complex){value.real, -value.imaginary};
}

static inline rn_complex times_minus_i(rn_complex value)
{
    return (rn_complex){value.imaginary, -value.real};
}

/* e^(-2 pi i index / length). Quarter turns are taken out first, so that they are exact. */
static rn_complex root_of_unity(size_t index, size_t length)
{
    double angle = M_PI_2 * (double)(4 * index % length) / (double)length;
    rn_complex root = {cos(angle), -sin(angle)};
    for (size_t quarter = 0; quarter < 4 * index / length; quarter++) {
        root = times_minus_i(root);
    }
    return root;
}

/* 0 when the length has no small factor. */
static size_t next_radix(size_t length)
{
    if (length % 4 == 0) {
        return 4;
    }
    for (size_t radix = 2; radix <= LARGEST_RADIX; radix++) {
        if (length % radix == 0) {
            return radix;
        }
    }
    return 0;
}

static bool has_large_factor(size_t length)
{
    while (length > 1 && next_radix(length) != 0) {
        length /= next_radix(length);
    }
    return length > 1;
}

/* Splits each of `stride` interleaved transforms into `radix` transforms of length `rest`. */
typedef struct {
    const rn_complex *roots;
    size_t radix;
    size_t rest;
    size_t stride;
} pass;

static void pass_of_four(pass at, const rn_complex *restrict source, rn_complex *restrict target)
{
    size_t gap = at.rest * at.stride;

    for (size_t p = 0; p < gap; p += at.stride) {
        const rn_complex *in = source + p;
        rn_complex *out = target + 4 * p;

        for (size_t q = 0; q < at.stride; q++) {
            rn_complex even_sum = add(in[q], in[q + 2 * gap]);
            rn_complex even_difference = subtract(in[q], in[q + 2 * gap]);
            rn_complex odd_sum = add(in[q + gap], in[q + 3 * gap]);
            rn_complex odd_difference = times_minus_i(subtract(in[q + gap], in[q + 3 * gap]));

            out[q] = add(even_sum, odd_sum);
            out[q + at.stride] = multiply(add(even_difference, odd_difference), at.roots[p]);
            out[q + 2 * at.stride] = multiply(subtract(even_sum, odd_sum), at.roots[2 * p]);
            out[q + 3 * at.stride] =
                multiply(subtract(even_difference, odd_difference), at.roots[3 * p]);
        }
    }
}

static void pass_of_two(pass at, const rn_complex *restrict source, rn_complex *restrict target)
{
    size_t gap = at.rest * at.stride;

    for (size_t p = 0; p < gap; p += at.stride) {
        for (size_t q = 0; q < at.stride; q++) {
            rn_complex first = source[p + q];
            rn_complex second = source[p + q + gap];
            target[2 * p + q] = add(first, second);
            target[2 * p + q + at.stride] = multiply(subtract(first, second), at.roots[p]);
        }
    }
}

/* Opposite inputs share their cosines and sines, and so do opposite outputs. */
static inline void odd_butterfly(pass at, size_t p, const rn_complex *in, rn_complex *out)
{
    size_t gap = at.rest * at.stride;
    size_t half = at.radix / 2;
    rn_complex sums[LARGEST_RADIX / 2 + 1];
    rn_complex differences[LARGEST_RADIX / 2 + 1];

    rn_complex total = in[0];
    for (size_t j = 1; j <= half; j++) {
        sums[j] = add(in[j * gap], in[(at.radix - j) * gap]);
        differences[j] = times_minus_i(subtract(in[j * gap], in[(at.radix - j) * gap]));
        total = add(total, sums[j]);
    }
    out[0] = total;

    for (size_t k = 1; k <= half; k++) {
        rn_complex even = in[0];
        rn_complex odd = {0.0, 0.0};
        for (size_t j = 1, turn = k; j <= half; j++) {
            even = add(even, scale(sums[j], at.roots[turn * gap].real));
            odd = add(odd, scale(differences[j], at.roots[turn * gap].imaginary));
            turn = turn + k < at.radix ? turn + k : turn + k - at.radix;
        }

        size_t opposite = at.radix - k;
        out[k * at.stride] = multiply(subtract(even, odd), at.roots[k * p]);
        out[opposite * at.stride] = multiply(add(even, odd), at.roots[opposite * p]);
    }
}

static void odd_pass(pass at, const rn_complex *restrict source, rn_complex *restrict target)
{
    for (size_t p = 0; p < at.rest * at.stride; p += at.stride) {
        for (size_t q = 0; q < at.stride; q++) {
            odd_butterfly(at, p, source + p + q, target + at.radix * p + q);
        }
    }
}

static void run_passes(const rn_fft *fft, rn_complex *data)
{
    rn_complex *source = data;
    rn_complex *target = data + fft->length;

    for (pass at = {fft->factors, 1, fft->length, 1}; at.rest > 1; at.stride *= at.radix) {
        at.radix = next_radix(at.rest);
        at.rest /= RN_MAX(at.radix, 1);

        if (at.radix == 4) {
            pass_of_four(at, source, target);
        } else if (at.radix == 2) {
            pass_of_two(at, source, target);
        } else {
            odd_pass(at, source, target);
        }

        rn_complex *spare = source;
        source = target;
        target = spare;
    }

    if (source != data) {
        memcpy(data, source, fft->length * sizeof *data);
    }
}

static void convolve_with_chirp(const rn_fft *fft, rn_complex *data)
{
    size_t padded = fft->inner->length;
    for (size_t i = 0; i < padded; i++) {
        data[i] = i < fft->length ? multiply(data[i], fft->factors[i]) : (rn_complex){0.0, 0.0};
    }

    run_passes(fft->inner, data);
    for (size_t i = 0; i < padded; i++) {
        data[i] = conjugate(multiply(data[i], fft->filter[i]));
    }
    run_passes(fft->inner, data);

    for (size_t i = 0; i < fft->length; i++) {
        data[i] = multiply(conjugate(data[i]), fft->factors[i]);
    }
}

/* Parts the transforms of the even and the odd samples, and joins them as a pass of two would. */
static void separate_halves(const rn_fft *fft, rn_complex *data)
{
    size_t half = fft->length / 2;
    data[half] = data[0];

    for (size_t k = 0; k <= half / 2; k++) {
        rn_complex mirrored = conjugate(data[half - k]);
        rn_complex even = scale(add(data[k], mirrored), 0.5);
        rn_complex odd = scale(times_minus_i(subtract(data[k], mirrored)), 0.5);
        odd = multiply(odd, fft->factors[k]);
        data[k] = add(even, odd);
        data[half - k] = conjugate(subtract(even, odd));
    }

    for (size_t k = 1; k < half; k++) {
        data[fft->length - k] = conjugate(data[k]);
    }
}

void rn_fft_forward(const rn_fft *fft, rn_complex *data)
{
    switch (fft->method) {
    case MIXED_RADIX:
        run_passes(fft, data);
        break;
    case BLUESTEIN:
        convolve_with_chirp(fft, data);
        break;
    case REAL_EVEN:
        rn_fft_forward(fft->inner, data);
        separate_halves(fft, data);
        break;
    case REAL_ODD:
        for (size_t i = fft->length; i-- > 0;) {
            data[i] = (rn_complex){((const double *)data)[i], 0.0};
        }
        rn_fft_forward(fft->inner, data);
        break;
    }
}

static bool build_roots(rn_arena *arena, rn_fft *fft, size_t count)
{
    fft->factors = RN_ARENA_NEW(arena, rn_complex, count);
    for (size_t i = 0; fft->factors != NULL && i < count; i++) {
        fft->factors[i] = root_of_unity(i, fft->length);
    }
    return fft->factors != NULL;
}

static bool build_chirp(rn_arena *arena, rn_fft *fft)
{
    size_t padded = 1;
    while (padded < 2 * fft->length - 1) {
        padded *= 2;
    }

    fft->inner = rn_fft_create(arena, padded, false);
    fft->factors = RN_ARENA_NEW(arena, rn_complex, fft->length);
    fft->filter = RN_ARENA_NEW(arena, rn_complex, 2 * padded);
    if (fft->inner == NULL || fft->factors == NULL || fft->filter == NULL) {
        return false;
    }

    /* The chirp is e^(-pi i k^2 / n). Reducing k^2 in integers keeps its angles accurate. */
    size_t period = 2 * fft->length;
    for (size_t k = 0, square = 0; k < fft->length; k++) {
        fft->factors[k] = root_of_unity(square, period);
        fft->filter[k] = scale(conjugate(fft->factors[k]), 1.0 / (double)padded);
        fft->filter[k == 0 ? 0 : padded - k] = fft->filter[k];
        square = (square + 2 * k + 1) % period;
    }
    run_passes(fft->inner, fft->filter);
    return true;
}

const rn_fft *rn_fft_create(rn_arena *arena, size_t length, bool is_real)
{
    rn_fft *fft = RN_ARENA_NEW(arena, rn_fft, 1);
    if (fft == NULL || length > SIZE_MAX / (8 * sizeof(rn_complex))) {
        return NULL;
    }

    bool is_built = false;
    fft->length = length;
    if (is_real) {
        fft->method = length % 2 == 0 ? REAL_EVEN : REAL_ODD;
        fft->inner = rn_fft_create(arena, fft->method == REAL_EVEN ? length / 2 : length, false);
        is_built = fft->inner != NULL && build_roots(arena, fft, length / 4 + 1);
    } else if (has_large_factor(length)) {
        fft->method = BLUESTEIN;
        is_built = build_chirp(arena, fft);
    } else {
        fft->method = MIXED_RADIX;
        is_built = build_roots(arena, fft, length);
    }

    fft->capacity = fft->inner != NULL ? fft->inner->capacity : 2 * length;
    return is_built ? fft : NULL;
}

const rn_fft *rn_fft_reuse(const rn_fft *known, rn_arena *arena, size_t length, bool is_real)
{
    bool fits = known != NULL && known->length == length &&
                is_real == (known->method == REAL_EVEN || known->method == REAL_ODD);
    return fits ? known : rn_fft_create(arena, length, is_real);
}

size_t rn_fft_capacity(const rn_fft *fft)
{
    return fft->capacity;
}

static void list_fft(rn_members *members, const void *object)
{
    const rn_fft *fft = object;
    RN_LIST_NUMBER(members, fft, method);
    RN_LIST_NUMBER(members, fft, length);
    RN_LIST_NUMBER(members, fft, capacity);
    RN_LIST_POINTER(members, fft, inner, &rn_fft_type, 1);
    RN_LIST_PACKED(members, fft, factors);
    RN_LIST_PACKED(members, fft, filter);
}

const rn_type rn_fft_type = RN_STRUCT_TYPE(rn_fft, list_fft);
