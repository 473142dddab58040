/* Reading an image between its pixels, as a weighted sum of those nearby. */
#ifndef RN_VISION_SAMPLING_H
#define RN_VISION_SAMPLING_H

#include "runtime/tensor/wide.h"

/* One pixel of a sum. Pixels outside the image count as zeros, and so have no term. */
typedef struct {
    size_t offset;
    double weight;
} rn_term;

/* The terms that interpolate linearly along an axis of `size` pixels: at most two. */
size_t rn_terms_linear(double coordinate, int64_t size, rn_term *terms);

/*
 * Takes the terms for some axes to those for one more, of `size` pixels, and returns how many there
 * are then. For no axes there is one term, {0, 1}.
 */
size_t rn_terms_extend(rn_term *terms, size_t count, const rn_term *along, size_t along_count,
                       int64_t size);

/* The sum over the channel of a wide tensor that begins at the element `start`. */
static inline double rn_terms_sum(const rn_tensor *image, size_t start, const rn_term *terms,
                                  size_t count)
{
    double sum = 0;
    if (image->dtype == RN_F32) {
        const float *pixels = (const float *)image->data + start;
        for (size_t i = 0; i < count; i++) {
            sum += terms[i].weight * pixels[terms[i].offset];
        }
        return sum;
    }

    for (size_t i = 0; i < count; i++) {
        sum += terms[i].weight * rn_wide_get(image, start + terms[i].offset);
    }
    return sum;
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
