/* Reading an image between its pixels, as a weighted sum of those nearby. */
#ifndef RN_VISION_SAMPLING_H
#define RN_VISION_SAMPLING_H

#include "runtime/tensor/wide.h"

#include <math.h>

/* One pixel of a sum. Pixels outside the image count as zeros, and so have no term. */
typedef struct {
    size_t offset;
    double weight;
} rn_pixel_term;

/* The terms that interpolate linearly along an axis of `size` pixels: at most two. */
static inline size_t rn_terms_linear(double coordinate, int64_t size, rn_pixel_term *terms)
{
    double below = floor(coordinate);
    double fraction = coordinate - below;

    size_t count = 0;
    if (below >= 0 && below < (double)size) {
        terms[count++] = (rn_pixel_term){(size_t)below, 1 - fraction};
    }
    if (below >= -1 && below + 1 < (double)size) {
        terms[count++] = (rn_pixel_term){(size_t)(below + 1), fraction};
    }
    return count;
}

/*
 * Takes the terms for some axes to those for one more, of `size` pixels, and returns how many there
 * are then. For no axes there is one term, {0, 1}.
 */
static inline size_t rn_terms_extend(rn_pixel_term *terms, size_t count, const rn_pixel_term *along,
                                     size_t along_count, int64_t size)
{
    /* Going backwards lets the list grow in place. */
    for (size_t i = count; i-- > 0;) {
        rn_pixel_term outer = terms[i];
        for (size_t j = 0; j < along_count; j++) {
            terms[i * along_count + j] = (rn_pixel_term){
                outer.offset * (size_t)size + along[j].offset, outer.weight * along[j].weight};
        }
    }
    return count * along_count;
}

/* The sum over the channel of a wide tensor that begins at the element `start`. */
static inline double rn_terms_sum(const rn_tensor *image, size_t start, const rn_pixel_term *terms,
                                  size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += terms[i].weight * rn_wide_get(image, start + terms[i].offset);
    }
    return sum;
}

enum {
    RN_CHANNELS_AT_ONCE = 4
};

/* Neighbouring channels of a float32 image, which share the reading of each term. */
typedef struct {
    const float *pixels;
    size_t plane_size;
    size_t count;
} rn_channels;

/* Adds each channel's sum, times `factor`, to its entry of `sums`. Their count is a constant, up to
 * RN_CHANNELS_AT_ONCE. */
static inline __attribute__((always_inline)) void rn_terms_add(rn_channels channels,
                                                               const rn_pixel_term *terms,
                                                               size_t count, double factor,
                                                               float *sums)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        float weight = (float)(factor * terms[i].weight);
        const float *pixel = channels.pixels + terms[i].offset;
#pragma GCC unroll 8
        for (size_t c = 0; c < channels.count; c++) {
            sums[c] += weight * pixel[c * channels.plane_size];
        }
    }
}

/*
 * One step of arithmetic on coordinates, rounded as their own wide dtype would have it. Models
 * count on that wherever a coordinate is then rounded to a pixel.
 */
static inline double rn_round_as(rn_dtype dtype, double coordinate)
{
    return dtype == RN_F32 ? (float)coordinate : coordinate;
}

#endif
