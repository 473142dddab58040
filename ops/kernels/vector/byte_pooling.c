/* Reduces windows of bytes. */
#include "ops/kernels/byte_pooling.h"

#include "ops/kernels/simd/simd.h"

enum {
    VECTOR_BYTES = sizeof(vec_int),
    EVERY_BYTE = 0x01010101,

    /* Vectors of channels that an average takes together, so that it uses most of a cache line. */
    WIDE_VECTORS = 4,

    /* A float holds the sum of so many levels exactly. */
    BLOCK_TAPS = 1 << 16,
};

typedef struct {
    const rn_pooling_box *box;
    size_t channels;
    uint8_t flip; /* makes a byte count from the lowest level */
} window;

static window window_of(const rn_byte_pooling *job, const rn_pooling_box *box)
{
    return (window){box, job->pooling.channels, (uint8_t)-job->quantization.lowest};
}

static size_t position_step(const rn_pooling *pooling)
{
    return (size_t)pooling->taps.strides[pooling->taps.rank - 1] * pooling->channels;
}

/* `count` is 1, or else whole lanes up to a vector. */
VEC_INLINE vec_int load_some(const uint8_t *source, size_t count)
{
    return count == 1 ? vec_int_splat(*source)
                      : vec_as_int(vec_load_up_to((const float *)source, count / sizeof(float)));
}

VEC_INLINE void maximize_some(window at, const uint8_t *image, uint8_t *output, size_t count)
{
    const rn_pooling_box *box = at.box;
    int last = box->rank - 1;
    vec_int flip = vec_int_splat((uint32_t)at.flip * EVERY_BYTE);
    vec_int largest = vec_int_splat(0);

    int64_t tap[RN_MAX_WINDOW_RANK] = {0};
    for (bool more = !box->is_empty; more; more = rn_box_step(tap, box->sizes, last)) {
        int64_t position = rn_pooling_tap_position(box, tap, last);

        for (int64_t i = 0; i < box->sizes[last]; i++, position += box->steps[last]) {
            vec_int bytes = load_some(image + (size_t)position * at.channels, count);
            largest = vec_max_bytes(largest, vec_int_xor(bytes, flip));
        }
    }

    largest = vec_int_xor(largest, flip);
    memcpy(output, &largest, count);
}

static void maximize_run(window at, const uint8_t *image, uint8_t *output, size_t length)
{
    /* The last vector may overlap the one before it. */
    if (length >= VECTOR_BYTES) {
        for (size_t i = 0; i < length; i += VECTOR_BYTES) {
            size_t first = RN_MIN(i, length - VECTOR_BYTES);
            maximize_some(at, image + first, output + first, VECTOR_BYTES);
        }
        return;
    }

    size_t whole = length - length % sizeof(float);
    if (whole > 0) {
        maximize_some(at, image, output, whole);
    }
    for (size_t i = whole; i < length; i++) {
        maximize_some(at, image + i, output + i, 1);
    }
}

static void maximize(const void *context, const rn_pooling_box *box, size_t image, size_t output,
                     size_t count)
{
    const rn_byte_pooling *job = context;
    window at = window_of(job, box);
    size_t step = position_step(&job->pooling);
    uint8_t *target = (uint8_t *)job->output + output;

    /* With a stride of 1, the channels of neighbouring positions make one run. */
    if (step == at.channels) {
        maximize_run(at, job->input + image, target, count * at.channels);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        maximize_run(at, job->input + image + i * step, target + i * at.channels, at.channels);
    }
}

/* What `vectors` vectors of channels have taken in so far. */
typedef struct {
    vec_int block[WIDE_VECTORS];
    vec earlier_blocks[WIDE_VECTORS];
    size_t vectors;
    uint32_t taps; /* in the block */
} level_sums;

VEC_INLINE void close_block(const rn_quantization *quantization, level_sums *sums)
{
    uint32_t zeros = sums->taps * (uint32_t)(quantization->zero_point - quantization->lowest);

    VEC_UNROLL
    for (size_t v = 0; v < sums->vectors; v++) {
        vec steps = vec_to_float(vec_int_sub(sums->block[v], vec_int_splat(zeros)));
        sums->earlier_blocks[v] = vec_add(sums->earlier_blocks[v], steps);
        sums->block[v] = vec_int_splat(0);
    }
    sums->taps = 0;
}

VEC_INLINE void average_some(const rn_quantization *quantization, window at, const uint8_t *image,
                             float *output, size_t vectors, size_t lanes)
{
    const rn_pooling_box *box = at.box;
    int last = box->rank - 1;
    level_sums sums = {.vectors = vectors};

    int64_t tap[RN_MAX_WINDOW_RANK] = {0};
    for (bool more = !box->is_empty; more; more = rn_box_step(tap, box->sizes, last)) {
        int64_t position = rn_pooling_tap_position(box, tap, last);

        for (int64_t i = 0; i < box->sizes[last]; i++, position += box->steps[last]) {
            const uint8_t *input = image + (size_t)position * at.channels;
            VEC_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                vec_int bytes = vec_load_bytes_up_to(input + v * VEC_LANES, lanes);
                sums.block[v] =
                    vec_int_add(sums.block[v], vec_int_xor(bytes, vec_int_splat(at.flip)));
            }
            if (++sums.taps == BLOCK_TAPS) {
                close_block(quantization, &sums);
            }
        }
    }
    close_block(quantization, &sums);

    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        vec steps = vec_div(sums.earlier_blocks[v], vec_splat((float)box->divisor));
        vec_store_up_to(output + v * VEC_LANES, vec_mul(steps, vec_splat(quantization->scale)),
                        lanes);
    }
}

static void average(const void *context, const rn_pooling_box *box, size_t image, size_t output,
                    size_t count)
{
    const rn_byte_pooling *job = context;
    const rn_quantization quantization = job->quantization;
    window at = window_of(job, box);

    for (size_t i = 0; i < count; i++) {
        const uint8_t *input = job->input + image + i * position_step(&job->pooling);
        float *target = (float *)job->output + output + i * at.channels;

        size_t c = 0;
        for (; c + WIDE_VECTORS * VEC_LANES <= at.channels; c += WIDE_VECTORS * VEC_LANES) {
            average_some(&quantization, at, input + c, target + c, WIDE_VECTORS, VEC_LANES);
        }
        for (; c < at.channels; c += VEC_LANES) {
            average_some(&quantization, at, input + c, target + c, 1, at.channels - c);
        }
    }
}

RN_KERNELS(byte_pooling) = {
    .maximize = maximize,
    .average = average,
};
