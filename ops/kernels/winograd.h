/*
 * Channels-last convolution by Winograd's minimal filtering.
 *
 * Along an axis, a tile of m outputs of a kernel of r taps follows from n = m + r - 1 products, not
 * m r: inputs and weights are taken for polynomials, multiplied at n points, and interpolated. Each
 * pair of points of two axes is a *plane*, in which the channels are summed by an ordinary product.
 * The first of three axes is left alone. The *slices* that its taps read count as more channels.
 *
 * Results do not depend on the threads. They do depend, in their rounding, on where tiles fall, but
 * winograd_guard.h keeps an output's error in proportion to the inputs that it reads.
 */
#ifndef RN_KERNELS_WINOGRAD_H
#define RN_KERNELS_WINOGRAD_H

#include "ops/kernels/conv.h"

enum {
    RN_WINOGRAD_AXES = 2,
    RN_MOST_POINTS = 8,
    RN_MOST_PLANES = RN_MOST_POINTS * RN_MOST_POINTS,
};

/* For the last two spatial axes, or the only one: 4, 6 or 8; or 1 where the kernel has one tap. All
 * zeros is no form. */
typedef struct rn_winograd_form {
    int32_t points[RN_WINOGRAD_AXES];
} rn_winograd_form;

static inline bool rn_winograd_is_chosen(const rn_winograd_form *form)
{
    return form->points[0] != 0;
}

/* The quickest form for outputs of these spatial sizes, or none if the direct method is as good. */
rn_winograd_form rn_winograd_choose(const rn_conv_shape *shape, const int64_t *output_size);

/* Transformed and packed weights. Immutable, so threads may share them. */
typedef struct rn_winograd rn_winograd;

/* These four are like their namesakes in conv.h. The form is one that suits the shape. */
size_t rn_winograd_packed_size(const rn_conv_shape *shape, rn_winograd_form form);

const rn_winograd *rn_winograd_pack(const rn_kernels *kernels, rn_workers *workers,
                                    const rn_conv_shape *shape, rn_winograd_form form,
                                    const void *weights, void *memory);

size_t rn_winograd_scratch_size(const rn_winograd *conv, int threads);

/*
 * False if a sum was not finite. The output is then of no use, since one infinite input spoils its
 * whole tile, and the direct method must be run in its place.
 */
bool rn_winograd_run(const rn_winograd *conv, rn_workers *workers, const rn_epilogue *epilogue,
                     const rn_window_problem *problem, void *scratch);

/* The rest is between the driver and the tables. */

/*
 * The points are 0, then pairs of opposite sign, then infinity. These pairs, whose squares are
 * exact, lose fewer bits than the whole numbers of the textbook do.
 */
static inline float rn_winograd_point(size_t points, size_t pair)
{
    if (points == 4) {
        return 1;
    }
    if (points == 6) {
        return pair == 0 ? 0.625f : 1.5f;
    }
    return 0.5f * (float)(1 << pair);
}

enum {
    /* The most floats in a panel's row, on any table. Arrays are padded to multiples of it. */
    RN_WINOGRAD_PADDING = 32,

    /* The output channels whose sums, in all planes, are held at once. */
    RN_WINOGRAD_COLUMNS = 64,
};

/* One axis. If only one has more than a tap, that is the second. */
typedef struct rn_winograd_axis {
    int source; /* which spatial axis it is, or -1 for one that is made up */
    size_t taps;
    size_t points;
    size_t outputs; /* of a tile */
    int64_t dilation;
} rn_winograd_axis;

struct rn_winograd {
    const rn_kernels *kernels;
    rn_conv_shape shape;
    rn_winograd_axis axes[RN_WINOGRAD_AXES];
    size_t planes;
    size_t slices;
    size_t depth;        /* of a plane's product: each slice's channels in turn */
    const float *zeros;  /* one position of padding */
    const float *gains;  /* how strongly each of `depth` inputs counts, at the most */
    const float *panels; /* for each RN_WINOGRAD_COLUMNS, the weights of each plane */
};

/* Each works along one axis, on arrays of `count` floats. Results lie `stride` floats apart. */
struct rn_winograd_kernels {
    /* Raises each array's magnitude to the size of any element times its gain. It may miss NaN. */
    void (*measure)(size_t points, const float *const *inputs, const float *gains,
                    float *magnitudes, size_t count);

    /* Inputs to points. It writes whole vectors, and may write over the inputs. */
    void (*spread)(size_t points, const float *const *inputs, float *results, size_t stride,
                   size_t count);

    /* Points to outputs, in place, in whole vectors. False if any is not finite. */
    bool (*gather)(const rn_winograd_axis *axis, float *sums, size_t stride, size_t count);

    /* The sum of `terms` arrays, each times its factor, in whole panel rows. */
    void (*combine)(const float *factors, size_t terms, const float *arrays, size_t stride,
                    float *result, size_t count);
};

#endif
