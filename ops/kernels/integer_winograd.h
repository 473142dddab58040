/*
 * A dense 3 x 3 convolution of bytes by Winograd's minimal filtering, with the same bits as the
 * direct method. A *tile* of 4 x 4 outputs takes 36 products for each pair of channels, not 144.
 *
 * The transforms are scaled to whole numbers, so nothing is rounded. Transformed inputs and weights
 * fit 16 bits, and a sum comes out as 576 times the true one, wrapped at 32 bits.
 */
#ifndef RN_KERNELS_INTEGER_WINOGRAD_H
#define RN_KERNELS_INTEGER_WINOGRAD_H

#include "ops/kernels/integer_gemm.h"

/* Whether the method can take this shape, and is the quicker for an output of these sizes. */
bool rn_integer_winograd_pays(const rn_kernels *kernels, const rn_conv_shape *shape,
                              const int64_t *output_size);

/* In bytes; SIZE_MAX if it overflows. */
size_t rn_integer_winograd_packed_size(const rn_kernels *kernels, const rn_conv_shape *shape);

/*
 * Transforms packed weights into `memory`, which is aligned to RN_ALIGNMENT. False if they are so
 * large that some input could make a result wrong, which leaves only the direct method.
 */
bool rn_integer_winograd_pack(const rn_integer_conv *conv, rn_workers *workers, void *memory);

size_t rn_integer_winograd_scratch_size(const rn_kernels *kernels, const rn_conv_shape *shape,
                                        const rn_window_problem *window, int threads);

/* As rn_integer_conv_run. `weights` is the memory that was packed. */
void rn_integer_winograd_run(const rn_integer_conv *conv, const void *weights, rn_workers *workers,
                             const rn_integer_epilogue *epilogue, const rn_integer_problem *problem,
                             void *scratch);

/* The rest is between the driver and the tables. */

enum {
    RN_BYTE_TILE_TAPS = 3,
    RN_BYTE_TILE_OUTPUTS = 4,
    RN_BYTE_TILE_INPUTS = RN_BYTE_TILE_OUTPUTS + RN_BYTE_TILE_TAPS - 1,
    RN_BYTE_TILE_POINTS = RN_BYTE_TILE_INPUTS * RN_BYTE_TILE_INPUTS,
};

/* Some tiles, counted through all the images. */
typedef struct rn_byte_tiles {
    const rn_integer_operands *operands;
    const int32_t *weights; /* [panel][point][pair of channels][column] */
    size_t channels;        /* of `input`: whole panels */
    const uint8_t *input;
    const uint8_t *padding; /* one position of it */

    int64_t grid[2]; /* the tiles of one image */
    size_t first;
    size_t count;

    int32_t *points; /* room for [tile][point][pair of channels] */
    int32_t *sums;   /* room for [tile][point][column of a panel] */
} rn_byte_tiles;

struct rn_integer_winograd_kernels {
    /* One panel, for inputs of `channels`. False if its weights are too large. */
    bool (*transform_weights)(const rn_integer_conv *conv, size_t panel, size_t channels,
                              int32_t *target);

    /* Computes the outputs of the tiles in some panels. */
    void (*convolve)(const rn_byte_tiles *tiles, size_t first_panel, size_t end_panel);
};

#endif
